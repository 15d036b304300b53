//! Traces a span in derived text back to what a person wrote.
//!
//! A patch inside a YAML string, or a template's output, is parsed as a file of its own. Nothing is
//! traced until a finding needs it, so a healthy repository pays nothing for origins.

use std::ops::Range;

use super::alignment::{Alignment, Point};
use super::{File, Files, Span};

/// How a piece of text was made from other text.
#[derive(Clone, Debug)]
pub enum Derivation {
    /// The text is the content of the YAML scalar at this span.
    Scalar(Span, Quoting),
    Rendered(Rendering),
}

/// How a scalar's content is spelt in its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Plain,
    Single,
    Double,
    /// After a `|` or `>` header.
    Block,
}

/// The output of a chart's template.
#[derive(Clone, Debug)]
pub struct Rendering {
    /// In order of `start`. Each runs to the start of the next.
    pub pieces: Vec<Piece>,
    /// The values that went into a piece besides its own: the chart's defaults, and all that a function
    /// such as `b64enc` was given. Each has the `start` of its piece, and they are in that order.
    pub other_values: Vec<OtherValue>,
    /// Where the chart is asked for: its name in a HelmRelease or Application.
    pub release: Span,
    /// The chart is someone else's, so a fault in it is reported at the release or the value.
    pub foreign: bool,
}

/// A run of output that one piece of a template wrote.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Offset in the output.
    pub start: u32,
    /// The template's text or action.
    pub template: Span,
    /// The output is the template's text, byte for byte.
    pub verbatim: bool,
    /// Where the user set the value that was printed, or [`Span::NONE`].
    pub value: Span,
}

/// A value that was copied into other text, where the span of the result does not lead back to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    pub from: Span,
    pub to: Span,
}

impl Piece {
    /// The part of the template that a verbatim piece copied to `start..end` of the output.
    fn copied_from(&self, start: u32, end: u32) -> Span {
        Span { file: self.template.file, start: self.template_offset(start), end: self.template_offset(end) }
    }

    fn template_offset(&self, output_offset: u32) -> u32 {
        (self.template.start + output_offset.saturating_sub(self.start)).min(self.template.end)
    }
}

/// A value that went into the output at an offset, and that no piece names.
#[derive(Clone, Copy, Debug)]
pub struct OtherValue {
    pub start: u32,
    pub value: Span,
    /// Whether it is one of the chart's own defaults.
    pub is_default: bool,
}

impl Rendering {
    fn other_values_of(&self, span: Span) -> &[OtherValue] {
        let start = self.pieces_of(span).first().map_or(span.end, |piece| piece.start);
        let rest = &self.other_values[self.other_values.partition_point(|other| other.start < start)..];
        &rest[..rest.partition_point(|other| other.start < span.end)]
    }

    /// The pieces that wrote a part of `span`.
    fn pieces_of(&self, span: Span) -> &[Piece] {
        let first = self.pieces.partition_point(|piece| piece.start <= span.start).saturating_sub(1);
        let end = self.pieces.partition_point(|piece| piece.start < span.end);
        &self.pieces[first..end.max(first)]
    }
}

/// Where something was written. Both spans are in files that are not derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The place to change. [`Span::NONE`] if nobody wrote it.
    pub span: Span,
    /// The template that printed it, when `span` is a value or a release.
    pub template: Option<Span>,
    /// `span` is only a release, which did not write it.
    pub is_release: bool,
}

impl Origin {
    /// The place that spells it, even if that is in someone else's chart.
    pub fn written(self) -> Span {
        self.template.filter(|_| self.is_release).unwrap_or(self.span)
    }
}

impl Files {
    pub fn origin(&self, span: Span) -> Origin {
        let Some(file) = self.of(span) else { return Origin { span, template: None, is_release: false } };
        match &file.derivation {
            None => Origin { span, template: None, is_release: false },
            Some(Derivation::Scalar(scalar, quoting)) => self.origin(self.in_scalar_of(&file, *scalar, *quoting, span)),
            Some(Derivation::Rendered(rendering)) => self.origin_in(rendering, span),
        }
    }

    /// The text that `span` was made from in one step: a part of a string, or the values that a template printed.
    pub fn sources(&self, span: Span) -> Vec<Span> {
        let Some(file) = self.of(span) else { return Vec::new() };
        match &file.derivation {
            None => Vec::new(),
            Some(Derivation::Scalar(scalar, quoting)) => vec![self.in_scalar_of(&file, *scalar, *quoting, span)],
            Some(Derivation::Rendered(rendering)) => {
                let pieces = rendering.pieces_of(span);
                let others = rendering.other_values_of(span).iter().map(|other| other.value);
                pieces.iter().map(|piece| piece.value).chain(others).filter(|value| !value.is_none()).collect()
            }
        }
    }

