//! Follows origins from the rendered Secrets back to where their values are written, and from there
//! on to the other fields that are filled from the same places.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::spans::{Ranges, SpanSet};
use super::written::Role;
use super::{charts, lines, shape};
use crate::base::base64;
use crate::base::diagnostic::BuildErrorKind;
use crate::base::memo::Memo;
use crate::base::source::{Derivation, FileId, Files, Flow, Span, path};
use crate::base::yaml::{self, Node};
use crate::deploy::Unit;
use crate::model::Object;
use crate::project::Project;
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::render::patch::Event;

#[derive(Default)]
pub struct Flows {
    /// The text of secret values, in written and in derived files.
    pub values: SpanSet,
    /// Written text that excerpts show although it lies in `values`.
    pub shown: SpanSet,
    /// The keys of all charts' values.
    pub value_keys: FxHashSet<SmolStr>,
    pub roles: FxHashMap<FileId, Role>,
    /// Scalars such as `pin=${PIN}`, whose written text is harmless and whose rendered text is not.
    filled_in: FxHashSet<Span>,
    /// The files of those scalars.
    filled_files: FxHashSet<FileId>,
    /// Text that is no secret wherever else it goes: the names of objects, and the keys of values.
    public: FxHashSet<Span>,
    /// Text that stands for a value in origins without being one, such as a `targetPath`.
    labels: FxHashSet<Span>,
    /// None until the sets above are complete.
    of_strings: Option<OfStrings>,
}

/// Whether a string that holds a whole document is secret. Each node of that document asks.
pub type OfStrings = Memo<Span, bool>;

/// Says of more spans that they are secret.
pub struct Test<'a> {
    pub is_secret: &'a dyn Fn(Span) -> bool,
    /// Its answers depend on `is_secret`, so no other test may share them.
    pub of_strings: &'a OfStrings,
}

