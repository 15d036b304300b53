//! Converts between offsets in bytes and the protocol's positions, whose columns count UTF-16 units.

use std::ops::Range;
use std::sync::Arc;

use lsp_types::Position;

pub struct Lines {
    text: Arc<str>,
    starts: Vec<usize>,
    /// The end of each character that is not ASCII, with how many more bytes than UTF-16 units the text has up to there.
    wide_characters: Vec<(usize, usize)>,
}

impl Lines {
    /// To the protocol, a lone carriage return ends a line too.
    pub fn of(text: impl Into<Arc<str>>) -> Lines {
        let text: Arc<str> = text.into();
        let breaks = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        let starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
        let mut wide_characters = Vec::new();
        let mut surplus = 0;
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            surplus += character.len_utf8() - character.len_utf16();
            wide_characters.push((at + character.len_utf8(), surplus));
        }
        Lines { text, starts, wide_characters }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        Position::new(line as u32, (self.units_before(offset) - self.units_before(self.starts[line])) as u32)
    }

    /// This reads no line, since one may be a whole minified file with many findings.
    fn units_before(&self, offset: usize) -> usize {
        let before = &self.wide_characters[..self.wide_characters.partition_point(|(end, _)| *end <= offset)];
        offset - before.last().map_or(0, |(_, surplus)| *surplus)
    }

    pub fn range(&self, range: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(range.start), self.position(range.end))
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        for (at, character) in self.text[start..].char_indices() {
            units += character.len_utf16();
            if units > position.character as usize || matches!(character, '\n' | '\r') {
                return start + at;
            }
        }
        self.text.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_every_line_end_counts() {
        let text = "é🚢x\r\nb\rc\n";
        let lines = Lines::of(text);
        for (part, position) in [("x", (0, 3)), ("b", (1, 0)), ("c", (2, 0))] {
            let position = Position::new(position.0, position.1);
            assert_eq!(lines.position(text.find(part).unwrap()), position);
            assert_eq!(lines.offset(position), text.find(part).unwrap());
        }
        assert_eq!(lines.offset(Position::new(0, 2)), "é".len());
        assert_eq!(lines.offset(Position::new(0, 99)), "é🚢x".len());
        assert_eq!(lines.offset(Position::new(99, 0)), text.len());
    }
}
