//! A code block as a grid of characters, and the lines and arrowheads that the characters draw.

use unicode_width::UnicodeWidthChar;

use self::Direction::{Down, Left, Right, Up};
use crate::base::source::Span;
use crate::lang::markdown::diagram::Source;

/// A block with more rows or columns than this is a log or a table, not a drawing.
const MAX_SIDE: usize = 500;
const TAB_WIDTH: usize = 4;

/// Fills the second column of a character that is two columns wide.
pub const WIDE_FILLER: char = '\0';

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub fn opposite(self) -> Direction {
        match self {
            Up => Down,
            Down => Up,
            Left => Right,
            Right => Left,
        }
    }
}

/// A position on the grid, or outside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Point {
    pub row: isize,
    pub column: isize,
}

impl Point {
    pub fn new(row: isize, column: isize) -> Point {
        Point { row, column }
    }

    pub fn step(self, direction: Direction) -> Point {
        match direction {
            Up => Point::new(self.row - 1, self.column),
            Down => Point::new(self.row + 1, self.column),
            Left => Point::new(self.row, self.column - 1),
            Right => Point::new(self.row, self.column + 1),
        }
    }
}

#[derive(Clone, Copy)]
struct Cell {
    character: char,
    /// The character's offset in the code block.
    offset: usize,
}

pub struct Grid<'a> {
    source: &'a Source<'a>,
    rows: Vec<Vec<Cell>>,
}

impl<'a> Grid<'a> {
    /// Lays the text out as a terminal would. Gives `None` if it is too large for a drawing.
    pub fn new(source: &'a Source<'a>) -> Option<Grid<'a>> {
        let mut rows = vec![Vec::new()];
        for (offset, character) in source.text.char_indices() {
            let row = rows.last_mut()?;
            let cell = |character| Cell { character, offset };
            match (character, character.width()) {
                ('\n', _) => rows.push(Vec::new()),
                ('\t', _) => row.resize((row.len() + 1).next_multiple_of(TAB_WIDTH), cell(' ')),
                (_, Some(2)) => row.extend([cell(character), cell(WIDE_FILLER)]),
                (_, Some(1)) => row.push(cell(character)),
                _ => {}
            }
        }
        let fits = rows.len() <= MAX_SIDE && rows.iter().all(|row| row.len() <= MAX_SIDE);
        fits.then_some(Grid { source, rows })
    }

    /// Every point that has a character, in reading order.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.rows.iter().zip(0..).flat_map(|(cells, row)| {
            let columns = 0..cells.len() as isize;
            columns.map(move |column| Point { row, column })
        })
    }

    fn cell(&self, point: Point) -> Option<Cell> {
        let row = usize::try_from(point.row).ok()?;
        let column = usize::try_from(point.column).ok()?;
        self.rows.get(row)?.get(column).copied()
    }

    /// The character at a point. Everything outside the text is a space.
    pub fn character(&self, point: Point) -> char {
        self.cell(point).map_or(' ', |cell| cell.character)
    }

    pub fn span(&self, first: Point, last: Point) -> Span {
        let Some(first) = self.cell(first) else { return Span::NONE };
        let Some(last) = self.cell(last) else { return Span::NONE };
        self.source.span(first.offset..last.offset + last.character.len_utf8())
    }

    /// The directions in which the character at a point draws a line from its centre.
    pub fn arms(&self, point: Point) -> &'static [Direction] {
        match self.character(point) {
            '─' | '━' | '═' | '╌' | '┄' | '┈' | '-' | '=' => &[Left, Right],
            '│' | '┃' | '║' | '╎' | '┆' | '┊' | '|' => &[Up, Down],
            '┌' | '╭' | '╔' | '┏' => &[Down, Right],
            '┐' | '╮' | '╗' | '┓' => &[Down, Left],
            '└' | '╰' | '╚' | '┗' => &[Up, Right],
            '┘' | '╯' | '╝' | '┛' => &[Up, Left],
            '├' | '╠' | '╟' | '╞' | '┣' => &[Up, Down, Right],
            '┤' | '╣' | '╢' | '╡' | '┫' => &[Up, Down, Left],
            '┬' | '╦' | '╤' | '╥' | '┳' => &[Left, Right, Down],
            '┴' | '╩' | '╧' | '╨' | '┻' => &[Left, Right, Up],
            '┼' | '╬' | '╪' | '╫' | '╋' | '+' => &[Up, Down, Left, Right],
            _ => &[],
        }
    }

    pub fn has_arms(&self, point: Point, directions: &[Direction]) -> bool {
        let arms = self.arms(point);
        directions.iter().all(|direction| arms.contains(direction))
    }

    /// Whether the neighbour of `point` in `direction` draws a line back towards it.
    pub fn is_joined(&self, point: Point, direction: Direction) -> bool {
        self.has_arms(point.step(direction), &[direction.opposite()])
    }

    /// The direction in which the character at a point points, if it is an arrowhead.
    pub fn arrowhead(&self, point: Point) -> Option<Direction> {
        match self.character(point) {
            '▼' | '▽' | '▾' | '↓' => Some(Down),
            '▲' | '△' | '▴' | '↑' => Some(Up),
            '►' | '▶' | '▷' | '▸' | '→' => Some(Right),
            '◄' | '◀' | '◁' | '◂' | '←' => Some(Left),
            'v' | 'V' if !self.is_in_word(point) => Some(Down),
            '^' if !self.is_in_word(point) => Some(Up),
            '>' if self.is_joined(point, Left) => Some(Right),
            '<' if self.is_joined(point, Right) => Some(Left),
            _ => None,
        }
    }

    fn is_in_word(&self, point: Point) -> bool {
        [Left, Right].into_iter().any(|side| self.character(point.step(side)).is_alphanumeric())
    }
}
