//! Applies one policy to the objects of a target.

use smol_str::SmolStr;

use super::{Policy, View};
use crate::base::config::{Match, Pattern};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;
use crate::lang::cel::{Error, Host, Outcome, Scope, Type, Value};
use crate::model::Object;

#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub unchecked: Option<Unchecked>,
    /// How many objects it was applied to.
    pub matched: usize,
}

/// The budget of all expressions on one object, which is what the API server allows one binding.
const MAX_COST: usize = 10_000_000;

pub fn judge(policy: &Policy, view: &View) -> Verdict {
    let mut verdict = Verdict::default();
    for object in view.index.objects().iter().filter(|object| applies(&policy.matches, &policy.excludes, view, object))
    {
        verdict.matched += 1;
        if let Err(error) = (Case { policy, view, object }).judge(&mut verdict.findings) {
            let what = format!("{} on {}", policy.name, object.title());
            let reason = error.to_string();
            let span = policy.node["expression"].span.or(object.span());
            let remedy = if policy.pack.is_some() { "correct the object" } else { "simplify the expression" };
            verdict.unchecked.get_or_insert(Unchecked { what, reason, remedy, span });
            // The policy would take as long on the other objects.
            if error == Error::TooCostly {
                break;
            }
        }
    }
    verdict
}

/// An object is left alone if a placeholder decides whether a policy applies to it.
pub fn applies(matches: &[Match], excludes: &[Match], view: &View, object: &Object) -> bool {
    matches.iter().all(|wanted| fits(wanted, view, object) == Some(true))
        && excludes.iter().all(|excluded| fits(excluded, view, object) == Some(false))
}

/// No patterns match every text. None if the answer depends on a placeholder.
fn matches_any(patterns: &[Pattern], text: &str) -> Option<bool> {
    let is_matched = patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(text));
    (is_matched || !is_placeholder(text)).then_some(is_matched)
}

/// Whether the object fits a `match`. None if that depends on a placeholder.
fn fits(wanted: &Match, view: &View, object: &Object) -> Option<bool> {
    let mut kinds = wanted.kinds.iter().map(|kind| &kind.value);
    let is_kind = wanted.kinds.is_empty()
        || kinds.any(|it| it.matches(if it.group.is_empty() { "" } else { &object.group }, &object.kind));
    if !is_kind || wanted.workloads.is_some_and(|wanted| wanted != view.index.pod(object).is_some()) {
        return Some(false);
    }
    let selector = wanted.labels.as_ref().and_then(|labels| Selector::parse(&labels.value).ok()).unwrap_or_default();
    let last_part = view.target.rsplit('/').next().unwrap_or("");
    let answers = [
        matches_any(&wanted.namespaces, if object.is("", "Namespace") { &object.name } else { &object.namespace }),
        matches_any(&wanted.names, object.written_name()),
        matches_any(&wanted.targets, view.target).max(matches_any(&wanted.targets, last_part)),
        selector.decide(&object.node["metadata"]["labels"], |_| true),
    ];
    if answers.contains(&Some(false)) { Some(false) } else { (!answers.contains(&None)).then_some(true) }
}

/// What a finding says about an item that breaks a policy.
struct Description {
    message: String,
    item_name: Option<SmolStr>,
}

/// What tells an item of `each` from the others: a map's `name`, or a string itself.
fn name_of(item: &Value) -> Option<SmolStr> {
    match item {
        Value::String(text) => Some(text.clone()),
        _ => item.node()?["name"].non_empty().map(SmolStr::new),
    }
}

/// One policy, applied to one object.
#[derive(Clone, Copy)]
struct Case<'a> {
    policy: &'a Policy,
    view: &'a View<'a>,
    object: &'a Object,
}

