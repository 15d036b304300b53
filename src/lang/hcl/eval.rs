//! Works out the values of expressions, as far as the repository determines them.
//!
//! What only a plan knows, such as an attribute of a cloud resource, is the text [`UNKNOWN`]. A string may hold it in
//! part. Every value keeps the span of the expression or file that it came from.

use std::cell::{Cell, RefCell};
use std::path::Path;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, Object, ObjectKey, Traversal, TraversalOperator, UnaryOperator,
};
use hcl_edit::structure::{Body, Structure};
use rustc_hash::FxHashMap;

use super::{Block, Module};
use crate::base::source::{File, Files, Span, path};
use crate::base::yaml::{Entry, Kind, Node, Scalar};

pub const UNKNOWN: &str = crate::base::placeholder::UNKNOWN;

/// Past these limits a value is unknown. Locals can each repeat the next many times.
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 150;
const MAX_INSTANCES: usize = 200;

/// The functions that a tool adds to Terraform's. Each gets its name, its arguments and the place of the call.
pub type Functions<'a> = &'a dyn Fn(&str, &[Node], Span) -> Option<Node>;

/// One use of a module, with the values that its variables get.
pub struct Scope<'a> {
    pub(super) files: &'a Files,
    module: &'a Module,
    directory: &'a Path,
    /// The directory that Terraform runs in. Relative paths start there.
    pub root: &'a Path,
    inputs: Node,
    pub functions: Option<Functions<'a>>,
    /// Locals and resources by their addresses. None while one is being worked out.
    named: RefCell<FxHashMap<String, Option<Node>>>,
    /// Each result of `yamlencode` and `jsonencode`, with its argument.
    pub(super) encoded: RefCell<Vec<(Node, Node)>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

/// Where an expression stands.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub file: &'a File,
    /// Such as `each`, or the variables of a `for` or a template. Later ones hide earlier ones.
    pub names: Vec<(String, Node)>,
}

impl<'a> Place<'a> {
    pub fn of(file: &'a File) -> Place<'a> {
        Place { file, names: Vec::new() }
    }

    pub fn span(&self, item: &impl hcl_edit::Span) -> Span {
        item.span().map_or(Span::NONE, |range| self.file.span(range))
    }

    pub fn with(&self, name: &str, value: Node) -> Place<'a> {
        let mut inner = self.clone();
        inner.names.push((name.to_owned(), value));
        inner
    }
}

pub fn unknown(span: Span) -> Node {
    Node::string(UNKNOWN, span)
}

/// Whether the value is unknown, or is a string with an unknown part.
pub fn is_unknown(value: &Node) -> bool {
    value.text().contains(UNKNOWN)
}

pub(super) fn literal(value: impl ToString, span: Span) -> Node {
    Node::scalar(Scalar::plain(value.to_string()), span)
}

/// The keys and values of a list or a map, in Terraform's order. None for anything else.
pub(super) fn pairs(collection: &Node) -> Option<Vec<(Node, Node)>> {
    if let Some(items) = collection.as_list() {
        return Some(items.iter().enumerate().map(|(index, item)| (literal(index, item.span), item.clone())).collect());
    }
    let mut entries: Vec<&Entry> = collection.as_map()?.0.iter().collect();
    entries.sort_by_key(|entry| &entry.key);
    Some(entries.iter().map(|entry| (Node::string(entry.key.clone(), entry.key_span), entry.value.clone())).collect())
}

