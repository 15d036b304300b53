//! Reads the index of a chart repository, keeping only each chart's versions and URLs.
//!
//! A large index is past the limits that hold for the project's own YAML, so no tree is built for it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde::de::IgnoredAny;

/// `yaml_serde` holds about 100 bytes for each key and value while it reads. An index of 50 MiB, the most that Flux
/// takes (`MaxIndexSize` in internal/helm/helm.go of source-controller), has about 2 million lines.
const MAX_YAML_ITEMS: usize = 10_000_000;

/// Held while YAML is read, so that parallel downloads do not add up their memory.
static READING_YAML: Mutex<()> = Mutex::new(());

/// The versions of each chart.
pub type Index = BTreeMap<String, Vec<ChartVersion>>;

pub struct ChartVersion {
    pub version: String,
    /// Helm and Flux try only the first of a version's URLs.
    pub url: Option<String>,
}

/// Go reads a null anywhere in it as an empty value.
#[derive(Deserialize)]
#[serde(expecting = "a map with the key `entries`")]
struct IndexFile {
    entries: Option<BTreeMap<String, Option<Vec<Option<Entry>>>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a map with a chart's `version` and `urls`")]
struct Entry {
    version: Option<String>,
    urls: Option<Vec<String>>,
}

pub fn parse(bytes: &[u8]) -> Result<Index, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    // Not all JSON is YAML, such as an escaped surrogate pair. So Helm tries JSON first (`jsonOrYamlUnmarshal` in
    // pkg/repo/v1/index.go of Helm 4.2).
    let file: IndexFile = match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => serde_json::from_str(text).map_err(|error| unexpected_at(error.line()))?,
        Err(_) => parse_yaml(text)?,
    };
    let mut index = Index::new();
    for (name, entries) in file.entries.ok_or("it has no `entries`")? {
        let versions = entries.into_iter().flatten().flatten().filter_map(|entry| {
            Some(ChartVersion { version: entry.version?, url: entry.urls.into_iter().flatten().next() })
        });
        index.insert(name, versions.collect());
    }
    Ok(index)
}

fn parse_yaml(text: &str) -> Result<IndexFile, String> {
    if text.bytes().filter(|byte| matches!(byte, b'\n' | b',' | b'[' | b'{')).count() > MAX_YAML_ITEMS {
        return Err(format!("it has more than {} million lines and list items", MAX_YAML_ITEMS / 1_000_000));
    }
    let _turn = READING_YAML.lock().unwrap_or_else(PoisonError::into_inner);
    // Helm reads the first document and ignores the rest.
    let document = yaml_serde::Deserializer::from_str(text).next().ok_or("it is empty")?;
    IndexFile::deserialize(document).map_err(|error| match error.location() {
        Some(location) => unexpected_at(location.line()),
        None => "it is not YAML".to_owned(),
    })
}

/// The parsers' own messages quote the text, and a server's error page may repeat a credential.
fn unexpected_at(line: usize) -> String {
    format!("at line {line}, it is not YAML or JSON that lists charts under `entries`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nulls_aliases_and_numbers_are_read() {
        let text =
            "entries:\n  none:\n  shop:\n  - null\n  - {urls: &urls [a, b]}\n  - {version: 1.10, urls: *urls}\n---\n";
        let index = parse(text.as_bytes()).unwrap();
        assert!(index["none"].is_empty());
        let [only] = &index["shop"][..] else { panic!("not one version") };
        assert_eq!(only.version, "1.10");
        assert_eq!(only.url.as_deref(), Some("a"));
    }

    #[test]
    fn too_many_items_are_refused_before_they_are_read() {
        let text = format!("entries: {{}}\nother: [{}]", "a,".repeat(MAX_YAML_ITEMS));
        assert_eq!(parse(text.as_bytes()).err().unwrap(), "it has more than 10 million lines and list items");
    }
}