impl<'a> Case<'a> {
    fn scope<'s>(self, host: Host<'s>) -> Scope<'s>
    where
        'a: 's,
    {
        let mut scope = self.view.scope(self.object);
        scope.host = Some(host);
        for variable in self.policy.variables.iter() {
            scope.define(&variable.0, &variable.1);
        }
        scope
    }

    /// What the expression is about, one by one. Without `each`, that is one null.
    fn items<'s>(self, scope: &mut Scope<'s>) -> Result<Vec<Value<'s>>, (&'static str, Error)> {
        if !self.policy.when.as_ref().map_or(Ok(true), |when| scope.test(when)).map_err(|error| ("when", error))? {
            return Ok(Vec::new());
        }
        let Some(each) = &self.policy.each else { return Ok(vec![Value::Null]) };
        let items = scope.evaluate(each).and_then(|list| Ok(list.expect(Type::List)?.known_items().to_vec()));
        items.map_err(|error| ("each", error))
    }

    fn judge(self, findings: &mut Vec<Finding>) -> Outcome<()> {
        let host = |function: &str, arguments: &[Value]| self.view.call(self.object, function, arguments);
        let mut scope = self.scope(&host);
        let items = match self.items(&mut scope) {
            Ok(items) => items,
            Err((key, Error::Failed(reason))) if self.policy.pack.is_none() => {
                let message = format!("`{key}` cannot be evaluated");
                let finding = self.finding(scope.last_read, &message).key("cannot-evaluate", &[key]);
                findings.push(self.failed(finding, key, &reason));
                return Ok(());
            }
            Err((_, Error::Unknown)) => return Ok(()),
            Err((_, error)) => return Err(error),
        };
        for (position, item) in items.into_iter().enumerate() {
            let item_name = name_of(&item);
            scope.set("item", item);
            let failure = match scope.test(&self.policy.expression) {
                _ if scope.spent() > MAX_COST => return Err(Error::TooCostly),
                Ok(true) | Err(Error::Unknown) => continue,
                Ok(false) => None,
                // A built-in policy fails only on a malformed object, which other rules report.
                Err(Error::Failed(reason)) if self.policy.pack.is_none() => Some(reason),
                Err(error) => return Err(error),
            };
            let mut place = scope.last_read;
            if let Some(field) = &self.policy.field {
                let found = scope.evaluate(field).map_or(Span::NONE, |value| value.place());
                place = found.or(scope.last_read);
            }
            let Description { message, item_name } = self.describe(&mut scope, position, item_name);
            let finding = match &item_name {
                Some(name) => self.finding(place, &message).key("item", &[name]),
                None => self.finding(place, &message).key("object", &[]),
            };
            findings.push(match failure {
                Some(reason) => self.failed(finding, "expression", &reason),
                None => finding,
            });
        }
        Ok(())
    }

    /// Describes the item at `position`, which is set in `scope`, without any value of a Secret.
    fn describe(self, scope: &mut Scope, position: usize, item_name: Option<SmolStr>) -> Description {
        let is_secret = self.object.is("", "Secret");
        let message = self.policy.message.fill(scope);
        if !is_secret && !scope.has_asked_host {
            return Description { message, item_name };
        }
        // All is computed again, without the values of Secrets.
        let host = |function: &str, arguments: &[Value]| match arguments {
            [kind, ..] if kind.str().split('.').next() == Some("Secret") => Err(Error::Unknown),
            _ => self.view.call(self.object, function, arguments),
        };
        let masked = is_secret.then(|| self.view.value(self.object).node().map(without_values));
        let mut scope = self.scope(&host);
        for masked in masked.iter().flatten() {
            scope.set("object", Value::of(masked));
        }
        let item = self.items(&mut scope).ok().and_then(|items| items.into_iter().nth(position));
        let item_name = item.as_ref().and_then(name_of);
        scope.set("item", item.unwrap_or(Value::Unknown));
        Description { message: self.policy.message.fill(&mut scope), item_name }
    }

    fn finding(self, place: Span, message: &str) -> Finding {
        let help = self.policy.node["help"].non_empty().map(|help| help.trim().replace('\n', " "));
        let (place, generated) =
            if self.object.has_generated_map_at(place) { (Span::NONE, place) } else { (place, Span::NONE) };
        // A patch or a base may bring one fault to many objects.
        Finding::new(self.policy.severity, place.or(self.object.span()), format!("{}: {message}", self.object.title()))
            .about(self.object.subject())
            .cause(message)
            .label(self.policy.span, "the policy")
            .label(generated, "this adds the only labels or annotations that it has")
            .maybe_help(help)
    }

    /// As on the API server, an expression that fails does not hold.
    fn failed(self, finding: Finding, key: &str, reason: &str) -> Finding {
        let finding = Finding { message: format!("{} ({reason})", finding.message), ..finding };
        let finding = finding.label(self.policy.node[key].span, format!("fails with: {reason}"));
        if reason.starts_with("no such key") {
            finding.note("if the field may be left out, read it as `a.?b.orValue(…)`, or test it with `has(a.b)`")
        } else {
            finding
        }
    }
}

/// A Secret whose keys can be named, and whose values are unknown.
fn without_values(secret: &Node) -> Node {
    let mut keys = secret.keys();
    let masked = secret
        .with_children(|part| keys.next().filter(|key| matches!(*key, "data" | "stringData")).and(hide_values(part)));
    masked.unwrap_or_else(|| secret.clone())
}

fn hide_values(data: &Node) -> Option<Node> {
    data.rewrite(&mut |value, _| Some(Node::string("${hidden}", value.span)))
}
