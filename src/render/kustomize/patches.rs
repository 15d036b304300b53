//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reads each patch and finds its objects.

use std::sync::Arc;

use super::facts::{Edit, EditKind, Outcome, SelectorPart};
use super::layer::Layer;
use super::resource::{Id, Resource};
use super::select::{self, Selector};
use super::{fragment, load};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Derivation, File, Span};
use crate::base::yaml::{self, Dialect, Kind, Node, Parsed, Scalar, Style, Tool};
use crate::kube::{self, merge_keys::Schema};
use crate::render::patch::{Event, Quirk, json, strategic};

/// A patch's text, from a file or from a string.
struct Text {
    /// None for a patch that an older Flux API holds as YAML, not as a string.
    file: Option<Arc<File>>,
    parsed: Arc<Parsed>,
}

fn invalid(span: Span, message: &str) -> BuildError {
    BuildErrorKind::InvalidPatch.at(span, message)
}

impl Layer<'_, '_> {
    /// One entry of `patches`, which may be of either kind.
    pub fn patch(&mut self, entry: &Node) {
        let Some(text) = self.text_of(entry, "patch", true) else { return };
        match text.parsed.documents.first() {
            Some(first) if first.root.as_list().is_some() => self.json_patch(entry, &text, true),
            _ => {
                let patches = self.merges_in(&text);
                let target = entry.get("target").filter(|target| !target.is_null());
                if target.is_some() && patches.len() > 1 {
                    let finding =
                        Finding::error(entry.span_of("target"), "a patch with a `target` must be a single document")
                            .key("several-documents", &[]);
                    return self.facts.problems.push(
                        BuildErrorKind::InvalidPatch
                            .with(finding.help("drop the target, or give each document its own entry")),
                    );
                }
                for (patch, flaws) in patches.iter() {
                    self.strategic_merge(patch, flaws, target, entry);
                }
            }
        }
    }

    /// Each entry is a file's name, or a patch itself.
    pub fn old_strategic_merges(&mut self, entries: &[Node], span: Span) {
        let mut patches = Vec::new();
        let known = self.facts.problems.len() + self.facts.unchecked.len();
        for entry in entries {
            let is_inline = entry.as_map().is_some() || entry.text().contains('\n') || entry.text().starts_with('{');
            let text = if is_inline { Some(self.inline(entry, entry.text())) } else { self.stored(entry) };
            patches.extend(text.into_iter().flat_map(|text| self.merges_in(&text)));
        }
        if patches.is_empty() && known == self.facts.problems.len() + self.facts.unchecked.len() {
            self.facts.problems.push(invalid(span, "these patches are all empty").key("empty-patches", &[]));
        }
        for (patch, flaws) in patches.iter() {
            self.strategic_merge(patch, flaws, None, &Node::default());
        }
    }

    /// `inline` is the field that may hold the patch.
    pub fn old_json_patch(&mut self, entry: &Node, inline: &str) {
        if entry["target"]["name"].non_empty().is_none() {
            return self.facts.problems.push(
                invalid(entry.span_of("target"), "a patch under `patchesJson6902` needs a target with a `name`")
                    .key("target-without-name", &[]),
            );
        }
        let Some(text) = self.text_of(entry, inline, false) else { return };
        match text.parsed.documents.first() {
            Some(first) if !first.root.items().is_empty() => self.json_patch(entry, &text, false),
            _ if !text.parsed.problems.is_empty() => self.facts.problems.extend(text.parsed.problems.iter().cloned()),
            _ => self
                .facts
                .problems
                .push(invalid(entry.span, "a JSON patch must be a list of operations").key("not-a-list", &[])),
        }
    }

    fn text_of(&mut self, entry: &Node, inline: &str, is_new_style: bool) -> Option<Text> {
        let (code, message) = match (entry[inline].text().trim(), entry["path"].text()) {
            _ if entry[inline].as_list().is_some() => return Some(self.inline(&entry[inline], "")),
            ("", "") => ("no-patch-or-path", format!("this patch needs `{inline}` or `path`")),
            ("", _) => {
                let text = self.stored(&entry["path"])?;
                if entry["target"]["kind"].text() == "Secret" {
                    self.facts.secret_patch_files.extend(text.file.as_ref().map(|file| file.id));
                }
                return Some(text);
            }
            // Under `patches` the text is trimmed, which takes the last newline from a block in it.
            (trimmed, "") if is_new_style => return Some(self.inline(&entry[inline], trimmed)),
            (_, "") => return Some(self.inline(&entry[inline], entry[inline].text())),
            _ => ("patch-and-path", format!("this patch has both `{inline}` and `path`")),
        };
        self.facts.problems.push(invalid(entry.span.or(self.kustomization.fields.span), &message).key(code, &[]));
        None
    }

