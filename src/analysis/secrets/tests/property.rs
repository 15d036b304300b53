//! Plants a marker by each route into a Secret, breaks the project at random, and searches all output.
//!
//! `SEAWORTHY_ROUNDS=500` makes a longer run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use codespan_reporting::term::termcolor::NoColor;
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::snapshot::Snapshot;
use crate::app::report::diff::Against;
use crate::app::report::{self, Repository, edits, github, json, junit, sarif, text};
use crate::base::config::Config;
use crate::base::diagnostic::Safety;
use crate::base::source::{Files, Store};
use crate::base::workspace::Workspace;
use crate::lint::fix;
use crate::lint::{self, baseline};
use crate::project::{Options, Project};
use crate::testing::{self, Dice, ROOT};

const ROUNDS: u64 = 12;
const MARKERS: [&str; 2] = ["Zq7hunt9PWxa", "Zq7hunt9PWxb"];
/// What both markers have in common.
const CORE: &str = "Zq7hunt9PWx";
/// A marker is one character while the text is broken, so that it stays in one piece.
const PLAIN: &str = "\u{1}";
const ENCODED: &str = "\u{2}";
/// Stands for a byte that is not UTF-8.
const LATIN_1: &str = "\u{3}";
const INSERTIONS: [&str; 22] = [
    " ", "\t", "\n", ": ", ",", "\"", "'", "{", "}", "[", "]", "@", "*", "&", "!", "|", "# ", "- ", "=", "\\", "x",
    LATIN_1,
];

const FLUX: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
";
const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: default}
spec:
  interval: 1m
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
";
/// `pin` is encoded together with another value, and `code` as a part of several lines.
const CHART: &str = r#"#- chart/Chart.yaml
{apiVersion: v2, name: chart, version: 1.0.0}
#- chart/values.yaml
{user: a, pin: b, code: c, account: default, policy: Never}
#- chart/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: chart
data:
  login: {{ printf "%s:%s" .Values.user .Values.pin | b64enc }}
  file: {{ printf "[db]\ncode = %s\n" .Values.code | b64enc | quote }}
#- chart/templates/pod.yaml
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    login: {{ printf "%s:%s" .Values.user .Values.pin | b64enc }}
    part: {{ .Values.code | splitList ":" | first }}
spec:
  restartPolicy: {{ .Values.policy }}
  serviceAccountName: {{ .Values.account }}
  containers: [{name: web, image: web, imagePullPolicy: {{ .Values.code | upper }} }]
"#;
/// Every project has policies that quote what they see.
const POLICIES: &str = r#"#- policies/all.yaml
version: 1
policies:
  - {id: secret, match: {kinds: Secret}, expression: "false", message: "has {{ object.?stringData }} {{ object.?data }}"}
  - {id: pod, match: {kinds: Pod}, expression: "false", message: "has {{ object.spec }}"}
"#;

type Tree = BTreeMap<PathBuf, String>;

struct Route {
    name: String,
    files: Tree,
    /// The marker is secret only by where it flows. A fault that cuts it off from the Secret on both
    /// sides of a diff makes it an ordinary value.
    is_flow: bool,
}

fn routes() -> Vec<Route> {
    let text = std::fs::read_to_string("fixtures/secret-routes.txt").unwrap();
    let text = text.replace("FLUX\n", FLUX).replace("RELEASE\n", RELEASE).replace("CHART\n", CHART);
    let text = format!("\n{}", text.replace("MARK64", ENCODED).replace("MARK", PLAIN));
    let route = |case: &str| {
        let (name, files) = case.split_once('\n').unwrap();
        let mut files = testing::split(&format!("{files}\n{POLICIES}"));
        files.entry(".seaworthy.yaml".into()).or_default().push_str("policies: [policies]\n");
        Route { name: name.to_owned(), files, is_flow: name.starts_with("flow:") }
    };
    text.split("\n## ").skip(1).map(route).collect()
}