    /// Whether an action printed a part of `span`, and no value that the user set went into it.
    pub fn is_printed_from_defaults(&self, span: Span) -> bool {
        let Some(file) = self.of(span) else { return false };
        let Some(Derivation::Rendered(rendering)) = &file.derivation else { return false };
        // An action that prints nothing shows only as a gap between two pieces of the template's text.
        let pieces = rendering.pieces_of(span);
        !matches!(pieces, [only] if only.verbatim)
            && pieces.iter().all(|piece| piece.value.is_none())
            && rendering.other_values_of(span).iter().all(|other| other.is_default)
    }

    /// The text of templates that stands unchanged in a span of their output.
    pub fn template_text(&self, span: Span) -> Vec<Span> {
        let Some(file) = self.of(span) else { return Vec::new() };
        let Some(Derivation::Rendered(rendering)) = &file.derivation else { return Vec::new() };
        let pieces = rendering.pieces_of(span);
        let ends = pieces.iter().skip(1).map(|next| next.start).chain([span.end]);
        pieces
            .iter()
            .zip(ends)
            .filter(|(piece, _)| piece.verbatim)
            .map(|(piece, end)| piece.copied_from(span.start, end))
            .collect()
    }

    /// Where the text of `span` is written just as it reads, so that an edit there is an edit of it.
    pub fn verbatim(&self, span: Span) -> Option<Span> {
        let file = self.of(span)?;
        if file.derivation.is_none() {
            return Some(span);
        }
        if span.start == span.end {
            let before = self.verbatim(Span { start: span.start.checked_sub(1)?, ..span })?;
            return Some(Span { start: before.end, ..before });
        }
        let origin = Some(self.origin(span)).filter(|origin| origin.template.is_none() && !origin.is_release)?;
        let is_same = self.of(origin.span)?.slice(origin.span) == file.slice(span);
        (is_same && !file.slice(span).is_empty()).then_some(origin.span)
    }

    /// The span of `content[range]`, where `content` is the value of the scalar at `scalar`.
    pub fn within(&self, scalar: Span, quoting: Quoting, content: &str, range: Range<usize>) -> Span {
        let Some(file) = self.of(scalar) else { return scalar };
        locate(scalar, Alignment { source: file.slice(scalar), quoting, value: content }, &[], range)
    }

    /// Like [`Files::within`], for a span of the file that was made from the scalar.
    fn in_scalar_of(&self, derived: &File, scalar: Span, quoting: Quoting, span: Span) -> Span {
        let Some(file) = self.of(scalar) else { return scalar };
        let alignment = Alignment { source: file.slice(scalar), quoting, value: &derived.text };
        locate(scalar, alignment, derived.checkpoints.get_or_init(|| alignment.checkpoints()), span.range())
    }

    fn origin_in(&self, rendering: &Rendering, span: Span) -> Origin {
        let pieces = &rendering.pieces;
        let first = pieces.partition_point(|piece| piece.start <= span.start).saturating_sub(1);
        let Some(piece) = pieces.get(first) else { return self.origin(rendering.release) };
        let template = if piece.verbatim { piece.copied_from(span.start, span.end) } else { piece.template };
        let template = self.origin(template).span;
        // A value explains a span only if the span is short: `name: {{ .Values.x }}`, not a whole object.
        let on_one_line = self.of(span).is_some_and(|file| !file.slice(span).trim_end().contains('\n'));
        let covered = pieces[first..].iter().take_while(|piece| piece.start < span.end.max(span.start + 1));
        let mut values = covered.take(if on_one_line { usize::MAX } else { 1 }).map(|piece| piece.value);
        let blamed = match values.find(|value| !value.is_none()) {
            Some(value) => value,
            None if rendering.foreign || template.is_none() => rendering.release,
            None => Span::NONE,
        };
        if blamed.is_none() {
            return Origin { span: template, template: None, is_release: false };
        }
        Origin {
            span: self.origin(blamed).span,
            template: Some(template).filter(|span| !span.is_none()),
            is_release: blamed == rendering.release,
        }
    }
}

/// The span in `scalar` that spells a range of its value.
fn locate(scalar: Span, alignment: Alignment, checkpoints: &[Point], range: Range<usize>) -> Span {
    let last = range.end.saturating_sub(1).max(range.start);
    let Some(start) = alignment.find(range.start, checkpoints) else { return scalar };
    let end = alignment.find(last, checkpoints).map_or(start, |at| at + usize::from(!range.is_empty()));
    let end = alignment.source.ceil_char_boundary(end.max(start));
    let start = alignment.source.floor_char_boundary(start);
    Span { file: scalar.file, start: scalar.start + start as u32, end: scalar.start + end as u32 }
}