    fn inline(&self, string: &Node, text: &str) -> Text {
        let Some(&Scalar { quoting, .. }) = string.as_scalar() else {
            return Text { file: None, parsed: Arc::new(string.clone().into()) };
        };
        let file = self.run.engine.workspace.files.derive(text, Derivation::Scalar(string.span, quoting));
        self.parse_patch(file)
    }

    fn stored(&mut self, path: &Node) -> Option<Text> {
        let Some(file) = self.file(path.text(), path.span) else {
            self.doubt();
            return None;
        };
        Some(self.parse_patch(file))
    }

    /// The two kinds of patch go through different parsers, and one that starts with `[` through none but JSON's.
    fn parse_patch(&self, file: Arc<File>) -> Text {
        let workspace = &self.run.engine.workspace;
        let lenient = workspace.parse(&file);
        let parsed = match lenient.documents.first().is_some_and(|first| first.root.as_list().is_some()) {
            true if file.text.starts_with('[') => lenient,
            true => workspace.parse_as(&file, Tool::Unmarshal),
            false => workspace.parse_as(&file, Tool::Kustomize),
        };
        Text { parsed, file: Some(file) }
    }

    /// Each document, with the repeated and unquoted keys in the text: kustomize minds those only
    /// if they reach the output.
    fn merges_in(&mut self, text: &Text) -> Vec<(Node, Vec<BuildError>)> {
        let mut problems = Vec::new();
        let patches = load::objects_in(&text.parsed, &mut problems);
        let (flaws, problems): (Vec<BuildError>, Vec<BuildError>) = problems
            .into_iter()
            .partition(|problem| problem.fault == BuildErrorKind::Syntax && !text.parsed.problems.contains(problem));
        for mut problem in problems {
            if problem.fault == BuildErrorKind::Invalid {
                problem.fault = BuildErrorKind::InvalidPatch;
                let help = "a strategic merge patch needs a `kind` and a `metadata.name`, even with a target; a JSON patch is a list";
                problem.finding.help = Some(help.to_owned());
            }
            self.facts.problems.push(problem);
        }
        let own = |patch: &Node| flaws.iter().filter(|flaw| patch.span.contains(flaw.finding.span)).cloned().collect();
        patches.into_iter().map(|patch| (patch.clone(), own(&patch))).collect()
    }

    /// The places of the objects that `target` picks. Near misses go into `edit`.
    fn selected(&mut self, target: &Node, edit: &mut Edit) -> Option<Vec<usize>> {
        let selector =
            self.note(Selector::read(target).map_err(|finding| BuildErrorKind::InvalidPatch.with(*finding)))?;
        let resources = &self.gathered.resources;
        let selected = self.names.find(resources, selector.exact_name(), |resource| selector.matches(resource));
        if selected.is_empty() {
            edit.near_misses = selector.near_misses(resources);
        }
        Some(selected)
    }

