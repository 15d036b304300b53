//! Recognises a finding in another state of the repository, where its line may have moved.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Report, Reported};
use crate::base::lock::Digest;
use crate::base::source::{Files, path};

/// How far up the lines that enclose a finding are looked for.
const MAX_LINES: usize = 5000;

/// What a finding says and in which file, without a line number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    /// As reports show it.
    pub file: String,
    pub rule: String,
    pub message: String,
    /// A digest of the line and of those that enclose it. It tells findings apart that say the same.
    pub context: String,
}

impl Fingerprint {
    pub fn of(files: &Files, Reported { rule, finding, masked_file, .. }: &Reported) -> Fingerprint {
        let file = files.of(finding.span);
        // A digest of a line with a password would let anyone test guesses at it.
        let text = file.as_ref().zip(masked_file.as_deref());
        let lines = text.map(|(file, text)| surroundings(text, file.line_at(finding.span.start as usize).start));
        let lines = lines.unwrap_or_default();
        Fingerprint {
            file: file.as_ref().map_or(".".to_owned(), |file| files.display(&file.path)),
            rule: (*rule).to_owned(),
            message: without_line_numbers(&finding.message),
            context: Digest::of(lines.join("\n").as_bytes()).hex()[..8].to_owned(),
        }
    }
}

impl Report {
    /// One for each finding, in the same order.
    pub fn fingerprints(&self, files: &Files) -> Vec<Fingerprint> {
        self.findings.iter().map(|reported| Fingerprint::of(files, reported)).collect()
    }

    /// Drops the findings that are in the `baseline`, and those that an `earlier` revision has.
    pub fn keep_new(&mut self, files: &Files, baseline: &[Fingerprint], earlier: &[Fingerprint]) {
        if baseline.is_empty() && earlier.is_empty() {
            return;
        }
        let current = self.fingerprints(files);
        let [baseline, earlier] = [baseline, earlier].map(|known| Pairs::of(files, known, &current));
        self.left_out.outdated = baseline.left.len();
        self.left_out.in_baseline = baseline.known.len() - baseline.left.len();
        let mut is_new = baseline.is_new.into_iter().zip(earlier.is_new);
        self.findings.retain(|reported| is_new.next() == Some((true, true)) || !reported.can_be_suppressed());
    }
}

/// Each known finding excuses one of today, so a second fault like it is new.
struct Pairs<'a> {
    known: &'a [Fingerprint],
    /// The known ones that have no partner yet.
    left: Vec<usize>,
    current: &'a [Fingerprint],
    is_new: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn of(files: &Files, known: &'a [Fingerprint], current: &'a [Fingerprint]) -> Pairs<'a> {
        let mut pairs = Pairs { known, left: (0..known.len()).collect(), current, is_new: vec![true; current.len()] };
        pairs.match_by(|it| (&it.file, &it.rule, &it.message, &it.context), |_| true);
        // The line was edited, and the fault is still there.
        pairs.match_by(|it| (&it.file, &it.rule, &it.message), |_| true);
        // The file was renamed.
        let is_gone = |known: &Fingerprint| !files.is_file(&path::join(files.root(), &known.file));
        pairs.match_by(|it| (&it.rule, &it.message, &it.context), is_gone);
        pairs
    }

    fn match_by<K: Hash + Eq>(&mut self, key: fn(&'a Fingerprint) -> K, may_match: impl Fn(&Fingerprint) -> bool) {
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for (index, current) in self.current.iter().enumerate().rev().filter(|(index, _)| self.is_new[*index]) {
            waiting.entry(key(current)).or_default().push(index);
        }
        self.left.retain(|&index| {
            let known = &self.known[index];
            let partner = waiting.get_mut(&key(known)).filter(|_| may_match(known)).and_then(Vec::pop);
            partner.inspect(|&index| self.is_new[index] = false).is_none()
        });
    }
}

/// The line that starts at `offset`, the less indented lines above it, and the kind and name of its document.
fn surroundings(text: &str, offset: usize) -> Vec<&str> {
    fn bare(line: &str) -> &str {
        line.split(" #").next().unwrap_or(line).trim()
    }
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    let (above, below) = text.split_at(offset);
    let own = below.lines().next().unwrap_or("");
    let above = above.lines().rev().take(MAX_LINES).take_while(|line| !line.starts_with("---"));
    let mut lines = vec![bare(own)];
    let mut outer = depth(own);
    let mut starts_item = own.trim_start().starts_with('-');
    let mut kind = "";
    let mut name = "";
    for line in above.filter(|line| !line.trim_start().starts_with('#') && !line.trim().is_empty()) {
        let is_item = line.trim_start().starts_with('-');
        if depth(line) < outer || (depth(line) == outer && is_item && !starts_item) {
            (outer, starts_item) = (depth(line), is_item);
            lines.push(bare(line));
        }
        match bare(line) {
            text if text.starts_with("kind:") => kind = text,
            text if text.starts_with("name:") => name = text,
            _ => {}
        }
    }
    lines.extend([kind, name]);
    lines
}

/// Some messages quote a parser, which says "line 12".
fn without_line_numbers(message: &str) -> String {
    let mut parts = message.split("line ");
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |text, part| match part.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < part.len() => text + "line N" + rest,
        _ => text + "line " + part,
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::Analysis;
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
            report.keep_new(files, &known, &[]);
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
