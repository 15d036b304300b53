//! A JSON patch names a path that the object does not have.

use smol_str::SmolStr;

use super::{PatchEvent, events};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::{self, Layout, Node, Value};
use crate::kube::merge_keys::Schema;
use crate::project::Target;
use crate::render::patch::Event;
use crate::render::patch::json::{Unresolvable, Verb, escape};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/unresolvable-path",
    page: include_str!("../../../rules/patch/unresolvable-path.md"),
    check: Check::Local(check),
};

/// Maps whose keys often hold a slash.
const FREE_MAPS: &[&str] = &[
    "annotations",
    "labels",
    "matchLabels",
    "nodeSelector",
    "selector",
    "podAnnotations",
    "podLabels",
    "limits",
    "requests",
];

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        if let Event::Unresolvable(failure) = event.event {
            output.add(explain(failure, &event));
        }
    }
}

fn explain(failure: &Unresolvable, event: &PatchEvent) -> Finding {
    let Unresolvable { operation, pointer, depth, found, others, .. } = failure;
    let verb = operation.verb.name();
    let object = &event.outcome.object;
    let needed = pointer.prefix(depth + 1);
    if pointer.steps.is_empty() {
        let finding = Finding::error(pointer.text_span, format!("`{verb}` cannot use `{}` as a path", pointer.text));
        return finding.help("a path starts with a slash, and has slashes between its steps: /spec/replicas");
    }
    let (message, there) = match &found.value {
        Value::Map(_) if event.on_chart => {
            (format!("`{verb}` needs {needed}, which the chart does not render"), has(found))
        }
        Value::Map(_) => (format!("`{verb}` needs {needed}, which {object} does not have"), has(found)),
        Value::List(items) => {
            let count = wording::count(items.len(), "item");
            let names = wording::list(items.iter().filter_map(|item| item["name"].as_str()));
            (
                format!("`{verb}` needs {needed}, but that list has {count}"),
                format!("has {count}{}{names}", if names.is_empty() { "" } else { ": " }),
            )
        }
        Value::Scalar(_) => (
            format!("`{verb}` needs {needed}, but {} is {}", pointer.prefix(*depth), found.type_name()),
            format!("this is {}", found.type_name()),
        ),
    };
    let mut finding = Finding::error(pointer.text_span, message)
        .caption(format!("not in {object}"))
        .label(failure.found_span, there)
        .cause("path");
    match others {
        0 => {}
        1 => finding = finding.note("a JSON patch is all or nothing: the other operation is lost too"),
        _ => {
            finding =
                finding.note(format!("a JSON patch is all or nothing: the other {others} operations are lost too"))
        }
    }
    let fallback =
        (operation.verb == Verb::Remove).then(|| "there is nothing to remove, so drop this operation".to_owned());
    finding.maybe_help(corrected_path(failure).or_else(|| as_strategic_merge(failure, event)).or(fallback))
}

fn has(map: &Node) -> String {
    let mut keys: Vec<&str> = map.keys().collect();
    keys.sort_unstable();
    if keys.is_empty() { "this is empty".to_owned() } else { format!("has: {}", wording::list(keys)) }
}

