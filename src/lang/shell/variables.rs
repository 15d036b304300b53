//! A shell's variables, as a map whose copies share all that neither has changed.
//!
//! Every branch, subshell and recorded command keeps a copy, so copying must not cost what the map holds.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::Word;

pub type Value = Arc<Vec<Word>>;

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;

#[derive(Clone, Debug, Default)]
pub struct Variables(Option<Arc<Trie>>);

/// Each level takes the next bits of a name's hash.
#[derive(Clone, Debug)]
enum Trie {
    Leaf(Vec<(SmolStr, Value)>),
    Branch([Variables; WIDTH]),
}

fn slot(name: &str, depth: u32) -> usize {
    (FxBuildHasher.hash_one(name) >> (depth * BITS)) as usize % WIDTH
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut hash = FxBuildHasher.hash_one(name);
        let mut trie = self.0.as_deref()?;
        loop {
            match trie {
                Trie::Leaf(entries) => return entries.iter().find(|(own, _)| own == name).map(|(_, value)| value),
                Trie::Branch(below) => trie = below[hash as usize % WIDTH].0.as_deref()?,
            }
            hash >>= BITS;
        }
    }

    /// None removes the variable.
    pub fn set(&mut self, name: &str, value: Option<Value>) {
        self.set_at(0, name, value);
    }

    fn set_at(&mut self, depth: u32, name: &str, value: Option<Value>) {
        let trie = Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(Trie::Leaf(Vec::new()))));
        let entries = match trie {
            Trie::Branch(below) => return below[slot(name, depth)].set_at(depth + 1, name, value),
            Trie::Leaf(entries) => entries,
        };
        entries.retain(|(own, _)| own != name);
        entries.extend(value.map(|value| (name.into(), value)));
        if entries.len() > WIDTH && (depth + 1) * BITS < u64::BITS {
            let mut below: [Variables; WIDTH] = Default::default();
            for (name, value) in entries.drain(..) {
                below[slot(&name, depth)].set_at(depth + 1, &name, Some(value));
            }
            *trie = Trie::Branch(below);
        }
    }

    /// Adds the names in the parts that the two do not share. Those include all whose values differ.
    pub fn names_that_may_differ<'a>(&'a self, other: &'a Variables, names: &mut Vec<&'a SmolStr>) {
        match (self.0.as_deref(), other.0.as_deref()) {
            (Some(mine), Some(theirs)) if std::ptr::eq(mine, theirs) => {}
            (Some(Trie::Branch(mine)), Some(Trie::Branch(theirs))) => {
                for (mine, theirs) in mine.iter().zip(theirs) {
                    mine.names_that_may_differ(theirs, names);
                }
            }
            _ => {
                self.add_names(names);
                other.add_names(names);
            }
        }
    }

    fn add_names<'a>(&'a self, names: &mut Vec<&'a SmolStr>) {
        match self.0.as_deref() {
            None => {}
            Some(Trie::Leaf(entries)) => names.extend(entries.iter().map(|(name, _)| name)),
            Some(Trie::Branch(below)) => {
                for part in below {
                    part.add_names(names);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Span;

    #[test]
    fn a_copy_changes_alone_and_differs_in_little() {
        let value = |text: &str| Some(Arc::new(vec![Word::new(text, Span::NONE)]));
        let mut first = Variables::default();
        for number in 0..1000 {
            first.set(&format!("V{number}"), value(&number.to_string()));
        }
        let mut second = first.clone();
        second.set("V7", None);
        second.set("new", value("x"));
        assert!((0..1000).all(|number| first.get(&format!("V{number}")).unwrap()[0].text == number.to_string()));
        assert!(second.get("V7").is_none() && first.get("new").is_none() && second.get("V8").is_some());
        let mut names = Vec::new();
        first.names_that_may_differ(&second, &mut names);
        assert!(names.len() < 40 && ["V7", "new"].iter().all(|name| names.iter().any(|found| found == name)));
    }
}
