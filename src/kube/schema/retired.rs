//! API versions of Kubernetes and Flux that are deprecated or gone.

use crate::base::config::Version;

#[derive(Clone, Copy, Debug)]
pub struct Retired {
    pub deprecated: Version,
    pub removed: Option<Version>,
    /// An API version, or a few words if it takes more than that.
    pub replacement: &'static str,
}

pub fn find(api_version: &str, kind: &str) -> Option<Retired> {
    static TABLE: &str = include_str!("../../../rules/tables/retired-apis.tsv");
    let prefix = format!("{api_version}\t");
    let mut rows = super::sorted::rows(TABLE, &prefix).flat_map(crate::base::table::rows);
    let [_, _, deprecated, removed, replacement] = rows.find(|row| row[1].split(',').any(|name| name == kind))?;
    Some(Retired { deprecated: Version::parse(deprecated)?, removed: Version::parse(removed), replacement })
}

#[cfg(test)]
mod tests {
    use crate::kube::schema::{built_in, flux};

    #[test]
    fn every_row_is_found_and_its_replacement_exists() {
        for [api_version, kinds] in crate::base::table::rows(include_str!("../../../rules/tables/retired-apis.tsv")) {
            for kind in kinds.split(',') {
                let new = super::find(api_version, kind).unwrap().replacement;
                let exists = !built_in::kinds(&format!("{new} {kind}\t")).is_empty()
                    || flux::kinds().any(|it| it == (new, kind));
                assert!(exists || new.contains(' '), "{api_version} {kind}");
            }
        }
    }
}
