//! What the repository's files say that its clusters run: versions, feature gates, and a distribution's APIs.
//!
//! The files are read before anything is rendered, since charts ask for these things.

mod pin;
mod table;
mod terraform;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

pub use pin::Pin;
pub use table::Product;
use table::TABLE;

use crate::base::config::Version;
use crate::base::directories::{self, Meaning};
use crate::base::source::{File, path};
use crate::base::workspace::Workspace;
use crate::lang::hcl;

const STRICT_GATE: &str = "StrictPostBuildSubstitutions=";
const DIGEST_GATE: &str = "DisableChartDigestTracking=";
/// Argo CD's new globbing is switched on by a flag, a variable, or a key of argocd-cmd-params-cm.
const NEW_GLOBBING: [&str; 3] = ["new-git-file-globbing", "NEW_GIT_FILE_GLOBBING", "new.git.file.globbing"];

static ANY_MARK: LazyLock<Regex> = LazyLock::new(|| {
    let fields = TABLE.fields.iter().map(|row| row.mark.as_str());
    let lines = TABLE.lines.iter().map(|row| row.mark.as_str());
    let groups = TABLE.distributions.iter().map(|row| row.group_suffix.as_str());
    let gates = [STRICT_GATE, DIGEST_GATE].into_iter().chain(NEW_GLOBBING);
    let marks: Vec<String> = fields.chain(lines).chain(groups).chain(gates).map(regex::escape).collect();
    Regex::new(&marks.join("|")).expect("the marks are escaped")
});

/// What one file or Terraform module says.
#[derive(Debug, Default)]
pub struct Statement {
    /// From the project's root.
    pub path: String,
    pub pins: Vec<Pin>,
    /// Whether it switches Flux's strict substitution on or off.
    pub is_strict: Option<bool>,
    /// Whether it keeps helm-controller from appending digests to the versions of charts.
    pub disables_digest_tracking: bool,
    /// Whether it keeps a `*` in the `files` of Argo CD's git generators from taking slashes.
    pub enables_new_globbing: bool,
    /// What the distribution serves that a manifest in it is written for.
    pub api_versions: &'static [String],
}

/// Does the part of [`read`] that needs no file, and that all threads would otherwise wait for.
pub fn prepare() {
    LazyLock::force(&ANY_MARK);
}

/// Those of `files` that say anything, without tests, examples and developers' tools.
pub fn read(workspace: &Workspace, files: &[PathBuf]) -> Vec<Statement> {
    let mut statements: Vec<Statement> = files.par_iter().filter_map(|file| read_file(workspace, file)).collect();
    for (directory, sources) in hcl::directories(files) {
        for (path, pin) in terraform::pins(&workspace.files, directory, &sources, files) {
            statements.push(Statement { path: workspace.files.display(&path), pins: vec![pin], ..Default::default() });
        }
    }
    statements.retain(|statement| is_about_real_clusters(&statement.path));
    statements
}

/// The last setting of the feature gate in a command's arguments or a patch.
pub fn strict_gate_in(text: &str) -> Option<bool> {
    gate_in(text, STRICT_GATE)
}

/// `gate` ends in `=`.
fn gate_in(text: &str, gate: &str) -> Option<bool> {
    // Searching backwards is much slower, and few texts name a gate.
    if text.len() <= gate.len() || !text.contains(gate) {
        return None;
    }
    let (start, _) = text.rmatch_indices(gate).find(|(start, _)| !is_in_comment(text, *start))?;
    // Flux reads the value with Go's strconv.ParseBool.
    match text[start + gate.len()..].chars().next()? {
        't' | 'T' | '1' => Some(true),
        'f' | 'F' | '0' => Some(false),
        _ => None,
    }
}

/// Whether a flag that ends in `mark` stands alone, or it, a key or a variable has a true value. Argo CD's own manifests
/// name the key and the variable without one.
fn is_switched_on(text: &str, mark: &str) -> bool {
    let is_sign = |c: char| c.is_whitespace() || "\"':=,".contains(c);
    text.match_indices(mark).filter(|(start, _)| !is_in_comment(text, *start)).any(|(start, _)| {
        let rest = &text[start + mark.len()..];
        let is_bare_flag = mark.contains('-') && !rest.starts_with('=');
        let value = rest.trim_start_matches(is_sign).trim_start_matches("value").trim_start_matches(is_sign);
        is_bare_flag || ["true", "True", "TRUE"].iter().any(|word| value.starts_with(word))
    })
}

