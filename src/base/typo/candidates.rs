//! A list of names that is searched for typos without reading all of it.
//!
//! Two names that are one typo apart become equal once each drops at most one letter. So a long list is indexed by
//! those shortened forms, and a search looks up the forms of one name.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::{LONGEST_NAME, is_typo};

/// Reading a list of up to this many names is faster than indexing it.
const MAX_READ_IN_FULL: usize = 200;

/// Names, each with what it stands for.
#[derive(Debug)]
pub struct Candidates<T> {
    list: Vec<(SmolStr, T)>,
    /// The hash of each form of each name, with the name's position in `list`. Sorted, and None for a short list.
    forms: Option<Vec<(u64, usize)>>,
}

impl<T, Name: Into<SmolStr>> FromIterator<(Name, T)> for Candidates<T> {
    fn from_iter<I: IntoIterator<Item = (Name, T)>>(items: I) -> Candidates<T> {
        let list: Vec<(SmolStr, T)> = items.into_iter().map(|(name, item)| (name.into(), item)).collect();
        if list.len() <= MAX_READ_IN_FULL {
            return Candidates { list, forms: None };
        }
        let mut forms = Vec::new();
        for (position, (name, _)) in list.iter().enumerate() {
            forms.extend(hashes_of_forms(name).into_iter().map(|hash| (hash, position)));
        }
        forms.sort_unstable();
        Candidates { list, forms: Some(forms) }
    }
}

impl<T> Candidates<T> {
    /// Those for which [`is_typo`] holds, in the order of the list. `name` itself may be among them.
    pub fn near(&self, name: &str) -> Vec<(&str, &T)> {
        let positions: Vec<usize> = match &self.forms {
            Some(forms) => positions_sharing_a_form(forms, name),
            None => (0..self.list.len()).collect(),
        };
        let shortlist = positions.into_iter().map(|position| &self.list[position]);
        shortlist.filter(|(other, _)| is_typo(name, other)).map(|(other, item)| (other.as_str(), item)).collect()
    }

    pub fn names_near<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a, T> {
        self.near(name).into_iter().map(|(other, _)| other)
    }
}

fn positions_sharing_a_form(forms: &[(u64, usize)], name: &str) -> Vec<usize> {
    let mut positions = Vec::new();
    for hash in hashes_of_forms(name) {
        let first = forms.partition_point(|(other, _)| *other < hash);
        let equal = forms[first..].iter().take_while(|(other, _)| *other == hash);
        positions.extend(equal.map(|(_, position)| position));
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}

/// The forms are the name in lower case, and that without each of its letters.
fn hashes_of_forms(name: &str) -> Vec<u64> {
    let whole: String = name.chars().flat_map(char::to_lowercase).collect();
    let mut hashes = vec![FxBuildHasher.hash_one(&whole)];
    if whole.len() <= LONGEST_NAME {
        let mut shortened = String::new();
        for (offset, _) in whole.char_indices() {
            shortened.clone_from(&whole);
            shortened.remove(offset);
            hashes.push(FxBuildHasher.hash_one(&shortened));
        }
    }
    hashes
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::{Candidates, MAX_READ_IN_FULL, is_typo};

    proptest::proptest! {
        #[test]
        fn the_index_finds_what_reading_the_list_finds(
            names in vec("[abcBé]{0,6}", MAX_READ_IN_FULL + 1),
            wrong in "[abcBé]{0,6}",
        ) {
            let candidates: Candidates<()> = names.iter().map(|name| (name, ())).collect();
            let found: Vec<&str> = candidates.names_near(&wrong).collect();
            let expected: Vec<&str> = names.iter().map(String::as_str).filter(|name| is_typo(&wrong, name)).collect();
            proptest::prop_assert_eq!(found, expected);
        }
    }
}
