//! References into another namespace, and the ReferenceGrants that permit them.

use rustc_hash::FxHashMap;

use super::{GROUP, KEY_PAIRS, backend_references, listener_owners, other_namespace, parent_references, routes};
use crate::base::yaml::Node;
use crate::kube::{is_literal_name, is_placeholder};
use crate::model::{Index, Object};

/// Where a Gateway names the certificates of the authorities that it trusts.
const AUTHORITIES: [&str; 2] = [
    "tls.frontend.default.validation.caCertificateRefs.*",
    "tls.frontend.perPort.*.tls.validation.caCertificateRefs.*",
];

/// A reference that needs a grant.
pub struct Crossing<'a> {
    pub from: &'a Object,
    pub reference: &'a Node,
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

pub fn crossings(index: &Index) -> Vec<Crossing<'_>> {
    let mut all = Vec::new();
    // A mesh needs no grant.
    for route in routes(index).filter(|route| parent_references(route).next().is_some()) {
        all.extend(backend_references(route).into_iter().filter_map(|it| Crossing::new(route, it, "Service")));
    }
    for owner in listener_owners(index) {
        let references = KEY_PAIRS.iter().chain(&AUTHORITIES).flat_map(|path| owner.spec().all(path));
        all.extend(references.filter_map(|reference| Crossing::new(owner, reference, "Secret")));
    }
    all
}

impl<'a> Crossing<'a> {
    fn new(from: &'a Object, reference: &'a Node, default_kind: &'a str) -> Option<Crossing<'a>> {
        Some(Crossing {
            from,
            reference,
            group: reference["group"].text(),
            kind: reference["kind"].non_empty().unwrap_or(default_kind),
            namespace: other_namespace(from, reference)?,
            name: reference["name"].text(),
        })
    }
}

pub struct Grants<'a> {
    /// By the grant's namespace, and the namespace that it trusts. None is one that is not known.
    by_namespaces: FxHashMap<(Option<&'a str>, Option<&'a str>), Vec<&'a Object>>,
    first_by_namespace: FxHashMap<&'a str, &'a Object>,
}

impl<'a> Grants<'a> {
    pub fn new(grants: impl IntoIterator<Item = &'a Object>) -> Grants<'a> {
        let mut all = Grants { by_namespaces: FxHashMap::default(), first_by_namespace: FxHashMap::default() };
        for grant in grants {
            all.first_by_namespace.entry(&grant.namespace).or_insert(grant);
            for from in grant.spec()["from"].items() {
                let [own, trusted] =
                    [grant.namespace.as_str(), from["namespace"].text()].map(|it| is_literal_name(it).then_some(it));
                all.by_namespaces.entry((own, trusted)).or_default().push(grant);
            }
        }
        all
    }

    /// The grants that may lie in the referent's namespace, and trust that of the referrer.
    fn between(&self, crossing: &Crossing<'a>) -> impl Iterator<Item = &'a Object> {
        let own = Some(crossing.namespace);
        let trusted = Some(crossing.from.namespace.as_str());
        let keys = [(own, trusted), (own, None), (None, trusted), (None, None)];
        keys.into_iter().filter_map(|key| self.by_namespaces.get(&key)).flatten().copied()
    }

    pub fn permit(&self, crossing: &Crossing<'a>) -> bool {
        let is = |field: &Node, wanted: &str| {
            field.text() == wanted || is_placeholder(field.text()) || is_placeholder(wanted)
        };
        let from = crossing.from;
        self.between(crossing).any(|grant| {
            let [mut sources, mut targets] = ["from", "to"].map(|list| grant.spec()[list].items().iter());
            sources.any(|it| {
                is(&it["group"], GROUP) && is(&it["kind"], &from.kind) && is(&it["namespace"], &from.namespace)
            }) && targets.any(|it| {
                // Implementations take `core` for the group without a name.
                (is(&it["group"], crossing.group)
                    || [it["group"].text(), crossing.group].iter().all(|it| matches!(*it, "" | "core")))
                    && is(&it["kind"], crossing.kind)
                    && (it["name"].is_null() || is(&it["name"], crossing.name))
            })
        })
    }

    /// The grant that was probably meant for a reference that none permits.
    pub fn nearest(&self, crossing: &Crossing<'a>) -> Option<&'a Object> {
        self.between(crossing).next().or(self.first_by_namespace.get(crossing.namespace).copied())
    }
}
