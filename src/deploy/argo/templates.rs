//! Fills a generator's parameters into the template of an ApplicationSet (applicationset/utils/utils.go, 3.6).

use super::functions;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Entry, Node, Scalar};
use crate::lang::template::{ListKind, Machine, MapKind, Trees, Usage, Value};

pub struct Templates {
    /// `goTemplate: true`: Go templates with Sprig. Otherwise `{{name}}` is only replaced.
    pub are_go: bool,
    /// With the set's `goTemplateOptions`.
    trees: Trees,
    /// With `missingkey=error`.
    strict_trees: Trees,
}

/// The parameter with this dotted name, whether it is one key or several.
pub fn parameter<'a>(parameters: &'a Node, name: &str) -> Option<&'a Node> {
    child(parameters, name).or_else(|| {
        name.match_indices('.').find_map(|(at, _)| parameter(child(parameters, &name[..at])?, &name[at + 1..]))
    })
}

fn child<'a>(parameters: &'a Node, step: &str) -> Option<&'a Node> {
    parameters.get(step).or_else(|| parameters.items().get(step.parse::<usize>().ok()?))
}

impl Templates {
    /// `spec` is the ApplicationSet's.
    pub fn new(spec: &Node) -> Templates {
        let dialect = match spec["goTemplateOptions"].items().last().map(Node::text) {
            Some("missingkey=error") => &functions::STRICT,
            Some("missingkey=zero") => &functions::ZERO,
            _ => &functions::DEFAULT,
        };
        Templates {
            are_go: spec["goTemplate"].is_true(),
            trees: Trees::of(dialect),
            strict_trees: Trees::of(&functions::STRICT),
        }
    }

    /// Fills in the strings of a tree for which there are all the parameters, and leaves the others as they are.
    pub fn fill_known(&self, node: &Node, parameters: &Node) -> Node {
        let filled = node.rewrite(&mut |node, scalar| {
            let text = self.text(&self.strict_trees, &scalar.text, node.span, parameters).ok()?;
            (text != scalar.text).then(|| Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, node.span))
        });
        filled.unwrap_or_else(|| node.clone())
    }

    /// Fills the parameters of a matrix's first generator into its second (`RenderGeneratorParams`). The `values` are
    /// left for that generator to fill in.
    pub fn fill_generator(&self, generator: &Node, parameters: &Node) -> Result<Node, BuildError> {
        let mut entries = generator.entries().to_vec();
        for Entry { key, value, .. } in &mut entries {
            if key == "selector" {
                continue;
            }
            let mut fields = value.entries().to_vec();
            for field in &mut fields {
                field.value = match field.key.as_str() {
                    "values" | "template" => continue,
                    "generators" => self.fill_known(&field.value, parameters),
                    _ => self.fill(&field.value, parameters)?,
                };
            }
            *value = Node::map(fields, value.span);
        }
        Ok(Node::map(entries, generator.span))
    }

    /// Fills in every string and key of a tree.
    pub fn fill(&self, node: &Node, parameters: &Node) -> Result<Node, BuildError> {
        Ok(match &node.value {
            yaml::Value::Scalar(scalar) if scalar.text.contains("{{") => {
                let text = self.text(&self.trees, &scalar.text, node.span, parameters)?;
                Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, node.span)
            }
            yaml::Value::Scalar(_) => node.clone(),
            yaml::Value::List(items) => Node::list(
                items.iter().map(|item| self.fill(item, parameters)).collect::<Result<Vec<_>, _>>()?,
                node.span,
            ),
            yaml::Value::Map(_) => {
                let mut entries = Vec::new();
                for Entry { key, key_span, value } in node.entries() {
                    let key = self.text(&self.trees, key, *key_span, parameters)?.into();
                    entries.push(Entry { key, key_span: *key_span, value: self.fill(value, parameters)? });
                }
                Node::map(entries, node.span)
            }
        })
    }

    fn text(&self, trees: &Trees, text: &str, span: Span, parameters: &Node) -> Result<String, BuildError> {
        if !self.are_go || !text.contains("{{") {
            return Ok(replace_names(text, parameters));
        }
        let output = Machine::new(trees, Usage::default()).inline(&text.into(), &value(parameters));
        output.map(|output| output.str().to_owned()).map_err(|failure| {
            let finding = Finding::error(span, format!("this template fails: {}", failure.message));
            let finding = finding.key("application-template", &[]).maybe_help(failure.help);
            BuildErrorKind::Invalid.with(with_parameters(finding, parameters))
        })
    }
}

pub fn with_parameters(finding: Finding, parameters: &Node) -> Finding {
    finding
        .label(parameters.span, "with these parameters")
        .note(format!("the parameters are: {}", wording::list(parameters.keys())))
}

/// Replaces each `{{name}}`. A name that is no parameter stays as it is.
fn replace_names(text: &str, parameters: &Node) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once("{{")
        && let Some((name, after)) = inside.split_once("}}")
    {
        filled.push_str(before);
        match parameter(parameters, name.trim()).and_then(Node::as_str) {
            Some(value) => filled.push_str(value),
            None => filled.extend(["{{", name, "}}"]),
        }
        rest = after;
    }
    filled + rest
}

fn value(node: &Node) -> Value {
    match &node.value {
        yaml::Value::Scalar(scalar) => Value::of_scalar(scalar),
        yaml::Value::List(items) => Value::list(ListKind::Any, items.iter().map(value)),
        yaml::Value::Map(map) => Value::map(MapKind::Any, map.0.iter().map(|entry| (entry.key.clone(), field(entry)))),
    }
}

/// A cluster's labels and annotations are maps of strings, in which `index` finds "" for a key that is missing.
fn field(entry: &Entry) -> Value {
    let mut converted = value(&entry.value);
    if entry.key == "metadata" && entry.value.keys().eq(["labels", "annotations"]) {
        let maps = converted.entries().into_iter().map(|(key, map)| (key, map.retyped(MapKind::Strings)));
        converted = Value::map(MapKind::Any, maps);
    }
    converted
}
