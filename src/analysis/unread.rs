//! Lists the tools that a repository uses and seaworthy does not read, by the table `rules/tables/unread.yaml`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::base::config::Many;
use crate::base::diagnostic::Unchecked;
use crate::base::directories;
use crate::base::memo::ByType;
use crate::base::source::{Files, Span, path};
use crate::base::text::Marks;
use crate::base::{wording, yaml};
use crate::project::{Project, Reason, Standing, Target};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    what: String,
    files: Many<String>,
    #[serde(default)]
    marks: Many<String>,
    contains: Option<String>,
    role: Role,
    /// Compiled when a file first needs it.
    #[serde(skip)]
    pattern: OnceLock<Regex>,
    #[serde(skip)]
    compiled_marks: OnceLock<Marks>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Generator,
    Installer,
    Machine,
    Policy,
    /// Objects that are written in another schema than Kubernetes' own.
    Typed,
}

static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| yaml::table(include_str!("../../rules/tables/unread.yaml")));

impl Row {
    /// Where a text first shows the tool.
    fn find_in(&self, text: &str) -> Option<usize> {
        let Some(contains) = &self.contains else { return Some(0) };
        if !self.marks.is_empty() && !self.compiled_marks.get_or_init(|| Marks::new(self.marks.iter())).is_any_in(text)
        {
            return None;
        }
        let compile = || Regex::new(&format!("(?m-u){contains}")).expect("the table's patterns are valid");
        Some(self.pattern.get_or_init(compile).find(text.as_bytes())?.start())
    }
}

impl Role {
    fn consequence(self) -> &'static str {
        match self {
            Role::Generator => "the manifests that come of it are not checked",
            Role::Installer => "what it installs, and with which values, is not known",
            Role::Machine => "its settings and inline manifests are not checked",
            Role::Policy => "what they refuse or change is not known",
            Role::Typed => "the fields and references of its objects are not checked",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Role::Generator => "pipe what the tool renders into `seaworthy lint -`",
            Role::Installer => {
                "list the charts that it installs under `releases` in .seaworthy.yaml, and other objects under `external`"
            }
            Role::Typed => "`terraform plan` checks the fields; seaworthy reads `kubernetes_manifest` in full",
            Role::Machine => "check it with `talosctl validate`",
            Role::Policy => {
                "name Rego under `policies` in .seaworthy.yaml; for another engine, pipe `seaworthy render` into its own tool"
            }
        }
    }
}

/// One entry for each tool, at the first of its files.
pub fn unchecked(project: &Project) -> Vec<Unchecked> {
    let matches = find_matches(&project.workspace.files, &project.scan.files, &project.derived);
    let found: Vec<&RowMatch> = matches.par_iter().filter(|it| is_unread(project, &it.path)).collect();
    let entries = TABLE.iter().enumerate().filter_map(|(position, row)| {
        let mut spans = found.iter().filter(|it| it.row == position).map(|it| it.span);
        let span = spans.next()?;
        let files = wording::count(1 + spans.count(), "file");
        let reason = format!("seaworthy does not read {files} of this kind, so {}", row.role.consequence());
        Some(Unchecked { what: row.what.clone(), reason, remedy: row.role.remedy(), span })
    });
    entries.collect()
}

/// The positions of the rows whose `files` take in a name.
fn rows_for(name: &str) -> Vec<usize> {
    /// Each pattern with the position of its row, by its last letter, which a name must share.
    static PATTERNS: LazyLock<FxHashMap<char, Vec<(usize, &str)>>> = LazyLock::new(|| {
        let mut patterns: FxHashMap<char, Vec<_>> = FxHashMap::default();
        for (position, row) in TABLE.iter().enumerate() {
            for pattern in row.files.iter() {
                let last = pattern.chars().next_back().expect("no pattern is empty");
                patterns.entry(last).or_default().push((position, pattern.as_str()));
            }
        }
        patterns
    });
    let fits = |pattern: &str| pattern.strip_prefix('*').map_or(name == pattern, |end| name.ends_with(end));
    let candidates = name.chars().next_back().and_then(|last| PATTERNS.get(&last)).into_iter().flatten();
    let mut positions: Vec<usize> = candidates.filter(|(_, pattern)| fits(pattern)).map(|(row, _)| *row).collect();
    positions.dedup();
    positions
}

/// A file that fits a row of the table, with the place that shows it.
pub struct RowMatch {
    /// The tool's position in the table.
    row: usize,
    path: PathBuf,
    span: Span,
}

