//! Reads boxes and arrows that are drawn with Unicode or ASCII characters.
//!
//! The boxes are found first. Then each arrowhead's line is traced back to the boxes it comes from.

mod grid;
mod rectangle;

use std::collections::BTreeSet;

use grid::{Direction, Grid, Point};
use rectangle::Rectangle;
use rustc_hash::FxHashSet;

use super::diagram::{Diagram, Notation, Shape, Source};

const MAX_BOXES: usize = 500;
/// How many cells an arrowhead may be from the box that it points at.
const MAX_DISTANCE_TO_TARGET: usize = 3;
/// How many columns of a label may interrupt a horizontal line.
const MAX_LABEL_WIDTH: usize = 40;
/// How many rows of a label may interrupt a vertical line.
const MAX_LABEL_HEIGHT: usize = 3;

struct Drawing<'a> {
    grid: Grid<'a>,
    /// The boxes in reading order, so each comes before those inside it. A box has the same index
    /// here as its shape has in the diagram.
    boxes: Vec<Rectangle>,
}

/// How a character with four arms is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Crossing {
    /// Two lines pass over each other.
    Overpass,
    /// Four lines meet.
    Junction,
}

/// A position on a line that is being traced.
#[derive(Clone, Copy)]
struct Cursor {
    point: Point,
    direction: Direction,
    /// How many cells of a label have been passed since the line was last seen.
    label_cells: usize,
}

impl Cursor {
    fn leaving(point: Point, direction: Direction) -> Cursor {
        Cursor { point: point.step(direction), direction, label_cells: 0 }
    }

    fn previous_point(self) -> Point {
        self.point.step(self.direction.opposite())
    }
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    if !super::may_have_diagram(source.text) {
        return None;
    }
    let grid = Grid::new(source)?;
    let boxes = grid.points().filter_map(|point| Rectangle::starting_at(&grid, point));
    let boxes: Vec<Rectangle> = boxes.take(MAX_BOXES).collect();
    if boxes.is_empty() {
        return None;
    }
    let drawing = Drawing { grid, boxes };
    let mut diagram = Diagram::new(Notation::Boxes);
    drawing.add_shapes(&mut diagram);
    drawing.add_arrows(&mut diagram);
    Some(diagram)
}

impl Drawing<'_> {
    fn add_shapes(&self, diagram: &mut Diagram) {
        for (index, &rectangle) in self.boxes.iter().enumerate() {
            let within = self.boxes[..index].iter().rposition(|outer| outer.contains(rectangle));
            let first_inner = self.boxes[index + 1..].iter().copied().find(|&inner| rectangle.contains(inner));
            diagram.shapes.push(Shape { within, ..rectangle.shape(&self.grid, first_inner) });
            if let Some(group) = within {
                diagram.make_group(group);
            }
        }
    }

    fn add_arrows(&self, diagram: &mut Diagram) {
        for head in self.grid.points() {
            let Some(direction) = self.grid.arrowhead(head) else { continue };
            let around = self.boxes.iter().rposition(|rectangle| rectangle.encloses(head));
            let is_in_label = around.is_some_and(|index| !diagram.shapes[index].is_group);
            if is_in_label {
                continue;
            }
            let Some(target) = self.target(head, direction) else { continue };
            let tail = Cursor::leaving(head, direction.opposite());
            // Four arms are two lines that cross, unless that leaves the arrow without a start.
            let mut sources = self.sources(tail, Crossing::Overpass);
            if sources.is_empty() {
                sources = self.sources(tail, Crossing::Junction);
            }
            sources.remove(&target);
            diagram.connect(&Vec::from_iter(sources), &[target], "", self.grid.span(head, head), true);
        }
    }

    /// The innermost box whose border runs through a point.
    fn box_with_border_at(&self, point: Point) -> Option<usize> {
        self.boxes.iter().rposition(|rectangle| rectangle.has_on_border(point))
    }

    /// The box that an arrowhead points at from outside.
    fn target(&self, head: Point, direction: Direction) -> Option<usize> {
        let ahead = std::iter::successors(Some(head), |point| Some(point.step(direction)));
        let mut touched = ahead.take(MAX_DISTANCE_TO_TARGET + 1).filter_map(|point| self.box_with_border_at(point));
        touched.find(|&index| !self.boxes[index].encloses(head))
    }

    /// Traces a line and all its branches, and gives the boxes at which they end.
    fn sources(&self, start: Cursor, crossing: Crossing) -> BTreeSet<usize> {
        let mut sources = BTreeSet::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![start];
        while let Some(cursor) = pending.pop() {
            let Cursor { point, direction, label_cells } = cursor;
            if !seen.insert((point, direction)) {
                continue;
            }
            if let Some(index) = self.box_with_border_at(point) {
                if self.passes_through(self.boxes[index], cursor) {
                    pending.push(Cursor::leaving(point, direction));
                } else {
                    sources.insert(index);
                }
            } else if self.grid.has_arms(point, &[direction.opposite()]) {
                for &arm in self.grid.arms(point) {
                    if self.continues_along(arm, cursor, crossing) {
                        pending.push(Cursor::leaving(point, arm));
                    }
                }
            } else if self.may_be_in_label(cursor) {
                pending.push(Cursor { label_cells: label_cells + 1, ..Cursor::leaving(point, direction) });
            }
        }
        sources
    }

    /// Whether a line crosses the border of a box, and does not end there. It can cross only the
    /// border of a group: on its way out, or if it is drawn on the other side too.
    fn passes_through(&self, rectangle: Rectangle, cursor: Cursor) -> bool {
        let is_group = self.boxes.iter().any(|&inner| rectangle.contains(inner));
        is_group && (self.grid.is_joined(cursor.point, cursor.direction) || rectangle.encloses(cursor.previous_point()))
    }

    /// Whether a line goes on along one arm of the character at the cursor.
    fn continues_along(&self, arm: Direction, cursor: Cursor, crossing: Crossing) -> bool {
        let Cursor { point, direction, .. } = cursor;
        let is_overpass =
            crossing == Crossing::Overpass && self.grid.arms(point).len() == 4 && self.grid.is_joined(point, direction);
        if arm == direction.opposite() || (is_overpass && arm != direction) {
            return false;
        }
        // A `+` has arms only where a line or a box meets it.
        self.grid.character(point) != '+'
            || self.grid.is_joined(point, arm)
            || self.box_with_border_at(point.step(arm)).is_some()
    }

    /// Whether the cursor may be in a label that interrupts its line. Two spaces end a label.
    fn may_be_in_label(&self, cursor: Cursor) -> bool {
        let limit = match cursor.direction {
            Direction::Left | Direction::Right => MAX_LABEL_WIDTH,
            Direction::Up | Direction::Down => MAX_LABEL_HEIGHT,
        };
        let is_blank = self.grid.character(cursor.point) == ' ' && self.grid.character(cursor.previous_point()) == ' ';
        cursor.label_cells < limit && !is_blank && self.grid.arrowhead(cursor.point).is_none()
    }
}
