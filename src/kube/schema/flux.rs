//! Flux's kinds, for clusters that do not keep its CRDs in the repository.

use std::sync::{Arc, LazyLock};

use super::{Schema, sorted};
use crate::base::config::Version;
use crate::base::memo::Memo;
use crate::base::source::File;
use crate::base::yaml;

/// The last release that the table has read.
pub const NEWEST: Version = Version(2, 9);

pub(super) static TABLE: &str = include_str!("../../../rules/tables/flux-schemas.tsv");

/// Each API version with a kind in it.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    crate::base::table::rows(TABLE).filter_map(|[key]| key.split_once(' '))
}

/// As the release has it, or else as the oldest one in the table does.
pub fn schema(api_version: &str, kind: &str, release: Version) -> Option<Arc<Schema>> {
    static READ: LazyLock<Memo<(&str, &str), Arc<Schema>>> = LazyLock::new(Memo::default);
    let prefix = format!("{api_version} {kind}\t");
    let rows = sorted::rows(TABLE, &prefix).flat_map(crate::base::table::rows);
    let [key, from, spec] =
        rows.reduce(|older, row| if Version::parse(row[1]) <= Some(release) { row } else { older })?;
    Some(READ.get_or_wait(&(key, from), || {
        let status = r#"{"x-kubernetes-preserve-unknown-fields":true}"#;
        let text = format!(r#"{{"type":"object","properties":{{"spec":{spec},"status":{status}}}}}"#);
        Arc::new(Schema::of_definition(&yaml::parse(&File::detached(&text)).documents[0].root))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_can_be_read_and_a_release_gets_its_own() {
        let spec = |api_version, kind, release| schema(api_version, kind, release).unwrap();
        for (api_version, kind) in kinds() {
            assert!(!spec(api_version, kind, NEWEST).child("spec").unwrap().fields.is_empty(), "{kind}");
        }
        let has_strategy = |release| {
            let schema = spec("helm.toolkit.fluxcd.io/v2", "HelmRelease", release);
            schema.child("spec").unwrap().field("postRenderStrategy").is_some()
        };
        assert_eq!([Version(2, 3), Version(2, 8), NEWEST, Version(3, 0)].map(has_strategy), [false, false, true, true]);
    }
}
