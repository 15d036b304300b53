//! Compares the names in references with each other. That shows a typo also where no object is in the repository.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::config::KindName;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Spanned;
use crate::kube::kinds;
use crate::model::{Index, Unrendered};

/// Comparing each missing name with every name of a huge namespace would take long.
const MAX_CANDIDATES: usize = 300;

/// The names that a target's fields and its charts' values refer to, by kind and namespace.
#[derive(Default)]
struct Spellings(FxHashMap<(SmolStr, SmolStr), BTreeMap<SmolStr, Uses>>);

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
        let names = self.0.entry((kind.kind.clone(), namespace.into())).or_default();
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
    spellings.0.get(&(kind.kind.clone(), namespace.into()))?.get(name).copied()
}

/// The name of which `name` is a typo, if more fields refer to that one.
pub fn usual(index: &Index, kind: &KindName, namespace: &str, name: &str) -> Option<Spanned<SmolStr>> {
    let spellings = index.derived(|| Spellings::of(index));
    let names = spellings.0.get(&(kind.kind.clone(), namespace.into()))?;
    let own_count = names.get(name)?.count;
    let mut others = names.iter().take(MAX_CANDIDATES).filter(|(_, uses)| uses.count > own_count);
    let (usual, uses) = others.find(|(other, _)| typo::is_garbled(name, other))?;
    Some(Spanned { value: usual.clone(), span: uses.first })
}
