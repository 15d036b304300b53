//! Reads redirections, and the here-documents that they announce.

use std::sync::{Arc, OnceLock};

use super::Parser;
use super::words::Context;
use crate::lang::shell::syntax::{HereDocument, RawWord, Redirect};

/// A longer operator stands before the shorter one that it starts with.
const OPERATORS: [&str; 12] = [">>", ">&", ">|", ">", "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>"];

pub(super) struct PendingDocument {
    delimiter: String,
    /// Whether the delimiter has quotes, so that nothing in the body is expanded.
    is_literal: bool,
    strips_tabs: bool,
    slot: Arc<OnceLock<HereDocument>>,
}

impl Parser<'_> {
    fn descriptor_length(&self) -> usize {
        self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    pub(super) fn is_at_redirect(&self) -> bool {
        match self.rest()[self.descriptor_length()..] {
            [b'<' | b'>', b'(', ..] => false,
            [b'<' | b'>', ..] => true,
            _ => self.rest().starts_with(b"&>"),
        }
    }

    pub(super) fn redirect(&mut self) -> Option<Redirect> {
        let digits = &self.text[self.at..self.at + self.descriptor_length()];
        self.at += digits.len();
        let descriptor: Option<u8> = if digits.is_empty() { None } else { Some(digits.parse().unwrap_or(u8::MAX)) };
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator))?;
        self.skip_blanks();
        let word = self.word()?;
        let names_a_descriptor = word.as_bare().is_some_and(|text| text == "-" || text.parse::<u8>().is_ok());
        Some(match (descriptor, operator) {
            (_, "<<" | "<<-") => {
                let document = self.announce_document(&word, operator == "<<-");
                if matches!(descriptor, None | Some(0)) { document } else { Redirect::Other(word) }
            }
            (None | Some(0), "<") => Redirect::Read(word),
            (None | Some(0), "<<<") => Redirect::Text(word),
            (None | Some(1), ">&") if names_a_descriptor => Redirect::Divert,
            (None | Some(1), ">" | ">|" | ">&" | "&>") => Redirect::Write { file: word, appends: false },
            (None | Some(1), ">>" | "&>>") => Redirect::Write { file: word, appends: true },
            _ => Redirect::Other(word),
        })
    }

    fn announce_document(&mut self, delimiter: &RawWord, strips_tabs: bool) -> Redirect {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        let written = self.text[delimiter.bytes.clone()].trim_end().trim_end_matches('\\');
        let slot = Arc::new(OnceLock::new());
        self.pending.push(PendingDocument {
            delimiter: written.replace(QUOTES, ""),
            is_literal: written.contains(QUOTES),
            strips_tabs,
            slot: slot.clone(),
        });
        Redirect::Document(slot)
    }

    /// To be called at the start of a line.
    pub(super) fn read_pending_documents(&mut self) {
        for pending in std::mem::take(&mut self.pending) {
            let start = self.at;
            let (end, resume_at) = self.end_of_document(&pending);
            let body = if pending.is_literal {
                Some(RawWord::literal(start..end, &self.text[start..end], true))
            } else {
                self.up_to(end, |parser| parser.text_in(Context::HereDocument))
            };
            if let Some(body) = body {
                pending.slot.get_or_init(|| HereDocument { body, strips_tabs: pending.strips_tabs });
            }
            self.at = resume_at;
        }
    }

    /// Where the body ends, and where the script goes on. As in bash, the end of the script ends the body too.
    fn end_of_document(&self, pending: &PendingDocument) -> (usize, usize) {
        let mut start = self.at;
        for line in self.text[self.at..self.end].split_inclusive('\n') {
            let content = if pending.strips_tabs { line.trim_start_matches('\t') } else { line };
            match content.strip_prefix(&pending.delimiter) {
                Some("" | "\n" | "\r\n" | "\r") => return (start, start + line.len()),
                // `$(cat <<END` may be closed on the delimiter's line.
                Some(rest) if self.depth > 0 && rest.starts_with(')') => {
                    return (start, start + line.len() - rest.len());
                }
                _ => start += line.len(),
            }
        }
        (self.end, self.end)
    }
}
