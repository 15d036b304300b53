//! The Flux Operator's kinds. Its chart installs their CRDs, so they are seldom in a repository.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::Schema;
use crate::base::memo::Memo;
use crate::base::source::File;
use crate::base::yaml::{self, Node};

static TABLE: LazyLock<Node> = LazyLock::new(|| read(include_str!("../../../rules/tables/flux-operator-schemas.yaml")));

pub fn schema(api_version: &str, kind: &str) -> Option<Arc<Schema>> {
    static READ: LazyLock<Memo<String, Arc<Schema>>> = LazyLock::new(Memo::default);
    let spec = (api_version == "fluxcd.controlplane.io/v1").then(|| TABLE.get(kind))??;
    Some(READ.get_or_wait(kind, || {
        let properties = json!({"spec": open_api(spec), "status": {"x-kubernetes-preserve-unknown-fields": true}});
        Arc::new(Schema::of_definition(&read(&json!({"type": "object", "properties": properties}).to_string())))
    }))
}

fn read(text: &str) -> Node {
    yaml::parse(&File::detached(text)).documents[0].data()
}

/// Spells out a type of the table.
fn open_api(short: &Node) -> Value {
    if let Some(item) = short.items().first() {
        return json!({"type": "array", "items": open_api(item)});
    }
    if let Some(value) = short.get("*") {
        return json!({"type": "object", "additionalProperties": open_api(value)});
    }
    match short.as_str() {
        Some("any") => json!({"x-kubernetes-preserve-unknown-fields": true}),
        Some(choices) if choices.contains('|') => json!({"type": "string", "enum": Vec::from_iter(choices.split('|'))}),
        Some(name) => json!({"type": name}),
        None => {
            let fields = short.entries().iter().map(|field| (field.key.trim_end_matches('!'), open_api(&field.value)));
            let required: Vec<&str> = short.keys().filter_map(|name| name.strip_suffix('!')).collect();
            json!({"type": "object", "properties": BTreeMap::from_iter(fields), "required": required})
        }
    }
}
