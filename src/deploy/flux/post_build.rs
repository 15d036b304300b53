//! `postBuild`: gathers a Kustomization's variables, and puts them into its objects.
//!
//! Flux substitutes in YAML text that it has written itself, so `"${N}"` loses its quotes and may
//! become a number. Here that is done one scalar at a time, which keeps every origin.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::envsubst::{self, Variable};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::placeholder;
use crate::base::source::{Files, Quoting, Span};
use crate::base::yaml::{self, Entry, Layout, Node, Scalar, Spanned, Style, Value};
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::deploy::substitution::{Substitution, Use};
use crate::model::{Index, Lookup, Object};

/// A value that holds itself many times over could fill the memory.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
struct Variables {
    /// None for a value that is not known.
    values: BTreeMap<SmolStr, Spanned<Option<String>>>,
    /// Where each known value is written, and whether that is in a Secret.
    origins: BTreeMap<SmolStr, (Span, bool)>,
    /// A source may have any other variable too.
    is_open: bool,
}

fn gather(scope: &Scope, owner: &Object, applied: &Applied, facts: &mut Substitution) -> Variables {
    let post_build = &owner.spec()["postBuild"];
    let mut variables = Variables::default();
    for from in post_build["substituteFrom"].items() {
        let kind = from["kind"].text();
        let name = from["name"].text();
        // A Kustomization may hold its own source, once someone has applied that by hand.
        let mut own = Index::default();
        for object in applied.objects.iter().filter(|object| object.kind == kind || object.kind.ends_with("Secret")) {
            own.add(object.clone());
        }
        let found = scope.index.keys(kind, &owner.namespace, name);
        let keys = match (own.keys(kind, &owner.namespace, name), found) {
            (_, Lookup::Present(keys)) | (Lookup::Present(keys), _) => keys,
            (Lookup::Absent, Lookup::Absent) if from["optional"].is_true() => {
                facts
                    .absent_sources
                    .push(Spanned { value: format!("{kind}/{}/{name}", owner.namespace), span: from.span_of("name") });
                continue;
            }
            _ => {
                variables.is_open = true;
                continue;
            }
        };
        variables.is_open |= keys.open.is_some() || keys.known.iter().any(|key| key.value.contains('$'));
        // `LoadVariables` in fluxcd/pkg kustomize/kustomize_varsub.go, at e2cfd1a2, does not read `binaryData`.
        for key in keys.known.iter().filter(|key| !key.value.contains('$') && !keys.is_binary(&key.value)) {
            let value = keys.value(&key.value);
            variables.origins.remove(&key.value);
            variables.origins.extend(value.iter().map(|value| (key.value.clone(), (value.span, kind == "Secret"))));
            let value = value.map(|value| value.text().replace('\n', ""));
            variables.values.insert(key.value.clone(), Spanned { value, span: key.span.or(from.span) });
        }
    }
    for entry in post_build["substitute"].entries() {
        variables.origins.insert(entry.key.clone(), (entry.value.span, false));
        variables.values.insert(
            entry.key.clone(),
            Spanned { value: Some(entry.value.text().replace('\n', "")), span: entry.key_span },
        );
    }
    variables
}

pub fn apply(scope: &Scope, owner: &Object, applied: &mut Applied, inherited: &[SmolStr]) {
    let mut facts = Substitution::default();
    let variables = gather(scope, owner, applied, &mut facts);
    if variables.values.is_empty()
        && !variables.is_open
        && facts.absent_sources.is_empty()
        && owner.spec()["postBuild"]["substituteStrategy"].text() != "Always"
    {
        return;
    }
    for (name, variable) in variables.values.iter().filter(|(name, _)| !is_valid_name(name)) {
        let message = format!("`{name}` is not a valid variable name, so {} fails", owner.title());
        let finding = Finding::error(variable.span, message)
            .about(owner.subject())
            .key("invalid-variable-name", &[name])
            .help("use only letters, digits and underscores")
            .cause(name.as_str());
        applied.unit.problems.push(BuildErrorKind::Invalid.with(finding));
    }
    facts.defined =
        variables.values.iter().map(|(name, variable)| Spanned { value: name.clone(), span: variable.span }).collect();
    let mut substituter = Substituter {
        files: &scope.engines.workspace.files,
        keeps_undefined: scope.engines.keeps_undefined,
        variables,
        inherited,
        facts,
        problems: Vec::new(),
    };
    for object in &mut applied.objects {
        let is_disabled = ["labels", "annotations"].iter().any(|field| {
            object.node["metadata"][*field]["kustomize.toolkit.fluxcd.io/substitute"].text() == "disabled"
        });
        if !is_disabled && let Some(node) = substituter.node(&object.node, false) {
            *object = Object { former_names: std::mem::take(&mut object.former_names), ..Object::new(node, "", 0) };
        }
    }
    applied.unit.problems.extend(substituter.problems);
    applied.unit.substitution = Some(substituter.facts);
}

