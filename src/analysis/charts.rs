//! The project's own charts: what they lock and vendor, and which values they take.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Analysis;
use crate::base::source::{File, Span, path};
use crate::base::yaml::Node;
use crate::project::Project;
use crate::render::helm::{self, Chart};

impl Analysis<'_> {
    /// Leaves out the charts that cannot be loaded, which the `build/` rules report.
    pub fn own_charts(&self) -> &[Arc<Chart>] {
        let project = self.project;
        self.own_charts.get_or_init(|| project.scan.charts.iter().filter_map(|path| load(project, path)).collect())
    }

    /// The project's own chart in this directory.
    pub fn chart_in(&self, directory: &Path) -> Option<Arc<Chart>> {
        self.project.scan.charts.binary_search_by(|chart| chart.as_path().cmp(directory)).ok()?;
        load(self.project, directory)
    }
}

fn load(project: &Project, path: &Path) -> Option<Arc<Chart>> {
    project.helm.load(path, Span::NONE).ok()
}

/// A file that git ignores exists only on one person's machine, so it does not count.
fn is_shared(project: &Project, file: &Path) -> bool {
    project.scan.files.binary_search_by(|known| known.as_path().cmp(file)).is_ok()
}

/// A chart's `Chart.lock` or `requirements.lock`.
pub struct Lock {
    pub entries: Vec<LockEntry>,
    /// The start of the list of entries.
    pub span: Span,
}

pub struct LockEntry {
    node: Node,
    /// The present version of the chart that a `file://` repository names.
    pub local_version: Option<String>,
}

impl Lock {
    pub fn of(project: &Project, chart: &Chart) -> Option<Lock> {
        let paths = ["Chart.lock", "requirements.lock"].map(|name| chart.path.join(name));
        let path = paths.iter().find(|path| is_shared(project, path))?;
        let root = project.workspace.yaml(path).ok()?.documents.first()?.data();
        let list = &root["dependencies"];
        let entries = list.items().iter().map(|node| LockEntry::new(project, chart, node)).collect();
        Some(Lock { entries, span: Span { end: list.span.start, ..list.span } })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name() == name)
    }
}

impl LockEntry {
    fn new(project: &Project, chart: &Chart, node: &Node) -> LockEntry {
        let directory = node["repository"].text().strip_prefix("file://");
        let local = directory.and_then(|directory| load(project, &path::join(&chart.path, directory)));
        LockEntry { node: node.clone(), local_version: local.map(|local| local.version.clone()) }
    }

    pub fn name(&self) -> &str {
        self.node["name"].text()
    }

    pub fn version(&self) -> &str {
        self.node["version"].text()
    }

    pub fn repository(&self) -> &str {
        self.node["repository"].text()
    }

    pub fn span_of(&self, field: &str) -> Span {
        self.node.span_of(field)
    }
}

/// A chart in another's `charts/` directory.
pub struct VendoredChart {
    pub chart: Arc<Chart>,
    pub is_archive: bool,
}

pub fn vendored(project: &Project, parent: &Chart) -> Vec<VendoredChart> {
    let mut vendored = Vec::new();
    for entry in project.workspace.files.list(&parent.path.join("charts")).unwrap_or_default().iter() {
        let is_archive = path::name(&entry.path).ends_with(".tgz");
        let file = if is_archive { entry.path.clone() } else { entry.path.join("Chart.yaml") };
        if is_shared(project, &file)
            && let Some(chart) = load(project, &entry.path)
        {
            vendored.push(VendoredChart { chart, is_archive });
        }
    }
    vendored
}

/// The values that a chart declares, or may read without declaring them.
pub struct ChartValues<'a> {
    project: &'a Project,
    chart: &'a Chart,
    file: Arc<File>,
    /// The content of `values.yaml`.
    pub defaults: Node,
    /// The templates and the schema, as one text.
    code: OnceLock<String>,
}

impl<'a> ChartValues<'a> {
    /// None if the chart has no readable `values.yaml`.
    pub fn of(project: &'a Project, chart: &'a Chart) -> Option<ChartValues<'a>> {
        let file = chart.read("values.yaml")?;
        let defaults = helm::read_values(&project.workspace, &file).ok()?;
        Some(ChartValues { project, chart, file, defaults, code: OnceLock::new() })
    }

    /// Whether the values under this top-level key go to a subchart.
    pub fn is_passed_on(&self, key: &str) -> bool {
        key == "global"
            || self.chart.dependencies().iter().any(|dependency| dependency.key() == key)
            || self.project.workspace.files.is_directory(&self.chart.path.join("charts").join(key))
    }

    /// Whether `values.yaml` has the key in a comment, as charts suggest optional values.
    pub fn is_commented_out(&self, key: &str) -> bool {
        let comments = self.file.text.lines().filter(|line| line.trim_start().starts_with('#'));
        comments
            .filter_map(|line| line.trim_start_matches([' ', '#']).strip_prefix(key))
            .any(|rest| rest.starts_with(':'))
    }

    /// The comment lines right above a key.
    pub fn comment_above(&self, key: Span) -> &str {
        let end = self.file.line_at(key.start as usize).start;
        let before = self.file.text.get(..end).filter(|_| key.file == self.file.id).unwrap_or_default();
        let comments = before.split_inclusive('\n').rev().take_while(|line| line.trim_start().starts_with('#'));
        &before[before.len() - comments.map(str::len).sum::<usize>()..]
    }

    /// Whether its comments are written for helm-docs or Bitnami's generator, which may list only those keys.
    pub fn describes_keys(&self) -> bool {
        self.file.text.contains("# -- ") || self.file.text.contains("@param")
    }

    /// A key needs no default for a template to read it, by name or with all that is in its parent.
    pub fn may_read(&self, parents: &[&str], key: &str) -> bool {
        let code = self.code.get_or_init(|| self.read_code());
        reads_by_name(code, parents, key)
            || parents.iter().any(|parent| reads_whole(code, parent))
            || code.contains(&format!("\"{key}\""))
    }

    fn read_code(&self) -> String {
        let mut code = String::new();
        for path in path::all_within(&self.chart.path, &self.project.scan.files) {
            let is_code =
                path.ends_with("values.schema.json") || path.iter().any(|part| part == "templates" || part == "files");
            if is_code && let Ok(file) = self.project.workspace.files.read(path) {
                code.push_str(&file.text);
                code.push('\n');
            }
        }
        code
    }
}

fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_in_field_chain(character: char) -> bool {
    is_in_identifier(character) || character == '.'
}

/// Whether the code has `.key`, other than in a `.Values` chain with different parents.
fn reads_by_name(code: &str, parents: &[&str], key: &str) -> bool {
    code.match_indices(&format!(".{key}")).any(|(start, found)| {
        let chain = code[..start].rsplit(|character| !is_in_field_chain(character)).next().unwrap_or_default();
        let has_other_parents =
            chain.split_once("Values").is_some_and(|(_, path)| !path.split('.').skip(1).eq(parents.iter().copied()));
        !code[start + found.len()..].starts_with(is_in_identifier) && !has_other_parents
    })
}

/// Whether a field chain ends in `.key`, other than as the condition of an `if`.
fn reads_whole(code: &str, key: &str) -> bool {
    code.match_indices(&format!(".{key}")).any(|(start, found)| {
        let action = code[..start].rsplit("{{").next().unwrap_or_default().trim_start_matches(['-', ' ']);
        !code[start + found.len()..].starts_with(is_in_field_chain) && !action.starts_with("if ")
    })
}
