//! Fills a generator's parameters into the template of an ApplicationSet.

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Entry, Node, Scalar};
use crate::lang::template::{ListKind, Machine, MapKind, Trees, Usage, Value};

/// Functions that only Argo CD has.
const OWN_FUNCTIONS: [&str; 2] = ["normalize", "slugify"];

pub struct Templates {
    /// `goTemplate: true`: Go templates with Sprig, as in Helm. Otherwise `{{name}}` is only replaced.
    pub are_go: bool,
    /// `missingkey=error`.
    is_strict: bool,
    trees: Trees,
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

/// The text between each pair of double braces.
fn actions(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0))
}

/// The last function in a template that only Argo CD has, and where it is called.
pub fn unknown_function(template: &Node) -> Option<(&str, Span)> {
    let mut unknown = None;
    template.walk(&mut |node| {
        let mut words = actions(node.text()).flat_map(|action| action.split([' ', '|', '(', ')']));
        if let Some(name) = words.find(|word| OWN_FUNCTIONS.contains(word)) {
            unknown = Some((name, node.span));
        }
    });
    unknown
}

impl Templates {
    /// `spec` is the ApplicationSet's.
    pub fn new(spec: &Node) -> Templates {
        Templates {
            are_go: spec["goTemplate"].is_true(),
            is_strict: spec["goTemplateOptions"].items().iter().any(|option| option.text() == "missingkey=error"),
            trees: Trees::default(),
        }
    }

    /// Fills in a generator, and leaves as it is what cannot be filled in yet.
    pub fn fill_known(&self, node: &Node, parameters: &Node) -> Node {
        if node.as_map().is_none() {
            return self.fill(node, parameters).unwrap_or_else(|_| node.clone());
        }
        let mut entries = node.entries().to_vec();
        for entry in entries.iter_mut().filter(|entry| entry.key != "values" && entry.key != "template") {
            entry.value = self.fill_known(&entry.value, parameters);
        }
        Node::map(entries, node.span)
    }

    /// Fills in every string and key of a tree.
    pub fn fill(&self, node: &Node, parameters: &Node) -> Result<Node, BuildError> {
        Ok(match &node.value {
            yaml::Value::Scalar(scalar) if scalar.text.contains("{{") => {
                let text = self.text(&scalar.text, node.span, parameters)?;
                Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, node.span)
            }
            yaml::Value::Scalar(_) => node.clone(),
            yaml::Value::List(items) => {
                Node::list(items.iter().map(|item| self.fill(item, parameters)).collect::<Result<_, _>>()?, node.span)
            }
            yaml::Value::Map(_) => {
                let mut entries = Vec::new();
                for Entry { key, key_span, value } in node.entries() {
                    let key = self.text(key, *key_span, parameters)?.into();
                    entries.push(Entry { key, key_span: *key_span, value: self.fill(value, parameters)? });
                }
                Node::map(entries, node.span)
            }
        })
    }

    fn text(&self, text: &str, span: Span, parameters: &Node) -> Result<String, BuildError> {
        if !self.are_go || !text.contains("{{") {
            return Ok(replace_names(text, parameters));
        }
        self.run_go(text, parameters).map_err(|reason| {
            let finding = Finding::error(span, format!("this template fails: {reason}"))
                .key("application-template", &[])
                .label(parameters.span, "with these parameters")
                .note(format!("the parameters are: {}", wording::list(parameters.keys())));
            BuildErrorKind::Invalid.with(finding)
        })
    }

    fn run_go(&self, text: &str, parameters: &Node) -> Result<String, String> {
        if self.is_strict
            && let Some(missing) = missing_parameter(text, parameters)
        {
            return Err(format!("there is no parameter `{missing}`"));
        }
        let output = Machine::new(&self.trees, Usage::default()).inline(&text.into(), &value(parameters));
        output.map(|output| output.str().to_owned()).map_err(|failure| failure.message)
    }
}

/// The first field that a Go template prints and that is no parameter.
fn missing_parameter<'a>(text: &'a str, parameters: &Node) -> Option<&'a str> {
    let actions = actions(text).map(|action| action.trim_matches(['-', ' ']));
    // Inside a block, a field may belong to something other than the parameters.
    if actions.clone().any(|action| action == "end") {
        return None;
    }
    actions
        .filter_map(|action| action.strip_prefix('.'))
        .filter(|field| !field.is_empty() && field.chars().all(|c| c.is_alphanumeric() || "._".contains(c)))
        .find(|field| parameter(parameters, field).is_none())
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
        yaml::Value::Map(map) => {
            Value::map(MapKind::Any, map.0.iter().map(|entry| (entry.key.clone(), value(&entry.value))))
        }
    }
}
