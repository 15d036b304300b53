//! Reads and compiles a file of policies.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::message::Template;
use super::{Policy, compile, compile_error, view};
use crate::base::config::{FormatVersion, Match};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{File, Files};
use crate::base::yaml::{self, Node, Spanned};
use crate::kube::selector::Selector;
use crate::lang::cel::{CompileError, Program, Type};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Written {
    /// The format of this file.
    #[serde(rename = "version")]
    _version: Option<FormatVersion>,
    /// Expressions by name, for all its policies.
    #[serde(default)]
    variables: Node,
    /// Each is a rule of its own.
    #[cfg_attr(test, schemars(with = "Vec<WrittenPolicy>"))]
    policies: Vec<Node>,
}

// Its strings are read from the node, which knows how they are quoted.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the fields are here for their names and types to be checked")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Policy"))]
struct WrittenPolicy {
    /// The rule is `policy/ID`.
    id: Spanned<String>,
    severity: Option<Severity>,
    description: Option<String>,
    #[serde(default, rename = "match")]
    matches: Match,
    #[serde(default)]
    exclude: Vec<Match>,
    #[serde(default)]
    variables: Node,
    /// A further condition on the object.
    when: Option<String>,
    /// A list. The expression is evaluated for each `item` of it.
    each: Option<String>,
    /// What must be true, in CEL.
    expression: String,
    /// What a finding points at, such as `spec.replicas`.
    field: Option<String>,
    /// `{{ … }}` holds an expression.
    message: String,
    help: Option<String>,
    /// For `seaworthy test`. Each is an object, or a list of objects.
    examples: Option<Examples>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Examples {
    valid: Vec<Node>,
    invalid: Vec<Node>,
}

/// The rules of this family that are no policies.
const RESERVED: [&str; 2] = ["denied", "invalid"];

type Read<T> = Result<T, Box<Finding>>;
type Variables = Vec<Arc<(String, Program)>>;

/// Each policy, or what is wrong with it. One fault does not stop the others.
pub fn read(files: &Files, file: &File, pack: Option<&'static str>) -> Vec<Read<Policy>> {
    let shared = yaml::own_file(file).and_then(|root| {
        if root.get("policies").is_none() {
            let finding =
                Finding::error(root.span.or(file.whole()), "this is not a file of policies").key("not-policies", &[]);
            return Err(Box::new(finding.help("it must have a `policies` key with a list of them")));
        }
        let written: Written = yaml::deserialize(&root)?;
        Ok((variables(files, &written.variables, Vec::new())?, written.policies))
    });
    match shared {
        Ok((shared, policies)) => policies.into_iter().map(|node| policy(files, node, &shared, pack)).collect(),
        Err(finding) => vec![Err(finding)],
    }
}

fn declared(variables: &Variables) -> Vec<&str> {
    view::DECLARED.into_iter().chain(variables.iter().map(|variable| variable.0.as_str())).collect()
}

/// Compiles variables, each of which may use those before it.
fn variables(files: &Files, written: &Node, mut known: Variables) -> Read<Variables> {
    if !written.is_null() && written.as_map().is_none() {
        let finding = Finding::error(written.span, "`variables` must be a map from names to expressions");
        return Err(Box::new(finding.key("variables-not-a-map", &[])));
    }
    for entry in written.entries() {
        let name = format!("variables.{}", entry.key);
        if known.iter().any(|earlier| earlier.0 == name) {
            let finding = Finding::error(entry.key_span, format!("`{name}` is defined twice"));
            return Err(Box::new(finding.key("repeated-variable", &[&name])));
        }
        let program = Program::compile(entry.value.text(), &declared(&known));
        known.push(Arc::new((name, program.map_err(|error| compile_error(files, &entry.value, &error))?)));
    }
    Ok(known)
}

fn policy(files: &Files, node: Node, shared: &Variables, pack: Option<&'static str>) -> Read<Policy> {
    let WrittenPolicy { id, severity, matches, exclude, variables: own, .. } = yaml::deserialize(&node)?;
    check_id(&id)?;
    exclude.iter().chain([&matches]).try_for_each(check_selector)?;
    let variables = variables(files, &own, shared.clone())?;
    let declared = declared(&variables);
    let without_item: Vec<&str> = declared.iter().copied().filter(|name| *name != "item").collect();
    let declared = if node["each"].is_null() { &without_item } else { &declared };
    Ok(Policy {
        name: format!("policy/{}", id.value),
        pack,
        severity: severity.unwrap_or(Severity::Error),
        span: id.span,
        matches: vec![matches],
        excludes: exclude,
        when: compile_optional(files, &node["when"], |text| compile(text, &without_item, Type::Bool))?,
        each: compile_optional(files, &node["each"], |text| compile(text, &without_item, Type::List))?,
        expression: compile_string(files, &node["expression"], |text| compile(text, declared, Type::Bool))?,
        field: compile_optional(files, &node["field"], |text| field(text, declared))?,
        message: compile_string(files, &node["message"], |text| Template::compile(text, declared))?,
        variables: variables.clone(),
        node: node.clone(),
        page: OnceLock::new(),
    })
}

/// Reports an error at its place in `string`.
fn compile_string<T>(files: &Files, string: &Node, compile: impl Fn(&str) -> Result<T, CompileError>) -> Read<T> {
    compile(string.text()).map_err(|error| Box::new(compile_error(files, string, &error)))
}

fn compile_optional(
    files: &Files,
    string: &Node,
    compile: impl Fn(&str) -> Result<Program, CompileError>,
) -> Read<Option<Program>> {
    string.as_str().map(|_| compile_string(files, string, compile)).transpose()
}

fn check_id(id: &Spanned<String>) -> Read<()> {
    let (code, complaint) = match id.value.as_str() {
        id if RESERVED.contains(&id) => ("reserved-id", "is the name of a built-in rule"),
        id if id.split(['-', '.']).all(is_word) => return Ok(()),
        _ => ("invalid-id", "must be letters and digits with dashes between them, such as team-label"),
    };
    Err(Box::new(Finding::error(id.span, format!("the id `{}` {complaint}", id.value)).key(code, &[&id.value])))
}

pub fn check_selector(matches: &Match) -> Read<()> {
    let Some(labels) = &matches.labels else { return Ok(()) };
    let Err(message) = Selector::parse(&labels.value) else { return Ok(()) };
    let finding = Finding::error(labels.span, message).key("invalid-selector", &[]);
    Err(Box::new(finding.help("write it as for kubectl: `app=web,!legacy`")))
}

/// A path that starts with no variable starts at the object.
fn field(text: &str, declared: &[&str]) -> Result<Program, CompileError> {
    if let Some(offset) = text.find("[*]") {
        let message = "a field is one place; put the list under `each`, and write `item.NAME` here".to_owned();
        return Err(CompileError { offset, message, is_unsupported: false });
    }
    let first = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or("");
    let is_call = text[first.len()..].starts_with('(');
    let prefix =
        if is_call || ["", "variables", "item"].contains(&first) || declared.contains(&first) { "" } else { "object." };
    Program::compile(&format!("{prefix}{text}"), declared)
        .map_err(|error| CompileError { offset: error.offset.saturating_sub(prefix.len()), ..error })
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
