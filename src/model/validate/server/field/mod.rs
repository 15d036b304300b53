//! A place in an object, read as the server reads it after decoding.
//!
//! A value of the wrong type, or one that some tool has yet to fill in, is *opaque*: every question
//! about it or about what it holds is answered with no, and so nothing is concluded from it.

mod checks;
mod location;

use std::cell::RefCell;

pub use checks::{shown, unique, unique_text};

use crate::base::config::Version;
use crate::base::yaml::{Kind, Node};
use crate::kube::placeholder::is_unknown_name;
use crate::kube::quantity::Quantity;
use crate::model::validate::Blank;
use crate::model::validate::error::Rejection;

/// One object under validation.
pub struct Review<'a> {
    pub object: &'a Node,
    /// Whether a Secret's value has gone into a scalar.
    pub holds_secret: &'a dyn Fn(&Node) -> bool,
    /// None is the newest.
    pub version: Option<Version>,
    pub verdict: RefCell<Verdict>,
}

#[derive(Default)]
pub struct Verdict {
    pub rejections: Vec<Rejection>,
    pub blanks: Vec<Blank>,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    review: &'a Review<'a>,
    /// The field itself, or the deepest that exists on the way to it.
    node: &'a Node,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Here,
    /// With the first key on the way that is not there.
    Absent(&'static str),
    Opaque,
}

impl<'a> Field<'a> {
    pub fn root(review: &'a Review<'a>) -> Field<'a> {
        Field { review, node: review.object, state: State::Here }
    }

    pub fn get(self, key: &'static str) -> Field<'a> {
        match (self.state, self.node.get(key)) {
            (State::Here, Some(node)) => Field { node, ..self },
            (State::Here, None) if self.node.as_map().is_some() || self.node.is_null() => {
                Field { state: State::Absent(key), ..self }
            }
            (State::Here, None) => Field { state: State::Opaque, ..self },
            _ => self,
        }
    }

    /// Keys with dots between them.
    pub fn at(self, path: &'static str) -> Field<'a> {
        path.split('.').fold(self, Field::get)
    }

    fn here(self) -> Option<&'a Node> {
        (self.state == State::Here && !self.node.is_null()).then_some(self.node)
    }

    /// For what Go holds by pointer, and checks only when it is there.
    pub fn present(self) -> Option<Field<'a>> {
        self.here().map(|_| self)
    }

    pub fn is_present(self) -> bool {
        self.here().is_some()
    }

    pub fn is_absent(self) -> bool {
        self.state != State::Opaque && self.here().is_none()
    }

    /// Absent, or an empty string, list or map.
    pub fn is_empty(self) -> bool {
        self.here().map_or(self.is_absent(), |node| node.text().is_empty() && node.children().next().is_none())
    }

    pub fn is_filled(self) -> bool {
        self.is_present() && !self.is_empty()
    }

    pub fn items(self) -> impl Iterator<Item = Field<'a>> + Clone {
        self.here().map_or(&[][..], Node::items).iter().map(move |node| Field { node, ..self })
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Field<'a>)> + Clone {
        let entries = self.here().map_or(&[][..], Node::entries).iter();
        entries.map(move |entry| (entry.key.as_str(), Field { node: &entry.value, ..self }))
    }

    /// The key of a map's entry, which need not be known in advance.
    pub fn entry(self, key: &str) -> Option<Field<'a>> {
        Some(Field { node: self.here()?.get(key)?, ..self })
    }

    /// A string as it is written, be it a placeholder or not. Absent is "".
    pub fn raw(self) -> Option<&'a str> {
        let Some(node) = self.here() else { return self.is_absent().then_some("") };
        node.as_scalar().filter(|scalar| matches!(scalar.kind, Kind::Str | Kind::Timestamp)).map(|_| node.text())
    }

    /// A string that can be judged. Absent is "".
    pub fn text(self) -> Option<&'a str> {
        self.raw().filter(|text| !is_unknown_name(text))
    }

    /// With the server's default in place of "".
    pub fn text_or(self, default: &'static str) -> Option<&'a str> {
        self.text().map(|text| if text.is_empty() { default } else { text })
    }

    pub fn is(self, text: &str) -> bool {
        self.raw() == Some(text)
    }

    pub fn int(self) -> Option<i64> {
        self.here()?.as_scalar()?.as_float().filter(|number| number.fract() == 0.0).map(|number| number as i64)
    }

    pub fn int_or(self, default: i64) -> Option<i64> {
        if self.is_absent() { Some(default) } else { self.int() }
    }

    pub fn bool(self) -> Option<bool> {
        self.here()?.as_bool()
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// False, or absent.
    pub fn is_off(self) -> bool {
        self.is_absent() || self.bool() == Some(false)
    }

    /// Whether it is empty, or a list or map that can be looked into.
    pub fn is_transparent(self) -> bool {
        self.is_empty() || self.here().is_some_and(|node| node.as_scalar().is_none())
    }

    /// Null is zero.
    pub fn quantity(self) -> Option<Quantity> {
        match self.here() {
            Some(node) => Quantity::parse(node.as_scalar()?.canonical().trim()),
            None => (self.state == State::Here).then(Quantity::default),
        }
    }

    /// Whether the cluster runs Kubernetes 1.`minor` or newer.
    pub fn since(self, minor: u32) -> bool {
        self.review.version.is_none_or(|version| version >= Version(1, minor))
    }
}
