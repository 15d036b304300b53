//! The order of the releases in one helmfile.

use super::release::Release;
use super::trace::Trace;
use crate::base::diagnostic::Finding;
use crate::base::placeholder;
use crate::base::yaml::Node;
use crate::deploy::step::{Need, Step};

/// What helmfile knows a release by: its kube context, namespace and name.
#[derive(PartialEq)]
struct Id<'a> {
    context: Option<&'a str>,
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> Id<'a> {
    fn of(release: &'a Release) -> Id<'a> {
        Id { context: release.kube_context(), namespace: release.namespace(), name: release.name() }
    }

    /// Reads `[[CONTEXT/]NAMESPACE/]NAME`. What is left out is as in `release`.
    fn needed_by(release: &'a Release, need: &'a Node) -> Id<'a> {
        let mut parts = need.text().rsplitn(3, '/');
        let name = parts.next().unwrap_or_default();
        let namespace = parts.next().or(release.namespace()).filter(|namespace| !namespace.is_empty());
        let context = parts.next().or(release.kube_context()).filter(|context| !context.is_empty());
        Id { context, namespace, name }
    }
}

/// `siblings` are all releases of the same helmfile, installed or not. helmfile looks for a need nowhere else.
pub fn step(release: &Release, siblings: &[Release]) -> Step {
    let state = release.state;
    let is_unknown =
        |id: &Id| [id.context, id.namespace, Some(id.name)].into_iter().flatten().any(placeholder::is_placeholder);
    let mut needs = Vec::new();
    for written in release.fields["needs"].items() {
        let id = Id::needed_by(release, written);
        // With selectors, helmfile passes over needs.
        let is_excused = || {
            !state.selectors.is_empty()
                || state.trace.lost_inputs() > 0
                || is_unknown(&id)
                || siblings.iter().any(|sibling| is_unknown(&Id::of(sibling)) && could_be(sibling.name(), id.name))
        };
        needs.push(Need {
            namespace: id.namespace.unwrap_or("default").to_owned(),
            name: id.name.to_owned(),
            span: written.span,
            is_undefined: siblings.iter().all(|sibling| Id::of(sibling) != id) && !is_excused(),
        });
    }
    let namespace = release.namespace().unwrap_or("default").to_owned();
    Step { namespace, name: release.name().to_owned(), needs }
}

fn could_be(name: &str, wanted: &str) -> bool {
    name == wanted || placeholder::is_placeholder(name)
}

/// `earlier` are the releases before it in the same helmfile.
pub fn check_unique(release: &Release, earlier: &[Release], trace: &mut Trace) {
    let is_twin = |other: &&Release| other.is_installed && Id::of(other) == Id::of(release);
    if let Some(twin) = earlier.iter().find(is_twin).filter(|_| !placeholder::is_placeholder(release.name())) {
        let finding = Finding::error(release.site(), format!("the helmfile has release {} twice", release.name()))
            .key("helmfile-duplicate", &[release.name()])
            .label(twin.site(), "first here");
        trace.refuse(finding);
    }
}