/// The matches in the order of `paths`. The files are searched once, and the result is kept in `derived`.
pub fn find_matches(files: &Files, paths: &[PathBuf], derived: &ByType) -> Arc<Vec<RowMatch>> {
    derived.get_or_race(|| paths.par_iter().flat_map_iter(|path| matches_in(files, path)).collect())
}

fn matches_in(files: &Files, path: &Path) -> Vec<RowMatch> {
    let rows = rows_for(path::name(path));
    let Some(file) = rows.first().and_then(|_| files.read(path).ok()) else { return Vec::new() };
    let fitting = rows.into_iter().filter_map(|row| Some((row, TABLE[row].find_in(&file.text)?)));
    fitting.map(|(row, offset)| RowMatch { row, path: path.to_owned(), span: file.span(offset..offset) }).collect()
}

/// Whether a tool's file leaves a gap in what is checked.
fn is_unread(project: &Project, path: &Path) -> bool {
    let mut modules = project.policies().foreign.iter().flat_map(|entry| &entry.rego);
    let is_configured = path::name(path).ends_with(".rego") && modules.any(|module| module.path == path);
    !is_configured && may_be_deployed(project, path, &project.workspace.files.display(path))
}

fn may_be_deployed(project: &Project, path: &Path, shown: &str) -> bool {
    if let Some(evidence) = project.configured_evidence(path) {
        return evidence.standing() != Standing::NotDeployed;
    }
    let is_ytt =
        |target: &Target| target.evidence_by_file.get(path).is_some_and(|it| it.reason == Reason::Template("ytt"));
    let mut readers = project.targets.iter().filter(|target| target.touches(path)).peekable();
    match readers.peek() {
        // What a template of ytt gives may well be deployed.
        Some(_) => readers.any(|target| target.may_be_deployed() || (is_ytt(target) && !directories::is_sample(shown))),
        None => project.owns(path) && !directories::is_sample(shown),
    }
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use crate::testing::check;

    #[test]
    fn every_pattern_is_valid_and_needs_some_text() {
        for row in super::TABLE.iter() {
            assert_eq!(row.find_in("").is_some(), row.contains.is_none(), "{}", row.what);
        }
    }

    #[test]
    fn each_tool_is_listed_once() {
        let project = "#- live/a/Tiltfile\n#- live/b/Tiltfile\n\
            #- lib/web.jsonnet\n{apiVersion: 'v1'}\n\
            #- talos/patch.yaml\nmachine:\n  sysctls: {}\n\
            #- policies/a.yaml\napiVersion: policy.jspolicy.com/v1beta1\nkind: JsPolicy\nmetadata: {name: a}\n";
        assert_snapshot!(check(project), @r"
        lib/web.jsonnet:1 Unchecked Jsonnet: seaworthy does not read 1 file of this kind, so the manifests that come of it are not checked
        live/a/Tiltfile:1 Unchecked Tilt: seaworthy does not read 2 files of this kind, so what it installs, and with which values, is not known
        policies/a.yaml:1 Unchecked jsPolicy policies: seaworthy does not read 1 file of this kind, so what they refuse or change is not known
        talos/patch.yaml:1 Unchecked Talos machine config: seaworthy does not read 1 file of this kind, so its settings and inline manifests are not checked
        ");
    }

    #[test]
    fn a_template_of_ytt_is_listed_and_has_no_errors() {
        let template = "#@ load(\"@ytt:data\", \"data\")\n---\napiVersion: v1\nkind: Namespace\nmetadata:\n  \
                        name: #@ data.values.name\n---\nmetadata: {labels: {a: b}}\n";
        let found = check(&format!("#- k8s/a.yaml\n{template}"));
        assert!(found.contains("Unchecked ytt") && !found.contains("Error["), "{found}");
        assert!(!check(&format!("#- examples/a.yaml\n{template}")).contains("Unchecked ytt"));
    }

    #[test]
    fn a_workload_in_the_schema_of_terraform_is_listed() {
        let found = check("#- infra/main.tf\nresource \"kubernetes_deployment_v1\" \"web\" {\n}\n");
        assert!(found.starts_with("infra/main.tf:1 Unchecked Terraform's typed workloads"), "{found}");
        assert_eq!(check("#- infra/main.tf\nresource \"kubernetes_namespace\" \"web\" {\n}\n"), "");
    }

    #[test]
    fn what_has_nothing_to_do_with_a_cluster_is_not_listed() {
        let project = "#- dashboards/a.jsonnet\n{panels: []}\n#- Jenkinsfile\nsh 'make test'\n\
            #- examples/Tiltfile\n#- scratch/Pulumi.yaml\n#- .seaworthy.yaml\nnotDeployed: [scratch]\n";
        assert_eq!(check(project), "");
    }
}
