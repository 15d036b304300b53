//! `data.inventory`: the target's objects, as Gatekeeper would have copied them from the cluster.

use serde_json::{Value, json};

use crate::model::Index;

/// Secrets are left out, since a message may quote what a policy reads.
pub fn of(index: &Index) -> Value {
    let mut inventory = json!({});
    for object in index.objects().iter().filter(|object| !object.is("", "Secret")) {
        let mut value = object.node.to_json();
        let within = match object.namespace.as_str() {
            "" => &mut inventory["cluster"],
            namespace => {
                if let Some(metadata) = value["metadata"].as_object_mut() {
                    metadata.insert("namespace".to_owned(), namespace.into());
                }
                &mut inventory["namespace"][namespace]
            }
        };
        within[object.api_version()][object.kind.as_str()][object.name.as_str()] = value;
    }
    json!({"inventory": inventory})
}
