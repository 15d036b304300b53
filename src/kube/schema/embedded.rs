//! The kinds of Argo CD and of the Gateway API. Their CRDs are installed by a URL or a chart, so they are seldom in a
//! repository.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::Schema;
use crate::base::source::File;
use crate::base::yaml;

/// By the API version and the kind, with a space between them.
type Schemas = BTreeMap<String, Arc<Schema>>;

static ARGO: LazyLock<Schemas> = LazyLock::new(|| read(include_str!("../../../rules/tables/argo-schemas.yaml")));
static GATEWAY: LazyLock<Schemas> = LazyLock::new(|| read(include_str!("../../../rules/tables/gateway-schemas.yaml")));

fn read(table: &str) -> Schemas {
    let parsed = yaml::parse(&File::detached(table));
    let kinds = parsed.documents[0].root["kinds"].entries().iter();
    kinds.map(|kind| (kind.key.to_string(), Arc::new(Schema::of_definition(&kind.value)))).collect()
}

fn of_group(api_version: &str) -> Option<&'static Schemas> {
    match crate::kube::split_api_version(api_version).0 {
        "argoproj.io" => Some(&ARGO),
        "gateway.networking.k8s.io" => Some(&GATEWAY),
        _ => None,
    }
}

pub fn schema(api_version: &str, kind: &str) -> Option<Arc<Schema>> {
    of_group(api_version)?.get(&format!("{api_version} {kind}")).cloned()
}

/// The kinds that have a schema under this API version. The group may have others.
pub fn kinds(api_version: &str) -> impl Iterator<Item = &'static str> {
    let keys = of_group(api_version).into_iter().flat_map(Schemas::keys);
    keys.filter_map(move |key| key.strip_prefix(api_version)?.strip_prefix(' '))
}
