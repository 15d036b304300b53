//! The words that a target's names are made of. They tell a typo from another thing with a similar name: `radarr` is no
//! typo for `readarr` in a cluster that has both.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::base::typo::{self, Candidates};
use crate::kube::unrendered::squash;
use crate::model::Index;

struct Vocabulary {
    /// Those of the manifests, and of the releases and charts that are not available.
    names: BTreeSet<SmolStr>,
    words: FxHashSet<SmolStr>,
}

/// The names of the [`Vocabulary`], made ready for a search.
struct Names(Candidates<()>);

impl Vocabulary {
    fn of(index: &Index) -> Vocabulary {
        let of_manifests = index.objects().iter().map(|object| SmolStr::new(object.written_name()));
        let of_unrendered = index.unrendered().iter().flat_map(|source| source.stems.iter().cloned());
        let names: BTreeSet<SmolStr> = of_manifests.chain(of_unrendered).collect();
        Vocabulary { words: names.iter().flat_map(|name| words(name)).map(SmolStr::new).collect(), names }
    }

    fn is_typo(&self, wrong: &str, right: &str) -> bool {
        let is_strange = |word: &str| !self.words.contains(word) && words(right).all(|other| other != word);
        typo::is_garbled(wrong, right) && words(wrong).any(is_strange)
    }
}

/// The first candidate of which `wrong` is a garbled form, if that gives it a word which none of the target's names has.
pub fn meant<'a>(index: &Index, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut near = candidates.into_iter().filter(|right| typo::is_garbled(wrong, right));
    near.find(|right| index.derived(|| Vocabulary::of(index)).is_typo(wrong, right))
}

/// Like [`meant`], where the name of any manifest, release or chart is a candidate.
pub fn meant_name(index: &Index, wrong: &str) -> Option<SmolStr> {
    let vocabulary = index.derived(|| Vocabulary::of(index));
    // The names of releases and charts are kept without their dashes.
    if vocabulary.names.contains(&squash(wrong)) || words(wrong).all(|word| vocabulary.words.contains(word)) {
        return None;
    }
    let names = index.derived(|| Names(vocabulary.names.iter().map(|name| (name.clone(), ())).collect()));
    let meant = names.0.names_near(wrong).find(|right| vocabulary.is_typo(wrong, right));
    meant.map(SmolStr::new)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
