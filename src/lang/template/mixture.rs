//! Remembers all the settings that a string was computed from, because its `source` can name only one.
//! Without this, the password in `printf "%s:%s" .user .password | b64enc` could not be traced.

use std::num::NonZeroU32;

use super::{Data, Mark, Source, Text, Value};

#[derive(Default)]
pub struct Mixtures(Vec<Vec<Source>>);

impl Mixtures {
    /// The settings that went into a run of text besides its `source`.
    pub fn of(&self, mark: &Mark) -> &[Source] {
        mark.mixture.map_or(&[], |number| &self.0[number.get() as usize - 1])
    }

    /// Records the settings in `values` apart from `known`. None if there are no others.
    /// Collections count only if `is_deep`, and must then be known to be finite.
    pub(super) fn add(&mut self, values: &[Value], known: Source, is_deep: bool) -> Option<NonZeroU32> {
        let mut sources = Vec::new();
        for value in values {
            self.gather(value, known, is_deep, &mut sources);
        }
        if sources.is_empty() {
            return None;
        }
        sources.sort_unstable();
        sources.dedup();
        self.0.push(sources);
        NonZeroU32::new(self.0.len() as u32)
    }

    fn gather(&self, value: &Value, known: Source, is_deep: bool, sources: &mut Vec<Source>) {
        if !value.is_collection() {
            let marks = value.marks().iter().filter(|mark| !mark.is_key);
            let marked = marks.flat_map(|mark| self.of(mark).iter().copied().chain([mark.source]));
            sources.extend(marked.chain([value.source]).filter(|source| ![Source::NONE, known].contains(source)));
        } else if is_deep {
            let entries = value.entries();
            for item in value.as_list().unwrap_or_default().iter().chain(entries.iter().map(|(_, item)| item)) {
                self.gather(item, known, is_deep, sources);
            }
        }
    }

    /// Marks the string that the function `name` has made of `arguments`. Returns how many settings that records.
    pub(super) fn mark_result(&mut self, name: &str, result: &mut Value, arguments: &[Value]) -> usize {
        if !matches!(&result.data, Data::Str(text) if !text.text.is_empty()) {
            return 0;
        }
        let source = result.origin();
        let mixture = self.add(arguments, source, name.ends_with("Json"));
        if mixture.is_none() {
            return 0;
        }
        let mark = Mark { mixture, ..Mark::of(source) };
        let marks = match result.marks() {
            [] => vec![mark],
            marks => marks.iter().map(|mark| Mark { mixture, ..*mark }).collect(),
        };
        result.data = Data::Str(Text::marked(result.str(), marks));
        self.of(&mark).len()
    }
}