/// The path that was probably meant.
fn corrected_path(Unresolvable { pointer, depth, found, object, .. }: &Unresolvable) -> Option<String> {
    let before = pointer.prefix(*depth);
    let rest = &pointer.steps[*depth..];
    let with = |step: &str, taken: usize| {
        format!("{before}/{step}{}", rest[taken..].iter().map(|step| format!("/{}", escape(step))).collect::<String>())
    };
    let is_free = depth.checked_sub(1).is_some_and(|parent| FREE_MAPS.contains(&pointer.steps[parent].as_str()));
    let is_key = |taken: &usize| found.get(&rest[..*taken].join("/")).is_some() || (is_free && *taken == rest.len());
    if let Some(taken) = (2..=rest.len()).find(is_key) {
        return Some(format!(
            "a slash inside a key is written `~1`: {}",
            with(&escape(&rest[..taken].join("/")), taken)
        ));
    }
    let step = rest.first()?;
    if let Some(items) = found.as_list() {
        let named = items.iter().position(|item| item["name"].text() == step);
        return Some(match named {
            Some(index) => {
                format!("a JSON patch picks an item by its index, not its name: {}", with(&index.to_string(), 1))
            }
            None if step == "-" => {
                "`-` is the end of a list only as the last step of an `add`; the last item is -1".to_owned()
            }
            None if step.parse::<i64>().is_ok() => "indices count from 0, and `add` at `-` appends".to_owned(),
            None => format!("this is a list, so an index comes first: {}", with(&format!("0/{}", escape(step)), 1)),
        });
    }
    if let Some(near) =
        typo::nearest(step, found.keys()).filter(|near| rest.len() == 1 || strsim::osa_distance(near, step) <= 3)
    {
        return Some(format!("did you mean {}?", with(&escape(near), 1)));
    }
    // A level too many or too few, such as a pod's field right under a Deployment's spec.
    let places = ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec", "/spec/template", "/spec", ""];
    let place = places.into_iter().find(|place| object.pointer(place).is_some_and(|node| node.get(step).is_some()))?;
    let is_shifted = place.starts_with(&before) || (before.starts_with(place) && places.contains(&before.as_str()));
    is_shifted.then(|| format!("did you mean {place}{}?", &with(&escape(step), 1)[before.len()..]))
}

fn as_strategic_merge(failure: &Unresolvable, event: &PatchEvent) -> Option<String> {
    let operation = &failure.operation;
    let object = &failure.object;
    if !matches!(operation.verb, Verb::Add | Verb::Replace)
        || !(failure.found.as_map().is_some() || failure.found.is_null())
    {
        return None;
    }
    let value = if event.outcome.is_secret { Node::string("…", Span::NONE) } else { operation.value.clone()? };
    let type_name =
        Schema::builtin().kind(object["apiVersion"].text(), object["kind"].text()).map_or("", |kind| &kind.type_name);
    let Some(mut patch) = nest(object, type_name, &operation.path.steps, value) else {
        return Some(format!("add {} first, in an operation of its own", failure.pointer.prefix(failure.depth + 1)));
    };
    for (path, key, value) in [
        (&[][..], "apiVersion", &object["apiVersion"]),
        (&[], "kind", &object["kind"]),
        (&["metadata"], "name", &object["metadata"]["name"]),
    ] {
        patch.make_map(path, Span::NONE).set(key, value.clone());
    }
    patch.make_map(&["metadata"], Span::NONE).0.extend(object["metadata"].entry("namespace").cloned());
    let lines: String = yaml::emit(&patch, Layout::Pretty).lines().map(|line| format!("\n  {line}")).collect();
    let owner = if event.on_chart { "chart" } else { "base" };
    Some(format!(
        "set this field with a strategic merge patch, which creates the parent and keeps the {owner}'s own fields:{lines}"
    ))
}

/// `value` under these steps. None if they lead through a list that a strategic merge would replace.
fn nest(node: &Node, type_name: &str, steps: &[SmolStr], value: Node) -> Option<Node> {
    let Some((key, rest)) = steps.split_first() else { return Some(value) };
    // What follows a domain in a map of labels is the rest of one key.
    if FREE_MAPS.contains(&key.as_str()) && rest.len() > 1 && rest[0].contains('.') {
        return nest(node, type_name, &[key.clone(), rest.join("/").into()], value);
    }
    let child = &node[key.as_str()];
    let field = Schema::builtin().field(type_name, key);
    let type_name = field.map_or("", |field| &field.type_name);
    let inner = match rest.split_first().filter(|(step, _)| *step == "-" || step.parse::<i64>().is_ok()) {
        Some((index, rest)) if child.as_list().is_some() => {
            let item = child.items().get(index.parse::<usize>().ok()?)?;
            let keys = field?.merge_keys.as_ref()?;
            let mut patch = nest(item, type_name, rest, value)?;
            patch.as_map_mut()?.0.extend(keys.iter().filter_map(|key| item.entry(key)).cloned());
            Node::list(vec![patch], Span::NONE)
        }
        Some((_, rest)) => Node::list(vec![nest(&Node::default(), type_name, rest, value)?], Span::NONE),
        None => nest(child, type_name, rest, value)?,
    };
    Some(Node::fields([(key.clone(), inner)], Span::NONE))
}
