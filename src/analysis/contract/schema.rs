//! A setting's JSON Schema.

use std::path::Path;

use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Node, Scalar};

const MAX_VIOLATIONS: usize = 5;

pub struct Schema {
    validator: Validator,
    pub span: Span,
    /// The schema describes a map or a list, so text must be read as a document first.
    pub wants_a_document: bool,
}

/// One way in which a value breaks a schema.
pub struct Violation {
    pub span: Span,
    /// The JSON pointer of the field at fault. None if it is the value as a whole.
    pub pointer: Option<String>,
    pub message: String,
}

impl Schema {
    /// `written` is the schema, or the path of its file from `directory`.
    pub fn compile(files: &Files, directory: &Path, written: &Node) -> Result<Schema, Box<Finding>> {
        let root = match written.as_str().filter(|_| written.as_bool().is_none()) {
            Some(name) => {
                let file = files.read(&path::join(directory, name)).map_err(|error| {
                    Finding::error(written.span, format!("the schema {name} {error}")).key("unreadable-schema", &[name])
                })?;
                yaml::own_file(&file)?
            }
            None => written.clone(),
        };
        let validator =
            jsonschema::options().should_validate_formats(true).build(&root.to_json()).map_err(|error| {
                Finding::error(written.span, format!("the schema is not valid: {error}")).key("invalid-schema", &[])
            })?;
        Ok(Schema {
            validator,
            span: written.span,
            wants_a_document: matches!(root["type"].text(), "object" | "array")
                || ["properties", "required", "items"].iter().any(|keyword| root.get(keyword).is_some()),
        })
    }

    /// Where and how `value` breaks the schema. With `is_secret`, no message has any of the value.
    pub fn violations(&self, value: &Node, is_secret: bool) -> Vec<Violation> {
        let json = self.retyped(value).unwrap_or_else(|| value.to_json());
        let mut violations = Vec::new();
        for error in self.validator.iter_errors(&json).take(MAX_VIOLATIONS) {
            let pointer = error.instance_path().as_str();
            let is_hidden = is_secret || error.instance().is_object() || error.instance().is_array();
            violations.push(Violation {
                span: value.pointer(pointer).map_or(value.span, |node| node.span.or(value.span)),
                pointer: (!pointer.is_empty()).then(|| pointer.to_owned()),
                message: if is_hidden { error.masked_with("the value").to_string() } else { error.to_string() },
            });
        }
        violations
    }

    /// A variable or a key is always text, so `"5"` stands for 5 if that is what the schema wants.
    fn retyped(&self, value: &Node) -> Option<Json> {
        let text = value.as_str()?;
        let typed = Node::scalar(Scalar::plain(text), value.span).to_json();
        let as_text = Json::from(text);
        let errors: Vec<ValidationError> = self.validator.iter_errors(&as_text).collect();
        let refuses_text = errors.iter().any(|error| is_from(error, &["/type"]));
        let only_fails_choice = errors.iter().all(|error| is_from(error, &["/enum", "/const", "/anyOf", "/oneOf"]));
        (!typed.is_null() && (refuses_text || (only_fails_choice && self.validator.is_valid(&typed)))).then_some(typed)
    }
}

/// Whether one of these keywords of the schema gave the error.
fn is_from(error: &ValidationError, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| error.schema_path().as_str().ends_with(keyword))
}
