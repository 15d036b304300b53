//! Which lists a strategic merge patch merges, and by what. kustomize embeds the schema of
//! Kubernetes 1.21, so newer kinds and fields are unknown to it, and to this table.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[derive(Debug, Default)]
pub struct Schema {
    kinds: FxHashMap<(SmolStr, SmolStr), KindEntry>,
    types: FxHashMap<SmolStr, Vec<Field>>,
}

#[derive(Clone, Debug)]
pub struct KindEntry {
    pub cluster_scoped: bool,
    pub type_name: SmolStr,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: SmolStr,
    /// Of the field, or of its items. Empty if nothing below it is merged.
    pub type_name: SmolStr,
    /// None if a list here is replaced. No keys at all if its scalars are merged by value.
    pub merge_keys: Option<Vec<SmolStr>>,
}

impl Schema {
    pub fn builtin() -> &'static Arc<Schema> {
        static BUILTIN: LazyLock<Arc<Schema>> = LazyLock::new(|| {
            let mut schema = Schema::default();
            for row in crate::base::table::rows(include_str!("../../rules/tables/kustomize-schema.tsv")) {
                match row {
                    ["kind", api_version, kind, scope, type_name] => {
                        let entry =
                            KindEntry { cluster_scoped: scope == "cluster", type_name: SmolStr::new_static(type_name) };
                        schema.add_kind(api_version, kind, entry);
                    }
                    [_, owner, name, type_name, keys] => {
                        let merge_keys = (!keys.is_empty())
                            .then(|| keys.split(',').filter(|key| *key != "=").map(SmolStr::new_static).collect());
                        let field = Field {
                            name: SmolStr::new_static(name),
                            type_name: SmolStr::new_static(type_name),
                            merge_keys,
                        };
                        schema.add_field(SmolStr::new_static(owner), field);
                    }
                }
            }
            Arc::new(schema)
        });
        &BUILTIN
    }

    pub fn add_kind(&mut self, api_version: &str, kind: &str, entry: KindEntry) {
        self.kinds.insert((api_version.into(), kind.into()), entry);
    }

    pub fn add_field(&mut self, owner: SmolStr, field: Field) {
        self.types.entry(owner).or_default().push(field);
    }

    pub fn kind(&self, api_version: &str, kind: &str) -> Option<&KindEntry> {
        self.kinds.get(&(api_version.into(), kind.into()))
    }

    pub fn field(&self, type_name: &str, name: &str) -> Option<&Field> {
        self.types.get(type_name)?.iter().find(|field| field.name == name)
    }
}
