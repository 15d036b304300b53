//! What the name of a directory or file says about its content, from `rules/tables/directories.tsv`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::table;

static TABLE: &str = include_str!("../../rules/tables/directories.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The content is no longer deployed.
    Retired,
    /// The content is test data or an example.
    Sample,
    /// The content is left out of its kustomization on purpose.
    NotForDeploying,
    /// The content is prose about the past or about plans.
    Record,
    /// The content is for developers' own use.
    Tooling,
    /// The name is that of test data or an example, unless the directory is one of several environments or apps.
    AlsoAnEnvironment,
    /// The content is no longer deployed, with the same exception.
    PerhapsRetired,
    Environment,
    /// Each directory inside is an environment or an app.
    HoldsUnits,
    /// The content may be another tool's templates.
    Templates,
    /// People apply the content by hand.
    ByHand,
    /// The word starts the name of what is no longer deployed.
    RetiredPrefix,
    /// The word ends the name of what is no longer deployed.
    RetiredSuffix,
    /// The word ends the name of an example.
    SampleSuffix,
    /// The word stands anywhere in the name of a file of test data.
    SampleWord,
    /// In a chart, the directory has the values of its environments.
    HoldsValues,
    /// A values file with this word in its name is the first of several.
    SharedValues,
}

impl Meaning {
    fn from_table(name: &str) -> Meaning {
        match name {
            "retired" => Meaning::Retired,
            "sample" => Meaning::Sample,
            "not-for-deploying" => Meaning::NotForDeploying,
            "record" => Meaning::Record,
            "tooling" => Meaning::Tooling,
            "also-an-environment" => Meaning::AlsoAnEnvironment,
            "perhaps-retired" => Meaning::PerhapsRetired,
            "environment" => Meaning::Environment,
            "holds-units" => Meaning::HoldsUnits,
            "templates" => Meaning::Templates,
            "by-hand" => Meaning::ByHand,
            "retired-prefix" => Meaning::RetiredPrefix,
            "retired-suffix" => Meaning::RetiredSuffix,
            "sample-suffix" => Meaning::SampleSuffix,
            "sample-word" => Meaning::SampleWord,
            "holds-values" => Meaning::HoldsValues,
            "shared-values" => Meaning::SharedValues,
            _ => panic!("the table of directories has the unknown meaning `{name}`"),
        }
    }
}

/// A directory's name as the table would list it: in lower case, without a leading `.` or `_`.
pub fn word_of(name: &str) -> String {
    name.trim_matches(['.', '_']).to_lowercase()
}

/// Whether the table gives `word` this meaning. Its words are in lower case.
pub fn means(word: &str, meaning: Meaning) -> bool {
    static MEANINGS: LazyLock<FxHashSet<(&str, Meaning)>> = LazyLock::new(|| {
        let mut all = FxHashSet::default();
        for [word, meanings] in table::rows(TABLE) {
            all.extend(meanings.split(',').map(|name| (word, Meaning::from_table(name))));
        }
        all
    });
    // `e2e-tests` and `upgrade_tests` mean what `tests` does.
    let word = if word.ends_with("-tests") || word.ends_with("_tests") { "tests" } else { word };
    MEANINGS.contains(&(word, meaning))
}

/// Whether a path from the project's root leads through a directory of test data or examples.
pub fn is_sample(path: &str) -> bool {
    path.split('/').any(|part| means(part, Meaning::Sample))
}

/// Like [`is_sample`], and also for a directory whose name ends as that of `helmfile.tpl` does.
pub fn has_sample_name(directory: &str) -> bool {
    let mut suffixes = directory.split('/').filter_map(|name| Some(name.rsplit_once(['.', '-', '_'])?.1));
    is_sample(directory) || suffixes.any(|suffix| means(suffix, Meaning::SampleSuffix))
}

/// Whether a script belongs to tests, going by its path from the project's root.
pub fn is_for_tests(script: &str) -> bool {
    is_sample(script) || script.split(['/', '-', '_', '.']).any(|word| matches!(word, "e2e" | "test" | "tests"))
}

/// Whether a values file with this word in its name is something else than the values of one environment.
pub fn names_no_environment(word: &str) -> bool {
    let meanings = [Meaning::SharedValues, Meaning::SampleSuffix, Meaning::Templates, Meaning::RetiredSuffix];
    meanings.into_iter().any(|meaning| means(word, meaning))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_only_the_meanings_of_its_row() {
        assert!(means("tests", Meaning::Sample) && means("tests", Meaning::NotForDeploying));
        assert!(means("test", Meaning::NotForDeploying) && !means("test", Meaning::Sample));
        assert!(means("attic", Meaning::Retired) && !means("apps", Meaning::Retired));
    }

    #[test]
    fn the_table_is_sorted_and_every_row_has_a_reason() {
        assert!(table::rows(TABLE).is_sorted_by(|[earlier], [later]| earlier < later));
        for [word, _, reason] in table::rows(TABLE) {
            assert!(!reason.is_empty(), "{word}");
        }
    }
}
