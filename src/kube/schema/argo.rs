//! Argo CD's kinds. Their CRDs come with its installation, so they are seldom in a repository.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::Schema;
use crate::base::source::File;
use crate::base::yaml;

static SCHEMAS: LazyLock<BTreeMap<String, Arc<Schema>>> = LazyLock::new(|| {
    let parsed = yaml::parse(&File::detached(include_str!("../../../rules/tables/argo-schemas.yaml")));
    let kinds = parsed.documents[0].root["kinds"].entries().iter();
    kinds.map(|kind| (kind.key.to_string(), Arc::new(Schema::of_definition(&kind.value)))).collect()
});

pub fn schema(api_version: &str, kind: &str) -> Option<Arc<Schema>> {
    (api_version == "argoproj.io/v1alpha1").then(|| SCHEMAS.get(kind).cloned())?
}
