//! Finds the boxes of a drawing and reads their labels.

use super::grid::Direction::{self, Down, Left, Right, Up};
use super::grid::{Grid, Point, WIDE_FILLER};
use crate::base::source::Span;
use crate::lang::markdown::Shape;

/// The rows and columns of a box's border.
#[derive(Clone, Copy)]
pub struct Rectangle {
    top: isize,
    left: isize,
    bottom: isize,
    right: isize,
}

impl Rectangle {
    /// The smallest box whose top left corner is at `corner`.
    pub fn starting_at(grid: &Grid, corner: Point) -> Option<Rectangle> {
        if !is_corner(grid, corner, [Down, Right]) || !grid.has_arms(corner.step(Right), &[Left, Right]) {
            return None;
        }
        let bottom = bottom_row(grid, corner)?;
        let mut rectangle = Rectangle { top: corner.row, left: corner.column, bottom, right: corner.column + 2 };
        while !rectangle.has_right_side(grid) {
            if !is_border(grid, Point::new(bottom, rectangle.right), [Left, Right]) {
                return None;
            }
            rectangle.right += 1;
        }
        Some(rectangle)
    }

    /// Whether the right side is drawn. Text with symbols in it is seldom lined up, so the side may
    /// be off by one column, and half of it may be missing.
    fn has_right_side(self, grid: &Grid) -> bool {
        let near_side = |row| (self.right - 1..=self.right + 1).map(move |column| Point { row, column });
        if !is_corner(grid, Point::new(self.bottom, self.right), [Up, Left])
            || !near_side(self.top).any(|point| is_corner(grid, point, [Down, Left]))
        {
            return false;
        }
        let rows = self.top + 1..self.bottom;
        let drawn = rows.clone().filter(|&row| near_side(row).any(|point| is_border(grid, point, [Up, Down])));
        drawn.count() * 2 >= rows.len()
    }

    fn top_left(self) -> Point {
        Point::new(self.top, self.left)
    }

    /// Whether a point is inside the border, and not on it.
    pub fn encloses(self, Point { row, column }: Point) -> bool {
        self.top < row && row < self.bottom && self.left < column && column < self.right
    }

    pub fn contains(self, inner: Rectangle) -> bool {
        self.encloses(inner.top_left())
    }

    pub fn has_on_border(self, point: Point) -> bool {
        (self.top..=self.bottom).contains(&point.row)
            && (self.left..=self.right).contains(&point.column)
            && !self.encloses(point)
    }

    /// The box as a shape. Its label is the text in its top border and inside it, down to
    /// `first_inner`, the first box that it contains.
    pub fn shape(self, grid: &Grid, first_inner: Option<Rectangle>) -> Shape {
        let mut lines = Vec::new();
        let mut span = Span::NONE;
        for row in self.top..first_inner.map_or(self.bottom, |inner| inner.top) {
            let points = (self.left + 1..self.right).map(|column| Point { row, column });
            let mut text_points = points.filter(|&point| self.is_label_text(grid, point));
            let Some(first) = text_points.next() else { continue };
            let last = text_points.next_back().unwrap_or(first);
            let characters = (first.column..=last.column).map(|column| grid.character(Point { row, column }));
            lines.push(characters.filter(|&c| c != WIDE_FILLER).collect::<String>());
            span = span.or(grid.span(first, last));
        }
        let corner = grid.span(self.top_left(), self.top_left());
        Shape { label: lines.join("\n"), span: span.or(corner), ..Shape::default() }
    }

    fn is_label_text(self, grid: &Grid, point: Point) -> bool {
        match grid.character(point) {
            ' ' | WIDE_FILLER => false,
            // Below the top border, `-` is a hyphen.
            '-' => point.row != self.top,
            _ => grid.arms(point).is_empty() && grid.arrowhead(point).is_none(),
        }
    }
}

/// Follows the left side of a box down from its top corner, and gives the row of the bottom corner.
fn bottom_row(grid: &Grid, top_left: Point) -> Option<isize> {
    let mut point = top_left.step(Down);
    // A `+` is a corner only if a line leaves it to the right.
    while !(is_corner(grid, point, [Up, Right]) && is_border(grid, point.step(Right), [Left, Right])) {
        if !is_border(grid, point, [Up, Down]) {
            return None;
        }
        point = point.step(Down);
    }
    let has_inside = point.row > top_left.row + 1;
    has_inside.then_some(point.row)
}

fn is_corner(grid: &Grid, point: Point, arms: [Direction; 2]) -> bool {
    grid.character(point) == '+' || grid.arms(point) == arms
}

/// Whether a border can run through a point. An arrowhead may be drawn on the border.
fn is_border(grid: &Grid, point: Point, along: [Direction; 2]) -> bool {
    grid.has_arms(point, &along) || grid.arrowhead(point).is_some()
}
