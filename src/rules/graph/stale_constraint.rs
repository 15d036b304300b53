//! The docs give a module another version constraint than its code.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::analysis::Analysis;
use crate::analysis::graph::names::Names;
use crate::analysis::graph::{modules, steps};
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::lang::hcl::{self, Module};
use crate::lang::markdown::{self, Page, Text};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-constraint",
    page: include_str!("../../../rules/graph/stale-constraint.md"),
    check: Check::Project(check),
};

/// A name, and a constraint with an operator after it.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let bound = r"(?:~>|>=|<=|!=|=|>|<|≥) *v?[0-9]+(?:\.[0-9]+)*(?:-[a-z]+[0-9.]*)?";
    Regex::new(&format!(
        r#"([A-Za-z][A-Za-z0-9_./-]*)(?: [Pp]rovider)?(?: [Vv]ersion)?[ :("]*({bound}(?:,? *{bound})*)"#
    ))
    .expect("the pattern is valid")
});

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let files = &project.workspace.files;
    let directories = hcl::directories(&project.scan.files);
    if directories.is_empty() {
        return;
    }
    let graph = std::cell::LazyCell::new(|| modules::graph(project));
    let names = std::cell::LazyCell::new(|| Names::new(&graph, files));
    for path in markdown::pages(&project.scan.files).into_iter().filter(|it| !markdown::is_record(&files.display(it))) {
        let may_have_one = |text: &str| ["~>", ">=", "= ", "≥", "Version"].iter().any(|mark| text.contains(mark));
        let Some(file) = files.read(path).ok().filter(|file| may_have_one(&file.text)) else { continue };
        let page = project.pages.parse(&file);
        let home = Some(path::parent(path)).filter(|_| markdown::is_readme(path));
        let named = |text: &Text| {
            let found = steps::units(text, &names).into_iter().filter_map(|at| graph.nodes[at].directory.as_deref());
            let found: BTreeSet<&Path> = found.collect();
            home.filter(|home| found.contains(home)).or(found.first().copied().filter(|_| found.len() == 1))
        };
        // It is about the module that its row or heading names, or else the one whose README this is.
        let subject = |row: Option<&Text>, section: Option<usize>| {
            let headings = page.headings(section).filter(|heading| {
                let is_title = page.passages.first().is_some_and(|first| std::ptr::eq(&first.text, *heading));
                !(is_title && home.is_some_and(|home| directories.contains_key(home)))
            });
            let directory = row.into_iter().chain(headings).find_map(named).or(home)?;
            let module = project.modules.read(files, directories.get(directory)?);
            module.unreadable.is_empty().then(|| Subject { module, directory: files.display(directory) })
        };
        in_tables(&page, &subject, output);
        in_prose(&page, &subject, output);
    }
}

struct Subject {
    module: Arc<Module>,
    directory: String,
}

type FindSubject<'a> = dyn Fn(Option<&Text>, Option<usize>) -> Option<Subject> + 'a;

fn in_tables(page: &Page, subject: &FindSubject, output: &mut Output) {
    for table in &page.tables {
        let heading = page.headings(table.section).next().map_or(String::new(), |it| it.words.to_lowercase());
        let columns = table.column(&["name", "provider", "requirement"]).zip(table.column(&[
            "version",
            "constraint",
            "version constraint",
        ]));
        for row in &table.rows {
            let Some((name, version)) = columns.map(|(name, version)| (row[name].name(), &row[version])) else {
                for cell in row.iter().skip(1) {
                    let is_about_providers = table.header.iter().any(|it| it.words.to_lowercase().contains("provider"));
                    in_text(page, cell, is_about_providers, || subject(Some(&row[0]), table.section), output);
                }
                continue;
            };
            let Some(subject) = subject(table.column(&["module"]).map(|at| &row[at]), table.section) else { continue };
            let actual = match heading.as_str() {
                "modules" => subject.module.blocks("module", &[name]).next().and_then(|call| call.body.get("version")),
                // Here terraform-docs prints the version from the lock file, if there is one.
                _ if heading != "requirements" && !version.words.contains(['<', '>', '=']) => None,
                _ if name.eq_ignore_ascii_case("kubernetes")
                    && name != "kubernetes"
                    && !heading.contains("provider") =>
                {
                    None
                }
                _ => subject.constraint(name),
            };
            actual
                .and_then(|actual| subject.compare(name, &version.words, version.span, actual))
                .into_iter()
                .for_each(|it| output.add(it));
        }
    }
}

