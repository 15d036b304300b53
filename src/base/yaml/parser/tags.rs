//! What a tag does to a scalar. The reference is `resolve.go` and `decode.go` of go.yaml.in/yaml.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::base64;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::error::{ParseError, ParseResult};
use crate::base::yaml::scalar::{resolve, yaml_1_1_bool};
use crate::base::yaml::scanner::Flavor;
use crate::base::yaml::{Kind, Scalar, Style};

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

/// A tag with its handle replaced.
pub struct Tag(String);

impl Tag {
    /// None if no `%TAG` directive defines the handle.
    pub fn resolve(handle: Option<&str>, suffix: &str, prefixes: &FxHashMap<SmolStr, SmolStr>) -> Option<Tag> {
        let Some(handle) = handle else { return Some(Tag(suffix.to_owned())) };
        let prefix = match (prefixes.get(handle), handle) {
            (Some(prefix), _) => prefix,
            (None, "!") => "!",
            (None, "!!") => STANDARD_PREFIX,
            (None, _) => return None,
        };
        Some(Tag(format!("{prefix}{suffix}")))
    }
}

pub fn typed(text: SmolStr, style: Style, tag: Option<&Tag>, flavor: Flavor, span: Span) -> ParseResult<Scalar> {
    let written = Scalar::written(text, style);
    // Version 3 passes over the lone `!`, which makes a string in version 2.
    let Some(Tag(tag)) = tag.filter(|Tag(tag)| flavor != Flavor::GoV3 || tag != "!") else { return Ok(written) };
    let Scalar { text, quoting, .. } = written;
    let Some(name) = tag.strip_prefix(STANDARD_PREFIX) else { return Ok(Scalar { quoting, ..Scalar::string(text) }) };
    let text = match yaml_1_1_bool(&text) {
        Some(value) if name == "bool" && flavor != Flavor::GoV3 => value.to_string().into(),
        _ => text,
    };
    match (name, resolve(&text)) {
        ("null", Kind::Null) if text.is_empty() => Ok(Scalar::plain("null")),
        ("null", Kind::Null)
        | ("bool", Kind::Bool)
        | ("int", Kind::Int)
        | ("float", Kind::Int | Kind::Float)
        | ("timestamp", Kind::Timestamp) => Ok(Scalar { quoting, ..Scalar::plain(text) }),
        ("null" | "bool" | "int" | "float" | "timestamp", _) => Err(mismatch(name, span)),
        // yq writes this tag before every merge key.
        ("merge", _) if text == "<<" => Ok(Scalar::plain(text)),
        ("binary", _) => {
            let compact = text.replace(['\r', '\n'], "");
            let bytes = base64::decode(&compact).ok_or_else(|| mismatch(name, span))?;
            // Go's JSON has one replacement character for each invalid byte.
            let mut decoded = String::new();
            for chunk in bytes.utf8_chunks() {
                decoded.push_str(chunk.valid());
                decoded.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
            }
            Ok(Scalar::string(decoded))
        }
        _ => Ok(Scalar { quoting, ..Scalar::string(text) }),
    }
}

fn mismatch(tag_name: &str, span: Span) -> Box<ParseError> {
    let message = format!("invalid YAML: this value is not a `!!{tag_name}`");
    ParseError::syntax(Finding::error(span, message).key("tag-mismatch", &[tag_name]))
}
