//! One file's text, and positions in it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::Derivation;
use super::alignment::Point;

/// Identifies a [`File`]. Ids are handed out as threads ask for them, so never sort by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub(super) u32);

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of something that nobody wrote, such as a default.
    pub const NONE: Span = Span { file: FileId(u32::MAX), start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn is_none(self) -> bool {
        self.file == Span::NONE.file
    }

    /// This span, or `other` if this one is [`Span::NONE`].
    pub fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one in the same file; otherwise `other`.
    pub fn to(self, other: Span) -> Span {
        if self.file == other.file && self.start <= other.end { Span { end: other.end, ..self } } else { other }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Text that was read from the project, or derived from such text.
#[derive(Debug)]
pub struct File {
    pub id: FileId,
    /// Absolute for a file on disk. Empty for derived text.
    pub path: PathBuf,
    /// UTF-8 without a byte order mark, whatever the file was saved as.
    pub text: Arc<str>,
    /// Where in `text` the first byte stood that is not valid in the file's encoding.
    pub invalid_at: Option<usize>,
    pub derivation: Option<Derivation>,
    /// Kept only when they differ from `text`.
    bytes: Option<Vec<u8>>,
    offsets: OnceLock<Offsets>,
    /// For text that is the value of a scalar: some of its offsets, each with its place in that scalar.
    pub(super) checkpoints: OnceLock<Vec<Point>>,
}

/// What gives a line and a column without reading the line, which may be a whole minified file.
#[derive(Debug)]
struct Offsets {
    line_starts: Vec<u32>,
    /// The bytes that are not the first of their character.
    continuations: Vec<u32>,
}

impl File {
    pub(super) fn decode(path: PathBuf, bytes: Vec<u8>) -> File {
        let (text, invalid_at) = match bytes.as_slice() {
            [0xFF, 0xFE, ..] => (decode_utf16(&bytes[2..], u16::from_le_bytes), None),
            [0xFE, 0xFF, ..] => (decode_utf16(&bytes[2..], u16::from_be_bytes), None),
            all => {
                let body = all.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(all);
                match std::str::from_utf8(body) {
                    Ok(text) if body.len() == all.len() => return File::new(path, text.into(), None),
                    Ok(text) => (text.to_owned(), None),
                    // The rest of an archive or an image is of no use as text.
                    Err(error) if body.contains(&0) => (
                        format!("{}\u{FFFD}", String::from_utf8_lossy(&body[..error.valid_up_to()])),
                        Some(error.valid_up_to()),
                    ),
                    Err(error) => (String::from_utf8_lossy(body).into_owned(), Some(error.valid_up_to())),
                }
            }
        };
        File { invalid_at, bytes: Some(bytes), ..File::new(path, text.into(), None) }
    }

    pub(super) fn new(path: PathBuf, text: Arc<str>, derivation: Option<Derivation>) -> File {
        let id = Span::NONE.file;
        File {
            id,
            path,
            text,
            invalid_at: None,
            derivation,
            bytes: None,
            offsets: OnceLock::new(),
            checkpoints: OnceLock::new(),
        }
    }

    /// Whether it only stands for a file in Git LFS (`docs/spec.md` of git-lfs).
    pub fn is_lfs_pointer(&self) -> bool {
        self.text.starts_with("version https://git-lfs.github.com/spec/v1")
    }

    /// Whether git-crypt has encrypted it, and the checkout is locked. `clean` in its `commands.cpp` writes this header.
    pub fn is_under_git_crypt(&self) -> bool {
        self.text.starts_with("\0GITCRYPT\0")
    }

    /// Text that is parsed only for its value, and whose spans lead nowhere.
    pub fn detached(text: &str) -> File {
        File::new(PathBuf::new(), text.into(), None)
    }

    /// The content exactly as it is stored.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Other text in this file's encoding, with its byte order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.bytes() {
            [0xFF, 0xFE, ..] => encode_utf16(text, u16::to_le_bytes),
            [0xFE, 0xFF, ..] => encode_utf16(text, u16::to_be_bytes),
            [0xEF, 0xBB, 0xBF, ..] => ["\u{FEFF}", text].concat().into_bytes(),
            _ => text.as_bytes().to_vec(),
        }
    }

    pub fn is_utf16(&self) -> bool {
        matches!(self.bytes(), [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
    }

    /// Whether nothing was lost when it was decoded.
    pub fn can_be_saved(&self) -> bool {
        self.bytes.as_ref().is_none_or(|bytes| *bytes == self.encode(&self.text))
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    pub fn whole(&self) -> Span {
        self.span(0..self.text.len())
    }

    /// The text of `span`, which is empty if the span does not fit.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or("")
    }

    /// The line that holds `offset`, without its line break. The end of the file belongs to the last line.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let starts = &self.offsets().line_starts;
        let line = self.position(offset).line;
        let start = starts[line - 1] as usize;
        let Some(&next) = starts.get(line) else { return start..self.text.len() };
        let text = &self.text[start..next as usize - 1];
        start..start + text.strip_suffix('\r').unwrap_or(text).len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let Offsets { line_starts, continuations } = self.offsets();
        // The end of a file belongs to its last line, not to an empty one after it.
        let last = self.text.strip_suffix('\n').map_or(self.text.len(), str::len);
        let offset = self.text.floor_char_boundary(offset.min(last)) as u32;
        let line = line_starts.partition_point(|&start| start <= offset);
        let characters_before = |end: u32| end as usize - continuations.partition_point(|&at| at < end);
        Position { line, column: characters_before(offset) - characters_before(line_starts[line - 1]) + 1 }
    }

    fn offsets(&self) -> &Offsets {
        self.offsets.get_or_init(|| {
            let after_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            // Most text is ASCII, which is told for a whole chunk at once.
            const CHUNK: usize = 64;
            let chunks = self.text.as_bytes().chunks(CHUNK).enumerate().filter(|(_, chunk)| !chunk.is_ascii());
            let searched = chunks.flat_map(|(index, chunk)| index * CHUNK..index * CHUNK + chunk.len());
            let inside_characters = searched.filter(|&at| !self.text.is_char_boundary(at));
            Offsets {
                line_starts: std::iter::once(0).chain(after_breaks).collect(),
                continuations: inside_characters.map(|at| at as u32).collect(),
            }
        })
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<u16> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
    String::from_utf16_lossy(&units)
}

/// The text in UTF-16, after a byte order mark.
fn encode_utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(unit).collect()
}
