//! The kinds that a real API server offers.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::base::text;

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub group: &'static str,
    pub kind: &'static str,
    /// The one that the server prefers.
    pub version: &'static str,
    pub namespaced: bool,
    /// The resource's name in requests and RBAC rules.
    pub plural: &'static str,
    /// Separated by commas, like the next two.
    pub short_names: &'static str,
    pub categories: &'static str,
    pub subresources: &'static str,
}

/// Sorted by group and kind, so the core group comes first.
pub fn all() -> &'static [Kind] {
    static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
        crate::base::table::rows(include_str!("../../rules/tables/kinds.tsv")).map(from_row).collect()
    });
    &KINDS
}

pub fn find(group: &str, kind: &str) -> Option<&'static Kind> {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Kind>>> = LazyLock::new(|| {
        let mut by_name: FxHashMap<&str, Vec<&Kind>> = FxHashMap::default();
        for known in all() {
            by_name.entry(known.kind).or_default().push(known);
        }
        by_name
    });
    BY_NAME.get(kind)?.iter().copied().find(|known| text::is_same(known.group, group))
}

/// A custom kind is judged by its name: its definition is seldom available, and kustomize gives it a
/// namespace either way.
pub fn is_cluster_wide(group: &str, kind: &str) -> bool {
    find(group, kind).map_or(kind.starts_with("Cluster") && kind != "Cluster", |kind| !kind.namespaced)
}

/// What the plural of `name` may be, the likeliest first. It may be one already.
pub fn plurals(name: &str) -> Vec<String> {
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => vec![format!("{stem}ies"), format!("{name}s")],
        _ if ["ss", "us", "is", "x", "ch", "sh"].iter().any(|end| name.ends_with(end)) => {
            vec![format!("{name}es"), format!("{name}s"), name.to_owned()]
        }
        _ if name.ends_with('s') => vec![name.to_owned(), format!("{name}es")],
        _ => vec![format!("{name}s"), format!("{name}es")],
    }
}

fn from_row(row: [&'static str; 9]) -> Kind {
    let [group, kind, versions, scope, plural, _singular, short_names, categories, subresources] = row;
    Kind {
        group,
        kind,
        version: versions.split(',').next().unwrap_or(versions),
        namespaced: scope == "namespaced",
        plural,
        short_names,
        categories,
        subresources,
    }
}
