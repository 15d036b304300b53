//! Compares the names in references with each other. That shows a typo also where no object is in the repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::config::KindName;
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::typo::{self, Candidates};
use crate::base::yaml::Spanned;
use crate::kube::kinds;
use crate::model::{Index, Unrendered};

type KindAndNamespace = (SmolStr, SmolStr);

/// The names that a target's fields and its charts' values refer to.
#[derive(Default)]
struct Spellings {
    names: FxHashMap<KindAndNamespace, BTreeMap<SmolStr, Uses>>,
    /// The same, for each place that has been searched for typos.
    searched: Memo<KindAndNamespace, Arc<Candidates<Uses>>>,
}

#[derive(Clone, Copy)]
pub struct Uses {
    /// The first field that names the object, or else the first of a chart's values.
    pub first: Span,
    pub count: usize,
}

impl Spellings {
    fn of(index: &Index) -> Spellings {
        let mut spellings = Spellings::default();
        for (_, reference) in index.references().chain(index.optional_references()) {
            spellings.add(&reference.to, &reference.namespace, &reference.name);
        }
        for in_values in named_in_values(index) {
            spellings.add(&in_values.kind, in_values.namespace, in_values.name);
        }
        spellings
    }

    fn add(&mut self, kind: &KindName, namespace: &str, name: &Spanned<SmolStr>) {
        let names = self.names.entry((kind.kind.clone(), namespace.into())).or_default();
        names.entry(name.value.clone()).or_insert(Uses { first: name.span, count: 0 }).count += 1;
    }
}

/// An object that the values of a chart which is not available seem to name.
pub struct NamedInValues<'a> {
    pub source: &'a Unrendered,
    pub kind: KindName,
    pub namespace: &'a str,
    pub name: &'a Spanned<SmolStr>,
}

pub fn named_in_values(index: &Index) -> impl Iterator<Item = NamedInValues<'_>> {
    index.unrendered().iter().flat_map(|source| {
        source.wanted.iter().map(move |wanted| {
            let kind = KindName::of(wanted.kind);
            let namespace = if kinds::is_cluster_wide(&kind.group, &kind.kind) { "" } else { &source.namespace };
            NamedInValues { source, kind, namespace, name: &wanted.name }
        })
    })
}

/// None if nothing names the object.
pub fn uses(index: &Index, kind: &KindName, namespace: &str, name: &str) -> Option<Uses> {
    let spellings = index.derived(|| Spellings::of(index));
    spellings.names.get(&(kind.kind.clone(), namespace.into()))?.get(name).copied()
}

/// The name of which `name` is a typo, if more fields refer to that one.
pub fn usual(index: &Index, kind: &KindName, namespace: &str, name: &str) -> Option<Spanned<SmolStr>> {
    let spellings = index.derived(|| Spellings::of(index));
    let place = (kind.kind.clone(), namespace.into());
    let names = spellings.names.get(&place)?;
    let own_count = names.get(name)?.count;
    let candidates = spellings.searched.get_or_wait(&place, || Arc::new(names.clone().into_iter().collect()));
    let mut others = candidates.near(name).into_iter().filter(|(_, uses)| uses.count > own_count);
    let (usual, uses) = others.find(|(other, _)| typo::is_garbled(name, other))?;
    Some(Spanned { value: usual.into(), span: uses.first })
}