fn in_prose(page: &Page, subject: &FindSubject, output: &mut Output) {
    for passage in page.passages.iter().filter(|passage| passage.text.words.contains(['<', '>', '=', '≥'])) {
        let mut context = page.headings(passage.section).take(1).chain([&passage.text]);
        let is_about_providers = context.any(|text| text.words.to_lowercase().contains("provider"));
        in_text(page, &passage.text, is_about_providers, || subject(None, passage.section), output);
    }
}

fn in_text(
    page: &Page,
    text: &Text,
    is_about_providers: bool,
    subject: impl Fn() -> Option<Subject>,
    output: &mut Output,
) {
    for found in STATEMENT.captures_iter(&text.words) {
        let name = &found[1];
        let documented = &found[2];
        // `Kubernetes >= 1.30` is about the cluster, not about the provider of that name.
        let is_meant = is_about_providers
            || name.contains('/')
            || name.eq_ignore_ascii_case("terraform")
            || name == "required_version";
        let Some(subject) = is_meant.then(&subject).flatten() else { continue };
        let written = page.file.slice(text.span);
        let start = text.span.start as usize;
        let after_name = written.find(name).unwrap_or(0);
        let at = written[after_name..].find(documented).map(|at| start + after_name + at);
        let span = at.map_or(text.span, |at| page.file.span(at..at + documented.len()));
        subject
            .constraint(name)
            .and_then(|actual| subject.compare(name, documented, span, actual))
            .into_iter()
            .for_each(|it| output.add(it));
    }
}

impl Subject {
    /// For Terraform itself, or for a provider by its local name or its source.
    fn constraint(&self, name: &str) -> Option<&Node> {
        let name = name.to_lowercase();
        let mut settings = self.module.blocks("terraform", &[]).map(|block| &block.body);
        if matches!(name.as_str(), "terraform" | "required_version") {
            return settings.find_map(|body| body.get("required_version"));
        }
        let mut providers = settings.flat_map(|body| body["required_providers"].items()).flat_map(Node::entries);
        let provider = providers.find(|entry| {
            let source =
                entry.value["source"].non_empty().map_or(format!("hashicorp/{}", entry.key), str::to_lowercase);
            entry.key == name
                || source.trim_start_matches("registry.terraform.io/")
                    == name.trim_start_matches("registry.terraform.io/")
        })?;
        provider.value.get("version").or(provider.value.as_str().map(|_| &provider.value))
    }

    fn compare(&self, name: &str, documented: &str, span: Span, actual: &Node) -> Option<Finding> {
        (bounds(documented)? != bounds(actual.text())?).then(|| {
            let (code, module) = match self.directory.as_str() {
                "." => ("root-constraint", "the root module"),
                directory => ("constraint", directory),
            };
            let message = format!("the page gives {name} {documented}, but {module} asks for {}", actual.text());
            Finding::warning(span, message)
                .key(code, &[name, &self.directory])
                .label(actual.span, "the constraint")
                .help(format!("write `{}`", actual.text()))
                .fix(bounds(actual.text()).map(|_| Fix::rename(Safety::Safe, span, documented.trim(), actual.text())))
        })
    }
}

/// The parts of a constraint in one spelling. None for a text that is no constraint.
fn bounds(constraint: &str) -> Option<BTreeSet<(String, String)>> {
    let text = constraint.replace('≥', ">=").replace(',', " ");
    let mut bounds = BTreeSet::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let version = rest.trim_start_matches(['<', '>', '=', '~', '!', ' ']);
        let operator = rest[..rest.len() - version.len()].trim();
        let (version, after) = version.split_at(version.find([' ', '<', '>', '~', '!']).unwrap_or(version.len()));
        let version =
            Some(version.trim_start_matches('v')).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))?;
        // Only `~>` gives a meaning to the number of parts.
        let version = if operator == "~>" { version } else { version.trim_end_matches(".0") };
        bounds.insert((operator.trim_start_matches('=').to_owned(), version.to_owned()));
        rest = after.trim_start();
    }
    Some(bounds).filter(|bounds| !bounds.is_empty())
}
