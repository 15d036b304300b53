//! Finds where the thing at the cursor is defined, in each target that reads the file.

use super::cursor::{is_called, objects_from, units_reading};
use super::route::{Route, Step};
use super::{Cursor, paths, values};
use crate::base::source::Span;
use crate::deploy;
use crate::model::{Index, Lookup, references};

/// The places are in files that someone wrote, and are sorted.
pub fn definitions(cursor: &Cursor) -> Vec<Span> {
    let finders: [fn(&Cursor) -> Vec<Span>; 6] = [
        variable,
        value_in_template,
        reference,
        |cursor| Vec::from_iter(paths::target_of(cursor)),
        helm_value,
        patch_target,
    ];
    let files = cursor.files();
    let found = finders.into_iter().map(|find| find(cursor)).find(|found| !found.is_empty()).unwrap_or_default();
    let mut spans: Vec<Span> = found.into_iter().map(|span| files.origin(span).written()).collect();
    spans.retain(|span| !span.is_none());
    spans.sort_by_cached_key(|span| (files.of(*span).map(|file| file.path.clone()), span.start));
    spans.dedup();
    spans
}

/// `${NAME}`, as Flux substitutes it.
fn variable(cursor: &Cursor) -> Vec<Span> {
    let text = &cursor.file.text;
    let line = cursor.file.line_at(cursor.offset);
    let mut starts = text[line.clone()].rmatch_indices("${").map(|(at, _)| line.start + at);
    let Some(start) = starts.find(|&start| start <= cursor.offset) else { return Vec::new() };
    let inside = &text[start + 2..line.end];
    if inside.find('}').is_none_or(|end| start + 2 + end < cursor.offset) {
        return Vec::new();
    }
    let name = inside.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next();
    let units = units_reading(cursor.project(), &cursor.file.path);
    let substitutions = units.into_iter().filter_map(|(_, unit)| unit.substitution.as_ref());
    substitutions.filter_map(|it| Some(it.definition(name?)?.span)).collect()
}

/// `.Values.image.tag`, as far as the word that the cursor is on.
fn value_in_template(cursor: &Cursor) -> Vec<Span> {
    let (before, after) = cursor.word(|it| it.is_alphanumeric() || it == '_' || it == '.');
    let word = [before, after.split('.').next().unwrap_or_default()].concat();
    let Some((_, keys)) = word.split_once(".Values.") else { return Vec::new() };
    let steps: Vec<Step> = keys.split('.').map(|key| Step::Key(key.into())).collect();
    let directory = cursor.file.path.ancestors().find(|it| cursor.files().is_file(&it.join("Chart.yaml")));
    let chart = directory.and_then(|directory| cursor.project().helm.load(directory, Span::NONE).ok());
    Vec::from_iter(chart.and_then(|chart| values::declaration(&chart, &steps)))
}

/// The name or a key of another object, such as a Secret, a source or an entry of `dependsOn`.
fn reference(cursor: &Cursor) -> Vec<Span> {
    let project = cursor.project();
    let mut found = Vec::new();
    for (target, object) in objects_from(project, &cursor.file.path) {
        if Route::find(&object.node, &|span| cursor.is_on(span)).is_none() {
            continue;
        }
        let index = &target.index;
        for reference in references::as_written(object, index.pod(object), &project.config.references) {
            let references::Reference { to, namespace, name, keys, .. } = &reference;
            if cursor.is_on(name.span) {
                found.extend(named(index, &to.group, &to.kind, namespace, &name.value));
            } else if let Some(key) = keys.iter().find(|key| cursor.is_on(key.span))
                && let Some(known) = index.present_keys(&to.kind, namespace, &name.value)
                && let Lookup::Present(span) = known.find(&key.value)
            {
                found.push(span);
            }
        }
        let declaration = deploy::declaration(object).unwrap_or_default();
        let links = declaration.dependencies.iter().chain(&declaration.sources).chain(&declaration.health_checks);
        for link in links.filter(|link| cursor.is_on(link.span())) {
            found.extend(named(index, link.group, link.kind, link.namespace, link.name));
        }
    }
    found
}

/// If the object is not in that namespace, those of its name elsewhere are the next best.
fn named(index: &Index, group: &str, kind: &str, namespace: &str, name: &str) -> Vec<Span> {
    let definitions = match index.find(group, kind, namespace, name) {
        Lookup::Present(definitions) => definitions,
        Lookup::Absent | Lookup::Unknown(_) => index.namesakes(group, kind, name),
    };
    definitions.into_iter().map(|definition| definition.span()).collect()
}

fn helm_value(cursor: &Cursor) -> Vec<Span> {
    let Some((document, route)) = cursor.written() else { return Vec::new() };
    let sites = values::sites(cursor.project(), &cursor.file.path, &document, &route);
    sites.iter().filter_map(|site| values::declaration(&site.chart, &site.route.steps)).collect()
}

/// The objects that a patch, a replacement or an `images` entry selects.
fn patch_target(cursor: &Cursor) -> Vec<Span> {
    let mut found = Vec::new();
    for (target, unit) in cursor.project().targets.iter().flat_map(|it| it.units.iter().map(move |unit| (it, unit))) {
        let edits = unit.builds.iter().flat_map(|build| &build.edits);
        let edits = edits.filter(|edit| Route::find(&edit.selector, &|span| cursor.is_on(span)).is_some());
        for subject in edits.flat_map(|edit| &edit.outcomes).map(|outcome| &outcome.object) {
            let objects = target.index.of_any_group(&subject.kind).filter(|object| is_called(object, &subject.name));
            let own = objects.filter(|object| target.units.get(object.unit).is_some_and(|own| std::ptr::eq(own, unit)));
            found.extend(own.map(|object| object.span()));
        }
    }
    found
}
