//! Reads boxes and arrows that are drawn with Unicode or ASCII characters.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthChar;

use super::diagram::{Diagram, Notation, Shape, Source};
use crate::base::source::Span;

/// A larger block is a log or a table.
const MAX_SIDE: usize = 500;
const MAX_BOXES: usize = 500;

/// A row and a column.
type Point = (isize, isize);

const UP: Point = (-1, 0);
const DOWN: Point = (1, 0);
const LEFT: Point = (0, -1);
const RIGHT: Point = (0, 1);

/// The ways in which lines leave a character.
fn arms(c: char) -> &'static [Point] {
    match c {
        '─' | '━' | '═' | '╌' | '┄' | '┈' | '-' | '=' => &[LEFT, RIGHT],
        '│' | '┃' | '║' | '╎' | '┆' | '┊' | '|' => &[UP, DOWN],
        '┌' | '╭' | '╔' | '┏' => &[DOWN, RIGHT],
        '┐' | '╮' | '╗' | '┓' => &[DOWN, LEFT],
        '└' | '╰' | '╚' | '┗' => &[UP, RIGHT],
        '┘' | '╯' | '╝' | '┛' => &[UP, LEFT],
        '├' | '╠' | '╟' | '╞' | '┣' => &[UP, DOWN, RIGHT],
        '┤' | '╣' | '╢' | '╡' | '┫' => &[UP, DOWN, LEFT],
        '┬' | '╦' | '╤' | '╥' | '┳' => &[LEFT, RIGHT, DOWN],
        '┴' | '╩' | '╧' | '╨' | '┻' => &[LEFT, RIGHT, UP],
        '┼' | '╬' | '╪' | '╫' | '╋' | '+' => &[UP, DOWN, LEFT, RIGHT],
        _ => &[],
    }
}

fn step(from: Point, way: Point) -> Point {
    (from.0 + way.0, from.1 + way.1)
}

fn back(way: Point) -> Point {
    (-way.0, -way.1)
}

#[derive(Clone, Copy)]
struct Frame {
    top: isize,
    left: isize,
    bottom: isize,
    right: isize,
}

impl Frame {
    fn covers(self, (row, column): Point) -> bool {
        (self.top..=self.bottom).contains(&row) && (self.left..=self.right).contains(&column)
    }

    fn encloses(self, (row, column): Point) -> bool {
        self.top < row && row < self.bottom && self.left < column && column < self.right
    }
}

struct Drawing<'a> {
    source: &'a Source<'a>,
    /// Each character with its offset. A wide one is followed by `\0`.
    rows: Vec<Vec<(char, usize)>>,
    /// Outer ones first.
    frames: Vec<Frame>,
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    if !super::may_have_diagram(source.text) {
        return None;
    }
    let mut drawing = Drawing { source, rows: rows(source.text)?, frames: Vec::new() };
    drawing.frames = drawing.points().filter_map(|point| drawing.frame(point)).take(MAX_BOXES).collect();
    let mut diagram = Diagram::new(Notation::Boxes);
    for (at, frame) in drawing.frames.iter().enumerate() {
        let within = drawing.frames[..at].iter().rposition(|outer| outer.encloses((frame.top, frame.left)));
        diagram.shapes.push(Shape { within, ..drawing.shape(at) });
        within.into_iter().for_each(|group| diagram.make_group(group));
    }
    for (head, way) in drawing.points().filter_map(|point| Some((point, drawing.head(point)?))) {
        let is_in_label =
            drawing.frames.iter().rposition(|it| it.encloses(head)).is_some_and(|it| !diagram.shapes[it].is_group);
        let Some(to) = drawing.pointed_at(head, way).filter(|_| !is_in_label) else { continue };
        // Four arms are two lines that cross, unless that leaves the arrow without a start.
        let mut from = drawing.starts(head, back(way), false);
        if from.is_empty() {
            from = drawing.starts(head, back(way), true);
        }
        let from: Vec<usize> = from.into_iter().filter(|from| *from != to).collect();
        diagram.connect(&from, &[to], "", drawing.span(head, head), true);
    }
    (!diagram.shapes.is_empty()).then_some(diagram)
}