impl<'a> Scope<'a> {
    /// `inputs` is a map of the variables that a caller or a `.tfvars` file sets.
    pub fn new(files: &'a Files, module: &'a Module, directory: &'a Path, root: &'a Path, inputs: Node) -> Scope<'a> {
        Scope {
            files,
            module,
            directory,
            root,
            inputs,
            functions: None,
            named: RefCell::default(),
            encoded: RefCell::default(),
            steps: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    /// The block's content as a map, once for each item of its `for_each` or `count`. Nested blocks of one name are a
    /// list. A block that a variable switches off still counts once, since a caller may switch it on.
    pub fn instances(&self, block: &Block) -> Vec<Node> {
        let place = Place::of(&block.file);
        let span = block.body.span;
        let attribute = |name: &str| self.attribute(block, name);
        let mut places = Vec::new();
        if let Some(collection) = attribute("for_each") {
            for (key, value) in pairs(&collection).unwrap_or_default() {
                // A list stands for a set, whose items are their own keys.
                let key = if collection.as_list().is_some() { value.clone() } else { key };
                places.push(place.with("each", Node::fields([("key", key), ("value", value)], span)));
            }
        } else if let Some(count) = attribute("count") {
            if block.body["count"].text() == "0" {
                return Vec::new();
            }
            for index in 0..count.text().parse().unwrap_or(1).min(MAX_INSTANCES) {
                places.push(place.with("count", Node::fields([("index", literal(index, span))], span)));
            }
        }
        if places.is_empty() {
            places.push(place);
        }
        places.iter().take(MAX_INSTANCES).map(|place| self.content(place, block)).collect()
    }

    /// The block's content with that of its overrides laid over it.
    fn content(&self, place: &Place, block: &Block) -> Node {
        let mut content = match &block.syntax {
            Some(syntax) => self.body(place, syntax, block.body.span),
            None => without_expressions(&block.body),
        };
        for over in &block.overrides {
            for entry in self.content(&Place { file: &over.file, ..place.clone() }, over).entries() {
                content.make_map(&[], Span::NONE).insert(entry.clone());
            }
        }
        content
    }

    /// The tree that `text` encodes, if it is the result of `yamlencode` or `jsonencode`. That has the better spans.
    pub fn decoded(&self, text: &Node) -> Option<Node> {
        let encoded = self.encoded.borrow();
        encoded.iter().find(|(known, _)| known.span == text.span && known == text).map(|(_, tree)| tree.clone())
    }

    pub(super) fn body(&self, place: &Place, body: &Body, span: Span) -> Node {
        let mut node = Node::map(Vec::new(), span);
        let map = node.make_map(&[], span);
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => map.insert(Entry {
                    key: attribute.key.as_str().into(),
                    key_span: place.span(&attribute.key),
                    value: self.value(place, &attribute.value),
                }),
                Structure::Block(block) => {
                    let (name, more) = self.nested(place, block);
                    let mut items = map.get(name).map_or(Vec::new(), |earlier| earlier.items().to_vec());
                    items.extend(more);
                    map.set(name, Node::list(items, place.span(block)));
                }
            }
        }
        node
    }

    /// The name and the contents of a nested block. A `dynamic` one may stand for any number.
    fn nested<'b>(&self, place: &Place, block: &'b hcl_edit::structure::Block) -> (&'b str, Vec<Node>) {
        let span = place.span(block);
        let Some(name) = block.labels.first().filter(|_| block.has_ident("dynamic")) else {
            return (block.ident.as_str(), vec![self.body(place, &block.body, span)]);
        };
        let collection = block.body.get_attribute("for_each").map(|found| self.value(place, &found.value));
        let iterator = block.body.get_attribute("iterator").and_then(|found| found.value.as_variable());
        let (Some(items), Some(content)) =
            (collection.as_ref().and_then(pairs), block.body.get_blocks("content").next())
        else {
            return (name.as_str(), vec![unknown(span)]);
        };
        let contents = items.into_iter().map(|(key, value)| {
            let each = Node::fields([("key", key), ("value", value)], span);
            self.body(&place.with(iterator.map_or(name.as_str(), |it| it.as_str()), each), &content.body, span)
        });
        (name.as_str(), contents.collect())
    }

    pub(super) fn value(&self, place: &Place, expression: &Expression) -> Node {
        let span = place.span(expression);
        if !self.take_step() || self.depth.get() > MAX_DEPTH {
            return unknown(span);
        }
        self.depth.set(self.depth.get() + 1);
        let value = self.known_value(place, expression, span);
        self.depth.set(self.depth.get() - 1);
        value.unwrap_or_else(|| unknown(span))
    }

    /// False once the module has taken too long.
    pub(super) fn take_step(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() <= MAX_STEPS
    }

    fn known_value(&self, place: &Place, expression: &Expression, span: Span) -> Option<Node> {
        Some(match expression {
            Expression::Null(_) => Node::null(span),
            Expression::Bool(_) | Expression::Number(_) => literal(place.file.slice(span).trim(), span),
            Expression::String(text) => Node::string(text.as_str(), span),
            Expression::Array(items) => Node::list(items.iter().map(|item| self.value(place, item)), span),
            Expression::Object(object) => self.object(place, object, span)?,
            Expression::StringTemplate(template) => self.template(place, template.iter(), None, span),
            Expression::HeredocTemplate(heredoc) => {
                self.template(place, heredoc.template.iter(), heredoc.indent(), span)
            }
            Expression::Parenthesis(inner) => self.value(place, inner.inner()),
            Expression::Variable(name) => place.names.iter().rfind(|(known, _)| known == name.as_str())?.1.clone(),
            Expression::Conditional(choice) => match self.value(place, &choice.cond_expr).as_bool()? {
                true => self.value(place, &choice.true_expr),
                false => self.value(place, &choice.false_expr),
            },
            Expression::FuncCall(call) => self.call(place, call, span)?,
            Expression::Traversal(traversal) => self.traverse(place, traversal)?,
            Expression::UnaryOp(operation) => {
                let operand = self.value(place, &operation.expr);
                match *operation.operator {
                    UnaryOperator::Not => literal(!operand.as_bool()?, span),
                    UnaryOperator::Neg => literal(-number(&operand)?, span),
                }
            }
            Expression::BinaryOp(operation) => self.binary(place, operation, span)?,
            Expression::ForExpr(each) => self.comprehension(place, each, span)?,
        })
    }

    fn object(&self, place: &Place, object: &Object, span: Span) -> Option<Node> {
        let mut node = Node::map(Vec::new(), span);
        for (key, value) in object.iter() {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str().into(),
                ObjectKey::Expression(name) => self.value(place, name).as_scalar()?.text.clone(),
            };
            let entry = Entry { key: name, key_span: place.span(key), value: self.value(place, value.expr()) };
            node.make_map(&[], span).insert(entry);
        }
        Some(node)
    }

    fn binary(&self, place: &Place, operation: &BinaryOp, span: Span) -> Option<Node> {
        let left = self.value(place, &operation.lhs_expr);
        let right = self.value(place, &operation.rhs_expr);
        if is_unknown(&left) || is_unknown(&right) {
            return None;
        }
        Some(match *operation.operator {
            BinaryOperator::Eq => literal(left == right, span),
            BinaryOperator::NotEq => literal(left != right, span),
            BinaryOperator::And => literal(left.as_bool()? && right.as_bool()?, span),
            BinaryOperator::Or => literal(left.as_bool()? || right.as_bool()?, span),
            BinaryOperator::Less => literal(number(&left)? < number(&right)?, span),
            BinaryOperator::LessEq => literal(number(&left)? <= number(&right)?, span),
            BinaryOperator::Greater => literal(number(&left)? > number(&right)?, span),
            BinaryOperator::GreaterEq => literal(number(&left)? >= number(&right)?, span),
            BinaryOperator::Plus => literal(number(&left)? + number(&right)?, span),
            BinaryOperator::Minus => literal(number(&left)? - number(&right)?, span),
            BinaryOperator::Mul => literal(number(&left)? * number(&right)?, span),
            BinaryOperator::Div => literal(number(&left)? / number(&right).filter(|it| *it != 0.0)?, span),
            BinaryOperator::Mod => literal(number(&left)? % number(&right).filter(|it| *it != 0.0)?, span),
        })
    }

    fn comprehension(&self, place: &Place, each: &ForExpr, span: Span) -> Option<Node> {
        let mut items = Vec::new();
        let mut map = Node::map(Vec::new(), span);
        for (key, value) in pairs(&self.value(place, &each.intro.collection_expr)).filter(|_| !each.grouping)? {
            let mut inner = place.with(each.intro.value_var.as_str(), value);
            inner.names.extend(each.intro.key_var.iter().map(|name| (name.as_str().to_owned(), key.clone())));
            if let Some(condition) = &each.cond
                && !self.value(&inner, &condition.expr).as_bool()?
            {
                continue;
            }
            let value = self.value(&inner, &each.value_expr);
            match each.key_expr.as_ref().map(|key| self.value(&inner, key)) {
                Some(key) => {
                    map.make_map(&[], span).insert(Entry { key: key.text().into(), key_span: key.span, value })
                }
                None => items.push(value),
            }
        }
        Some(if each.key_expr.is_some() { map } else { Node::list(items, span) })
    }

    fn traverse(&self, place: &Place, traversal: &Traversal) -> Option<Node> {
        let mut steps = Vec::new();
        for operator in &traversal.operators {
            steps.push(match operator.value() {
                TraversalOperator::GetAttr(name) => name.as_str().to_owned(),
                TraversalOperator::Index(index) => self.value(place, index).text().to_owned(),
                TraversalOperator::LegacyIndex(index) => index.value().to_string(),
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => return None,
            });
        }
        let root = traversal.expr.as_variable().map(|name| name.as_str());
        let (start, rest) = match root.filter(|root| place.names.iter().all(|(known, _)| known != root)) {
            Some(root) => (self.global(root, steps.first()?, place.span(traversal))?, &steps[1..]),
            None => (self.value(place, &traversal.expr), &steps[..]),
        };
        let found = rest.iter().try_fold(&start, |node, step| match node.as_list() {
            Some(items) => items.get(step.parse::<usize>().ok()?),
            None => node.get(step),
        });
        found.cloned()
    }

    /// The value of `root.name`.
    fn global(&self, root: &str, name: &str, span: Span) -> Option<Node> {
        match (root, name) {
            ("path", "module") if self.directory != self.root => {
                return Some(Node::string(path::relative(self.root, self.directory), span));
            }
            ("path", _) => return Some(Node::string(".", span)),
            ("var", _) if let Some(given) = self.inputs.get(name) => return Some(given.clone()),
            _ => {}
        }
        let address = format!("{root}.{name}");
        if let Some(known) = self.named.borrow().get(&address) {
            return known.clone();
        }
        self.named.borrow_mut().insert(address.clone(), None);
        let value = self.declared(root, name).filter(|value| !value.is_huge());
        self.named.borrow_mut().insert(address, value.clone());
        value
    }

    fn declared(&self, root: &str, name: &str) -> Option<Node> {
        match root {
            "local" => self.module.blocks("locals", &[]).find_map(|block| self.attribute(block, name)),
            "var" => {
                let default = self.attribute(self.module.blocks("variable", &[name]).next()?, "default")?;
                // A blank default in a root module waits for `-var` or the environment.
                let is_blank = default.is_null() || default.as_str() == Some("");
                (!is_blank || self.directory != self.root).then_some(default)
            }
            resource_type => {
                let block = self.module.blocks("resource", &[resource_type, name]).next()?;
                let instances = self.instances(block);
                match block.body.get("count") {
                    Some(_) => Some(Node::list(instances, block.body.span)),
                    None => instances.into_iter().next().filter(|_| block.body.get("for_each").is_none()),
                }
            }
        }
    }

    /// None if the block does not set it.
    pub fn attribute(&self, block: &Block, name: &str) -> Option<Node> {
        let overridden = block.overrides.iter().rev().find_map(|over| self.attribute(over, name));
        overridden.or_else(|| match &block.syntax {
            Some(syntax) => Some(self.value(&Place::of(&block.file), &syntax.get_attribute(name)?.value)),
            None => block.body.get(name).map(without_expressions),
        })
    }
}

/// A value of a JSON file, in which each string with an expression is unknown.
fn without_expressions(value: &Node) -> Node {
    value
        .rewrite(&mut |node, _| node.text().contains("${").then(|| unknown(node.span)))
        .unwrap_or_else(|| value.clone())
}

pub(super) fn number(value: &Node) -> Option<f64> {
    let scalar = value.as_scalar().filter(|scalar| scalar.kind != Kind::Null)?;
    scalar.text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The variables that a `.tfvars` file sets. None if it is not HCL.
pub fn variables_in(files: &Files, file: &File) -> Option<Node> {
    let body = hcl_edit::parser::parse_body(&file.text).ok()?;
    let module = Module::default();
    let directory = path::parent(&file.path);
    Some(Scope::new(files, &module, directory, directory, Node::default()).body(&Place::of(file), &body, file.whole()))
}
