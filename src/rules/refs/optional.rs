//! References to objects that need no manifest: optional ones, what a custom resource may make itself, and storage.
//!
//! Such an object may be left out on purpose, but will hardly have a garbled form of a name that is there.

use super::lookup::{look_up, noun};
use super::near_miss::{self, MissingObject};
use super::spellings;
use crate::base::diagnostic::{Finding, Severity};
use crate::model::{self, Cause, Definition, Index, Lookup, Object, Reference, Site};
use crate::project::{Project, Target};
use crate::rules::Output;

pub fn check(project: &Project, target: &Target, user: &Object, reference: &Reference, output: &mut Output) {
    let index = &target.index;
    let Reference { to, namespace, name, .. } = reference;
    let missing = MissingObject { kind: to, namespace, name: &name.value };
    let cause = match look_up(index, user, reference) {
        Lookup::Present(definitions) if is_misspelt_class_of_volume(index, user, missing, &definitions) => None,
        Lookup::Present(_) => return,
        Lookup::Absent => None,
        Lookup::Unknown(cause) => Some(cause),
    };
    let is_typo = match cause {
        None | Some(Cause::Operator(_)) => {
            near_miss::is_garbled(index, missing) || near_miss::is_clear_typo(index, missing)
        }
        Some(Cause::Unrendered(_)) => near_miss::is_clear_typo(index, missing),
        Some(_) => false,
    };
    if is_typo {
        return output.add(near_miss::explain(project, target, missing, finding(target, user, reference)));
    }
    if reference.is_optional || !target.is_in_use() {
        return;
    }
    match cause.or_else(|| maker_without_manifest(user, reference)) {
        Some(cause) => output.hide(&cause, model::title(&to.kind, namespace, &name.value), name.span),
        None => {
            let finding = finding(target, user, reference).note("its pods run, and get no DNS names of their own");
            output.add(Finding { severity: Severity::Note, ..finding }.mendable());
        }
    }
}

/// A class counts as present once a PersistentVolume names it, so a typo there would hide itself. It shows as a class
/// that nothing else names, and that resembles another.
fn is_misspelt_class_of_volume(index: &Index, user: &Object, class: MissingObject, found: &[Definition]) -> bool {
    user.is("", "PersistentVolume")
        && class.kind.kind == "StorageClass"
        && found.iter().all(|definition| definition.manifest().is_none())
        && spellings::uses(index, class.kind, class.namespace, class.name).is_some_and(|uses| uses.count == 1)
        && near_miss::is_clear_typo(index, class)
}

/// What may make the object though nothing in the target does. None for a StatefulSet's Service, which nothing makes.
fn maker_without_manifest(user: &Object, reference: &Reference) -> Option<Cause> {
    match (user.kind.as_str(), reference.to.kind.as_str()) {
        ("StatefulSet", "Service") => None,
        (_, "IngressClass" | "StorageClass" | "PersistentVolume") => Some(Cause::Infrastructure),
        ("PersistentVolume", _) => Some(Cause::ReservedVolume(Site::of(user))),
        _ => Some(Cause::Operator(Site::of(user))),
    }
}

fn finding(target: &Target, user: &Object, reference: &Reference) -> Finding {
    let Reference { to, namespace, name, .. } = reference;
    let title = model::title(&to.kind, namespace, &name.value);
    let verb = if reference.is_optional { "goes without the optional" } else { "names" };
    let message = format!("{} {verb} {title}, which nothing in this {} makes", user.title(), noun(target));
    Finding::warning(name.span.or(user.span()), message)
        .about(user.subject())
        .key("missing-optional", &[&title])
        .grouped_by(&title)
        .caption(format!("no such {to}"))
}
