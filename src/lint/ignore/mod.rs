//! Suppressions: comments, annotations and the config's `ignore`. They act on a finding in one target,
//! before repeats are merged, so an overlay can suppress what its siblings still report.

mod comment;
mod object;
pub mod suggest;
#[cfg(test)]
mod tests;
mod unused;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::config::{Ignore, Pattern};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{File, FileId, Files, Span, path};
use crate::model::Object;
use crate::project::{Project, Target, TargetKind};
use crate::rules::{self, Output, Rule};

pub const ANNOTATION: &str = "seaworthy/ignore";
/// Files of other types are searched only if a finding points into them.
const COMMENTED: [&str; 9] = ["yaml", "yml", "tpl", "sh", "bash", "mk", "tf", "md", "markdown"];

/// One rule or family in one comment, annotation or entry.
struct Suppression<'a> {
    /// The rule or family. None for an entry of the config that is for every rule.
    name: Option<String>,
    span: Span,
    scope: Scope<'a>,
    is_used: bool,
    /// For a comment, the furthest offset that it or one before it covers.
    reach: u32,
}

#[derive(Clone)]
enum Scope<'a> {
    Comment(Arc<comment::Comment>),
    Annotation(Objects<'a>),
    Entry(&'a Ignore, Objects<'a>),
}

type Objects<'a> = Vec<(&'a Target, &'a Object)>;

pub struct Suppressions<'a> {
    project: &'a Project,
    /// The suppressions of annotations and of the config's entries.
    general: Vec<Suppression<'a>>,
    /// The suppressions of each file's comments, by the first line that they cover.
    comments: FxHashMap<FileId, Vec<Suppression<'a>>>,
    /// A finding for each suppression that names nothing.
    malformed: Vec<Finding>,
    /// The rule and place of each finding that was left out, once for all its targets.
    suppressed: FxHashSet<(String, Span)>,
}

