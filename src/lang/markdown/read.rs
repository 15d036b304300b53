//! Turns the events of the Markdown parser into a page.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::diagram::{self, Binding, Source};
use super::{Page, Passage, Role, Table, Text};
use crate::base::source::File;

struct Reader<'a> {
    file: &'a File,
    page: Page,
    text: Text,
    role: Role,
    section: Option<usize>,
    /// For each open list, its offset if it is numbered.
    lists: Vec<Option<usize>>,
    row: Vec<Text>,
    /// A comment that waits for its diagram.
    binding: Option<Binding>,
}

pub fn page(file: &Arc<File>) -> Page {
    let page =
        Page { file: file.clone(), passages: vec![], tables: vec![], diagrams: vec![], loose_bindings: Vec::new() };
    let text = Text::default();
    let role = Role::Prose;
    let mut reader = Reader { file, page, text, role, section: None, lists: vec![], row: vec![], binding: None };
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut events = Parser::new_ext(&file.text, options).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let parts = events.by_ref().take_while(|(event, _)| matches!(event, Event::Text(_)));
                reader.code(&kind, range, parts.map(|(_, range)| range).collect());
            }
            event => reader.event(event, range),
        }
    }
    reader.bind(None);
    reader.page
}

impl Reader<'_> {
    fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Text(words) => self.add(&words, range),
            Event::Code(code) => {
                self.add(&code, range);
                self.text.code.push(code.into_string());
            }
            Event::SoftBreak | Event::HardBreak => self.text.words.push('\n'),
            Event::InlineHtml(tag) if tag.starts_with("<br") => self.text.words.push('\n'),
            Event::Start(Tag::HtmlBlock) => {
                self.end_passage();
                if let Some(binding) = Binding::read(self.file, range) {
                    self.bind(Some(binding));
                }
            }
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_passage();
                self.bind(None);
                let is_closed =
                    |at: &usize| matches!(self.page.passages[*at].role, Role::Heading(it) if it >= level as usize);
                let open = std::iter::successors(self.section, |&at| self.page.passages[at].section);
                self.section = { open }.find(|at| !is_closed(at));
                self.role = Role::Heading(level as usize);
            }
            Event::Start(Tag::List(first)) => {
                self.end_passage();
                self.lists.push(first.map(|_| range.start));
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                self.role = self.lists.last().copied().flatten().map_or(Role::Prose, Role::Numbered)
            }
            Event::Start(Tag::Table(_)) => {
                self.end_passage();
                self.page.tables.push(Table { section: self.section, ..Table::default() });
            }
            Event::End(TagEnd::TableCell) => {
                let text = std::mem::take(&mut self.text);
                self.row.push(Text {
                    span: text.span.or(self.file.span(range)),
                    words: text.words.trim().into(),
                    ..text
                });
            }
            Event::End(end @ (TagEnd::TableHead | TagEnd::TableRow)) => {
                let (mut row, Some(table)) = (std::mem::take(&mut self.row), self.page.tables.last_mut()) else {
                    return;
                };
                if end == TagEnd::TableHead {
                    table.header = row;
                } else {
                    row.resize_with(table.header.len(), Text::default);
                    table.rows.push(row);
                }
            }
            Event::End(TagEnd::MetadataBlock(_)) => self.text = Text::default(),
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item) => self.end_passage(),
            _ => {}
        }
    }

    fn add(&mut self, words: &str, range: Range<usize>) {
        if !words.trim().is_empty() {
            self.text.span = self.text.span.to(self.file.span(range));
        }
        self.text.words.push_str(words);
    }

    fn end_passage(&mut self) {
        let text = std::mem::take(&mut self.text);
        let role = std::mem::replace(&mut self.role, Role::Prose);
        if !text.span.is_none() {
            self.page.passages.push(Passage { text, role, section: self.section });
            if matches!(role, Role::Heading(_)) {
                self.section = Some(self.page.passages.len() - 1);
            }
        }
    }

    fn bind(&mut self, next: Option<Binding>) {
        self.page.loose_bindings.extend(std::mem::replace(&mut self.binding, next).map(|binding| binding.span));
    }

    /// `parts` are the block's own text, without the marks of the lists and quotes around it.
    fn code(&mut self, kind: &CodeBlockKind, block: Range<usize>, parts: Vec<Range<usize>>) {
        self.end_passage();
        let all = &*self.file.text;
        let line_start = |at: usize| all[..at].rfind('\n').map_or(0, |end| end + 1);
        let first_end = all[block.clone()].find('\n').map_or(block.end, |end| block.start + end + 1);
        let (language, start) = match kind {
            CodeBlockKind::Fenced(info) => (info.split([' ', '{', '}']).find(|it| !it.is_empty()), first_end),
            CodeBlockKind::Indented => (None, line_start(block.start)),
        };
        let body = start..parts.last().map_or(start, |last| last.end.max(start));
        // Blanking the rest keeps every offset.
        let mut text = String::with_capacity(body.len());
        for part in parts {
            let done = body.start + text.len();
            if part.start >= done {
                text.extend(all[done..part.start].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
                text.push_str(&all[part]);
            }
        }
        let source = Source { file: self.file, text: &text, offset: body.start };
        let Some(mut diagram) = diagram::read(&source, &language.unwrap_or("").to_lowercase()) else {
            return self.bind(None);
        };
        diagram.span = self.file.span(block.start..block.start + all[block.start..first_end].trim_end().len());
        diagram.body = self.file.span(body);
        diagram.section = self.section;
        diagram.introduction = self.page.passages.len().checked_sub(1);
        diagram.binding = self.binding.take();
        self.page.diagrams.push(diagram);
    }
}