fn rows(text: &str) -> Option<Vec<Vec<(char, usize)>>> {
    let mut rows = vec![Vec::new()];
    for (offset, c) in text.char_indices() {
        let row = rows.last_mut()?;
        match (c, c.width()) {
            ('\n', _) => rows.push(Vec::new()),
            ('\t', _) => row.resize(row.len() / 4 * 4 + 4, (' ', offset)),
            (_, Some(2)) => row.extend([(c, offset), ('\0', offset)]),
            (_, Some(1)) => row.push((c, offset)),
            _ => {}
        }
    }
    (rows.len() <= MAX_SIDE && rows.iter().all(|row| row.len() <= MAX_SIDE)).then_some(rows)
}

impl Drawing<'_> {
    fn points(&self) -> impl Iterator<Item = Point> {
        self.rows.iter().zip(0..).flat_map(|(cells, row)| (0..cells.len() as isize).map(move |column| (row, column)))
    }

    fn cell(&self, (row, column): Point) -> Option<(char, usize)> {
        self.rows.get(usize::try_from(row).ok()?)?.get(usize::try_from(column).ok()?).copied()
    }

    fn at(&self, point: Point) -> char {
        self.cell(point).map_or(' ', |(c, _)| c)
    }

    fn has(&self, point: Point, ways: &[Point]) -> bool {
        ways.iter().all(|way| arms(self.at(point)).contains(way))
    }

    fn span(&self, first: Point, last: Point) -> Span {
        let ends = self.cell(first).zip(self.cell(last));
        ends.map_or(Span::NONE, |((_, start), (c, end))| self.source.span(start..end + c.len_utf8()))
    }

    /// The way in which an arrowhead points. A letter is one only if it stands alone.
    fn head(&self, point: Point) -> Option<Point> {
        let is_alone = || [LEFT, RIGHT].iter().all(|way| !self.at(step(point, *way)).is_alphanumeric());
        match self.at(point) {
            '▼' | '▽' | '▾' | '↓' => Some(DOWN),
            '▲' | '△' | '▴' | '↑' => Some(UP),
            '►' | '▶' | '▷' | '▸' | '→' => Some(RIGHT),
            '◄' | '◀' | '◁' | '◂' | '←' => Some(LEFT),
            'v' | 'V' if is_alone() => Some(DOWN),
            '^' if is_alone() => Some(UP),
            '>' if self.has(step(point, LEFT), &[RIGHT]) => Some(RIGHT),
            '<' if self.has(step(point, RIGHT), &[LEFT]) => Some(LEFT),
            _ => None,
        }
    }

    /// The smallest box with its top left corner here.
    fn frame(&self, corner @ (top, left): Point) -> Option<Frame> {
        let is_corner = |point: Point, ways: [Point; 2]| self.at(point) == '+' || arms(self.at(point)) == ways;
        if !is_corner(corner, [DOWN, RIGHT]) || !self.has(step(corner, RIGHT), &[LEFT, RIGHT]) {
            return None;
        }
        let runs = |point: Point, ways: [Point; 2]| self.has(point, &ways) || self.head(point).is_some();
        // A corner that a `+` only seems to be has no line beside it.
        let is_bottom = |row: isize| is_corner((row, left), [UP, RIGHT]) && runs((row, left + 1), [LEFT, RIGHT]);
        let bottom = (top + 1..).find(|&row| is_bottom(row) || !runs((row, left), [UP, DOWN]))?;
        if !is_bottom(bottom) || bottom == top + 1 {
            return None;
        }
        // Text with symbols in it is seldom lined up, so the right side may be off by one.
        let is_side = |row: isize, right: isize| (right - 1..=right + 1).any(|column| runs((row, column), [UP, DOWN]));
        let closes = |right: isize| {
            is_corner((bottom, right), [UP, LEFT])
                && (right - 1..=right + 1).any(|column| is_corner((top, column), [DOWN, LEFT]))
                && (top + 1..bottom).filter(|&row| is_side(row, right)).count() as isize * 2 >= bottom - top - 1
        };
        let right = (left + 2..).find(|&column| closes(column) || !runs((bottom, column), [LEFT, RIGHT]))?;
        closes(right).then_some(Frame { top, left, bottom, right })
    }

    /// Its label is the text in its top side and inside it, down to the first box that it holds.
    fn shape(&self, at: usize) -> Shape {
        let frame = self.frames[at];
        let inner = self.frames[at + 1..].iter().find(|inner| frame.encloses((inner.top, inner.left)));
        let mut lines = Vec::new();
        let mut span = Span::NONE;
        for row in frame.top..inner.map_or(frame.bottom, |inner| inner.top) {
            let is_text = |column: &isize| {
                let c = self.at((row, *column));
                let is_stroke = !arms(c).is_empty() && (row == frame.top || c != '-');
                !matches!(c, ' ' | '\0') && !is_stroke && self.head((row, *column)).is_none()
            };
            let mut columns = (frame.left + 1..frame.right).filter(is_text);
            let Some(first) = columns.next() else { continue };
            let last = columns.next_back().unwrap_or(first);
            lines.push((first..=last).map(|column| self.at((row, column))).filter(|c| *c != '\0').collect::<String>());
            span = span.or(self.span((row, first), (row, last)));
        }
        let corner = (frame.top, frame.left);
        Shape { label: lines.join("\n"), span: span.or(self.span(corner, corner)), ..Shape::default() }
    }

    fn side_at(&self, point: Point) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.covers(point) && !frame.encloses(point))
    }

    fn pointed_at(&self, head: Point, way: Point) -> Option<usize> {
        let ahead = std::iter::successors(Some(head), |&point| Some(step(point, way)));
        ahead.take(4).find_map(|point| self.side_at(point).filter(|&frame| !self.frames[frame].encloses(head)))
    }

    /// The boxes at which the lines of an arrow begin.
    fn starts(&self, head: Point, way: Point, turns_at_crossings: bool) -> BTreeSet<usize> {
        let mut starts = BTreeSet::new();
        let mut seen = FxHashSet::default();
        // With the number of characters since the line was last seen, for a label may interrupt it.
        let mut open = vec![(step(head, way), way, 0)];
        while let Some((point, way, gap)) = open.pop() {
            if !seen.insert((point, way)) {
                continue;
            }
            let next = step(point, way);
            let own = arms(self.at(point));
            if let Some(frame) = self.side_at(point) {
                let holds_boxes = self.frames.iter().any(|inner| self.frames[frame].encloses((inner.top, inner.left)));
                if holds_boxes && (self.has(next, &[back(way)]) || self.frames[frame].encloses(step(point, back(way))))
                {
                    open.push((next, way, 0));
                } else {
                    starts.insert(frame);
                }
            } else if own.contains(&back(way)) {
                let goes_straight = own.len() == 4 && !turns_at_crossings && self.has(next, &[back(way)]);
                let onward = own.iter().filter(|arm| **arm != back(way) && (!goes_straight || **arm == way));
                // A `+` has arms only where lines meet it.
                let is_drawn = |arm: &&Point| {
                    self.at(point) != '+'
                        || self.has(step(point, **arm), &[back(**arm)])
                        || self.side_at(step(point, **arm)).is_some()
                };
                open.extend(onward.filter(is_drawn).map(|&arm| (step(point, arm), arm, 0)));
            } else if self.head(point).is_none() {
                let is_blank = self.at(point) == ' ' && self.at(step(point, back(way))) == ' ';
                if !is_blank && gap < if way.0 == 0 { 40 } else { 3 } {
                    open.push((next, way, gap + 1));
                }
            }
        }
        starts
    }
}
