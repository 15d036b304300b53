//! Suppressions: comments, annotations and the config's `ignore`. They act on a finding in one target,
//! before repeats are merged, so an overlay can excuse what its siblings still report.

mod comment;
mod object;
#[cfg(test)]
mod tests;
mod unused;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::config::{Ignore, Pattern};
use crate::base::diagnostic::Finding;
use crate::base::source::{File, FileId, Span, path};
use crate::model::Object;
use crate::project::{Project, Target, TargetKind};
use crate::rules::{self, Rule};

pub const ANNOTATION: &str = "seaworthy/ignore";
/// Files of other types are searched only if a finding points into them.
const COMMENTED: [&str; 9] = ["yaml", "yml", "tpl", "sh", "bash", "mk", "tf", "md", "markdown"];

/// One rule or family in one comment, annotation or entry.
struct Suppression<'a> {
    /// Empty for every rule.
    name: String,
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
    /// Of annotations and entries.
    general: Vec<Suppression<'a>>,
    comments: FxHashMap<FileId, Vec<Suppression<'a>>>,
    /// Those that say nothing that could be matched.
    malformed: Vec<Finding>,
    /// Each finding that was left out, once for all its targets.
    excused: FxHashSet<(String, Span)>,
}

impl<'a> Suppressions<'a> {
    pub fn of(project: &'a Project) -> Suppressions<'a> {
        let files = &project.workspace.files;
        let (general, comments, malformed, excused) = Default::default();
        let mut all = Suppressions { project, general, comments, malformed, excused };
        let may_have_one = |file: &&PathBuf| match file.extension() {
            Some(extension) => COMMENTED.iter().any(|known| extension == *known),
            None => matches!(path::name(file), "Makefile" | "Kustomization"),
        };
        let texts = project.scan.files.par_iter().filter(may_have_one).filter_map(|file| files.read(file).ok());
        for it in texts.filter(|file| file.text.contains("seaworthy:")).collect::<Vec<_>>().iter() {
            all.read(it);
        }
        all.add_annotations();
        all.add_entries();
        all
    }

    fn read(&mut self, file: &File) {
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
            let one = |span: &Span| Suppression::new(file.slice(*span), *span, Scope::Comment(comment.clone()));
            found.extend(comment.rules.iter().map(|span| Suppression { reach, ..one(span) }));
        }
        self.comments.insert(file.id, found);
    }

    fn add_annotations(&mut self) {
        let mut by_place: FxHashMap<(Span, &str), usize> = FxHashMap::default();
        for target in &self.project.targets {
            for object in target.index.objects() {
                let Some(entry) = object.node["metadata"]["annotations"].entry(ANNOTATION) else { continue };
                let list = entry.value.text();
                let span = entry.span();
                let names = comment::names(list, 0);
                if names.is_empty() {
                    let finding = Finding::warning(span, "this annotation names no rule, so it ignores nothing");
                    self.malformed.push(
                        finding
                            .key("empty-annotation", &[])
                            .help("give it a string of rules, with commas between them"),
                    );
                }
                let is_same = |other: &Object| {
                    (&other.kind, &other.name, &other.namespace) == (&object.kind, &object.name, &object.namespace)
                };
                let objects = match crate::deploy::is_helm_release(object) {
                    true => object::select(target, is_same).collect(),
                    false => vec![object],
                };
                for name in names.into_iter().map(|range| &list[range]) {
                    let written = self.project.workspace.files.origin(span).written();
                    let at = *by_place.entry((written, name)).or_insert_with(|| {
                        self.general.push(Suppression::new(name, span, Scope::Annotation(Vec::new())));
                        self.general.len() - 1
                    });
                    if let Scope::Annotation(all) = &mut self.general[at].scope {
                        all.extend(objects.iter().map(|object| (target, *object)));
                    }
                }
            }
        }
    }