    /// `is_new_style` for `patches`, as against `patchesJson6902`.
    fn json_patch(&mut self, entry: &Node, text: &Text, is_new_style: bool) {
        let documents = &text.parsed.documents;
        let target = &entry["target"];
        if let Some(file) = text.file.as_ref().filter(|file| file.text.starts_with('['))
            && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&file.text)
        {
            let line: usize = file.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = line + error.column().saturating_sub(1);
            let finding = Finding::error(file.span(at..at + 1), "a patch that starts with `[` must be strict JSON")
                .key("not-json", &[]);
            return self.facts.problems.push(
                BuildErrorKind::InvalidPatch
                    .with(finding.help("quote every key and string, or write the list with dashes")),
            );
        }
        let list = documents[0].read(Dialect::Kubectl, &mut self.facts.problems);
        // Its values come by way of JSON, and are not folded any more.
        let unfold = &mut |node: &Node, scalar: &Scalar| {
            (scalar.style == Style::Folded)
                .then(|| Node::scalar(Scalar { style: Style::Block, ..scalar.clone() }, node.span))
        };
        let list = list.rewrite(unfold).unwrap_or(list);
        if target.is_null() {
            let problem = (!list.items().is_empty())
                .then(|| invalid(entry.span, "a JSON patch needs a `target`").key("no-target", &[]));
            return self.facts.problems.extend(problem);
        }
        let operations = &mut Vec::new();
        let mut flaws = Vec::new();
        for item in list.items().iter() {
            json::Operation::parse(item).map_or_else(|flaw| flaws.push(flaw), |operation| operations.push(operation))
        }
        let only_tests = operations.iter().all(|operation| operation.verb == json::Verb::Test);
        let mut edit = Edit::new(EditKind::JsonPatch { only_tests }, entry.span, target, self.is_partial());
        let Some(selected) = self.selected(target, &mut edit) else { return };
        if selected.is_empty() && edit.is_partial {
            self.facts.fragments.extend(fragment::of_operations(operations, target));
        }
        // A bad operation is noticed only when it is applied.
        if !selected.is_empty() || edit.is_partial || list.items().iter().any(|item| item.as_map().is_none()) {
            self.facts.problems.extend(flaws.iter().map(|flaw| BuildErrorKind::InvalidPatch.with((**flaw).clone())));
        }
        for at in selected {
            let resource = &mut self.gathered.resources[at];
            let before = resource.node.clone();
            if is_new_style {
                resource.remember_id();
            }
            // kustomize keeps its own notes in annotations, so the map is there whenever it has any.
            if (!resource.previous.is_empty() || resource.is_generated)
                && resource.node["metadata"]["annotations"].as_map().is_none()
            {
                resource.node.make_map(&["metadata", "annotations"], resource.node["metadata"].span_of("name"));
            }
            let mut events: Vec<Event> =
                documents.get(1).map(|extra| Event::Quirk(Quirk::ExtraDocument, extra.root.span)).into_iter().collect();
            json::apply(&mut resource.node, operations, &mut resource.failed_paths, &mut events);
            resource.node = resource.node.rewrite(&mut through_json).unwrap_or_else(|| resource.node.clone());
            resource.stringify("annotations");
            resource.twins = Default::default();
            resource.refresh(self.run.schema.as_deref());
            if resource.id.name != before["metadata"]["name"].text() {
                self.names.invalidate();
            }
            edit.outcomes.push(Outcome::new(&before, !flaws.is_empty() || before != resource.node, events));
            if resource.id.kind.is_empty() || resource.id.name.is_empty() {
                self.facts.problems.push(
                    invalid(
                        entry.span,
                        &format!("this patch leaves {} without a kind or a name", super::subject_of(&before)),
                    )
                    .about(super::subject_of(&before))
                    .key("removes-identity", &[]),
                );
            }
        }
        self.facts.edits.push(edit);
    }

    fn strategic_merge(&mut self, patch: &Node, flaws: &[BuildError], target: Option<&Node>, entry: &Node) {
        let is_partial = self.is_partial();
        let mut edit = match target {
            Some(target) => Edit::new(EditKind::TargetedMerge, entry.span, target, is_partial),
            None => Edit::new(EditKind::Merge, patch["metadata"].span_of("name"), patch, is_partial),
        };
        let selected = match target {
            Some(target) => self.selected(target, &mut edit),
            None => self.identified(patch, &mut edit),
        };
        let Some(selected) = selected else { return };
        if selected.is_empty() && is_partial {
            self.facts.fragments.extend(fragment::of_merge(patch, target));
        }
        // `patches` without a target is the only way that leaves the patch's metadata as it is written.
        let mut prepared = Resource::new(patch.clone(), None);
        if target.is_some() || entry.is_null() {
            ["labels", "annotations"].into_iter().for_each(|field| prepared.stringify(field));
        }
        for &at in selected.iter().rev() {
            let schema = self.run.schema.as_deref();
            let resource = &mut self.gathered.resources[at];
            let before = resource.node.clone();
            let mut events = Vec::new();
            let is_kept =
                merge(resource, &prepared.node, &entry["options"], schema.unwrap_or(Schema::builtin()), &mut events);
            events.extend(
                resource
                    .twins
                    .sync(&before, &mut resource.node)
                    .into_iter()
                    .map(|value| Event::Quirk(Quirk::SharedLabel, value.span)),
            );
            resource.refresh(schema);
            if !is_kept || resource.id.name != before["metadata"]["name"].text() {
                self.names.invalidate();
            }
            for flaw in flaws.iter().filter(|_| is_kept) {
                let mut is_output = flaw.finding.labels.is_empty();
                resource
                    .node
                    .walk(&mut |node| is_output |= node.as_map().is_some() && node.span.contains(flaw.finding.span));
                if is_output {
                    self.facts.problems.push(flaw.clone())
                } else {
                    events.push(Event::Quirk(Quirk::RepeatedKey, flaw.finding.span))
                }
            }
            edit.outcomes.push(Outcome::new(&before, !is_kept || before != resource.node, events));
            if !is_kept {
                self.gathered.resources.remove(at);
            }
        }
        edit.outcomes.reverse();
        self.facts.edits.push(edit);
    }

    /// The one object that has, or has had, the patch's own identity.
    fn identified(&mut self, patch: &Node, edit: &mut Edit) -> Option<Vec<usize>> {
        let wanted = Id::of(patch, self.run.schema.as_deref());
        let resources = &self.gathered.resources;
        let found = self.names.find(resources, Some(&wanted.name), |resource| resource.ids().any(|id| *id == wanted));
        if let [first, second, ..] = found[..] {
            let finding = Finding::error(edit.span, format!("several objects are or were called {}", wanted.subject()))
                .about(wanted.subject())
                .key("ambiguous-object", &[]);
            let finding =
                finding.label(resources[first].span(), "this one").label(resources[second].span(), "and this one");
            self.facts.problems.push(BuildErrorKind::InvalidPatch.with(finding.help("pick one with a `target`")));
            return None;
        }
        if found.is_empty() {
            edit.near_misses = select::near_misses(resources, |part, resource| has_part_of_id(resource, part, &wanted));
            // The patch shows that an unavailable base has an object of this name.
            for gap in self.gathered.unrendered.iter_mut() {
                gap.names.push(wanted.name.clone());
            }
        }
        Some(found)
    }
}