fn is_valid_name(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

struct Substituter<'a> {
    files: &'a Files,
    keeps_undefined: bool,
    variables: Variables,
    inherited: &'a [SmolStr],
    facts: Substitution,
    problems: Vec<BuildError>,
}

impl Substituter<'_> {
    fn node(&mut self, node: &Node, is_item: bool) -> Option<Node> {
        if let Value::Scalar(scalar) = &node.value {
            return scalar.text.contains('$').then(|| self.scalar(scalar, node.span, is_item)).flatten();
        }
        let mut changed = node.with_children(|child| self.node(child, node.as_list().is_some()));
        for (index, entry) in node.entries().iter().enumerate().filter(|(_, entry)| entry.key.contains('$')) {
            if let Some(key) = self.text(&entry.key, entry.key_span, Quoting::Plain) {
                changed.get_or_insert_with(|| node.clone()).make_map(&[], node.span).0[index].key = key.into();
            }
        }
        changed
    }

    fn expand(&self, text: &str) -> Result<envsubst::Expansion, std::ops::Range<usize>> {
        envsubst::expand(text, self.keeps_undefined, &|name| match self.variables.values.get(name) {
            Some(Spanned { value: Some(value), .. }) if value.len().saturating_mul(text.len()) < MAX_BYTES << 4 => {
                Variable::Is(value)
            }
            // What a ResourceSet's provider fills in only looks like a variable.
            None if placeholder::UNKNOWN.trim_matches(['$', '{', '}']) == name => Variable::Unknown,
            None if !self.variables.is_open && !self.inherited.iter().any(|known| known == name) => Variable::Undefined,
            _ => Variable::Unknown,
        })
    }

    /// None if nothing changes.
    fn text(&mut self, text: &str, span: Span, quoting: Quoting) -> Option<String> {
        let expansion = match self.expand(text) {
            Ok(expansion) => expansion,
            Err(range) => {
                let finding = Finding::error(
                    self.files.within(span, quoting, text, range),
                    "Flux cannot read this as a variable, so the whole build fails",
                );
                let help = "write `$${` to keep it as it is, or annotate the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`";
                self.problems.push(BuildErrorKind::Invalid.with(finding.key("unreadable-variable", &[]).help(help)));
                return None;
            }
        };
        let names = text.split("${").skip(1).filter_map(|rest| {
            rest.trim_start_matches('#').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
        });
        let origins = names.filter_map(|name| self.variables.origins.get(name));
        self.facts.uses.extend(origins.map(|&(value, is_secret)| Use { site: span, value, is_secret }));
        let place = |(name, range): (String, _)| Spanned {
            value: name.into(),
            span: self.files.within(span, quoting, text, range),
        };
        self.facts.undefined.extend(expansion.undefined.into_iter().map(place));
        for name in expansion.unknown {
            if !self.facts.unknown.iter().any(|known| *known == name) {
                self.facts.unknown.push(name.into());
            }
        }
        Some(expansion.text).filter(|new| new != text)
    }

    fn scalar(&mut self, scalar: &Scalar, span: Span, is_item: bool) -> Option<Node> {
        let text = self.text(&scalar.text, span, scalar.quoting)?;
        let marks = |text: &str| text.matches(['\'', '"', '\\']).count();
        let written = match Scalar::style_for(&scalar.text) {
            Style::Plain | Style::Generated | Style::Untyped => format!("{} {text}", if is_item { "-" } else { "k:" }),
            // A quote in a value ends the string that it is put into.
            Style::Single | Style::Double if marks(&text) != marks(&scalar.text) => {
                self.expand(&yaml::emit(
                    &Node::fields([("k", Node::string(scalar.text.clone(), span))], span),
                    Layout::Pretty,
                ))
                .ok()?
                .text
            }
            _ => return Some(Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, span)),
        };
        let parsed = yaml::parse(&crate::base::source::File::detached(&written));
        let Some(document) = parsed.documents.first().filter(|_| parsed.problems.is_empty()) else {
            let message = "with its variables filled in, this is no longer YAML, so the whole build fails";
            let finding = Finding::error(span, message)
                .key("substitution-breaks-yaml", &[])
                .note("Flux drops the quotes around a value before it substitutes")
                .help("put the quotes into the variable's value");
            self.problems.push(BuildErrorKind::Invalid.with(finding));
            return None;
        };
        Some(placed(document.data().children().next()?, span, scalar.quoting))
    }
}

fn placed(node: &Node, span: Span, quoting: Quoting) -> Node {
    match &node.value {
        Value::Scalar(scalar) => Node::scalar(Scalar { quoting, ..scalar.clone() }, span),
        Value::List(items) => Node::list(items.iter().map(|item| placed(item, span, quoting)).collect(), span),
        Value::Map(map) => Node::map(
            map.0
                .iter()
                .map(|entry| Entry {
                    key: entry.key.clone(),
                    key_span: span,
                    value: placed(&entry.value, span, quoting),
                })
                .collect(),
            span,
        ),
    }
}
