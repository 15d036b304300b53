//! Finds the names that a block's expressions read, such as `module.network.id`.

use hcl_edit::expr::{ForExpr, FuncCall, Traversal, TraversalOperator};
use hcl_edit::visit::{self, Visit};

use super::Block;
use crate::base::source::{File, Span};

#[derive(Debug)]
pub struct Reference {
    /// The names between the dots, after the first. Indices and splats are left out.
    pub names: Vec<String>,
    /// How many names come before the first index or splat. None if there is none.
    pub indexed_after: Option<usize>,
    pub span: Span,
    /// It stands in `try` or `can`, which catch a missing attribute.
    pub is_tried: bool,
}

struct Finder<'a> {
    file: &'a File,
    root: &'a str,
    is_tried: bool,
    found: Vec<Reference>,
}

impl Block {
    /// Those that start with `root`. A block in JSON has none.
    pub fn references(&self, root: &str) -> Vec<Reference> {
        let mut finder = Finder { file: &self.file, root, is_tried: false, found: Vec::new() };
        if let Some(body) = self.syntax.as_ref().filter(|_| self.overrides.is_empty()) {
            finder.visit_body(body);
        }
        finder.found
    }
}

impl Visit for Finder<'_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        let was_tried = self.is_tried;
        self.is_tried |= matches!(call.name.name.as_str(), "try" | "can");
        visit::visit_func_call(self, call);
        self.is_tried = was_tried;
    }

    fn visit_for_expr(&mut self, each: &ForExpr) {
        let mut variables = each.intro.key_var.iter().chain([&each.intro.value_var]);
        if variables.all(|variable| variable.as_str() != self.root) {
            visit::visit_for_expr(self, each);
        }
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        if traversal.expr.as_variable().is_some_and(|root| root.as_str() == self.root) {
            let span = hcl_edit::Span::span(traversal).map_or(Span::NONE, |range| self.file.span(range));
            let mut reference = Reference { names: Vec::new(), indexed_after: None, span, is_tried: self.is_tried };
            for operator in &traversal.operators {
                match operator.value() {
                    TraversalOperator::GetAttr(name) => reference.names.push(name.as_str().to_owned()),
                    _ => reference.indexed_after = reference.indexed_after.or(Some(reference.names.len())),
                }
            }
            self.found.push(reference);
        }
        visit::visit_traversal(self, traversal);
    }
}