/// Makes one fault, mostly in a line that has a marker.
fn broken(files: &Tree, dice: &mut Dice) -> Tree {
    let has_marker = |text: &str| text.contains(PLAIN) || text.contains(ENCODED);
    let is_near = dice.below(2) == 0;
    let mut places = Vec::new();
    for (path, text) in files.iter().filter(|(path, _)| !path.starts_with("policies") && **path != *".seaworthy.yaml") {
        let lines = text.lines().enumerate().filter(|(_, line)| line.len() > 1 && (!is_near || has_marker(line)));
        places.extend(lines.map(|(index, _)| (path, index)));
    }
    let (path, index) = places[dice.below(places.len())];
    let mut lines: Vec<String> = files[path].lines().map(str::to_owned).collect();
    let line = lines[index].clone();
    let column = dice.below(line.len() - 1);
    match dice.below(10) {
        0 => drop(lines.remove(index)),
        1 => lines.insert(index, line),
        2 => lines[index].insert_str(0, dice.one(&[" ", "  ", "---\n"])),
        3 => lines[index] = line.strip_prefix("  ").unwrap_or(&line).to_owned(),
        4 => drop(lines[index].remove(column)),
        5 => lines[index] = line.replacen(dice.one(&[": ", ":", "=", "\""]), dice.one(&["", ":", " "]), 1),
        6 => lines[index] = line.replace(PLAIN, &format!("{}{PLAIN}", dice.one(&INSERTIONS))),
        _ => lines[index].insert_str(column + 1, dice.one(&INSERTIONS)),
    }
    let mut files = files.clone();
    files.insert(path.clone(), lines.join("\n") + "\n");
    files
}

fn base64(text: &str) -> String {
    crate::base::base64::encode(text)
}