    fn add_entries(&mut self) {
        for written in &self.project.config.ignore {
            let entry = &written.value;
            if entry.rule.is_empty() && entry.path.is_empty() && entry.object.is_empty() {
                let finding = Finding::warning(written.span, "this entry names no rule, path or object");
                self.malformed.push(finding.key("empty-entry", &[]).help("give it `rule`, `path` or `object`"));
                continue;
            }
            let is_wanted = |object: &Object| {
                let mut names = std::iter::once(&object.name).chain(&object.former_names);
                names.any(|name| entry.object.iter().any(|it| it.matches(&object.kind, &object.namespace, name)))
            };
            let targets = self.project.targets.iter().filter(|_| !entry.object.is_empty());
            let objects = targets.flat_map(|target| object::select(target, is_wanted).map(move |it| (target, it)));
            let scope = Scope::Entry(entry, objects.collect());
            self.general.extend(entry.rule.iter().map(|rule| Suppression::new(&rule.value, rule.span, scope.clone())));
            self.general.extend(entry.rule.is_empty().then(|| Suppression::new("", written.span, scope)));
        }
    }

    /// Whether any suppression matches. `finding` is as its rule gave it, and `target` is where it shows.
    pub fn excuse(&mut self, rule: &Rule, target: Option<&str>, finding: &Finding) -> bool {
        let project = self.project;
        let files = &self.project.workspace.files;
        let origin = files.origin(finding.span.or(finding.labels.first().map_or(Span::NONE, |label| label.span)));
        let is_near = |file: &Path| super::reads(project, |name| Some(name) == target, file);
        let home = project.workspace.fetched.own_line(files, origin.span, &is_near);
        let places = [home, origin.span].into_iter().chain(origin.template);
        let places: Vec<(Span, Arc<File>)> = places.filter_map(|span| Some((span, files.of(span)?))).collect();

        let mut is_excused = false;
        let mut offer = |suppression: &mut Suppression, matches: &dyn Fn(&Scope) -> bool| {
            if suppression.names(rule) && matches(&suppression.scope) {
                (suppression.is_used, is_excused) = (true, true);
            }
        };
        for (span, file) in &places {
            self.read(file);
            let line = file.line_at(span.start as usize).start;
            let covers = |scope: &Scope| matches!(scope, Scope::Comment(it) if it.covers.range().contains(&line));
            let Some(comments) = self.comments.get_mut(&file.id) else { continue };
            let passed = comments.partition_point(|it| it.reach as usize <= line);
            let begun = comments
                .partition_point(|it| matches!(&it.scope, Scope::Comment(it) if it.covers.start as usize <= line));
            for it in comments[passed..begun.max(passed)].iter_mut() {
                offer(it, &covers);
            }
        }
        let is_about_one = |objects: &Objects| {
            let mut here = objects.iter().filter(|(its, _)| target.is_none_or(|name| name == its.name));
            here.any(|(_, object)| object::is_about(files, rule.name, finding, home, object))
        };
        let is_in = |pattern: &Pattern| places.iter().any(|(_, file)| pattern.covers(&files.display(&file.path)));
        let matches = |scope: &Scope| match scope {
            Scope::Entry(entry, objects) => {
                (entry.path.is_empty() || entry.path.iter().any(is_in))
                    && (entry.object.is_empty() || is_about_one(objects))
            }
            Scope::Annotation(objects) => is_about_one(objects),
            Scope::Comment(_) => false,
        };
        for it in self.general.iter_mut() {
            offer(it, &matches);
        }
        if is_excused && finding.severity > crate::base::diagnostic::Severity::Note {
            self.excused.insert((rule.name.to_owned(), home));
        }
        is_excused
    }

    pub fn count(&self) -> usize {
        self.excused.len()
    }

    /// Rendered input has lost its comments and its paths, so what is unused there may be used elsewhere.
    fn sees_everything(&self) -> bool {
        self.project.targets.iter().all(|target| target.kind != TargetKind::Input)
    }
}

impl<'a> Suppression<'a> {
    fn new(name: &str, span: Span, scope: Scope<'a>) -> Suppression<'a> {
        Suppression { name: name.to_owned(), span, scope, is_used: false, reach: 0 }
    }

    fn names(&self, rule: &Rule) -> bool {
        // An entry for a whole directory must not hide that it is itself unused.
        if self.name.is_empty() { rule.family() != rules::OWN_FAMILY } else { rule.answers_to(&self.name) }
    }
}
