//! Which parts of a chart's templates its renders have printed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::{Derivation, FileId, Files, Span};

/// For each template, the pieces of its text that are in some output: where each starts, and how far the text is
/// printed from there without a gap.
pub struct Printed(FxHashMap<FileId, Vec<(u32, u32)>>);

impl Printed {
    pub fn of(files: &Files, outputs: impl Iterator<Item = Span>) -> Printed {
        let mut by_template: FxHashMap<FileId, Vec<(u32, u32)>> = FxHashMap::default();
        for output in outputs.filter_map(|output| files.of(output)) {
            let Some(Derivation::Rendered(rendering)) = &output.derivation else { continue };
            let ends = rendering.pieces.iter().skip(1).map(|next| next.start).chain([output.text.len() as u32]);
            for (piece, end) in rendering.pieces.iter().zip(ends).filter(|(piece, _)| piece.verbatim) {
                let Span { file, start, .. } = piece.template;
                by_template.entry(file).or_default().push((start, start + (end - piece.start)));
            }
        }
        for pieces in by_template.values_mut() {
            pieces.sort_unstable();
            let mut furthest = 0;
            for (_, end) in pieces {
                furthest = furthest.max(*end);
                *end = furthest;
            }
        }
        Printed(by_template)
    }

    /// Those of `keys` that are in no output, by file and offset.
    pub fn missed(&self, files: &Files, keys: &FxHashSet<Span>) -> Vec<Span> {
        let mut missed: Vec<Span> = keys.iter().copied().filter(|key| !self.has(*key)).collect();
        missed.sort_by_cached_key(|key| (files.of(*key).map(|file| file.path.clone()), key.start));
        missed
    }

    fn has(&self, key: Span) -> bool {
        let pieces = self.0.get(&key.file).map_or(&[][..], Vec::as_slice);
        let earlier = &pieces[..pieces.partition_point(|(start, _)| *start <= key.start)];
        earlier.last().is_some_and(|(_, end)| *end > key.start)
    }
}
