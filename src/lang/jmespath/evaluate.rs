//! Runs a parsed query.

use std::cell::Cell;

use jmespath::ast::{Ast, Comparator};

use super::values::{as_number, boolean, is_same, is_unknown, known, list};
use super::{Error, Outcome, PLACEHOLDER, kyverno, standard};
use crate::base::source::Span;
use crate::base::yaml::{Node, Value};

const MAX_STEPS: usize = 1_000_000;
pub(super) const TOO_COSTLY: Error = Error::Unknown("a query exceeds the cost limit");

pub(super) struct Evaluator<'a> {
    query: &'a str,
    steps: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(query: &'a str) -> Evaluator<'a> {
        Evaluator { query, steps: Cell::new(0) }
    }

    fn spend(&self, steps: usize) -> Outcome<()> {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > MAX_STEPS { Err(TOO_COSTLY) } else { Ok(()) }
    }

    /// Pays for all that is in a new collection, which may hold one part many times.
    fn weighed(&self, node: Node) -> Outcome<Node> {
        let mut size = 0;
        node.walk(&mut |part| size += 1 + part.text().len() / 16);
        self.spend(size).map(|()| node)
    }

    pub fn run(&self, ast: &Ast, data: &Node) -> Outcome<Node> {
        self.spend(1)?;
        Ok(match ast {
            Ast::Identity { .. } => data.clone(),
            Ast::Literal { value, .. } => Node::from_json(&serde_json::to_value(&**value).unwrap_or_default()),
            Ast::Field { .. } | Ast::Index { .. } | Ast::Slice { .. } if is_unknown(data) => data.clone(),
            Ast::Field { name, .. } => match data.as_map() {
                Some(map) => map.get(name).cloned().ok_or_else(|| Error::NoKey(name.into()))?,
                None => Node::default(),
            },
            Ast::Index { idx, .. } => {
                let position = if *idx < 0 { data.items().len() as i64 + i64::from(*idx) } else { i64::from(*idx) };
                usize::try_from(position).ok().and_then(|it| data.items().get(it)).cloned().unwrap_or_default()
            }
            Ast::Slice { start, stop, step, .. } => slice(data, *start, *stop, *step)?,
            // The parser has one node for `a.b` and `a | b`.
            Ast::Subexpr { offset, lhs, rhs } if self.query.as_bytes().get(*offset) == Some(&b'|') => {
                self.or_null(rhs, &self.or_null(lhs, data)?)?
            }
            Ast::Subexpr { lhs, rhs, .. } => self.run(rhs, &self.run(lhs, data)?)?,
            Ast::Or { lhs, rhs, .. } => match self.or_null(lhs, data)? {
                first if is_unknown(&first) || is_truthy(&first)? => first,
                _ => self.or_null(rhs, data)?,
            },
            Ast::And { lhs, rhs, .. } => match self.or_null(lhs, data)? {
                first if is_truthy(&first)? => self.run(rhs, data)?,
                first => first,
            },
            Ast::Not { node, .. } => boolean(!is_truthy(&self.or_null(node, data)?)?),
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                compare(comparator, &self.or_null(lhs, data)?, &self.or_null(rhs, data)?)?
            }
            Ast::Condition { predicate, then, .. } => match is_truthy(&self.or_null(predicate, data)?)? {
                true => self.or_null(then, data)?,
                false => Node::default(),
            },
            Ast::Projection { lhs, rhs, .. } => self.project(&self.collection(lhs, data)?, rhs)?,
            Ast::Flatten { node, .. } => match self.collection(node, data)?.as_list() {
                Some(items) => {
                    list(items.iter().flat_map(|it| it.as_list().unwrap_or(std::slice::from_ref(it))).cloned())
                }
                None => Node::default(),
            },
            Ast::ObjectValues { node, .. } => match self.collection(node, data)?.as_map() {
                Some(map) => list(map.0.iter().map(|entry| entry.value.clone())),
                None => Node::default(),
            },
            Ast::MultiList { .. } | Ast::MultiHash { .. } if data.is_null() => Node::default(),
            Ast::MultiList { elements, .. } => self.weighed(list(self.each(elements, data)?))?,
            Ast::MultiHash { elements, .. } => {
                let fields = elements.iter().map(|pair| Ok((&pair.key, self.or_null(&pair.value, data)?)));
                self.weighed(Node::fields(fields.collect::<Outcome<Vec<_>>>()?, Span::NONE))?
            }
            Ast::Function { name, args, .. } => self.weighed(self.call(name, args, data)?)?,
            Ast::Expref { .. } => return Err(Error::Failed("`&` stands outside a function".to_owned())),
        })
    }

    /// Everywhere but in a plain path, a key that is not there is null.
    pub fn or_null(&self, ast: &Ast, data: &Node) -> Outcome<Node> {
        match self.run(ast, data) {
            Err(Error::NoKey(_)) => Ok(Node::default()),
            other => other,
        }
    }

    fn collection(&self, ast: &Ast, data: &Node) -> Outcome<Node> {
        Some(self.or_null(ast, data)?).filter(|node| !is_unknown(node)).ok_or(PLACEHOLDER)
    }

    fn each(&self, asts: &[Ast], data: &Node) -> Outcome<Vec<Node>> {
        asts.iter().map(|ast| self.or_null(ast, data)).collect()
    }

    fn project(&self, collection: &Node, ast: &Ast) -> Outcome<Node> {
        let Some(items) = collection.as_list() else { return Ok(Node::default()) };
        let results = items.iter().map(|item| self.or_null(ast, item)).collect::<Outcome<Vec<_>>>()?;
        Ok(list(results.into_iter().filter(|result| !result.is_null())))
    }

    fn call(&self, name: &str, arguments: &[Ast], data: &Node) -> Outcome<Node> {
        if let [Ast::Expref { ast, .. }, items] | [items, Ast::Expref { ast, .. }] = arguments {
            let items = self.collection(items, data)?;
            let keys = items.items().iter().map(|item| self.or_null(ast, item)).collect::<Outcome<Vec<_>>>()?;
            return standard::call_with_keys(name, &items, keys);
        }
        let arguments = self.each(arguments, data)?;
        // These look only at the top of what they are given.
        let is_shallow =
            matches!(name, "keys" | "length" | "not_null" | "to_array" | "type" | "values" | "items" | "merge");
        for argument in &arguments {
            match is_shallow {
                true if is_unknown(argument) => return Err(PLACEHOLDER),
                true => {}
                false => _ = known(argument)?,
            }
        }
        standard::call(name, &arguments).unwrap_or_else(|| kyverno::call(name, &arguments))
    }
}

