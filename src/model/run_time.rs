//! What controllers make from a target's objects, by the table `rules/tables/made-at-run-time.yaml`.

use std::sync::LazyLock;

use smol_str::SmolStr;

use super::Object;
use super::fields::{Place, Table};
use crate::config::{KindName, MakerRow, Template};
use crate::kube::kinds;
use crate::yaml::{self, Spanned};

/// An object that will exist although no manifest defines it, or keys that will be added to one.
#[derive(Clone, Debug)]
pub struct Made {
    pub kind: KindName,
    /// None for every namespace.
    pub namespace: Option<SmolStr>,
    /// A `*` in it stands for text that is only known at run time.
    pub name: Spanned<SmolStr>,
    pub keys: Vec<Spanned<SmolStr>>,
    /// It may have other keys too.
    pub open: bool,
}

/// `own` are the config's rows.
pub fn made_by(object: &Object, own: &[MakerRow]) -> Vec<Made> {
    static TABLE: LazyLock<Table<MakerRow>> = LazyLock::new(|| {
        Table::new(yaml::table(include_str!("../../rules/tables/made-at-run-time.yaml")), |row| &row.by)
    });
    let (whole, mut made) = (Place { object, node: &object.node }, Vec::new());
    for row in TABLE.rows(own, &object.group, &object.kind) {
        let parts = row.each.iter().flat_map(|path| whole.all(path)).map(|node| Place { object, node });
        for place in parts.chain(row.each.is_empty().then_some(whole)) {
            if row.when.iter().all(|condition| place.holds(condition)) {
                apply(row, place, &mut made);
            }
        }
    }
    made
}

fn apply(row: &MakerRow, place: Place, made: &mut Vec<Made>) {
    let every = |templates: &[Template]| templates.iter().flat_map(|it| place.expand(&it.0)).collect::<Vec<_>>();
    let names = match (&*row.name, &*row.names) {
        ([], []) => place.expand("{/metadata.name}"),
        (first, all) => [place.first(first), every(all)].concat(),
    };
    let mut namespaces: Vec<SmolStr> = place.first(&row.namespace).into_iter().map(|it| it.value).collect();
    if namespaces.is_empty() {
        namespaces.push(place.object.namespace.clone());
    }
    let keys = every(&row.keys);
    for kind in every(&row.makes).iter().map(|kind| KindName::of(&kind.value)) {
        let is_cluster_wide = kinds::find(&kind.group, &kind.kind).is_some_and(|kind| !kind.namespaced);
        for namespace in &namespaces {
            made.extend(names.iter().map(|name| Made {
                kind: kind.clone(),
                namespace: (namespace != "*" && !is_cluster_wide).then(|| namespace.clone()),
                name: name.clone(),
                keys: keys.clone(),
                open: row.open,
            }));
        }
    }
}
