//! Parses HCL with `hcl-edit`, and converts the result to [`Node`]s.

use std::sync::Arc;

use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Element;

use super::Block;
use crate::base::source::{File, Span};
use crate::base::yaml::{Entry, Node, Scalar};

/// Functions that leave the items and keys of their argument as they are.
const CONVERSIONS: &[&str] = &["toset", "tolist", "tomap", "sensitive", "nonsensitive", "yamlencode", "jsonencode"];

pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

/// The blocks at the top level of a file.
pub fn blocks(file: &Arc<File>) -> Result<Vec<Block>, SyntaxError> {
    let body = hcl_edit::parser::parse_body(&file.text).map_err(|error| {
        let offset = file.text.floor_char_boundary(error.location().offset());
        SyntaxError { span: file.span(offset..offset), message: error.message().to_owned() }
    })?;
    let reader = Reader { file };
    let mut blocks = Vec::new();
    let mut attributes = Body::new();
    for structure in body {
        match structure {
            Structure::Block(block) => blocks.push(reader.block(block)),
            Structure::Attribute(attribute) => attributes.push(attribute),
        }
    }
    if !attributes.is_empty() {
        let body = reader.body(&attributes, file.whole());
        blocks.push(Block {
            kind: super::TOP.to_owned(),
            labels: Vec::new(),
            body,
            syntax: Some(attributes),
            file: file.clone(),
            overrides: Vec::new(),
            added_by_overrides: Vec::new(),
        });
    }
    Ok(blocks)
}

struct Reader<'a> {
    file: &'a Arc<File>,
}

impl Reader<'_> {
    fn span(&self, item: &impl hcl_edit::Span) -> Span {
        item.span().map_or(Span::NONE, |range| self.file.span(range))
    }

    fn block(&self, block: hcl_edit::structure::Block) -> Block {
        Block {
            kind: block.ident.to_string().trim().to_owned(),
            labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            body: self.body(&block.body, self.span(&block)),
            syntax: Some(block.body),
            file: self.file.clone(),
            overrides: Vec::new(),
            added_by_overrides: Vec::new(),
        }
    }

    fn body(&self, body: &Body, span: Span) -> Node {
        let mut node = Node::map(Vec::new(), span);
        let map = node.make_map(&[], span);
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => map.0.push(Entry {
                    key: attribute.key.as_str().into(),
                    key_span: self.span(&attribute.key),
                    value: self.expression(&attribute.value),
                }),
                Structure::Block(block) => {
                    let name = block.ident.as_str();
                    let inner = self.body(&block.body, self.span(block));
                    match map.get_mut(name).and_then(Node::as_list_mut) {
                        Some(items) => items.push(inner),
                        None => map.set(name, Node::list(vec![inner], self.span(block))),
                    }
                }
            }
        }
        node
    }

    fn expression(&self, expression: &Expression) -> Node {
        let span = self.span(expression);
        match expression {
            Expression::Null(_) => Node::null(span),
            Expression::Bool(_) | Expression::Number(_) => {
                Node::scalar(Scalar::plain(self.file.slice(span).trim()), span)
            }
            Expression::String(text) => Node::string(text.as_str(), span),
            Expression::Array(items) => Node::list(items.iter().map(|item| self.expression(item)), span),
            Expression::Object(object) => self.object(object, span),
            Expression::StringTemplate(template) => self.template(template.iter(), span),
            Expression::HeredocTemplate(heredoc) => self.template(heredoc.template.iter(), span),
            Expression::Parenthesis(inner) => self.expression(inner.inner()),
            Expression::FuncCall(call) if CONVERSIONS.contains(&call.name.name.as_str()) => {
                call.args.iter().next().map_or(Node::null(span), |argument| self.expression(argument))
            }
            _ => Node::string(self.unevaluated(span), span),
        }
    }

    fn object(&self, object: &Object, span: Span) -> Node {
        let mut entries = Vec::new();
        for (key, value) in object.iter() {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str().into(),
                ObjectKey::Expression(name) => self.expression(name).text().into(),
            };
            entries.push(Entry { key: name, key_span: self.span(key), value: self.expression(value.expr()) });
        }
        Node::map(entries, span)
    }

    fn template<'e>(&self, elements: impl Iterator<Item = &'e Element>, span: Span) -> Node {
        let mut text = String::new();
        for element in elements {
            match element {
                Element::Literal(literal) => text.push_str(literal.as_str()),
                Element::Interpolation(interpolation) => {
                    text.push_str(&self.unevaluated(self.span(&interpolation.expr)));
                }
                Element::Directive(_) => text.push_str("${}"),
            }
        }
        Node::string(text, span)
    }

    /// An expression's source text inside `${…}`. Its own braces become parentheses, so that the
    /// first `}` ends the expression.
    fn unevaluated(&self, span: Span) -> String {
        let source = self.file.slice(span).trim().replace('{', "(").replace('}', ")");
        format!("${{{source}}}")
    }
}