fn is_truthy(node: &Node) -> Outcome<bool> {
    Ok(match &node.value {
        _ if is_unknown(node) => return Err(PLACEHOLDER),
        Value::Scalar(_) => !node.is_null() && node.as_bool() != Some(false) && node.as_string() != Some(""),
        _ => node.children().next().is_some(),
    })
}

fn compare(comparator: &Comparator, left: &Node, right: &Node) -> Outcome<Node> {
    if !left.is_null() && !right.is_null() {
        known(left).and(known(right))?;
    } else if is_unknown(left) || is_unknown(right) {
        return Err(PLACEHOLDER);
    }
    Ok(match (comparator, as_number(left).zip(as_number(right))) {
        (Comparator::Equal, _) => boolean(is_same(left, right)),
        (Comparator::NotEqual, _) => boolean(!is_same(left, right)),
        (_, None) => Node::default(),
        (Comparator::LessThan, Some((left, right))) => boolean(left < right),
        (Comparator::LessThanEqual, Some((left, right))) => boolean(left <= right),
        (Comparator::GreaterThan, Some((left, right))) => boolean(left > right),
        (Comparator::GreaterThanEqual, Some((left, right))) => boolean(left >= right),
    })
}

/// As in Python.
fn slice(data: &Node, start: Option<i32>, stop: Option<i32>, step: i32) -> Outcome<Node> {
    let Some(items) = data.as_list() else { return Ok(Node::default()) };
    let length = items.len() as i64;
    let (lowest, highest) = if step < 0 { (-1, length - 1) } else { (0, length) };
    let bound = |written: i32| (i64::from(written) + if written < 0 { length } else { 0 }).clamp(lowest, highest);
    let positions: Vec<i64> = match step {
        0 => return Err(Error::Failed("the step of a slice is 0".to_owned())),
        1.. => (start.map_or(lowest, bound)..stop.map_or(highest, bound)).collect(),
        _ => (stop.map_or(lowest, bound) + 1..=start.map_or(highest, bound)).rev().collect(),
    };
    Ok(list(positions.into_iter().step_by(step.unsigned_abs() as usize).map(|it| items[it as usize].clone())))
}
