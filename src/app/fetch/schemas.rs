//! Downloads JSON schemas from a catalog in kubeconform's layout.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::Fetcher;
use super::address::Address;
use super::http::Call;
use crate::base::lock::Digest;

/// `catalog` is the address of the catalog's root, or a template as kubeconform takes it. `name` is
/// `GROUP/KIND_VERSION.json`.
fn address(catalog: &str, name: &str) -> Result<Address, String> {
    if !catalog.contains("{{") {
        return Address::parse(catalog)?.below(name);
    }
    let (group, file) = name.split_once('/').unwrap_or_default();
    let (kind, version) = file.trim_end_matches(".json").rsplit_once('_').unwrap_or_default();
    let suffix = format!("-{}-{version}", group.split('.').next().unwrap_or(group));
    let variables =
        [("Group", group), ("ResourceKind", kind), ("ResourceAPIVersion", version), ("KindSuffix", &suffix)];
    let mut filled = catalog.replace(' ', "");
    for (variable, value) in variables {
        filled = filled.replace(&format!("{{{{.{variable}}}}}"), value);
    }
    if filled.contains("{{") {
        return Err(
            "the catalog's URL may use only .Group, .ResourceKind, .ResourceAPIVersion and .KindSuffix".to_owned()
        );
    }
    Address::parse(&filled)
}

impl Fetcher {
    /// Where `--fetch` keeps the schemas of a catalog.
    pub fn catalog_directory(&self, catalog: &str) -> PathBuf {
        self.cache.directory().join("catalogs").join(Digest::of(self.mirrors.rewrite(catalog).as_bytes()).hex())
    }

    /// Downloads one schema. None if the catalog does not have it.
    pub fn schema(&self, catalog: &str, name: &str) -> Result<Option<Vec<u8>>, String> {
        let answer =
            self.client.send(&Call::get(address(&self.mirrors.rewrite(catalog), name)?), &ProgressBar::hidden())?;
        if answer.status == 404 {
            return Ok(None);
        }
        let body = answer.accepted()?.body;
        match serde_json::from_slice(&body) {
            Ok(serde_json::Value::Object(_)) => Ok(Some(body)),
            _ => Err("the answer is not a JSON schema".to_owned()),
        }
    }
}
