//! What controllers make from a target's objects, by the table `rules/tables/made-at-run-time.yaml`.

use std::sync::LazyLock;

use smol_str::SmolStr;

use super::Object;
use super::fields::{Place, Table};
use crate::base::config::{KindName, MakerRow};
use crate::base::yaml::{self, Spanned};
use crate::kube::kinds;

/// An object that will exist although no manifest defines it, or keys that will be added to one.
#[derive(Clone, Debug)]
pub struct RuntimeObject {
    pub kind: KindName,
    /// None for every namespace.
    pub namespace: Option<SmolStr>,
    /// A `*` in it stands for text that is only known at run time.
    pub name: Spanned<SmolStr>,
    pub keys: Vec<Spanned<SmolStr>>,
    /// It may have other keys too.
    pub open: bool,
}

impl RuntimeObject {
    /// What a script or Terraform makes, with its keys if all are known. A `*` stands for text that is
    /// not known. None if so little is known that it could be any object.
    pub fn outside(
        kind: KindName,
        namespace: &str,
        name: Spanned<SmolStr>,
        keys: Option<Vec<String>>,
    ) -> Option<RuntimeObject> {
        let is_cluster_wide = kinds::is_cluster_wide(&kind.group, &kind.kind);
        let namespace = if namespace.contains('*') || is_vague(namespace) { "" } else { namespace };
        (!name.value.is_empty() && (!is_vague(&name.value) || !namespace.is_empty())).then(|| RuntimeObject {
            kind,
            namespace: (!is_cluster_wide).then(|| namespace.into()),
            keys: keys.iter().flatten().map(|key| Spanned { value: key.into(), span: name.span }).collect(),
            open: keys.is_none(),
            name: name.clone(),
        })
    }
}

static TABLE: LazyLock<Table<MakerRow>> =
    LazyLock::new(|| Table::new(yaml::table(include_str!("../../rules/tables/made-at-run-time.yaml")), |row| &row.by));

/// Whether a table says what this kind makes. `own` are the config's rows.
pub fn is_listed(object: &Object, own: &[MakerRow]) -> bool {
    TABLE.rows(own, &object.group, &object.kind).next().is_some()
}

/// What the rows for which `is_wanted` holds make of `object`, each with its row.
pub fn created_from<'a>(
    object: &'a Object,
    own: &'a [MakerRow],
    is_wanted: fn(&MakerRow) -> bool,
) -> Vec<(&'a MakerRow, RuntimeObject)> {
    let whole = Place { object, node: &object.node };
    let mut created = Vec::new();
    for row in TABLE.rows(own, &object.group, &object.kind).filter(|row| is_wanted(row)) {
        let parts = row.each.iter().flat_map(|path| whole.all(path)).map(|node| Place { object, node });
        for place in parts.chain(row.each.is_empty().then_some(whole)) {
            if row.when.iter().all(|condition| place.holds(condition)) {
                created.extend(apply(row, place).into_iter().map(|made| (row, made)));
            }
        }
    }
    created
}

fn apply(row: &MakerRow, place: Place) -> Vec<RuntimeObject> {
    let mut created = Vec::new();
    let names = match (&*row.name, &*row.names) {
        ([], []) => place.expand("{/metadata.name}"),
        (first, all) => [place.first(first), place.expand_all(all)].concat(),
    };
    let namespaces = namespaces(row, place);
    let keys = place.expand_all(&row.keys);
    for kind in place.expand_all(&row.makes).iter().map(|kind| KindName::of(&kind.value)) {
        let is_cluster_wide = kinds::find(&kind.group, &kind.kind).is_some_and(|kind| !kind.namespaced);
        for namespace in &namespaces {
            created.extend(names.iter().map(|name| RuntimeObject {
                kind: kind.clone(),
                namespace: (namespace != "*" && !is_cluster_wide).then(|| namespace.clone()),
                name: name.clone(),
                keys: keys.clone(),
                open: row.open,
            }));
        }
    }
    created
}

/// `*` stands for all.
fn namespaces(row: &MakerRow, place: Place) -> Vec<SmolStr> {
    let lists = place.first(&row.namespaces);
    let items = lists.iter().flat_map(|list| list.value.split(',')).map(str::trim).filter(|item| !item.is_empty());
    let mut namespaces: Vec<SmolStr> = items.map(SmolStr::new).collect();
    if namespaces.iter().any(|item| item.contains(|c: char| !matches!(c, 'a'..='z' | '0'..='9' | '-'))) {
        return vec!["*".into()];
    }
    if namespaces.is_empty() {
        namespaces.extend(place.first(&row.namespace).into_iter().map(|it| it.value));
    }
    if namespaces.is_empty() {
        namespaces.push(place.object.namespace.clone());
    }
    namespaces
}

/// Whether nothing of a name is known, or a template has yet to fill it in.
fn is_vague(text: &str) -> bool {
    text.contains("{{") || !text.contains(|c: char| c.is_ascii_alphanumeric())
}