impl Flows {
    pub fn of(project: &Project) -> Flows {
        let files = &project.workspace.files;
        let units: Vec<&Unit> = project.targets.iter().flat_map(|target| &target.units).collect();
        let objects: Vec<&Object> = project.targets.iter().flat_map(|target| target.index.objects()).collect();
        let copies = copies(&units, &objects);
        let stored = stored_values(&units, &objects);
        let mut flows = Flows::default();
        flows.note_roles(project, &units);
        for flow in units.iter().flat_map(|unit| &unit.labelled_values) {
            flows.labels.insert(flow.to);
            flows.shown.add(files.verbatim(flow.to).unwrap_or_default());
        }

        // A name is secret only if it comes out of a Secret, so this is settled before going backwards.
        for span in &stored {
            flows.values.add(*span);
        }
        flows.spread(files, &copies);
        flows.note_public(files, &units, &objects, &copies);
        flows.filled_in.clear();

        for span in stored {
            flows.add_with_sources(files, span);
        }
        for span in charts::unprinted_values(files, &units) {
            flows.add_with_sources(files, span);
        }
        flows.gather(files, &copies);
        flows.spread(files, &copies);
        for span in charts::untraced_output(files, &units, |value| flows.carries_secret(files, value, None)) {
            flows.values.add(span);
        }
        flows.filled_files = flows.filled_in.iter().map(|span| span.file).collect();
        flows.of_strings = Some(Memo::default());
        flows
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// A quick test of whether [`Flows::carries_secret`] or [`Flows::is_filled_in`] may hold for a span. Spans that are
    /// asked about one after the other mostly lie in one file, so the test remembers the last.
    pub fn quick_test<'a>(&'a self, files: &'a Files) -> impl FnMut(Span) -> bool + 'a {
        let mut last = (Span::NONE.file, true);
        move |span| {
            if span.file != last.0 {
                let is_derived = files.of(span).is_none_or(|file| file.derivation.is_some());
                let has_secrets = self.values.has_file(span.file) || self.filled_files.contains(&span.file);
                last = (span.file, is_derived || has_secrets);
            }
            last.1
        }
    }

    pub fn is_filled_in(&self, span: Span) -> bool {
        self.filled_in.contains(&span) && !self.labels.contains(&span)
    }

    /// Whether the text at `span`, or any that went into it, is in `values`, or passes the test `also`.
    pub fn carries_secret(&self, files: &Files, span: Span, also: Option<&Test>) -> bool {
        !self.labels.contains(&span) && self.reaches_secret(files, span, also)
    }

    fn reaches_secret(&self, files: &Files, span: Span, also: Option<&Test>) -> bool {
        if span.is_none() || self.public.contains(&span) {
            return false;
        }
        if self.filled_in.contains(&span)
            || self.values.overlaps(span)
            || also.is_some_and(|test| (test.is_secret)(span))
        {
            return true;
        }
        let Some(file) = files.of(span) else { return false };
        if let Some(Derivation::Scalar(string, _)) = &file.derivation {
            let trace = || self.reaches_secret(files, *string, also);
            let known = also.map_or(self.of_strings.as_ref(), |test| Some(test.of_strings));
            if !known.map_or_else(trace, |known| known.get_or_race(string, trace)) {
                return false;
            }
            if self.filled_in.contains(string) && may_be_filled_in(files, *string, span) {
                return true;
            }
        }
        files.sources(span).into_iter().any(|source| self.reaches_secret(files, source, also))
    }

    fn add_with_sources(&mut self, files: &Files, span: Span) {
        if self.public.contains(&span) {
            return;
        }
        self.values.add(span);
        for source in files.sources(span).into_iter().chain(files.template_text(span)) {
            self.add_with_sources(files, source);
        }
    }

    /// Goes backwards: what is copied into a secret value is one too.
    fn gather(&mut self, files: &Files, copies: &[Flow]) {
        let mut waiting: Vec<Flow> = copies.iter().rev().copied().collect();
        loop {
            let count = waiting.len();
            waiting.retain(|flow| {
                let is_secret = self.values.overlaps(flow.to);
                if is_secret {
                    self.add_with_sources(files, flow.from);
                }
                !is_secret
            });
            if waiting.len() == count {
                return;
            }
        }
    }

    /// Goes forwards: what a secret value is copied into holds one.
    fn spread(&mut self, files: &Files, copies: &[Flow]) {
        let mut waiting = copies.to_vec();
        loop {
            let count = waiting.len();
            waiting.retain(|flow| {
                let is_secret = self.reaches_secret(files, flow.from, None);
                if is_secret {
                    self.filled_in.insert(flow.to);
                }
                !is_secret
            });
            if waiting.len() == count {
                return;
            }
        }
    }

    fn note_roles(&mut self, project: &Project, units: &[&Unit]) {
        let files = &project.workspace.files;
        let syntax_errors =
            units.iter().flat_map(|unit| &unit.problems).filter(|it| it.fault == BuildErrorKind::Syntax);
        for file in syntax_errors.filter_map(|problem| files.of(problem.finding.span)) {
            let name = path::name(&file.path);
            let is_known = KUSTOMIZATION_FILES.contains(&name) || name == "Chart.yaml";
            // A JSON patch says by its paths and its target whether it is about a Secret.
            if is_known || file.text.contains("op:") || self.roles.insert(file.id, Role::BrokenInput).is_some() {
                continue;
            }
            if let Some(Derivation::Scalar(string, _)) = &file.derivation
                && !lines::has_kind(&file.text)
                && !yaml::parse(&file).problems.is_empty()
                && let Some(holder) = files.of(*string)
            {
                let mut ranges = Ranges::default();
                lines::values(holder.slice(*string), string.start as usize, &mut ranges);
                for range in ranges.iter() {
                    self.add_with_sources(files, holder.span(range));
                }
            }
        }
        for build in units.iter().flat_map(|unit| &unit.builds) {
            self.roles.extend(build.secret_patch_files.iter().map(|file| (*file, Role::Patch)));
            self.roles.extend(build.secret_env_files.iter().map(|file| (*file, Role::Env)));
        }
    }

    fn note_public(&mut self, files: &Files, units: &[&Unit], objects: &[&Object], copies: &[Flow]) {
        let mut name_settings = FxHashSet::default();
        for chart in units.iter().flat_map(|unit| &unit.charts) {
            chart.values.walk(&mut |node| {
                for entry in node.entries().iter().filter(|entry| shape::secret_part_of_key(&entry.key).is_none()) {
                    self.value_keys.insert(entry.key.clone());
                    if files.of(entry.key_span).is_some_and(|file| file.slice(entry.key_span) == entry.key)
                        && !self.labels.contains(&entry.key_span)
                    {
                        self.public.insert(entry.key_span);
                    }
                    if matches!(entry.key.as_str(), "name" | "nameOverride" | "fullnameOverride" | "namespaceOverride")
                    {
                        name_settings.insert(entry.value.span);
                    }
                }
            });
        }
        let mut copied_from: FxHashMap<Span, FxHashSet<Span>> = FxHashMap::default();
        for flow in copies {
            copied_from.entry(flow.to).or_default().insert(flow.from);
        }
        let names = objects.iter().flat_map(|object| object.node["metadata"].entries());
        for entry in names.filter(|entry| entry.key == "name" || entry.key == "namespace") {
            let span = entry.value.span;
            let Some(file) = files.of(span) else { continue };
            let is_written_here = file.derivation.is_none()
                && !copied_from.contains_key(&span)
                && entry.key_span.file == span.file
                && (entry.key_span.end..entry.key_span.end + 4).contains(&span.start);
            if is_written_here {
                if self.public.insert(span) && self.values.overlaps(span) {
                    self.shown.add(span);
                }
                continue;
            }
            // What is spelt out in a name is public, such as an application's name in a Secret's URL.
            let mut parts = vec![span];
            let mut next = 0;
            while let Some(&part) = parts.get(next) {
                let copied = copied_from.get(&part).into_iter().flatten().copied();
                let sources: Vec<Span> = files.sources(part).into_iter().chain(copied).collect();
                for source in sources {
                    let is_spelt_out = copied_from.contains_key(&source) || is_spelt_in(files, source, &entry.value);
                    if is_spelt_out && !parts.contains(&source) {
                        parts.push(source);
                    }
                }
                next += 1;
            }
            for part in parts.into_iter().rev() {
                if name_settings.contains(&part) || !self.reaches_secret(files, part, None) {
                    self.public.insert(part);
                }
            }
        }
    }
}

fn is_spelt_in(files: &Files, source: Span, name: &Node) -> bool {
    files.of(source).is_some_and(|file| name.text().contains(file.slice(source).trim_matches(['"', '\''])))
}

/// Whether `span`, in the YAML inside `string`, is on a line that a variable or a replacement may have changed.
fn may_be_filled_in(files: &Files, string: Span, span: Span) -> bool {
    let Some(file) = files.of(string).filter(|file| file.slice(string).contains("${")) else { return true };
    files.sources(span).into_iter().any(|source| {
        let first_line = file.line_at(source.start as usize);
        let last_line = file.line_at(source.end as usize);
        file.text[first_line.start..last_line.end].contains('$')
    })
}

/// The values that are in a Secret, or that a patch has tried to put into one.
fn stored_values(units: &[&Unit], objects: &[&Object]) -> Vec<Span> {
    let mut values: Vec<&Node> = Vec::new();
    for secret in objects.iter().filter(|object| shape::is_secret(&object.node)) {
        for entry in shape::private_entries(&secret.node) {
            values.push(&entry.value);
        }
    }
    let edits = units.iter().flat_map(|unit| &unit.builds).flat_map(|build| &build.edits);
    let outcomes = edits.flat_map(|edit| &edit.outcomes).filter(|outcome| outcome.is_secret);
    for event in outcomes.flat_map(|outcome| &outcome.events) {
        match event {
            Event::Unresolvable(failure) => values.extend(&failure.operation.value),
            Event::FailedTest { expected, found, .. } => values.extend([expected, found]),
            Event::Mismatch { patch, found, .. } => values.extend([patch, found]),
            Event::Replaced(replaced) => values.extend([&replaced.old, &replaced.new]),
            _ => {}
        }
    }
    // A generator's file that could not be read leaves this value, at the span of the file's name.
    let unread = base64::encode(crate::base::placeholder::UNREAD);
    let mut spans = Vec::new();
    for value in values {
        value.walk(&mut |node| {
            if node.non_empty().is_some_and(|text| text != unread) {
                spans.push(node.span);
            }
        });
    }
    let uses = units.iter().flat_map(|unit| &unit.substitution).flat_map(|substitution| &substitution.uses);
    spans.extend(uses.filter(|used| used.is_secret).map(|used| used.value));
    spans
}

/// Every copy of a value that leaves no trace in the span of the result.
fn copies(units: &[&Unit], objects: &[&Object]) -> Vec<Flow> {
    let mut copies = Vec::new();
    for unit in units {
        let uses = unit.substitution.iter().flat_map(|substitution| &substitution.uses);
        copies.extend(uses.map(|used| Flow { from: used.value, to: used.site }));
        copies.extend(unit.builds.iter().flat_map(|build| &build.copies));
        copies.extend(&unit.labelled_values);
    }
    for set in objects.iter().filter(|object| object.kind == "ApplicationSet") {
        copy_parameters(set.spec(), &mut copies);
    }
    copies.retain(|flow| !flow.from.is_none() && !flow.to.is_none());
    copies
}

/// An ApplicationSet copies the parameters of its generators into the scalars of its template that name them.
fn copy_parameters(spec: &Node, copies: &mut Vec<Flow>) {
    let mut parameters: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
    spec["generators"].walk(&mut |node| {
        for entry in node.entries().iter().filter(|entry| entry.value.as_scalar().is_some()) {
            parameters.entry(&entry.key).or_default().push(entry.value.span);
        }
    });
    spec["template"].walk(&mut |node| {
        let text = node.text();
        let names = lines::actions(text).flat_map(|action| text[action].split([' ', '.', '{', '}', '|', '(', ')']));
        for from in names.filter_map(|name| parameters.get(name)).flatten() {
            copies.push(Flow { from: *from, to: node.span });
        }
    });
}
