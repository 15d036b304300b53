//! The order of the releases in one helmfile.

use rustc_hash::FxHashMap;

use super::release::Release;
use super::trace::Trace;
use crate::base::diagnostic::Finding;
use crate::base::placeholder;
use crate::base::yaml::Node;
use crate::deploy::step::{Need, Step};

/// What helmfile knows a release by: its kube context, namespace and name.
#[derive(PartialEq, Eq, Hash)]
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

    fn is_unknown(&self) -> bool {
        [self.context, self.namespace, Some(self.name)].into_iter().flatten().any(placeholder::is_placeholder)
    }
}

/// All releases of one helmfile, installed or not. helmfile looks for a need nowhere else.
pub struct Siblings<'a> {
    by_id: FxHashMap<Id<'a>, Vec<&'a Release<'a>>>,
    names_of_unknown: Vec<&'a str>,
}

impl<'a> Siblings<'a> {
    pub fn of(releases: &'a [Release<'a>]) -> Siblings<'a> {
        let mut by_id: FxHashMap<Id, Vec<&Release>> = FxHashMap::default();
        for release in releases {
            by_id.entry(Id::of(release)).or_default().push(release);
        }
        let names_of_unknown = by_id.keys().filter(|id| id.is_unknown()).map(|id| id.name).collect();
        Siblings { by_id, names_of_unknown }
    }
}

pub fn step<'a>(release: &'a Release, siblings: &Siblings<'a>) -> Step {
    let state = release.state;
    let mut needs = Vec::new();
    for written in release.fields["needs"].items() {
        let id = Id::needed_by(release, written);
        // With selectors, helmfile passes over needs.
        let is_excused = || {
            !state.selectors.is_empty()
                || state.trace.lost_inputs() > 0
                || id.is_unknown()
                || siblings.names_of_unknown.iter().any(|name| could_be(name, id.name))
        };
        needs.push(Need {
            namespace: id.namespace.unwrap_or("default").to_owned(),
            name: id.name.to_owned(),
            span: written.span,
            is_undefined: !siblings.by_id.contains_key(&id) && !is_excused(),
        });
    }
    let namespace = release.namespace().unwrap_or("default").to_owned();
    Step { namespace, name: release.name().to_owned(), needs }
}

fn could_be(name: &str, wanted: &str) -> bool {
    name == wanted || placeholder::is_placeholder(name)
}

pub fn check_unique<'a>(release: &'a Release, siblings: &Siblings<'a>, trace: &mut Trace) {
    let namesakes = siblings.by_id.get(&Id::of(release)).into_iter().flatten();
    let twin = namesakes.take_while(|other| !std::ptr::addr_eq(**other, release)).find(|other| other.is_installed);
    if let Some(twin) = twin.filter(|_| !placeholder::is_placeholder(release.name())) {
        let finding = Finding::error(release.site(), format!("the helmfile has release {} twice", release.name()))
            .key("helmfile-duplicate", &[release.name()])
            .label(twin.site(), "first here");
        trace.refuse(finding);
    }
}
