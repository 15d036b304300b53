//! Recognises a finding in another state of the repository, where its line may have moved.

use rustc_hash::FxHashMap;

use super::{Report, Reported};
use crate::base::diagnostic::{Finding, Key, Subject};
use crate::base::lock::Digest;
use crate::base::source::{FileId, Files};

/// How far up the lines that enclose a finding are looked for.
const MAX_LINES: usize = 5000;

/// What tells a finding from the others of its rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub subject: Option<Subject>,
    /// None only through a bug in a rule, which debug builds assert against.
    pub key: Option<Key>,
}

impl Identity {
    pub fn of(finding: &Finding) -> Identity {
        Identity { subject: finding.subject.clone(), key: finding.key.clone() }
    }
}

/// A finding as the baseline, `--since` and SARIF know it: without a line number or a message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    /// The path as reports show it.
    pub file: String,
    pub rule: String,
    pub subject: Option<String>,
    pub key: String,
    /// A digest of the line and of those that enclose it. It tells apart findings that are otherwise equal.
    pub context: String,
}

impl Fingerprint {
    /// One fingerprint for each finding, in the same order.
    pub fn of_each<'a>(files: &Files, findings: impl IntoIterator<Item = &'a Reported>) -> Vec<Fingerprint> {
        let mut contexts: FxHashMap<(FileId, Option<usize>), String> = FxHashMap::default();
        let mut fingerprints = Vec::new();
        for Reported { rule, finding, masked_file, .. } in findings {
            let file = files.of(finding.span);
            let line_start = file.as_ref().map(|file| file.line_at(finding.span.start as usize).start);
            // A digest of a line with a password would let anyone test guesses at it.
            let line = masked_file.as_deref().zip(line_start);
            let context = contexts.entry((finding.span.file, line.map(|(_, start)| start)));
            let Identity { subject, key } = Identity::of(finding);
            fingerprints.push(Fingerprint {
                file: file.map_or(".".to_owned(), |file| files.display(&file.path)),
                rule: rule.to_string(),
                subject: subject.map(|subject| subject.to_string()),
                key: key.map(|key| key.to_string()).unwrap_or_default(),
                context: context.or_insert_with(|| context_digest(line)).clone(),
            });
        }
        fingerprints
    }
}

impl Report {
    pub fn fingerprints(&self, files: &Files) -> Vec<Fingerprint> {
        Fingerprint::of_each(files, &self.findings)
    }
}

/// `line` is a file's text and the offset of a line in it, or None for a finding that is in no file.
///
/// Baselines hold these digests, so what goes into one must not change.
pub(super) fn context_digest(line: Option<(&str, usize)>) -> String {
    let lines = line.map(|(text, offset)| enclosing_lines(text, offset)).unwrap_or_default();
    Digest::of(lines.join("\n").as_bytes()).hex()[..8].to_owned()
}

/// The line that starts at `offset`, the less indented lines above it, and the kind and name of its document.
fn enclosing_lines(text: &str, offset: usize) -> Vec<&str> {
    let (above, below) = text.split_at(offset);
    let own = below.lines().next().unwrap_or("");
    let above = above.lines().rev().take(MAX_LINES).take_while(|line| !line.starts_with("---"));
    let mut lines = vec![without_comment(own)];
    let mut innermost = own;
    let mut kind = None;
    let mut name = None;
    for line in above.filter(|line| !line.trim_start().starts_with('#') && !line.trim().is_empty()) {
        let code = without_comment(line);
        let opens_same_item = depth(line) == depth(innermost) && starts_item(line) && !starts_item(innermost);
        if depth(line) < depth(innermost) || opens_same_item {
            innermost = line;
            lines.push(code);
        }
        if code.starts_with("kind:") {
            kind = Some(code);
        } else if code.starts_with("name:") {
            name = Some(code);
        }
    }
    lines.extend([kind.unwrap_or_default(), name.unwrap_or_default()]);
    lines
}

fn without_comment(line: &str) -> &str {
    line.split(" #").next().unwrap_or(line).trim()
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '-']).len()
}

fn starts_item(line: &str) -> bool {
    line.trim_start().starts_with('-')
}

#[cfg(test)]
mod tests {
    use crate::analysis::Analysis;
    use crate::lint::baseline::Baseline;
    use crate::lint::lint;
    use crate::testing::{place, with_project};

    /// The findings of `after` that `before` does not have, and how many of those are gone.
    fn new(before: &str, after: &str) -> (Vec<String>, usize) {
        let known =
            with_project(before, |project| lint(&Analysis::new(project)).fingerprints(&project.workspace.files));
        assert!(!known.is_empty());
        with_project(after, |project| {
            let files = &project.workspace.files;
            let mut report = lint(&Analysis::new(project));
            report.keep_new(files, &Baseline::V2(known), &[]);
            let gone = report.left_out.outdated;
            (report.findings.iter().map(|reported| place(files, reported.finding.span)).collect(), gone)
        })
    }

    fn pod(file: &str, variables: &[&str]) -> String {
        let variable = |name: &&str| {
            format!("        - name: {name}\n          valueFrom:\n            configMapKeyRef: {{name: c, key: k}}\n")
        };
        format!(
            "#- {file}\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c}}, data: {{other: x}}}}\n---\n\
             apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n    - name: web\n      image: web\n      env:\n{}",
            variables.iter().map(variable).collect::<String>()
        )
    }

    #[test]
    fn a_finding_is_known_after_it_has_moved() {
        let before = pod("app/pod.yaml", &["A"]);
        for after in [
            before.replace("spec:\n", "# note\n\nspec:\n"),
            before.replace("{name: c, key: k}", "{key: k, name: c}  # reordered"),
            before.replace('\n', "\r\n"),
            pod("app/renamed.yaml", &["A"]),
        ] {
            assert_eq!(new(&before, &after), (vec![], 0), "{after}");
        }
    }

    #[test]
    fn a_second_fault_like_a_known_one_is_new_wherever_it_stands() {
        let before = pod("app/pod.yaml", &["A"]);
        assert_eq!(new(&before, &pod("app/pod.yaml", &["B", "A"])).0, ["app/pod.yaml:14:45 k"]);
        assert_eq!(new(&before, &pod("app/pod.yaml", &["A", "B"])).0, ["app/pod.yaml:17:45 k"]);
        assert_eq!(new(&before, &(pod("app/pod.yaml", &[]) + &pod("web/pod.yaml", &["A"]))).1, 1);
    }
}
