//! A setting's JSON Schema.

use std::path::Path;

use jsonschema::Validator;
use serde_json::Value as Json;

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Node, Scalar};

const MAX_VIOLATIONS: usize = 5;

pub struct Schema {
    validator: Validator,
    pub span: Span,
    /// It describes a map or a list, so text must be read as a document first.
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

    /// Where and how `value` breaks it. With `is_secret`, no message has any of the value.
    pub fn violations(&self, value: &Node, is_secret: bool) -> Vec<Violation> {
        let mut json = value.to_json();
        // A variable or a key is always text, so `"5"` may stand for 5.
        if let Some(text) = value.as_str() {
            let typed = Node::scalar(Scalar::plain(text), value.span).to_json();
            let is_text_refused = || {
                let is_about_type =
                    |error: jsonschema::ValidationError| error.schema_path().as_str().ends_with("/type");
                self.validator.iter_errors(&Json::from(text)).any(is_about_type)
            };
            if !typed.is_null() && (is_text_refused() || (self.validator.is_valid(&typed) && self.is_choice(text))) {
                json = typed;
            }
        }
        let errors = self.validator.iter_errors(&json).take(MAX_VIOLATIONS).map(|error| {
            let pointer = error.instance_path().as_str();
            let is_hidden = is_secret || error.instance().is_object() || error.instance().is_array();
            let message = if is_hidden { error.masked_with("the value").to_string() } else { error.to_string() };
            let span = value.pointer(pointer).map_or(value.span, |node| node.span.or(value.span));
            Violation { span, pointer: (!pointer.is_empty()).then(|| pointer.to_owned()), message }
        });
        errors.collect()
    }

    /// Whether the text fails only for not being among the listed values, which may be numbers.
    fn is_choice(&self, text: &str) -> bool {
        let is_about_choice = |error: jsonschema::ValidationError| {
            ["/enum", "/const", "/anyOf", "/oneOf"].iter().any(|it| error.schema_path().as_str().ends_with(it))
        };
        self.validator.iter_errors(&Json::from(text)).all(is_about_choice)
    }
}
