//! The docs give a module another version constraint than its code.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::analysis::Analysis;
use crate::analysis::graph::Kind;
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::lang::hcl::Module;
use crate::lang::markdown::{self, Page, Table, Text};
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
    if analysis.module_sources().is_empty() {
        return;
    }
    for file in analysis.current_pages().iter().filter(|file| may_have_constraint(&file.text)) {
        let page = analysis.page(file);
        let readme_of = markdown::is_readme(&file.path).then(|| path::parent(&file.path));
        let mut checker = PageChecker { analysis, page: &page, readme_of, output };
        for table in &page.tables {
            checker.check_table(table);
        }
        checker.check_prose();
    }
}

/// A cheap test that spares most pages the parser.
fn may_have_constraint(text: &str) -> bool {
    ["~>", ">=", "= ", "≥", "Version"].iter().any(|mark| text.contains(mark))
}

fn mentions_providers(text: &Text) -> bool {
    text.words.to_lowercase().contains("provider")
}

struct PageChecker<'a, 'p> {
    analysis: &'a Analysis<'p>,
    page: &'a Page,
    /// The page's directory, if the page is a README.
    readme_of: Option<&'a Path>,
    output: &'a mut Output,
}

impl<'a> PageChecker<'a, '_> {
    fn check_table(&mut self, table: &Table) {
        let name_column = table.column(&["name", "provider", "requirement"]);
        let version_column = table.column(&["version", "constraint", "version constraint"]);
        let is_about_providers = table.header.iter().any(mentions_providers);
        for row in &table.rows {
            if let Some((name, version)) = name_column.zip(version_column) {
                self.check_row(table, row, row[name].name(), &row[version]);
                continue;
            }
            for cell in row.iter().skip(1) {
                self.check_text(cell, is_about_providers, Some(&row[0]), table.section);
            }
        }
    }

    /// Checks a row of a table that has a column of names and a column of versions.
    fn check_row(&mut self, table: &Table, row: &[Text], name: &str, version: &Text) {
        let module_cell = table.column(&["module"]).map(|column| &row[column]);
        let Some(described) = self.described_module(module_cell, table.section) else { return };
        let heading = self.page.headings(table.section).next();
        // With a capital, `Kubernetes` is the cluster, not the provider of that name.
        let is_cluster = name.eq_ignore_ascii_case("kubernetes") && name != "kubernetes";
        let actual = match heading.map(|heading| heading.words.to_lowercase()).as_deref() {
            Some("modules") => described.version_of_call(name),
            // Elsewhere terraform-docs prints the version from the lock file, if there is one.
            title if title != Some("requirements") && !version.words.contains(['<', '>', '=']) => None,
            _ if is_cluster && !heading.is_some_and(mentions_providers) => None,
            _ => described.constraint(name),
        };
        self.output.add_all(actual.and_then(|actual| described.compare(name, &version.words, version.span, actual)));
    }

    fn check_prose(&mut self) {
        let page = self.page;
        for passage in page.passages.iter().filter(|passage| passage.text.words.contains(['<', '>', '=', '≥'])) {
            let is_about_providers =
                mentions_providers(&passage.text) || page.headings(passage.section).take(1).any(mentions_providers);
            self.check_text(&passage.text, is_about_providers, None, passage.section);
        }
    }

    /// `row_title` is the first cell of the row that the text is in.
    fn check_text(&mut self, text: &Text, is_about_providers: bool, row_title: Option<&Text>, section: Option<usize>) {
        for statement in STATEMENT.captures_iter(&text.words) {
            let name = &statement[1];
            let documented = &statement[2];
            // `Kubernetes >= 1.30` is about the cluster, not about the provider of that name.
            let is_about_terraform = is_about_providers
                || name.contains('/')
                || name.eq_ignore_ascii_case("terraform")
                || name == "required_version";
            if is_about_terraform
                && let Some(described) = self.described_module(row_title, section)
                && let Some(actual) = described.constraint(name)
            {
                let span = self.span_of_constraint(text, name, documented);
                self.output.add_all(described.compare(name, documented, span, actual));
            }
        }
    }

    /// Falls back to the whole text if markup interrupts the constraint.
    fn span_of_constraint(&self, text: &Text, name: &str, constraint: &str) -> Span {
        let written = self.page.file.slice(text.span);
        let name_offset = written.find(name).unwrap_or(0);
        let Some(offset) = written[name_offset..].find(constraint) else { return text.span };
        let start = text.span.start as usize + name_offset + offset;
        self.page.file.span(start..start + constraint.len())
    }

    /// The module that a cell or a heading above it names, or else the one whose README this is.
    fn described_module(&self, cell: Option<&Text>, section: Option<usize>) -> Option<DescribedModule> {
        // The title of a module's own README may be like the name of another module.
        let is_module_readme = self.readme_of.is_some_and(|own| self.analysis.module_sources().contains_key(own));
        let title = self.page.passages.first().map(|first| &first.text).filter(|_| is_module_readme);
        let headings =
            self.page.headings(section).filter(|heading| !title.is_some_and(|title| std::ptr::eq(title, *heading)));
        let directory = cell.into_iter().chain(headings).find_map(|text| self.named_module(text)).or(self.readme_of)?;
        let module = self.analysis.module(directory).filter(|module| module.unreadable.is_empty())?;
        Some(DescribedModule { module, directory: self.analysis.project.workspace.files.display(directory) })
    }

    /// The directory of the module that a text names. Of several, only the README's own counts.
    fn named_module(&self, text: &Text) -> Option<&'a Path> {
        let names = self.analysis.node_names().iter().find(|names| names.graph.nodes[0].kind == Kind::Module)?;
        let nodes = names.find_in(text).into_iter().map(|node| &names.graph.nodes[node]);
        let directories: BTreeSet<&Path> = nodes.filter_map(|node| node.directory.as_deref()).collect();
        match self.readme_of {
            Some(own) if directories.contains(own) => Some(own),
            _ if directories.len() == 1 => directories.first().copied(),
            _ => None,
        }
    }
}

