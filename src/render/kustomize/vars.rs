//! `vars`: `$(NAME)` in some fields is replaced by a field of another object, once, at the top.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::field_path::{lookup, steps};
use super::fields::{Create, Section};
use super::resource::Id;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Subject};
use crate::base::source::{Flow, Span};
use crate::base::yaml::{Kind, Node, Scalar, Style};

impl Builder<'_, '_> {
    /// Marks the object that each of this kustomization's vars reads, under the name that it has now.
    pub fn bind_vars(&mut self) {
        for var in self.kustomization.list("vars") {
            let reference = &var["objref"];
            let wanted = referenced_id(reference);
            let namespace = reference["namespace"].non_empty();
            let mut found = self.accumulated.resources.iter_mut().filter(|resource| {
                resource.ids().any(|id| {
                    id.api_version == wanted.api_version
                        && id.kind == wanted.kind
                        && id.name == wanted.name
                        && namespace.is_none_or(|namespace| id.namespace == namespace)
                })
            });
            if let Some(source) = found.next() {
                source.vars.push(var["name"].text().into());
            }
            if found.next().is_some() {
                let message = format!("several objects are or were called {}", wanted.subject());
                let finding =
                    Finding::error(reference.span, message).about(wanted.subject()).key("ambiguous-object", &[]);
                self.report(BuildErrorKind::Invalid, finding);
            }
            self.add_var(var.clone());
        }
    }

    pub fn add_var(&mut self, var: Node) {
        let Some(first) = self.accumulated.vars.iter().find(|known| known["name"] == var["name"]) else {
            return self.accumulated.vars.push(var);
        };
        let name = var["name"].text();
        let finding = Finding::error(var.span_of("name"), format!("the var {name} is defined twice in one build"))
            .key("duplicate-var", &[name])
            .label(first.span_of("name"), "first here");
        self.report(BuildErrorKind::Invalid, finding);
    }

    pub fn expand_vars(&mut self) {
        let vars = std::mem::take(&mut self.accumulated.vars);
        if vars.is_empty() {
            return;
        }
        let mut values = Values::default();
        for var in &vars {
            let name = var["name"].text();
            match self.value_of(var) {
                Ok(value) => values.extend(value.map(|value| (name, value))),
                Err(problem) => {
                    // A placeholder keeps `$(NAME)` from being taken for a container's variable.
                    values.insert(name, Node::string(format!("${{{name}}}"), Span::NONE));
                    if !self.is_partial() {
                        self.facts.problems.push(problem);
                    }
                }
            }
        }
        let mut copies = Vec::new();
        let fields = self.fields();
        self.change_each(|resource| {
            for spec in fields.of(Section::VarReference) {
                resource
                    .edit(spec, Create::Nothing, Span::NONE, &mut |field| expand_field(field, &values, &mut copies))?;
            }
            Ok(())
        });
        self.facts.copies.extend(copies);
    }

    /// None for a map or list, which kustomize leaves unexpanded, and for a key of a file that was not read.
    fn value_of(&self, var: &Node) -> Result<Option<Node>, BuildError> {
        let name = var["name"].text();
        let reference = &var["objref"];
        let source = self.accumulated.resources.iter().find(|resource| resource.vars.iter().any(|bound| bound == name));
        let Some(source) = source else {
            let subject = Subject::new(reference["kind"].text(), "", reference["name"].text());
            let message = format!("the var {name} reads {subject}, which is not in this build");
            let error = BuildErrorKind::Invalid.at(reference.span_of("name").or(var.span), message);
            return Err(error.about(subject).key("missing-var-source", &[name]));
        };
        let path = var["fieldref"]["fieldPath"].non_empty().unwrap_or("metadata.name");
        let steps: Vec<String> = steps(path).into_iter().flat_map(split_index).collect();
        let Some(found) = lookup(&source.node, &steps) else {
            if source.may_have_unread(path) {
                return Ok(None);
            }
            let subject = source.id.subject();
            let mut error =
                BuildErrorKind::Invalid.at(var["fieldref"].span.or(var.span), format!("{subject} has no {path}"));
            // Only the outermost build reads vars, so a parent may still set the field.
            error.finding.is_mendable = true;
            return Err(error.about(subject).key("no-such-field", &[path]));
        };
        Ok(found.as_scalar().map(|scalar| match scalar.kind {
            Kind::Int | Kind::Float | Kind::Bool => Node::scalar(Scalar::plain(scalar.canonical()), found.span),
            _ => Node::string(scalar.text.clone(), found.span),
        }))
    }
}

/// The value of each var, by its name.
type Values<'a> = FxHashMap<&'a str, Node>;

/// The object that an `objref` names. Its `apiVersion` outranks its `group` and `version`.
fn referenced_id(reference: &Node) -> Id {
    let (group, version) = crate::kube::split_api_version(reference["apiVersion"].text());
    let group = if group.is_empty() { reference["group"].text() } else { group };
    let version = if version.is_empty() { reference["version"].text() } else { version };
    let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
    Id::new(&api_version, reference["kind"].text(), reference["name"].text(), reference["namespace"].text(), None)
}

/// Splits `ports[0]`, which only a var's path may have, into two steps.
fn split_index(step: String) -> Vec<String> {
    match step.strip_suffix(']').and_then(|step| step.rsplit_once('[')) {
        Some((field, index)) if index.parse::<usize>().is_ok() => vec![field.to_owned(), index.to_owned()],
        _ => vec![step],
    }
}

/// Expands a string, or the strings right inside a list or map.
fn expand_field(field: &Node, values: &Values, copies: &mut Vec<Flow>) -> Result<Option<Node>, BuildError> {
    if field.as_scalar().is_some() {
        return Ok(expand(field, values, copies));
    }
    if let Some(item) = field.items().iter().find(|item| item.as_scalar().is_none_or(|scalar| scalar.kind != Kind::Str))
    {
        let message = format!("kustomize expands vars in this list, and needs a string, not {}", item.type_name());
        return Err(BuildErrorKind::Invalid.at(item.span, message).key("var-in-non-string", &[]));
    }
    Ok(field.with_children(|child| expand(child, values, copies)))
}

/// `$$` becomes `$`, and unknown names stay. A var that is the whole string keeps its type.
/// See `DoReplacements` in `api/filters/refvar/expand.go` of kustomize 5.8.1.
fn expand(node: &Node, values: &Values, copies: &mut Vec<Flow>) -> Option<Node> {
    if let Some(made) = node.as_scalar().filter(|scalar| scalar.style == Style::Untyped) {
        let string = Node::string(made.text.clone(), node.span);
        return expand(&string, values, copies).or(Some(string));
    }
    let scalar = node.as_scalar().filter(|scalar| scalar.kind == Kind::Str && scalar.text.contains('$'))?;
    if let Some(whole) = scalar.text.strip_prefix("$(").and_then(|rest| values.get(rest.strip_suffix(')')?)) {
        copies.push(Flow { from: whole.span, to: node.span });
        return Some(Node { span: node.span, ..whole.clone() });
    }
    let mut text = String::new();
    let mut rest = scalar.text.as_str();
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        match after.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            Some((name, after)) => {
                copies.extend(values.get(name).map(|value| Flow { from: value.span, to: node.span }));
                text.push_str(&values.get(name).map_or_else(|| format!("$({name})"), |value| value.text().to_owned()));
                rest = after;
            }
            None => {
                text.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
    }
    Some(Node::scalar(Scalar { text: (text + rest).into(), ..scalar.clone() }, node.span))
}
