//! Turns HCL into the tree.

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Element;

use super::Block;
use crate::base::source::{File, Span};
use crate::base::yaml::{Entry, Node, Scalar};

/// Functions that leave the items and keys of their argument as they are.
const TRANSPARENT: &[&str] = &["toset", "tolist", "tomap", "sensitive", "nonsensitive"];

pub fn blocks(file: &File) -> Result<Vec<Block>, (Span, String)> {
    let body = hcl_edit::parser::parse_body(&file.text).map_err(|error| {
        let at = file.text.floor_char_boundary(error.location().offset());
        (file.span(at..at), error.message().to_owned())
    })?;
    let reader = Reader(file);
    let block = |block: &hcl_edit::structure::Block| Block {
        kind: block.ident.to_string().trim().to_owned(),
        labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
        body: reader.body(&block.body, reader.span(block)),
    };
    Ok(body.blocks().map(block).collect())
}

struct Reader<'a>(&'a File);

impl Reader<'_> {
    fn span(&self, item: &impl hcl_edit::Span) -> Span {
        item.span().map_or(Span::NONE, |range| self.0.span(range))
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
            Expression::Bool(_) | Expression::Number(_) => Node::scalar(Scalar::plain(self.0.slice(span).trim()), span),
            Expression::String(text) => Node::string(text.as_str(), span),
            Expression::Array(items) => Node::list(items.iter().map(|item| self.expression(item)).collect(), span),
            Expression::Object(object) => {
                let entries = object.iter().map(|(key, value)| Entry {
                    key: match key {
                        ObjectKey::Ident(name) => name.as_str().into(),
                        ObjectKey::Expression(name) => self.expression(name).text().into(),
                    },
                    key_span: self.span(key),
                    value: self.expression(value.expr()),
                });
                Node::map(entries.collect(), span)
            }
            Expression::StringTemplate(template) => self.template(template.iter(), span),
            Expression::HeredocTemplate(heredoc) => self.template(heredoc.template.iter(), span),
            Expression::Parenthesis(inner) => self.expression(inner.inner()),
            Expression::FuncCall(call) if TRANSPARENT.contains(&call.name.name.as_str()) => {
                call.args.iter().next().map_or(Node::null(span), |argument| self.expression(argument))
            }
            _ => Node::string(self.open(span), span),
        }
    }

    fn template<'e>(&self, elements: impl Iterator<Item = &'e Element>, span: Span) -> Node {
        let text = |element: &Element| match element {
            Element::Literal(text) => text.as_str().to_owned(),
            Element::Interpolation(interpolation) => self.open(self.span(&interpolation.expr)),
            Element::Directive(_) => "${}".to_owned(),
        };
        Node::string(elements.map(text).collect::<String>(), span)
    }

    /// Braces in the source would end the expression too early for whoever reads it.
    fn open(&self, span: Span) -> String {
        format!("${{{}}}", self.0.slice(span).trim().replace('{', "(").replace('}', ")"))
    }
}