/// Whether the object has, or has had, this part of the identity `wanted`.
fn has_part_of_id(resource: &Resource, part: SelectorPart, wanted: &Id) -> bool {
    let (group, version) = kube::split_api_version(&resource.id.api_version);
    let (wanted_group, wanted_version) = kube::split_api_version(&wanted.api_version);
    let mut namesakes = resource.ids().filter(|id| id.name == wanted.name).peekable();
    match part {
        SelectorPart::Kind => resource.id.kind == wanted.kind,
        SelectorPart::Name => namesakes.peek().is_some(),
        SelectorPart::Namespace => namesakes.peek().is_none() || namesakes.any(|id| id.namespace == wanted.namespace),
        SelectorPart::Group => group == wanted_group,
        SelectorPart::Version => version == wanted_version,
        SelectorPart::Labels | SelectorPart::Annotations => true,
    }
}

/// False if the patch deletes the object. Its identity stays, unless `options` let it change.
fn merge(resource: &mut Resource, patch: &Node, options: &Node, schema: &Schema, events: &mut Vec<Event>) -> bool {
    let [renames, rekinds] = ["allowNameChange", "allowKindChange"].map(|option| options[option].is_true());
    if renames || rekinds {
        resource.remember_id();
    }
    let mut patch = patch.clone();
    patch.make_map(&[], Span::NONE).0.retain(|entry| entry.key != "apiVersion" && (entry.key != "kind" || rekinds));
    patch
        .make_map(&["metadata"], Span::NONE)
        .0
        .retain(|entry| entry.key != "namespace" && (entry.key != "name" || renames));
    let identity = resource.node["metadata"].clone();
    if !strategic::apply(&mut resource.node, &patch, schema, events) {
        return false;
    }
    // `$patch: replace` on the metadata does not take the name away.
    for entry in ["name", "namespace"].into_iter().filter_map(|field| identity.entry(field)) {
        match (entry.value.non_empty(), resource.node["metadata"].get(&entry.key)) {
            (Some(_), None) => resource.node.make_map(&["metadata"], identity.span).insert(entry.clone()),
            (None, Some(_)) => drop(resource.node.make_map(&["metadata"], identity.span).remove(&entry.key)),
            _ => {}
        }
    }
    // Whatever removes the annotations removes kustomize's notes in them.
    let annotations = patch["metadata"].get("annotations");
    let is_wiped = |node: &Node| node.is_null() || matches!(node["$patch"].text(), "replace" | "delete");
    if annotations.is_some_and(is_wiped) || is_wiped(&patch["metadata"]) {
        *resource = Resource { node: resource.node.clone(), vars: resource.vars.clone(), ..Resource::default() };
    }
    true
}

/// A JSON patch takes the object through JSON and back, which loses how scalars were written.
fn through_json(node: &Node, scalar: &Scalar) -> Option<Node> {
    let new = match scalar.kind {
        Kind::Str if scalar.style == Style::Plain && scalar.text.len() > 12 => return None,
        Kind::Str => Scalar {
            style: Scalar::style_for(&scalar.text),
            text: scalar.refolded().map_or_else(|| scalar.text.clone(), Into::into),
            ..*scalar
        },
        Kind::Timestamp => Scalar { style: Style::Double, ..Scalar::string(scalar.canonical()) },
        Kind::Int | Kind::Float => {
            Scalar::plain(yaml::format_float(scalar.as_float().filter(|float| float.is_finite())?))
        }
        Kind::Null | Kind::Bool => Scalar::plain(scalar.canonical()),
    };
    (new.text != scalar.text
        || matches!(scalar.style, Style::Folded | Style::Untyped)
        || new.kind != scalar.kind
        || new.style.is_quoted() != scalar.style.is_quoted())
    .then(|| Node::scalar(new, node.span))
}