impl<'a> Suppressions<'a> {
    pub fn of(project: &'a Project) -> Suppressions<'a> {
        let mut all = Suppressions {
            project,
            general: Vec::new(),
            comments: FxHashMap::default(),
            malformed: Vec::new(),
            suppressed: FxHashSet::default(),
        };
        let paths = project.scan.files.par_iter().filter(|path| may_have_comments(path));
        let files = paths.filter_map(|path| project.workspace.files.read(path).ok());
        let marked: Vec<Arc<File>> =
            files.filter(|file| memchr::memmem::find(file.text.as_bytes(), b"seaworthy:").is_some()).collect();
        for file in &marked {
            all.add_comments(file);
        }
        all.add_annotations();
        all.add_entries();
        all
    }

    /// Does nothing for a file that has been read before.
    fn add_comments(&mut self, file: &File) {
        if self.comments.contains_key(&file.id) {
            return;
        }
        let mut found = Vec::new();
        let mut comments = comment::all(file);
        let mut reach = 0;
        comments.sort_by_key(|comment| comment.covers.start);
        for comment in comments.into_iter().map(Arc::new) {
            reach = comment.covers.end.max(reach);
            if comment.rules.is_empty() && !comment.is_example {
                let finding = Finding::warning(comment.span, "this comment names no rule, so it ignores nothing");
                self.malformed.push(finding.key("empty-comment", &[]).help("write `seaworthy: ignore[RULE] reason`"));
            }
            for &span in &comment.rules {
                let suppression = Suppression::new(Some(file.slice(span)), span, Scope::Comment(comment.clone()));
                found.push(Suppression { reach, ..suppression });
            }
        }
        self.comments.insert(file.id, found);
    }

    fn add_annotations(&mut self) {
        // One written annotation may reach many objects, and is used if any of them needs it.
        let mut by_place: FxHashMap<(Span, &str), usize> = FxHashMap::default();
        for target in &self.project.targets {
            for object in target.index.objects() {
                let Some(entry) = object.node["metadata"]["annotations"].entry(ANNOTATION) else { continue };
                let list = entry.value.text();
                let span = entry.span();
                let names = comment::names(list, 0);
                if names.is_empty() {
                    let finding = Finding::warning(span, "this annotation names no rule, so it ignores nothing")
                        .key("empty-annotation", &[])
                        .help("give it a string of rules, with commas between them");
                    self.malformed.push(finding);
                }
                let objects = object::covered_by_annotation(target, object);
                let written = self.project.workspace.files.origin(span).written();
                for name in names.into_iter().map(|range| &list[range]) {
                    let position = *by_place.entry((written, name)).or_insert_with(|| {
                        self.general.push(Suppression::new(Some(name), span, Scope::Annotation(Vec::new())));
                        self.general.len() - 1
                    });
                    if let Scope::Annotation(all) = &mut self.general[position].scope {
                        all.extend(objects.iter().map(|object| (target, *object)));
                    }
                }
            }
        }
    }

    fn add_entries(&mut self) {
        for written in &self.project.config.ignore {
            let entry = &written.value;
            if !entry.unchecked.is_empty() {
                if !entry.rule.is_empty() || !entry.object.is_empty() {
                    let message = "this entry has `unchecked` beside `rule` or `object`, so it ignores nothing";
                    let finding = Finding::warning(written.span, message).key("mixed-entry", &[]);
                    self.malformed.push(finding.help("give `unchecked` an entry of its own"));
                }
                continue;
            }
            if entry.rule.is_empty() && entry.path.is_empty() && entry.object.is_empty() {
                let finding = Finding::warning(written.span, "this entry names no rule, path or object");
                self.malformed.push(finding.key("empty-entry", &[]).help("give it `rule`, `path` or `object`"));
                continue;
            }
            let mut objects = Vec::new();
            for target in self.project.targets.iter().filter(|_| !entry.object.is_empty()) {
                objects.extend(object::covered_by_entry(target, entry).map(|object| (target, object)));
            }
            let scope = Scope::Entry(entry, objects);
            for rule in entry.rule.iter() {
                let name = Some(rule.value.as_str()).filter(|name| !name.is_empty());
                self.general.push(Suppression::new(name, rule.span, scope.clone()));
            }
            if entry.rule.is_empty() {
                self.general.push(Suppression::new(None, written.span, scope));
            }
        }
    }

    /// Removes the findings that a suppression matches from a rule's own output.
    pub fn remove_suppressed(&mut self, rule: &Rule, output: &mut Output) {
        if rule.name != rules::CRASH {
            output.findings.retain(|(target, finding)| !self.suppress(rule, target.as_deref(), finding));
        }
    }

    /// Marks every suppression that matches as used, and says whether there is one.
    fn suppress(&mut self, rule: &Rule, target: Option<&str>, finding: &Finding) -> bool {
        let candidate = Candidate::new(self.project, rule.name, target, finding);
        let mut is_suppressed = false;
        for (span, file) in &candidate.places {
            is_suppressed |= self.use_comments(rule, file, *span);
        }
        for suppression in &mut self.general {
            if suppression.is_for(rule) && candidate.is_in(&suppression.scope) {
                suppression.is_used = true;
                is_suppressed = true;
            }
        }
        if is_suppressed && finding.severity > Severity::Note {
            self.suppressed.insert((rule.name.to_owned(), candidate.reported_at));
        }
        is_suppressed
    }

    /// Marks the comments for `rule` that cover the line at `span` as used, and says whether there is one.
    fn use_comments(&mut self, rule: &Rule, file: &File, span: Span) -> bool {
        self.add_comments(file);
        let Some(comments) = self.comments.get_mut(&file.id) else { return false };
        let line = file.line_at(span.start as usize).start;
        let ended = comments.partition_point(|comment| comment.reach as usize <= line);
        let begun = comments.partition_point(|comment| comment.covered().is_some_and(|covered| covered.start <= line));
        let mut is_covered = false;
        for comment in &mut comments[ended..begun.max(ended)] {
            if comment.is_for(rule) && comment.covered().is_some_and(|covered| covered.contains(&line)) {
                comment.is_used = true;
                is_covered = true;
            }
        }
        is_covered
    }

    /// How many errors and warnings were left out.
    pub fn count(&self) -> usize {
        self.suppressed.len()
    }

    /// Rendered input has lost its comments and its paths, so what is unused there may be used elsewhere.
    fn sees_everything(&self) -> bool {
        self.project.targets.iter().all(|target| target.kind != TargetKind::Input)
    }
}

fn may_have_comments(file: &Path) -> bool {
    match path::extension(file) {
        Some(extension) => COMMENTED.contains(&extension),
        None => matches!(path::name(file), "Makefile" | "Kustomization"),
    }
}

impl<'a> Suppression<'a> {
    fn new(name: Option<&str>, span: Span, scope: Scope<'a>) -> Suppression<'a> {
        Suppression { name: name.map(str::to_owned), span, scope, is_used: false, reach: 0 }
    }

    fn is_for(&self, rule: &Rule) -> bool {
        match &self.name {
            Some(name) => rule.answers_to(name),
            // An entry for a whole directory must not hide that it is itself unused.
            None => rule.family() != rules::OWN_FAMILY,
        }
    }

    /// The offsets that a comment covers. None for any other suppression.
    fn covered(&self) -> Option<Range<usize>> {
        match &self.scope {
            Scope::Comment(comment) => Some(comment.covers.range()),
            Scope::Annotation(_) | Scope::Entry(..) => None,
        }
    }
}

/// A finding as its rule gave it, with the places at which it can be suppressed.
struct Candidate<'a> {
    files: &'a Files,
    rule: &'a str,
    /// The name of the target that the finding shows in.
    target: Option<&'a str>,
    finding: &'a Finding,
    /// The line of the project's own that the report would show.
    reported_at: Span,
    /// That line, the line where the text is written, and the template that rendered it.
    places: Vec<(Span, Arc<File>)>,
}

impl<'a> Candidate<'a> {
    fn new(project: &'a Project, rule: &'a str, target: Option<&'a str>, finding: &'a Finding) -> Candidate<'a> {
        let files = &project.workspace.files;
        let origin = files.origin(finding.span.or(finding.labels.first().map_or(Span::NONE, |label| label.span)));
        let reported_at = project
            .workspace
            .fetched
            .own_line(files, origin.span, &|file| super::is_read_by(project, |name| Some(name) == target, file));
        let spans = [reported_at, origin.span].into_iter().chain(origin.template);
        let places = spans.filter_map(|span| Some((span, files.of(span)?))).collect();
        Candidate { files, rule, target, finding, reported_at, places }
    }

    /// False for a comment, which is found by its line.
    fn is_in(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Entry(entry, objects) => {
                (entry.path.is_empty() || entry.path.iter().any(|pattern| self.is_below(pattern)))
                    && (entry.object.is_empty() || self.is_about_any(objects))
            }
            Scope::Annotation(objects) => self.is_about_any(objects),
            Scope::Comment(_) => false,
        }
    }

    fn is_below(&self, pattern: &Pattern) -> bool {
        self.places.iter().any(|(_, file)| pattern.covers(&self.files.display(&file.path)))
    }

    fn is_about_any(&self, objects: &Objects) -> bool {
        let mut in_target = objects.iter().filter(|(target, _)| self.target.is_none_or(|name| name == target.name));
        in_target.any(|(_, object)| object::is_about(self.files, self.rule, self.finding, self.reported_at, object))
    }
}
