//! Ignore patterns as go-git matches them (plumbing/format/gitignore/pattern.go, v5), which Flux uses.
//!
//! Unlike in git, the last pattern that matches a path or any directory above it decides. So `!a/b` brings a file
//! back from an ignored directory, and `!a` brings back all that is in `a`.

use std::path::Path;
use std::sync::Arc;

use super::glob::{Glob, Syntax};
use crate::base::text;

#[derive(Debug)]
pub struct Patterns(Vec<Pattern>);

#[derive(Clone, Debug)]
pub struct Pattern {
    /// As it is written.
    pub text: String,
    /// False for a pattern that starts with `!`.
    pub excludes: bool,
    is_for_directories: bool,
    segments: Arc<[Segment]>,
}

#[derive(Debug)]
enum Segment {
    Literal(String),
    /// Such as `*.png`, without the star.
    Ending(String),
    Glob(Glob),
    /// `**`.
    AnyDirectories,
    /// Matches nothing.
    Invalid,
}

impl Patterns {
    /// `ReadPatterns` in fluxcd/pkg sourceignore/sourceignore.go, at e2cfd1a2.
    pub fn parse(text: &str) -> Patterns {
        let lines = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        Patterns(lines.map(Pattern::parse).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `relative` starts at the directory that the patterns belong to.
    pub fn last_match(&self, relative: &Path, is_directory: bool) -> Option<&Pattern> {
        if self.is_empty() {
            return None;
        }
        let text = relative.to_string_lossy();
        let names: Vec<&str> = text.split(std::path::is_separator).filter(|name| !name.is_empty()).collect();
        self.0.iter().rev().find(|pattern| pattern.matches(&names, is_directory))
    }
}

impl Pattern {
    fn parse(line: &str) -> Pattern {
        let body = line.strip_prefix('!').unwrap_or(line);
        let body = if body.ends_with("\\ ") { body } else { body.trim_end_matches(' ') };
        let names = body.strip_suffix('/').unwrap_or(body);
        let segments = if names.contains('/') {
            names.split('/').filter(|name| !name.is_empty()).map(Segment::in_path).collect()
        } else {
            vec![Segment::AnyDirectories, Segment::name(names)]
        };
        Pattern {
            text: line.trim_end().to_owned(),
            excludes: !line.starts_with('!'),
            is_for_directories: body.ends_with('/'),
            segments: segments.into(),
        }
    }

    /// After `**`, the first name that fits is taken, and no later one is tried.
    fn matches(&self, names: &[&str], is_directory: bool) -> bool {
        let mut rest = names;
        let mut may_skip = false;
        for segment in self.segments.iter() {
            if matches!(segment, Segment::AnyDirectories) {
                may_skip = true;
                continue;
            }
            let candidates = if may_skip { rest } else { &rest[..rest.len().min(1)] };
            let Some(found) = candidates.iter().position(|name| segment.matches(name)) else { return false };
            rest = &rest[found + 1..];
            may_skip = false;
        }
        let ends_here = !may_skip && (is_directory || !self.is_for_directories);
        rest.len() < names.len() && (!rest.is_empty() || ends_here)
    }
}

impl Segment {
    fn in_path(text: &str) -> Segment {
        match text {
            "**" => Segment::AnyDirectories,
            _ if text.contains("**") => Segment::Invalid,
            _ => Segment::name(text),
        }
    }

    fn name(text: &str) -> Segment {
        let is_literal = |text: &str| !text.contains(['*', '?', '[', '\\']);
        if is_literal(text) {
            return Segment::Literal(text.to_owned());
        }
        if let Some(ending) = text.strip_prefix('*').filter(|ending| is_literal(ending)) {
            return Segment::Ending(ending.to_owned());
        }
        Glob::parse(text, Syntax::Shell).map_or(Segment::Invalid, Segment::Glob)
    }

    fn matches(&self, name: &str) -> bool {
        match self {
            Segment::Literal(text) => text == name,
            Segment::Ending(ending) => text::ends_with(name, ending),
            Segment::Glob(glob) => glob.matches(name),
            Segment::AnyDirectories | Segment::Invalid => false,
        }
    }
}
