//! The fields that name other objects, by the table `rules/tables/references.yaml`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Object;
use super::fields::{DeepEntries, Place, Table};
use crate::base::config::{KindName, ReferenceRow};
use crate::base::yaml::{self, Node, Spanned};
use crate::kube::{self, kinds, pods::Pod};

#[derive(Debug)]
pub struct Reference {
    pub to: KindName,
    /// Empty for a cluster-scoped kind, and where it could be any.
    pub namespace: SmolStr,
    pub name: Spanned<SmolStr>,
    /// The keys that the object must have.
    pub keys: Vec<Spanned<SmolStr>>,
    /// The name or number of a port that it must have.
    pub port: Option<Spanned<SmolStr>>,
    /// The object need not have a manifest: the field may name an output, or storage.
    pub keys_only: bool,
    /// The object usually serves the whole cluster, and is not deployed with what uses it.
    pub is_shared: bool,
    /// It has `optional: true`.
    pub is_optional: bool,
}

/// The object's references. `own` are the config's rows.
pub fn of(object: &Object, pod: Option<Pod>, own: &[ReferenceRow]) -> Vec<Reference> {
    collect(object, pod.map(|pod| as_it_runs(object, pod)), own)
}

/// Like [`of`], with the references in volumes that nothing mounts.
pub fn as_written(object: &Object, pod: Option<Pod>, own: &[ReferenceRow]) -> Vec<Reference> {
    collect(object, pod.map(|pod| Node::fields([("spec", pod.spec.clone())], pod.spec.span)), own)
}

fn collect(object: &Object, pod: Option<Node>, own: &[ReferenceRow]) -> Vec<Reference> {
    static TABLE: LazyLock<Table<ReferenceRow>> =
        LazyLock::new(|| Table::new(yaml::table(include_str!("../../rules/tables/references.yaml")), |row| &row.from));
    let of_pod = pod.iter().flat_map(|pod| TABLE.rows(own, "", "Pod").map(move |row| (row, pod)));
    let of_object = TABLE.rows(own, &object.group, &object.kind).filter(|_| !object.is("", "Pod"));
    // The first row for a field is the one that knows it best.
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut deep_entries = DeepEntries::default();
    for (row, node) in of_pod.chain(of_object.map(|row| (row, &object.node))) {
        let is_guess = row.from.iter().any(|name| name.kind == "*");
        if row.except.iter().any(|name| name.matches(&object.group, &object.kind)) || (is_guess && pod.is_some()) {
            continue;
        }
        for node in row.at.iter().flat_map(|path| Place { object, node }.all_with(path, &mut deep_entries)) {
            let place = Place { object, node };
            let is_new = seen.insert(std::ptr::from_ref(node));
            if (is_new || !is_guess) && row.when.iter().all(|it| place.holds(it)) {
                found.extend(read(row, place));
            }
        }
    }
    found
}

/// A Pod without the volumes that are never set up.
fn as_it_runs(object: &Object, pod: Pod) -> Node {
    // A claim holds up scheduling even if nothing mounts it.
    let used = pod
        .mounted_volumes()
        .filter(|it| !is_claim(it))
        .chain(pod.spec["volumes"].items().iter().filter(|volume| is_claim(volume)));
    let replaced = object.spec().all("volumeClaimTemplates.*.metadata.name");
    let volumes = used.filter(|volume| !replaced.contains(&&volume["name"])).cloned();
    let mut spec = pod.spec.clone();
    spec.make_map(&[], pod.spec.span).set("volumes", Node::list(volumes, pod.spec.span));
    Node::fields([("spec", spec)], pod.spec.span)
}

fn read(row: &ReferenceRow, place: Place) -> Option<Reference> {
    let to = kind_of(row, place.node)?;
    let mut name =
        place.first_or(&row.name, if place.node.as_map().is_some() { "{name}" } else { "{}" }).into_iter().next()?;
    let mut stated = place.first_or(&row.namespace, "{namespace}").into_iter().next();
    // An annotation has no room for a field of its own, so it says `namespace/name`.
    if (row.qualified || row.at.iter().all(|path| path.starts_with("metadata.annotations.")))
        && let Some((namespace, rest)) = name.value.clone().split_once('/')
    {
        stated = Some(Spanned { value: namespace.into(), span: name.span });
        name.value = rest.into();
    }
    let namespace = match stated {
        _ if kinds::is_cluster_wide(&to.group, &to.kind) => SmolStr::default(),
        Some(namespace) if namespace.value != "*" => namespace.value,
        None if !kinds::is_cluster_wide(&place.object.group, &place.object.kind) => place.object.namespace.clone(),
        _ => SmolStr::default(),
    };
    let has_keys = to.group.is_empty() && matches!(to.kind.as_str(), "ConfigMap" | "Secret");
    let keys = if has_keys { place.first_or(&row.key, "{key}") } else { Vec::new() };
    Some(Reference {
        keys: keys.into_iter().map(|key| Spanned { span: key.span.or(name.span), ..key }).collect(),
        port: place.first(&row.port).into_iter().next(),
        keys_only: row.keys_only,
        is_shared: row.shared,
        is_optional: place.node["optional"].is_true(),
        to,
        namespace,
        name,
    })
}

/// The one of the row's kinds that the field's own `kind` and group choose.
fn kind_of(row: &ReferenceRow, node: &Node) -> Option<KindName> {
    let version = node["apiVersion"].non_empty().map(|version| kube::split_api_version(version).0);
    let group = node["group"].as_str().or(node["apiGroup"].as_str()).or(version);
    let group = group.map(|group| if group == "core" { "" } else { group });
    let kind = node["kind"].non_empty().unwrap_or(&row.to.first()?.kind);
    // Where no group is written, that of a Secret or a ConfigMap is the default.
    let group = group.or(matches!(kind, "ConfigMap" | "Secret").then_some(""));
    let chosen = row.to.iter().find(|name| name.matches(group.unwrap_or(&name.group), kind))?;
    Some(KindName { kind: kind.into(), group: group.unwrap_or(&chosen.group).into() }).filter(|it| it.group != "*")
}

fn is_claim(volume: &Node) -> bool {
    volume.get("persistentVolumeClaim").is_some()
}
