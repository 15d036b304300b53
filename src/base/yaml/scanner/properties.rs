//! Anchors, aliases, tags and directives.

use smol_str::SmolStr;

use super::{Scanned, Scanner, TokenKind};
use crate::base::yaml::error::{Syntax, SyntaxError};

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

impl Scanner<'_> {
    pub(super) fn scan_anchor_or_alias(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        let kind = if self.cursor.byte(0) == b'&' { TokenKind::Anchor } else { TokenKind::Alias };
        self.cursor.offset += 1;
        let name = self.cursor.take_while(is_name_byte);
        if name.is_empty() || !(self.cursor.is_blank_or_end(0) || b"?:,]}%@`".contains(&self.cursor.byte(0))) {
            return self.error(Syntax::BadAnchorName);
        }
        self.push(kind(name.into()), start..self.cursor.offset);
        Ok(())
    }

    /// `!<verbatim>`, `!handle!suffix`, `!suffix` or `!`.
    pub(super) fn scan_tag(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        let mut handle = None;
        let suffix;
        let is_well_formed;
        if self.cursor.rest().starts_with("!<") {
            self.cursor.offset += 2;
            suffix = self.scan_uri()?;
            is_well_formed = !suffix.is_empty() && self.cursor.take(b'>');
        } else {
            let written = self.scan_tag_handle();
            suffix = self.scan_uri()?;
            is_well_formed = !suffix.is_empty() || written == "!";
            handle = Some(written).filter(|_| !suffix.is_empty());
        }
        let is_ended = self.cursor.is_blank_or_end(0) || (self.cursor.byte(0) == b',' && self.departs());
        if !is_well_formed || !is_ended {
            return self.error(Syntax::BadTag);
        }
        let suffix = if suffix.is_empty() { "!".into() } else { suffix };
        self.push(TokenKind::Tag { handle, suffix }, start..self.cursor.offset);
        Ok(())
    }

    /// Moves past `!name!` or `!!`, or else past the `!` alone.
    fn scan_tag_handle(&mut self) -> SmolStr {
        let start = self.cursor.offset;
        self.cursor.offset += 1;
        self.cursor.take_while(is_name_byte);
        if !self.cursor.take(b'!') {
            self.cursor.offset = start + 1;
        }
        self.cursor.since(start).into()
    }

    /// Go lets a tag hold commas and square brackets, even between brackets.
    fn scan_uri(&mut self) -> Scanned<SmolStr> {
        let start = self.cursor.offset;
        let mut bytes = Vec::new();
        loop {
            let byte = self.cursor.byte(0);
            if byte == b'%' {
                let digits = self.cursor.rest().get(1..3).filter(|digits| !digits.starts_with('+'));
                let escaped = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                bytes.push(escaped.ok_or(SyntaxError::at(Syntax::BadTag, self.cursor.offset))?);
                self.cursor.offset += 3;
            } else if byte == b',' && self.is_in_flow() && self.departs() {
                break;
            } else if is_name_byte(byte) || b";/?:@&=+$,.!~*'()[]".contains(&byte) {
                bytes.push(byte);
                self.cursor.offset += 1;
            } else {
                break;
            }
        }
        String::from_utf8(bytes).map(SmolStr::from).map_err(|_| SyntaxError::at(Syntax::BadTag, start))
    }

    pub(super) fn scan_directive(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        self.has_departed = true;
        self.cursor.offset += 1;
        let name = self.cursor.take_while(is_name_byte);
        let is_name_ended = self.cursor.is_blank_or_end(0);
        self.cursor.skip_blanks();
        let kind = match name {
            "YAML" if is_name_ended => self.scan_version(),
            "TAG" if is_name_ended => self.scan_tag_prefix()?,
            _ => return Err(SyntaxError::at(Syntax::UnknownDirective, start)),
        };
        let kind = kind.ok_or(SyntaxError::at(Syntax::BadDirective, start))?;
        self.push(kind, start..self.cursor.offset);
        self.finish_line()
    }

    fn scan_version(&mut self) -> Option<TokenKind> {
        let version = self.cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
        let (major, minor) = version.split_once('.').filter(|(major, minor)| major.len() <= 2 && minor.len() <= 2)?;
        Some(TokenKind::VersionDirective { major: major.parse().ok()?, minor: minor.parse().ok()? })
    }

    fn scan_tag_prefix(&mut self) -> Scanned<Option<TokenKind>> {
        if self.cursor.byte(0) != b'!' {
            return Ok(None);
        }
        let handle = self.scan_tag_handle();
        let is_handle_ended = self.cursor.is_blank(0);
        self.cursor.skip_blanks();
        let prefix = self.scan_uri()?;
        let is_well_formed = is_handle_ended && !prefix.is_empty() && self.cursor.is_blank_or_end(0);
        Ok(is_well_formed.then_some(TokenKind::TagDirective { handle, prefix }))
    }

    /// Moves past the end of a line on which only a comment may follow.
    pub(super) fn finish_line(&mut self) -> Scanned<()> {
        self.cursor.skip_blanks();
        if self.cursor.byte(0) == b'#' {
            self.cursor.skip_to_line_end();
        }
        if self.cursor.take_break().is_none() {
            if !self.cursor.is_at_end() {
                return self.error(Syntax::TextAfterHeader);
            }
            self.cursor.line_start = self.cursor.offset;
        }
        Ok(())
    }
}
