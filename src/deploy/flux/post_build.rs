//! `postBuild`: gathers a Kustomization's variables, and puts them into its objects.
//!
//! Flux substitutes in YAML text that it has written itself, so `"${N}"` loses its quotes and may
//! become a number. Here that is done one scalar at a time, which keeps every origin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smol_str::SmolStr;

use super::envsubst::{self, Variable};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::memo::Memo;
use crate::base::placeholder;
use crate::base::source::{Files, Quoting, Span};
use crate::base::text::contains_short;
use crate::base::yaml::{self, Entry, Layout, Node, Scalar, Spanned, Style, Value};
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::deploy::substitution::{Definition, Substitution, Use, Variables};
use crate::model::{Index, Lookup, Object};

/// A value that holds itself many times over could fill the memory.
const MAX_BYTES: usize = 16 << 20;

/// The ConfigMaps and Secrets that a round's units have asked for, by kind, namespace and name.
#[derive(Default)]
struct SharedSources(Memo<[SmolStr; 3], Lookup<Arc<Variables>>>);

fn variables(by_name: BTreeMap<SmolStr, Definition>, is_open: bool) -> Arc<Variables> {
    let invalid = by_name.keys().filter(|name| !is_valid_name(name)).cloned().collect();
    Arc::new(Variables { by_name, invalid, is_open })
}

fn without_line_breaks(value: &Node) -> Spanned<String> {
    Spanned { value: value.text().replace('\n', ""), span: value.span }
}

fn read_source(index: &Index, [kind, namespace, name]: &[SmolStr; 3]) -> Lookup<Arc<Variables>> {
    let keys = match index.keys(kind, namespace, name) {
        Lookup::Present(keys) => keys,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unknown(cause) => return Lookup::Unknown(cause),
    };
    let values = keys.values();
    // `LoadVariables` in fluxcd/pkg kustomize/kustomize_varsub.go, at e2cfd1a2, does not read `binaryData`.
    let readable = keys.known.iter().filter(|key| !key.value.contains('$') && !keys.is_binary(&key.value));
    let definitions = readable.map(|key| {
        let value = values.get(key.value.as_str()).map(without_line_breaks);
        (key.value.clone(), Definition { span: key.span.or(keys.span), value, is_secret: kind == "Secret" })
    });
    let is_open = keys.open.is_some() || keys.known.iter().any(|key| key.value.contains('$'));
    Lookup::Present(variables(definitions.collect(), is_open))
}

fn gather(scope: &Scope, owner: &Object, applied: &Applied) -> Substitution {
    let post_build = &owner.spec()["postBuild"];
    let shared = scope.shared(SharedSources::default);
    let mut facts = Substitution::default();
    for from in post_build["substituteFrom"].items() {
        let kind = from["kind"].text();
        let name = from["name"].text();
        let wanted = [kind.into(), owner.namespace.clone(), name.into()];
        let in_cluster = shared.0.get_or_wait(&wanted, || read_source(scope.index, &wanted));
        // A Kustomization may hold its own source, once someone has applied that by hand.
        let mut own = Index::default();
        if !matches!(in_cluster, Lookup::Present(_)) {
            for object in applied.objects.iter().filter(|it| it.kind == kind || it.kind.ends_with("Secret")) {
                own.add(object.clone());
            }
        }
        match (read_source(&own, &wanted), in_cluster) {
            (_, Lookup::Present(source)) | (Lookup::Present(source), _) => facts.sources.push(source),
            (Lookup::Absent, Lookup::Absent) if from["optional"].is_true() => {
                let value = format!("{kind}/{}/{name}", owner.namespace);
                facts.absent_sources.push(Spanned { value, span: from.span_of("name") });
            }
            _ => facts.sources.push(variables(BTreeMap::new(), true)),
        }
    }
    let inline = post_build["substitute"].entries().iter().map(|entry| {
        let value = Some(without_line_breaks(&entry.value));
        (entry.key.clone(), Definition { span: entry.key_span, value, is_secret: false })
    });
    facts.sources.push(variables(inline.collect(), false));
    facts
}

pub fn apply(scope: &Scope, owner: &Object, applied: &mut Applied, inherited: &[SmolStr]) {
    let facts = gather(scope, owner, applied);
    let is_open = facts.sources.iter().any(|source| source.is_open);
    if facts.defined_names().next().is_none()
        && !is_open
        && facts.absent_sources.is_empty()
        && owner.spec()["postBuild"]["substituteStrategy"].text() != "Always"
    {
        return;
    }
    let invalid: BTreeSet<&SmolStr> = facts.sources.iter().flat_map(|source| &source.invalid).collect();
    for (name, variable) in invalid.into_iter().filter_map(|name| Some((name, facts.definition(name)?))) {
        let message = format!("`{name}` is not a valid variable name, so {} fails", owner.title());
        let finding = Finding::error(variable.span, message)
            .about(owner.subject())
            .key("invalid-variable-name", &[name])
            .help("use only letters, digits and underscores")
            .cause(name.as_str());
        applied.unit.problems.push(BuildErrorKind::Invalid.with(finding));
    }
    let mut substituter = Substituter {
        files: &scope.engines.workspace.files,
        keeps_undefined: scope.engines.keeps_undefined,
        is_open,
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

fn has_dollar(text: &str) -> bool {
    contains_short(text, b"$")
}

fn is_valid_name(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

struct Substituter<'a> {
    files: &'a Files,
    keeps_undefined: bool,
    /// A source may have variables that are not known.
    is_open: bool,
    inherited: &'a [SmolStr],
    facts: Substitution,
    problems: Vec<BuildError>,
}

impl Substituter<'_> {
    fn node(&mut self, node: &Node, is_item: bool) -> Option<Node> {
        if let Value::Scalar(scalar) = &node.value {
            return has_dollar(&scalar.text).then(|| self.scalar(scalar, node.span, is_item)).flatten();
        }
        let mut changed = node.with_children(|child| self.node(child, node.as_list().is_some()));
        for (index, entry) in node.entries().iter().enumerate().filter(|(_, entry)| has_dollar(&entry.key)) {
            if let Some(key) = self.text(&entry.key, entry.key_span, Quoting::Plain) {
                changed.get_or_insert_with(|| node.clone()).entries_mut()[index].key = key.into();
            }
        }
        changed
    }

    fn expand(&self, text: &str) -> Result<envsubst::Expansion, std::ops::Range<usize>> {
        envsubst::expand(text, self.keeps_undefined, &|name| match self.facts.definition(name) {
            Some(Definition { value: Some(Spanned { value, .. }), .. })
                if value.len().saturating_mul(text.len()) < MAX_BYTES << 4 =>
            {
                Variable::Is(value)
            }
            // What a ResourceSet's provider fills in only looks like a variable.
            None if placeholder::UNKNOWN.trim_matches(['$', '{', '}']) == name => Variable::Unknown,
            None if !self.is_open && !self.inherited.iter().any(|known| known == name) => Variable::Undefined,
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
        for name in names {
            if let Some(Definition { value: Some(value), is_secret, .. }) = self.facts.definition(name) {
                self.facts.uses.push(Use { site: span, value: value.span, is_secret: *is_secret });
            }
        }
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
        Value::List(items) => Node::list(items.iter().map(|item| placed(item, span, quoting)), span),
        Value::Map(map) => Node::map(
            map.0.iter().map(|entry| Entry {
                key: entry.key.clone(),
                key_span: span,
                value: placed(&entry.value, span, quoting),
            }),
            span,
        ),
    }
}
