//! Fills in string templates, here-documents and the files of `templatefile`.

use hcl_edit::template::{Directive, Element, ForDirective, IfDirective, Strip, Template};

use super::eval::{Place, Scope, UNKNOWN, pairs, unknown};
use crate::base::source::Span;
use crate::base::yaml::Node;

/// A longer text is unknown, so that doubling one from local to local ends.
pub(super) const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Output {
    text: String,
    /// Where the last literal starts, if nothing has followed it.
    literal_start: Option<usize>,
    /// The last marker ended in `~`.
    strips_next: bool,
    /// What `<<-` takes off each line. The parser has done that, but only outside directives.
    indent: usize,
    /// How many directives the current element lies in.
    depth: usize,
}

impl Output {
    /// HCL's scanner cuts a literal into lines, so a `~` strips no further than the nearest line. The line after a
    /// stripped line end keeps its indentation (`flushHeredocTemplateParts` in hclsyntax/parser_template.go).
    fn add_literal(&mut self, literal: &str) {
        self.literal_start = Some(self.text.len());
        let mut follows_line_end = false;
        for (position, mut line) in literal.split_inclusive('\n').enumerate() {
            if std::mem::take(&mut self.strips_next) {
                line = line.trim_start();
            } else if follows_line_end && self.depth > 0 {
                line = &line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(self.indent)..];
            } else if position > 0 && !follows_line_end && self.depth == 0 {
                self.text.push_str(&" ".repeat(self.indent));
            }
            follows_line_end = line.ends_with('\n');
            self.text.push_str(line);
        }
    }

    fn add_marker(&mut self, strip: Strip) {
        if let Some(start) = self.literal_start.take().filter(|_| strip.strip_start()) {
            let last_line = self.text[start..].split_inclusive('\n').next_back().unwrap_or_default();
            self.text.truncate(self.text.len() - (last_line.len() - last_line.trim_end().len()));
        }
        self.strips_next = strip.strip_end();
    }

    /// Stands for the output of a directive, which is usually whole lines.
    fn add_unknown_lines(&mut self) {
        self.text.push_str(UNKNOWN);
        self.strips_next = false;
    }
}

impl Scope<'_> {
    pub(super) fn template<'e>(
        &self,
        place: &Place,
        elements: impl Iterator<Item = &'e Element>,
        indent: Option<usize>,
        span: Span,
    ) -> Node {
        let elements: Vec<&Element> = elements.collect();
        if let [Element::Interpolation(only)] = elements[..] {
            return self.value(place, &only.expr);
        }
        let mut output = Output { indent: indent.unwrap_or(0), ..Output::default() };
        for element in elements {
            self.write(place, element, &mut output);
        }
        if output.text.len() > MAX_TEXT_BYTES { unknown(span) } else { Node::string(output.text, span) }
    }

    fn write(&self, place: &Place, element: &Element, output: &mut Output) {
        if output.text.len() > MAX_TEXT_BYTES || !self.take_step() {
            return output.add_unknown_lines();
        }
        match element {
            Element::Literal(literal) => output.add_literal(literal.as_str()),
            Element::Interpolation(interpolation) => {
                output.add_marker(interpolation.strip);
                let value = self.value(place, &interpolation.expr);
                output.text.push_str(value.as_scalar().map_or(UNKNOWN, |scalar| &scalar.text));
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => self.write_if(place, choice, output),
                Directive::For(each) => self.write_for(place, each, output),
            },
        }
    }

    fn write_all(&self, place: &Place, template: &Template, output: &mut Output) {
        output.depth += 1;
        for element in template {
            self.write(place, element, output);
        }
        output.depth -= 1;
    }

    fn write_if(&self, place: &Place, choice: &IfDirective, output: &mut Output) {
        output.add_marker(choice.if_expr.strip);
        let Some(holds) = self.value(place, &choice.if_expr.cond_expr).as_bool() else {
            return output.add_unknown_lines();
        };
        if holds {
            self.write_all(place, &choice.if_expr.template, output);
        }
        if let Some(otherwise) = &choice.else_expr {
            output.add_marker(otherwise.strip);
            if !holds {
                self.write_all(place, &otherwise.template, output);
            }
        }
        output.add_marker(choice.endif_expr.strip);
    }

    fn write_for(&self, place: &Place, each: &ForDirective, output: &mut Output) {
        let head = &each.for_expr;
        output.add_marker(head.strip);
        let Some(items) = pairs(&self.value(place, &head.collection_expr)) else { return output.add_unknown_lines() };
        for (key, value) in items {
            let mut inner = place.with(head.value_var.as_str(), value);
            inner.names.extend(head.key_var.iter().map(|name| (name.as_str().to_owned(), key.clone())));
            output.add_marker(head.strip);
            self.write_all(&inner, &head.template, output);
            output.add_marker(each.endfor_expr.strip);
        }
        output.add_marker(each.endfor_expr.strip);
    }
}
