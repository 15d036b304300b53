//! What is in a cluster before anything is applied to it, by the table `rules/tables/distribution.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use smol_str::SmolStr;

use super::{Object, RuntimeObject};
use crate::base::config::{KindName, Many};
use crate::base::source::Span;
use crate::base::yaml::{self, Spanned};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    objects: Vec<Row>,
    vendors: Vec<Vendor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Row {
    kinds: Many<KindName>,
    namespace: Option<String>,
    names: Many<String>,
    #[serde(default)]
    keys: Many<String>,
    #[serde(default)]
    open: bool,
    add_on: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Vendor {
    group_suffix: String,
    pub token_keys: Vec<String>,
    accounts: Vec<String>,
    /// By the title of the add-on that makes each.
    accounts_of_add_ons: BTreeMap<String, String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../rules/tables/distribution.yaml")));

/// The objects of a cluster that leaves out the `disabled` add-ons.
pub fn objects(disabled: &[&str]) -> Vec<RuntimeObject> {
    let mut objects = Vec::new();
    for row in TABLE.objects.iter().filter(|row| row.add_on.as_deref().is_none_or(|name| !disabled.contains(&name))) {
        for kind in row.kinds.iter() {
            objects.extend(row.names.iter().map(|name| RuntimeObject {
                kind: kind.clone(),
                namespace: row.namespace.as_ref().map(SmolStr::new),
                name: unplaced(name),
                keys: row.keys.iter().map(|key| unplaced(key)).collect(),
                open: row.open,
            }));
        }
    }
    objects
}

/// The distribution that alone serves the API of `object`.
pub fn vendor_shown_by(object: &Object) -> Option<&'static Vendor> {
    TABLE.vendors.iter().find(|row| object.group.ends_with(&row.group_suffix))
}

impl Vendor {
    /// The ServiceAccounts that it puts into every namespace.
    pub fn accounts(&self) -> impl Iterator<Item = RuntimeObject> {
        self.accounts.iter().map(|name| account(unplaced(name), None))
    }

    /// Those that only an add-on makes, each with its title. They have no known namespace, so a lookup is unchecked.
    /// `evidence` is where the repository shows the distribution.
    pub fn accounts_of_add_ons(&self, evidence: Span) -> impl Iterator<Item = (&str, RuntimeObject)> {
        self.accounts_of_add_ons.iter().map(move |(add_on, name)| {
            (add_on.as_str(), account(Spanned { value: name.into(), span: evidence }, Some(SmolStr::default())))
        })
    }
}

fn account(name: Spanned<SmolStr>, namespace: Option<SmolStr>) -> RuntimeObject {
    RuntimeObject { kind: KindName::of("ServiceAccount"), namespace, name, keys: Vec::new(), open: false }
}

/// What `object` gains of `keys`, if it is an account's token Secret.
pub fn added_to_token(object: &Object, keys: &[String]) -> Option<RuntimeObject> {
    let is_token = object.is("", "Secret") && object.node["type"].text() == "kubernetes.io/service-account-token";
    is_token.then(|| RuntimeObject {
        kind: KindName::of("Secret"),
        namespace: Some(object.namespace.clone()),
        name: Spanned { value: object.name.clone(), span: object.span() },
        keys: keys.iter().map(|key| unplaced(key)).collect(),
        open: false,
    })
}

fn unplaced(text: &str) -> Spanned<SmolStr> {
    Spanned { value: text.into(), span: Span::NONE }
}
