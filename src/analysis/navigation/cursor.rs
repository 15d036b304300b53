//! A place in a file, with the parts of the project that are made from that file.

use std::path::Path;
use std::sync::Arc;

use super::route::Route;
use crate::analysis::Analysis;
use crate::base::source::{File, Files, Span};
use crate::base::yaml::Node;
use crate::deploy::Unit;
use crate::model::Object;
use crate::project::{Project, Target};

pub struct Cursor<'a> {
    pub analysis: &'a Analysis<'a>,
    pub file: Arc<File>,
    /// In bytes.
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn project(&self) -> &'a Project {
        self.analysis.project
    }

    pub(super) fn files(&self) -> &'a Files {
        &self.project().workspace.files
    }

    /// Whether what stands at `span` was written at the cursor. A cursor just behind it counts.
    pub(super) fn is_on(&self, span: Span) -> bool {
        let origin = self.files().origin(span);
        let is_here =
            |span: Span| span.file == self.file.id && (span.start as usize..=span.end as usize).contains(&self.offset);
        (!origin.is_release && is_here(origin.span)) || origin.template.is_some_and(is_here)
    }

    /// The YAML document that the cursor is in, and the way to it.
    pub(super) fn written(&self) -> Option<(Node, Route)> {
        let parsed = self.project().workspace.parse(&self.file);
        parsed.documents.iter().find_map(|document| {
            let root = document.data();
            let route = Route::find(&root, &|span| self.is_on(span))?;
            Some((root, route))
        })
    }

    /// The text around the cursor whose characters are all wanted, cut in two at the cursor.
    pub(super) fn word(&self, is_wanted: fn(char) -> bool) -> (&str, &str) {
        let (before, after) = self.file.text.split_at(self.offset);
        let start = before.trim_end_matches(is_wanted).len();
        (&before[start..], &after[..after.len() - after.trim_start_matches(is_wanted).len()])
    }
}

pub fn units_reading<'a>(project: &'a Project, file: &Path) -> Vec<(&'a Target, &'a Unit)> {
    let all = project.targets.iter().flat_map(|target| target.units.iter().map(move |unit| (target, unit)));
    all.filter(|(_, unit)| unit.touches(file)).collect()
}

/// The objects of the units that read a file.
pub fn objects_from<'a>(project: &'a Project, file: &Path) -> Vec<(&'a Target, &'a Object)> {
    let mut objects = Vec::new();
    for target in &project.targets {
        let reads: Vec<bool> = target.units.iter().map(|unit| unit.touches(file)).collect();
        let own = target.index.objects().iter().filter(|object| reads.get(object.unit) == Some(&true));
        objects.extend(own.map(|object| (target, object)));
    }
    objects
}

/// Whether the object has this name, or had it before an overlay changed it.
pub fn is_called(object: &Object, name: &str) -> bool {
    object.name == name || object.former_names.iter().any(|former| former == name)
}

/// Whether a manifest or a patch is about this rendered object.
pub fn describes(document: &Node, object: &Object) -> bool {
    document["kind"].text() == object.kind && is_called(object, document["metadata"]["name"].text())
}
