//! `vars`: `$(NAME)` in some fields is replaced by a field of another object, once, at the top.

use rustc_hash::FxHashMap;

use super::field_path::{lookup, steps};
use super::fields::{Create, Section};
use super::layer::Layer;
use super::resource::Id;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Flow, Span};
use crate::base::yaml::{Kind, Node, Scalar, Style, Value};

impl Layer<'_, '_> {
    /// Marks the object that each of this kustomization's vars reads, under the name that it has now.
    pub fn bind_vars(&mut self) {
        for var in self.kustomization.list("vars") {
            let from = &var["objref"];
            let (group, version) = crate::kube::split_api_version(from["apiVersion"].text());
            let [group, version] = [(group, "group"), (version, "version")]
                .map(|(part, field)| if part.is_empty() { from[field].text() } else { part });
            let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
            let wanted =
                Id::new(&api_version, from["kind"].text(), from["name"].text(), from["namespace"].text(), None);
            let fits = |id: &Id| {
                (&id.api_version, &id.kind, &id.name) == (&wanted.api_version, &wanted.kind, &wanted.name)
                    && from["namespace"].non_empty().is_none_or(|namespace| id.namespace == namespace)
            };
            let mut found: Vec<_> =
                self.gathered.resources.iter_mut().filter(|resource| resource.ids().any(fits)).collect();
            if found.len() > 1 {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(from.span, format!("several objects are or were called {}", wanted.subject()))
                        .about(wanted.subject())
                        .key("ambiguous-object", &[]),
                );
            }
            for resource in found.iter_mut().take(1) {
                resource.vars.push(var["name"].text().into());
            }
            self.add_var(var.clone());
        }
    }

    pub fn add_var(&mut self, var: Node) {
        let Some(first) = self.gathered.vars.iter().find(|known| known["name"] == var["name"]) else {
            return self.gathered.vars.push(var);
        };
        let finding = Finding::error(
            var.span_of("name"),
            format!("the var {} is defined twice in one build", var["name"].text()),
        )
        .key("duplicate-var", &[var["name"].text()]);
        self.facts.problems.push(BuildErrorKind::Invalid.with(finding.label(first.span_of("name"), "first here")));
    }

    pub fn expand_vars(&mut self) {
        let vars = std::mem::take(&mut self.gathered.vars);
        let mut values: FxHashMap<&str, Node> = FxHashMap::default();
        for var in &vars {
            match self.value_of(var) {
                Ok(None) => {}
                Ok(Some(value)) => {
                    values.insert(var["name"].text(), value);
                }
                // What the var stands for is not known, and must not be taken for a container's variable.
                Err(problem) => {
                    values.insert(var["name"].text(), Node::string(format!("${{{}}}", var["name"].text()), Span::NONE));
                    self.facts.problems.extend((!self.is_partial()).then_some(problem));
                }
            }
        }
        if vars.is_empty() {
            return;
        }
        let mut copies = Vec::new();
        let mut change = |field: &Node| match &field.value {
            Value::Scalar(_) => Ok(expand(field, &values, &mut copies)),
            Value::List(items) => {
                match items.iter().find(|item| item.as_scalar().is_none_or(|scalar| scalar.kind != Kind::Str)) {
                    Some(item) => Err(BuildErrorKind::Invalid
                        .at(
                            item.span,
                            format!(
                                "kustomize expands vars in this list, and needs a string, not {}",
                                item.type_name()
                            ),
                        )
                        .key("var-in-non-string", &[])),
                    None => Ok(field.with_children(|item| expand(item, &values, &mut copies))),
                }
            }
            Value::Map(_) => Ok(field.with_children(|value| expand(value, &values, &mut copies))),
        };
        let fields = self.fields();
        self.each(|resource| {
            fields
                .of(Section::VarReference)
                .iter()
                .try_for_each(|spec| resource.edit(spec, Create::Nothing, Span::NONE, &mut change))
        });
        self.facts.copies.extend(copies);
    }

    /// None for a map or list, which kustomize leaves unexpanded.
    fn value_of(&self, var: &Node) -> Result<Option<Node>, BuildError> {
        let name = var["name"].text();
        let from = &var["objref"];
        let source = self.gathered.resources.iter().find(|resource| resource.vars.iter().any(|bound| bound == name));
        let subject = crate::base::diagnostic::Subject::new(from["kind"].text(), "", from["name"].text());
        let missing = || format!("the var {name} reads {subject}, which is not in this build");
        let source = source.ok_or_else(|| {
            BuildErrorKind::Invalid
                .at(from.span_of("name").or(var.span), missing())
                .about(subject.clone())
                .key("missing-var-source", &[name])
        })?;
        let path = var["fieldref"]["fieldPath"].non_empty().unwrap_or("metadata.name");
        // Here `ports[0]` is allowed too.
        let split = |step: String| match step
            .strip_suffix(']')
            .and_then(|step| step.rsplit_once('['))
            .filter(|(_, index)| index.parse::<usize>().is_ok())
        {
            Some((field, index)) => vec![field.to_owned(), index.to_owned()],
            None => vec![step],
        };
        let found = lookup(&source.node, &steps(path).into_iter().flat_map(split).collect::<Vec<_>>());
        let found = found.ok_or_else(|| {
            BuildErrorKind::Invalid
                .at(var["fieldref"].span.or(var.span), format!("{} has no {path}", source.id.subject()))
                .about(source.id.subject())
                .key("no-such-field", &[path])
        })?;
        Ok(found.as_scalar().map(|scalar| match scalar.kind {
            Kind::Int | Kind::Float | Kind::Bool => Node::scalar(Scalar::plain(scalar.canonical()), found.span),
            _ => Node::string(scalar.text.clone(), found.span),
        }))
    }
}

/// `$$` becomes `$`, and unknown names stay. A var that is the whole string keeps its type.
fn expand(node: &Node, values: &FxHashMap<&str, Node>, copies: &mut Vec<Flow>) -> Option<Node> {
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
