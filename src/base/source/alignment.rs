//! Finds where a byte of a scalar's value is spelt in the scalar's source.
//!
//! Folding and indentation only change white space, so the two are walked side by side. Where they disagree, as they
//! do after a variable was substituted, both skip to their next line.

use super::Quoting;

/// How many bytes of a value lie between two checkpoints.
const CHECKPOINT_DISTANCE: usize = 128;

/// An offset in the source, and the offset in the value that it spells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    in_source: usize,
    in_value: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Alignment<'a> {
    pub source: &'a str,
    pub quoting: Quoting,
    pub value: &'a str,
}

impl Alignment<'_> {
    /// Points to start from, so that each of many questions about a long value costs little.
    pub fn checkpoints(self) -> Vec<Point> {
        let mut points: Vec<Point> = Vec::new();
        for point in std::iter::successors(self.start(), |point| self.step(*point)) {
            if points.last().is_none_or(|last| point.in_value >= last.in_value + CHECKPOINT_DISTANCE) {
                points.push(point);
            }
        }
        points
    }

    /// The offset in the source that spells `value[target]`. `checkpoints` may be empty.
    pub fn find(self, target: usize, checkpoints: &[Point]) -> Option<usize> {
        let passed = &checkpoints[..checkpoints.partition_point(|point| point.in_value <= target)];
        let start = passed.last().copied().or_else(|| self.start());
        let points = std::iter::successors(start, |point| self.step(*point));
        let last = points.take_while(|point| point.in_value <= target).last()?;
        Some(last.in_source.min(self.source.len()))
    }

    fn start(self) -> Option<Point> {
        let in_source = match self.quoting {
            Quoting::Plain => 0,
            Quoting::Single => self.source.find('\'')? + 1,
            Quoting::Double => self.source.find('"')? + 1,
            Quoting::Block => next_line(self.source, 0)?,
        };
        Some(Point { in_source, in_value: 0 })
    }

    fn step(self, Point { in_source, in_value }: Point) -> Option<Point> {
        let spelt = *self.source.as_bytes().get(in_source)?;
        let byte = *self.value.as_bytes().get(in_value)?;
        let (source_step, value_step) = match (self.quoting, spelt, self.source.as_bytes().get(in_source + 1)) {
            (Quoting::Double, b'\\', Some(b'\n' | b'\r')) => (2, 0),
            _ if spelt != byte && spelt.is_ascii_whitespace() => (1, 0),
            (Quoting::Double, b'\\', Some(escape)) => {
                let digits = [(b'x', 2), (b'u', 4), (b'U', 8)].iter().find(|(letter, _)| letter == escape);
                (2 + digits.map_or(0, |(_, count)| *count), self.value.ceil_char_boundary(in_value + 1) - in_value)
            }
            (Quoting::Single, b'\'', Some(b'\'')) => (2, 1),
            _ if spelt == byte => (1, 1),
            _ if byte.is_ascii_whitespace() => (0, 1),
            _ => (next_line(self.source, in_source)? - in_source, next_line(self.value, in_value)? - in_value),
        };
        Some(Point { in_source: in_source + source_step, in_value: in_value + value_step })
    }
}

/// The offset of the line after the one that holds `from`.
fn next_line(text: &str, from: usize) -> Option<usize> {
    memchr::memchr(b'\n', &text.as_bytes()[from..]).map(|length| from + length + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_change_no_answer() {
        let source = format!("|\n{}", "  a: ${X}\n  b: é\n\n".repeat(50));
        let value = "a: filled\nb: é\n\n".repeat(50);
        let alignment = Alignment { source: &source, quoting: Quoting::Block, value: &value };
        let checkpoints = alignment.checkpoints();
        assert!(checkpoints.len() > 3);
        for target in 0..=value.len() {
            assert_eq!(alignment.find(target, &checkpoints), alignment.find(target, &[]));
        }
        assert_eq!(alignment.find(value.rfind('b').unwrap(), &checkpoints), source.rfind('b'));
    }
}
