//! Strings that remember which template and which value each of their parts came from.

use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;

use smol_str::SmolStr;

use super::{Data, Source, Value};
use crate::base::source::{File, FileId, Span};
use crate::lang::go::bytes::from_bytes;

/// Where a run of text came from. It lasts until the next mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub start: u32,
    /// None until an action prints the text.
    pub template: Span,
    /// The run is the text at `template`, byte for byte.
    pub verbatim: bool,
    pub source: Source,
    /// The run is the key of `source`, not its value.
    pub is_key: bool,
    /// The map that has this key. One that stands under no key has no text of its own to be known by.
    pub holder: Source,
    /// Set if a function made the run from several settings. The machine's `mixtures` lists them.
    pub mixture: Option<NonZeroU32>,
}

impl Mark {
    pub(super) fn of(source: Source) -> Mark {
        Mark {
            start: 0,
            template: Span::NONE,
            verbatim: false,
            source,
            is_key: false,
            holder: Source::NONE,
            mixture: None,
        }
    }

    pub(super) fn verbatim(template: Span) -> Mark {
        Mark { template, verbatim: true, ..Mark::of(Source::NONE) }
    }

    /// The mark of the rest of the run, from `offset` on.
    fn skip_to(mut self, offset: u32) -> Mark {
        if self.verbatim {
            self.template.start = (self.template.start + offset.saturating_sub(self.start)).min(self.template.end);
        }
        self
    }
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: SmolStr,
    /// In order, with the first at 0.
    marks: Option<Rc<Vec<Mark>>>,
}

fn bytes_of(file: &File) -> &[u8] {
    file.bytes().strip_prefix(b"\xEF\xBB\xBF").unwrap_or(file.bytes())
}

impl Text {
    pub fn new(text: impl Into<SmolStr>) -> Text {
        Text { text: text.into(), marks: None }
    }

    pub(super) fn marked(text: &str, marks: Vec<Mark>) -> Text {
        let says_nothing =
            marks.iter().all(|mark| mark.template.is_none() && mark.source == Source::NONE && mark.mixture.is_none());
        Text { text: text.into(), marks: (!says_nothing).then(|| Rc::new(marks)) }
    }

    /// The bytes of a file, without a UTF-8 byte order mark.
    pub fn of_file(file: &File) -> Text {
        if Text::is_verbatim(file) { Text::marked_file(file) } else { Text::new(from_bytes(bytes_of(file))) }
    }

    /// Whether [`Text::of_file`] gives the file's text as it was decoded.
    pub fn is_verbatim(file: &File) -> bool {
        bytes_of(file).len() == file.text.len() && file.invalid_at.is_none()
    }

    /// For a text from [`Text::of_file`], the file. None if its bytes had to be changed, as invalid UTF-8 is.
    pub(super) fn copied_file(&self) -> Option<FileId> {
        let first = self.marks.as_ref()?.first()?;
        first.verbatim.then_some(first.template.file)
    }

    /// The text of a file as it was decoded.
    pub fn marked_file(file: &File) -> Text {
        Text { text: file.text.clone().into(), marks: Some(Rc::new(vec![Mark::verbatim(file.whole())])) }
    }

    pub fn marks(&self) -> &[Mark] {
        self.marks.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The marks of a part, counted from its start.
    pub fn marks_in(&self, range: Range<usize>) -> impl Iterator<Item = Mark> {
        let start = range.start as u32;
        let end = range.end as u32;
        let first = self.marks().partition_point(|mark| mark.start <= start).saturating_sub(1);
        let inside = self.marks()[first..].iter().take_while(move |mark| mark.start < end);
        inside.map(move |mark| Mark { start: mark.start.saturating_sub(start), ..mark.skip_to(start) })
    }
}

/// A [`Text`] under construction.
#[derive(Default)]
pub struct Builder {
    pub text: String,
    marks: Vec<Mark>,
}

impl Builder {
    fn mark(&mut self, mark: Mark) {
        let continues_last = self.marks.last().is_some_and(|last| *last == Mark { start: last.start, ..mark });
        if mark.verbatim || !continues_last {
            self.marks.push(mark);
        }
    }

    pub fn push_marked(&mut self, text: &str, mark: Mark) {
        if !text.is_empty() {
            self.mark(Mark { start: self.text.len() as u32, ..mark });
            self.text.push_str(text);
        }
    }

    pub fn push(&mut self, text: &str) {
        self.push_marked(text, Mark::of(Source::NONE));
    }

    /// Appends a part of a string. What no template wrote yet is put down to `action`.
    pub fn push_part(&mut self, string: &Value, range: Range<usize>, action: Span) {
        let text = &string.str()[range.clone()];
        let Some(marked) = string.as_text().filter(|marked| marked.marks.is_some() && !text.is_empty()) else {
            return self.push_marked(text, Mark { template: action, ..Mark::of(string.source) });
        };
        let offset = self.text.len() as u32;
        for mark in marked.marks_in(range) {
            self.mark(Mark { start: offset + mark.start, template: mark.template.or(action), ..mark });
        }
        self.text.push_str(text);
    }

    pub fn push_string(&mut self, string: &Value) {
        self.push_part(string, 0..string.str().len(), Span::NONE);
    }

    /// The marks of the runs that start at `offset` or later.
    pub fn marks_from(&self, offset: usize) -> &[Mark] {
        &self.marks[self.marks.partition_point(|mark| (mark.start as usize) < offset)..]
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.marks.truncate(self.marks.partition_point(|mark| (mark.start as usize) < length));
    }

    /// Roughly the memory that it takes.
    pub fn size(&self) -> usize {
        self.text.len() + self.marks.len() * size_of::<Mark>()
    }

    pub fn finish(self) -> Value {
        Data::Str(Text::marked(&self.text, self.marks)).into()
    }
}

impl Value {
    /// Empty unless this is a string.
    pub(super) fn marks(&self) -> &[Mark] {
        self.as_text().map_or(&[], Text::marks)
    }

    /// Tells apart the values that hold other settings: collections, and texts that were made of them.
    pub(super) fn identity(&self) -> Option<usize> {
        self.address().or_else(|| self.marks().first().map(|first| std::ptr::from_ref(first) as usize))
    }

    /// `part` must be a slice of this string.
    pub fn keep(&self, part: &str) -> Value {
        let start = part.as_ptr() as usize - self.str().as_ptr() as usize;
        match self.as_text() {
            _ if part.len() == self.str().len() => self.clone(),
            Some(text) => Value::new(
                Data::Str(Text::marked(part, text.marks_in(start..start + part.len()).collect())),
                self.source,
            ),
            None => part.into(),
        }
    }

    /// This string with each `old` replaced. `old` must not be empty.
    pub(super) fn replace(&self, old: &str, new: &Value) -> Value {
        if !self.str().contains(old) {
            return self.clone();
        }
        let mut out = Builder::default();
        let mut from = 0;
        for (at, _) in self.str().match_indices(old) {
            out.push_part(self, from..at, Span::NONE);
            out.push_string(new);
            from = at + old.len();
        }
        out.push_part(self, from..self.str().len(), Span::NONE);
        out.finish()
    }

    /// The value that this one was made from. No one value explains a text of several lines.
    pub(super) fn origin(&self) -> Source {
        match self.as_text() {
            Some(text) if text.marks.is_some() && !text.text.trim().contains('\n') => {
                text.marks().iter().map(|mark| mark.source).fold(self.source, Source::min)
            }
            _ => self.source,
        }
    }
}