fn workspace(files: &Tree, marker: &str, is_utf16: bool) -> Arc<Workspace> {
    let encode = |text: &str| -> Vec<u8> {
        let has_marker = text.contains(PLAIN) || text.contains(ENCODED);
        let text = text.replace(PLAIN, marker).replace(ENCODED, &base64(marker));
        if is_utf16 && has_marker {
            return format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        text.bytes().map(|byte| if LATIN_1.as_bytes() == [byte] { 0xE9 } else { byte }).collect()
    };
    let stored = files.iter().map(|(path, text)| (Path::new(ROOT).join(path), encode(text)));
    Workspace::new(Files::new(ROOT.into(), Store::Memory(stored.collect()))).into()
}

fn with_project<T>(workspace: &Arc<Workspace>, body: impl FnOnce(&Project) -> T) -> T {
    let config = Config::load(&workspace.files).unwrap();
    body(&Project::load(workspace, &config.into(), &Options::default()))
}

/// Every format of `lint`, the diff of its fixes, the baseline and the snapshot.
fn lint_output(project: &Project) -> String {
    let files = &project.workspace.files;
    let analysis = Analysis::new(project);
    let report = lint::lint(&analysis);
    assert!(report.findings.iter().all(lint::Reported::can_be_suppressed), "a rule has crashed");
    let repository = Repository { files, root: files.root() };
    let style = text::Style { lists_unchecked: true, ..text::Style::default() };
    let mut out = NoColor::new(Vec::new());
    text::Printer::new(files, analysis.secrets()).report(&mut out, &report, style, Duration::ZERO).unwrap();
    json::write(&mut out, files, &report).unwrap();
    sarif::write(&mut out, &repository, &report).unwrap();
    junit::write(&mut out, &repository, &report).unwrap();
    github::annotations(&mut out, &repository, &report).unwrap();
    let fixes = fix::candidates(files, &report, Safety::Unsafe);
    for (path, bytes) in fixes.iter().flat_map(|candidate| fix::edited_files(vec![candidate])) {
        let old = files.read(&path).unwrap();
        let new = files.add(path, bytes);
        let old = edits::Side { text: &old.text, masked: analysis.secrets().mask(&old) };
        let new = edits::Side { text: &new.text, masked: analysis.secrets().mask(&new) };
        edits::write(&mut out, "fixed", &old, &new).unwrap();
    }
    let printed = String::from_utf8(out.into_inner()).unwrap();
    let summary = github::summary(&repository, &report);
    [printed, summary, baseline::text(report.fingerprints(files)), Snapshot::of(&analysis).text()].concat()
}

fn diff_output(old: &Project, new: &Project) -> String {
    let against = Against { revision: "main", commit: "0123456789abcdef" };
    let diff = crate::analysis::diff::diff(&Analysis::new(old), &Analysis::new(new), |_| true);
    let mut out = NoColor::new(Vec::new());
    report::diff::text::write(&mut out, &against, &diff, true).unwrap();
    report::diff::json(&mut out, &against, &diff).unwrap();
    String::from_utf8(out.into_inner()).unwrap() + &report::diff::markdown::text(&against, &diff, true)
}

/// The first line that has a marker in any case, or in base64 at any of its three alignments.
fn leak(output: &str) -> Option<&str> {
    let encoded = ["", "a", "aa"].map(|prefix| base64(&format!("{prefix}{CORE}"))[4..12].to_owned());
    let spellings: Vec<String> = encoded.iter().map(String::as_str).chain([CORE]).map(str::to_lowercase).collect();
    let lower = output.to_ascii_lowercase();
    let at = spellings.iter().filter_map(|spelling| lower.find(spelling)).min()?;
    output[output[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next()
}

/// Round 0 leaves the project whole.
fn leaks_of(route: &Route, seed: u64, round: u64) -> Option<String> {
    let mut dice = Dice(seed << 32 | round);
    let files = if round == 0 { route.files.clone() } else { broken(&route.files, &mut dice) };
    let is_utf16 = round > 0 && dice.below(12) == 0;
    let old = match route.is_flow {
        true => workspace(&route.files, MARKERS[usize::from(round == 0)], false),
        false => workspace(&files, MARKERS[1], is_utf16),
    };
    let output = with_project(&workspace(&files, MARKERS[0], is_utf16), |new| {
        lint_output(new) + &with_project(&old, |old| diff_output(old, new))
    });
    // A route that shows nothing at all would prove nothing.
    assert!(round > 0 || output.contains("***"), "{}\n{output}", route.name);
    let line = leak(&output)?;
    let mut report = format!("## {}, round {round}, UTF-16 {is_utf16}\n{line}\n", route.name);
    for (path, text) in files.iter().filter(|(path, text)| route.files[*path] != **text) {
        let change = similar::TextDiff::from_lines(&route.files[path], text);
        report += &format!("#- {}\n{}", path.display(), change.unified_diff().context_radius(1));
    }
    Some(report.replace(PLAIN, "MARK").replace(ENCODED, "MARK64"))
}

#[test]
fn no_output_shows_a_value_of_a_secret_however_the_input_is_broken() {
    let rounds = std::env::var("SEAWORTHY_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let routes = routes();
    let runs = routes.iter().zip(0..).flat_map(|(route, seed)| (0..rounds).map(move |round| (route, seed, round)));
    let runs: Vec<(&Route, u64, u64)> = runs.collect();
    let leaks: String = runs.par_iter().filter_map(|(route, seed, round)| leaks_of(route, *seed, *round)).collect();
    assert!(leaks.is_empty(), "{leaks}");
}

#[test]
fn the_search_finds_a_marker_that_is_in_no_secret() {
    let project = "#- a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: [MARK]}}\n";
    for marker in [PLAIN, ENCODED] {
        let files = testing::split(&project.replace("MARK", marker));
        with_project(&workspace(&files, MARKERS[0], false), |new| {
            assert!(leak(&lint_output(new)).is_some());
            assert!(leak(&with_project(&workspace(&files, MARKERS[1], false), |old| diff_output(old, new))).is_some());
        });
    }
}
