//! Builds a [`Page`] from the events of the Markdown parser.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::diagram::{self, Binding, Source};
use super::{Page, Passage, Role, Table, Text};
use crate::base::source::File;

struct Reader<'a> {
    file: &'a File,
    page: Page,
    /// The text of the passage or table cell that is being read.
    text: Text,
    /// The role of the passage that is being read.
    role: Role,
    /// The latest heading, as an index into the page's passages.
    section: Option<usize>,
    /// For each open list, the role of its items.
    lists: Vec<Role>,
    /// The finished cells of the table row that is being read.
    row: Vec<Text>,
    /// A binding comment whose diagram has not come yet.
    pending_binding: Option<Binding>,
}

pub fn page(file: &Arc<File>) -> Page {
    let mut reader = Reader::new(file);
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut events = Parser::new_ext(&file.text, options).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let texts = events.by_ref().take_while(|(event, _)| matches!(event, Event::Text(_)));
                let parts: Vec<_> = texts.map(|(_, range)| range).collect();
                reader.code_block(&kind, range, &parts);
            }
            event => reader.event(event, range),
        }
    }
    reader.abandon_binding();
    reader.page
}

impl<'a> Reader<'a> {
    fn new(file: &'a Arc<File>) -> Reader<'a> {
        let page = Page {
            file: file.clone(),
            passages: Vec::new(),
            tables: Vec::new(),
            diagrams: Vec::new(),
            loose_bindings: Vec::new(),
        };
        Reader {
            file,
            page,
            text: Text::default(),
            role: Role::Prose,
            section: None,
            lists: Vec::new(),
            row: Vec::new(),
            pending_binding: None,
        }
    }

    fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Text(words) => self.add_words(&words, range),
            Event::Code(code) => {
                self.add_words(&code, range);
                self.text.code.push(code.into_string());
            }
            Event::SoftBreak | Event::HardBreak => self.text.words.push('\n'),
            Event::InlineHtml(tag) if tag.starts_with("<br") => self.text.words.push('\n'),
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::HtmlBlock => {
                self.end_passage();
                if let Some(binding) = Binding::read(self.file, range) {
                    self.abandon_binding();
                    self.pending_binding = Some(binding);
                }
            }
            Tag::Heading { level, .. } => self.start_heading(level as usize),
            Tag::List(first_number) => {
                self.end_passage();
                self.lists.push(match first_number {
                    Some(_) => Role::Numbered(range.start),
                    None => Role::Prose,
                });
            }
            Tag::Item => self.role = self.lists.last().copied().unwrap_or(Role::Prose),
            Tag::Table(_) => {
                self.end_passage();
                self.page.tables.push(Table { section: self.section, ..Table::default() });
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::List(_) => {
                self.lists.pop();
            }
            TagEnd::TableCell => {
                let mut cell = std::mem::take(&mut self.text);
                cell.span = cell.span.or(self.file.span(range));
                cell.words = cell.words.trim().to_owned();
                self.row.push(cell);
            }
            TagEnd::TableHead | TagEnd::TableRow => {
                let mut row = std::mem::take(&mut self.row);
                let Some(table) = self.page.tables.last_mut() else { return };
                if tag == TagEnd::TableHead {
                    table.header = row;
                } else {
                    row.resize_with(table.header.len(), Text::default);
                    table.rows.push(row);
                }
            }
            // Front matter is not a part of the page's text.
            TagEnd::MetadataBlock(_) => self.text = Text::default(),
            TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item => self.end_passage(),
            _ => {}
        }
    }

    /// A heading closes every open section of its own level or a deeper one.
    fn start_heading(&mut self, level: usize) {
        self.end_passage();
        self.abandon_binding();
        let parent = self.page.heading_indices(self.section).find(|&index| match self.page.passages[index].role {
            Role::Heading(open_level) => open_level < level,
            Role::Numbered(_) | Role::Prose => true,
        });
        self.section = parent;
        self.role = Role::Heading(level);
    }

    fn add_words(&mut self, words: &str, range: Range<usize>) {
        if !words.trim().is_empty() {
            self.text.span = self.text.span.to(self.file.span(range));
        }
        self.text.words.push_str(words);
    }

    fn end_passage(&mut self) {
        let text = std::mem::take(&mut self.text);
        let role = std::mem::replace(&mut self.role, Role::Prose);
        if text.span.is_none() {
            return;
        }
        self.page.passages.push(Passage { text, role, section: self.section });
        if matches!(role, Role::Heading(_)) {
            self.section = Some(self.page.passages.len() - 1);
        }
    }

    /// Records that no diagram followed the pending binding comment, if there is one.
    fn abandon_binding(&mut self) {
        if let Some(binding) = self.pending_binding.take() {
            self.page.loose_bindings.push(binding.span);
        }
    }

    /// Adds the block to the page if it is a diagram. `parts` are the ranges of the block's own
    /// text, which leave out the markers of the lists and quotes around it.
    fn code_block(&mut self, kind: &CodeBlockKind, block: Range<usize>, parts: &[Range<usize>]) {
        self.end_passage();
        let page_text = &*self.file.text;
        let first_line = page_text[block.clone()].split_inclusive('\n').next().unwrap_or_default();
        let start = match kind {
            CodeBlockKind::Fenced(_) => block.start + first_line.len(),
            CodeBlockKind::Indented => page_text[..block.start].rfind('\n').map_or(0, |newline| newline + 1),
        };
        let end = parts.last().map_or(start, |last| last.end.max(start));
        let text = blank_between(page_text, start, parts);
        let source = Source { file: self.file, text: &text, offset: start };
        let Some(mut diagram) = diagram::read(&source, language(kind).as_deref()) else {
            self.abandon_binding();
            return;
        };
        diagram.span = self.file.span(block.start..block.start + first_line.trim_end().len());
        diagram.body = self.file.span(start..end);
        diagram.section = self.section;
        diagram.introduction = self.page.passages.len().checked_sub(1);
        diagram.binding = self.pending_binding.take();
        self.page.diagrams.push(diagram);
    }
}

/// The language that a code block's fence names, in lower case.
fn language(kind: &CodeBlockKind) -> Option<String> {
    let CodeBlockKind::Fenced(info) = kind else { return None };
    info.split([' ', '{', '}']).find(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Copies `text` from `start` to the end of the last of `parts`, with spaces for everything outside
/// the parts but line breaks. Every offset stays the same.
fn blank_between(text: &str, start: usize, parts: &[Range<usize>]) -> String {
    let length = parts.last().map_or(0, |last| last.end.saturating_sub(start));
    let mut copy = String::with_capacity(length);
    for part in parts {
        let copied_to = start + copy.len();
        if part.start < copied_to {
            continue;
        }
        for byte in text[copied_to..part.start].bytes() {
            copy.push(if byte == b'\n' { '\n' } else { ' ' });
        }
        copy.push_str(&text[part.clone()]);
    }
    copy
}