fn is_about_real_clusters(shown: &str) -> bool {
    let is_aside = shown.split('/').map(directories::word_of).any(|word| {
        [Meaning::Sample, Meaning::Tooling, Meaning::Record].iter().any(|meaning| directories::means(&word, *meaning))
    });
    !is_aside && !shown.starts_with(".github/")
}

fn read_file(workspace: &Workspace, place: &Path) -> Option<Statement> {
    let name = path::name(place);
    let is_yaml = name.split('.').skip(1).any(|part| part == "yaml" || part == "yml");
    if !is_yaml && !hcl::is_source(place) && !name.ends_with(".sh") && name != "Makefile" {
        return None;
    }
    // The scripts of tests are long, and searching them costs more than judging their paths.
    if !is_yaml && !is_about_real_clusters(&workspace.files.display(place)) {
        return None;
    }
    let file = workspace.files.read(place).ok()?;
    // Each row searches these few lines for its own mark, and not the whole file.
    let marked = lines_matching(&ANY_MARK, &file.text);
    if marked.is_empty() {
        return None;
    }
    let mut statement = Statement {
        path: workspace.files.display(place),
        pins: in_lines(&file, &marked),
        is_strict: strict_gate_in(&marked),
        disables_digest_tracking: gate_in(&marked, DIGEST_GATE) == Some(true),
        enables_new_globbing: NEW_GLOBBING.iter().any(|mark| marked.contains(mark) && is_switched_on(&file.text, mark)),
        api_versions: &[],
    };
    if is_yaml {
        for row in TABLE.fields.iter().filter(|row| marked.contains(&row.mark)) {
            for document in &workspace.parse(&file).documents {
                statement.pins.extend(pin::in_document(row, &document.root));
            }
        }
        statement.api_versions = distribution_apis(&statement.path, &marked);
    }
    Some(statement)
}

fn lines_matching(pattern: &Regex, text: &str) -> String {
    let mut lines = String::new();
    let mut end = 0;
    while let Some(found) = pattern.find_at(text, end) {
        let start = text[..found.start()].rfind('\n').map_or(0, |at| at + 1);
        end = text[found.start()..].find('\n').map_or(text.len(), |at| found.start() + at + 1);
        lines.push_str(&text[start..end]);
    }
    lines
}

fn in_lines(file: &File, marked: &str) -> Vec<Pin> {
    let mut pins = Vec::new();
    for row in TABLE.lines.iter().filter(|row| marked.contains(&row.mark)) {
        let found = row.regex().captures_iter(&file.text).filter_map(|captures| captures.get(1));
        for written in found.filter(|written| !is_in_comment(&file.text, written.start())) {
            let span = file.span(written.range());
            let version = Version::parse(written.as_str());
            pins.extend(version.map(|version| Pin { product: row.product, version, span, is_guess: false }));
        }
    }
    pins
}

fn is_in_comment(text: &str, offset: usize) -> bool {
    /// Bounds the work for a file that is one long line.
    const MAX_COLUMNS: usize = 400;
    let before = &text[text.floor_char_boundary(offset.saturating_sub(MAX_COLUMNS))..offset];
    let line = before.rsplit('\n').next().unwrap_or(before);
    line.starts_with('#') || line.contains(" #")
}

/// A chart's template is no evidence: it may well ask for the API before it uses it.
fn distribution_apis(shown: &str, text: &str) -> &'static [String] {
    let row = TABLE.distributions.iter().find(|row| {
        let mut api_versions = text.lines().filter_map(|line| line.strip_prefix("apiVersion:"));
        let mut words = shown.split('/').map(directories::word_of);
        text.contains(&row.group_suffix)
            && api_versions
                .any(|written| written.split('/').next().is_some_and(|group| group.ends_with(&row.group_suffix)))
            && !words.any(|word| row.variant.contains(&word) || word == "templates")
    });
    row.map_or(&[], |row| &row.api_versions)
}