struct DescribedModule {
    module: Arc<Module>,
    directory: String,
}

impl DescribedModule {
    fn version_of_call(&self, name: &str) -> Option<&Node> {
        self.module.blocks("module", &[name]).next()?.body.get("version")
    }

    /// The constraint on Terraform itself, or on a provider by its local name or its source.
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
            entry.key == name || without_default_registry(&source) == without_default_registry(&name)
        })?;
        // The short form is the constraint alone.
        if provider.value.as_str().is_some() { Some(&provider.value) } else { provider.value.get("version") }
    }

    fn compare(&self, name: &str, documented: &str, span: Span, actual: &Node) -> Option<Finding> {
        let constraint = actual.text();
        if bounds(documented)? == bounds(constraint)? {
            return None;
        }
        let (code, module) = match self.directory.as_str() {
            "." => ("root-constraint", "the root module"),
            directory => ("constraint", directory),
        };
        let message = format!("the page gives {name} {documented}, but {module} asks for {constraint}");
        let finding = Finding::warning(span, message)
            .key(code, &[name, &self.directory])
            .label(actual.span, "the constraint")
            .help(format!("write `{constraint}`"))
            .fix(Fix::rename(Safety::Safe, span, documented.trim(), constraint));
        Some(finding)
    }
}

fn without_default_registry(source: &str) -> &str {
    source.trim_start_matches("registry.terraform.io/")
}

/// The operators and versions of a constraint, in one spelling. None for a text that is no constraint.
fn bounds(constraint: &str) -> Option<BTreeSet<(String, String)>> {
    let text = constraint.replace('≥', ">=").replace(',', " ");
    let mut bounds = BTreeSet::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let after_operator = rest.trim_start_matches(['<', '>', '=', '~', '!', ' ']);
        let operator = rest[..rest.len() - after_operator.len()].trim();
        let end = after_operator.find([' ', '<', '>', '~', '!']).unwrap_or(after_operator.len());
        let version = after_operator[..end].trim_start_matches('v');
        if !version.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        // Only `~>` gives a meaning to the number of parts.
        let version = if operator == "~>" { version } else { version.trim_end_matches(".0") };
        bounds.insert((operator.trim_start_matches('=').to_owned(), version.to_owned()));
        rest = after_operator[end..].trim_start();
    }
    (!bounds.is_empty()).then_some(bounds)
}
