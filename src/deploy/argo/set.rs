//! Turns an ApplicationSet into its Applications.

use super::generators::{Generators, Unavailable};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Entry, Node, Scalar, Value};
use crate::deploy::Applied;
use crate::deploy::cluster::Scope;
use crate::kube::unrendered::UnrenderedSource;
use crate::lang::template::Trees;
use crate::model::Object;
use crate::render::helm;

pub fn render(scope: &Scope, set: &Object) -> Applied {
    let spec = set.spec();
    let mut applied = Applied::by(set);
    let templates = Templates { scope, spec, trees: Trees::default() };
    let mut generators = Generators { scope, templates: &templates, files: Vec::new() };
    for generator in spec["generators"].items() {
        let own = generator.all("*.template").into_iter().next().map(without_blanks).unwrap_or_default();
        let template = helm::merge_values(&spec["template"], &own);
        match templates.check_functions(&template).and_then(|()| generators.run(generator)) {
            Ok(all) => {
                for parameters in all {
                    match templates.application(set, &template, &parameters) {
                        Ok(application) => applied.objects.push(Object::new(application, &set.namespace, 0)),
                        Err(problem) => applied.fail(problem, UnrenderedSource::broken()),
                    }
                }
            }
            Err(Unavailable { reason, span }) => {
                let mut gap = UnrenderedSource::named([set.name.as_str()]).with_values(&template);
                gap.stems.extend(
                    UnrenderedSource::named(
                        template
                            .all("spec.source.*")
                            .into_iter()
                            .chain(template.all("spec.sources.*.*"))
                            .map(Node::text),
                    )
                    .stems,
                );
                applied.skip(
                    span,
                    reason,
                    "pipe `argocd appset generate` into `seaworthy lint -`, or use a list or git generator",
                    gap,
                );
            }
        }
    }
    applied.unit.files = generators.files;
    applied
}

/// A generator's own template must spell out the required fields, and leaves most of them empty.
fn without_blanks(template: &Node) -> Node {
    let kept = template.entries().iter().filter(|entry| entry.value.as_str() != Some("") && !entry.value.is_null());
    if template.as_map().is_none() {
        return template.clone();
    }
    Node::map(kept.map(|entry| Entry { value: without_blanks(&entry.value), ..entry.clone() }).collect(), template.span)
}

/// The parameter with this dotted name, whether it is one key or several.
pub fn parameter<'a>(parameters: &'a Node, name: &str) -> Option<&'a Node> {
    let child = |step: &str| parameters.get(step).or_else(|| parameters.items().get(step.parse::<usize>().ok()?));
    child(name).or_else(|| name.match_indices('.').find_map(|(at, _)| parameter(child(&name[..at])?, &name[at + 1..])))
}

/// Fills parameters into every string of a tree.
pub struct Templates<'a> {
    scope: &'a Scope<'a>,
    spec: &'a Node,
    trees: Trees,
}

impl Templates<'_> {
    pub fn are_go(&self) -> bool {
        self.spec["goTemplate"].is_true()
    }

    fn check_functions(&self, template: &Node) -> Result<(), Unavailable> {
        let mut unknown = None;
        template.walk(&mut |node| {
            let actions = node.text().split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
            let called = actions
                .flat_map(|action| action.split([' ', '|', '(', ')']))
                .find(|word| super::go::OWN_FUNCTIONS.contains(word));
            unknown = called
                .map(|name| Unavailable {
                    reason: format!("seaworthy lacks Argo CD's function `{name}`"),
                    span: node.span,
                })
                .or(unknown.take());
        });
        unknown.map_or(Ok(()), Err)
    }

    fn application(&self, set: &Object, template: &Node, parameters: &Node) -> Result<Node, BuildError> {
        let mut node = self.fill(template, parameters)?;
        if self.spec["templatePatch"].non_empty().is_some() {
            let parsed = yaml::parse_embedded(
                &self.scope.engines.workspace.files,
                &self.fill(&self.spec["templatePatch"], parameters)?,
            );
            parsed.problems.into_iter().next().map_or(Ok(()), Err)?;
            node = parsed.documents.iter().fold(node, |node, patch| helm::merge_values(&node, &patch.data()));
        }
        let fields = node.make_map(&[], template.span);
        fields.set("apiVersion", set.node["apiVersion"].clone());
        fields.set("kind", Node::string("Application", set.node["kind"].span));
        // Whatever the template says, an Application lives beside its set.
        node.make_map(&["metadata"], template.span).remove("namespace");
        node.make_map(&["metadata"], template.span).0.extend(set.node["metadata"].entry("namespace").cloned());
        Ok(node)
    }

    /// Leaves the tree as it is if it cannot be filled in yet.
    pub fn fill_known(&self, node: &Node, parameters: &Node) -> Node {
        let fill = |entry: &Entry| Entry {
            value: if entry.key == "values" || entry.key == "template" {
                entry.value.clone()
            } else {
                self.fill_known(&entry.value, parameters)
            },
            ..entry.clone()
        };
        match node.as_map() {
            Some(map) => Node::map(map.0.iter().map(fill).collect(), node.span),
            None => self.fill(node, parameters).unwrap_or_else(|_| node.clone()),
        }
    }

    fn fill(&self, node: &Node, parameters: &Node) -> Result<Node, BuildError> {
        Ok(match &node.value {
            Value::Scalar(scalar) if scalar.text.contains("{{") => Node::scalar(
                Scalar { text: self.text(&scalar.text, node.span, parameters)?.into(), ..scalar.clone() },
                node.span,
            ),
            Value::Scalar(_) => node.clone(),
            Value::List(items) => {
                Node::list(items.iter().map(|item| self.fill(item, parameters)).collect::<Result<_, _>>()?, node.span)
            }
            Value::Map(map) => {
                let fill = |entry: &Entry| {
                    Ok(Entry {
                        key: self.text(&entry.key, entry.key_span, parameters)?.into(),
                        key_span: entry.key_span,
                        value: self.fill(&entry.value, parameters)?,
                    })
                };
                Node::map(map.0.iter().map(fill).collect::<Result<_, _>>()?, node.span)
            }
        })
    }

    fn text(&self, text: &str, span: Span, parameters: &Node) -> Result<String, BuildError> {
        if self.are_go() && text.contains("{{") {
            let is_strict =
                self.spec["goTemplateOptions"].items().iter().any(|option| option.text() == "missingkey=error");
            return super::go::fill(&self.trees, text, parameters, is_strict).map_err(|reason| {
                let finding = Finding::error(span, format!("this template fails: {reason}"))
                    .label(parameters.span, "with these parameters");
                BuildErrorKind::Invalid
                    .with(finding.note(format!("the parameters are: {}", wording::list(parameters.keys()))))
            });
        }
        // A name that is no parameter stays as it is.
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, (name, after))) =
            rest.split_once("{{").and_then(|(before, inside)| Some((before, inside.split_once("}}")?)))
        {
            filled.push_str(before);
            filled.push_str(
                &parameter(parameters, name.trim())
                    .and_then(Node::as_str)
                    .map_or_else(|| format!("{{{{{name}}}}}"), str::to_owned),
            );
            rest = after;
        }
        Ok(filled + rest)
    }
}
