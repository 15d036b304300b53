//! One `kubectl patch`, `set` or `scale`, applied to one object. The tests hold this to kubectl and kube-apiserver 1.34.

use smol_str::SmolStr;

use crate::analysis::Analysis;
use crate::analysis::requests::edits::{Edit, Named};
use crate::base::diagnostic::{Finding, Severity, Subject};
use crate::base::source::{Derivation, Files, Quoting};
use crate::base::yaml::{self, Entry, Node};
use crate::kube::merge_keys::Schema;
use crate::kube::{kinds, pods};
use crate::lang::shell::{UNKNOWN, Word};
use crate::model::Object;
use crate::model::admission::with_built_in_defaults;
use crate::model::rbac::is_open;
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::render::patch::json::{self, Operation, Unresolvable, Verb};
use crate::render::patch::{Event, strategic};

/// What others than the manifest fill in.
const FILLED_AT_RUN_TIME: [&str; 5] = [
    "/status",
    "/metadata/annotations",
    "/metadata/finalizers",
    "/metadata/ownerReferences",
    "/metadata/managedFields",
];

pub enum Fault {
    /// The patch is neither JSON nor YAML.
    Unreadable,
    UnknownType(String),
    /// A list without `--type=json`, or a map with it.
    WrongShape {
        is_list: bool,
    },
    BadOperation(Box<Finding>),
    StrategicOnCustomKind(Subject),
    Unresolvable(Subject, Box<Unresolvable>),
    MissingMergeKey {
        list: SmolStr,
        key: SmolStr,
    },
    /// The result is not valid, or has a field that the server drops.
    Invalid(Box<(Object, Violation)>),
    NoContainer {
        object: Subject,
        name: String,
        known: Vec<String>,
        is_ignored: bool,
    },
    NotScalable(SmolStr),
    NoObject {
        name: SmolStr,
        near: Box<Object>,
    },
}

impl Fault {
    /// A script may well remove what someone has added by hand.
    pub(super) fn may_be_a_clean_up(&self) -> bool {
        matches!(self, Fault::Unresolvable(_, failure) if failure.operation.verb == Verb::Remove)
    }
}

pub(super) enum Change {
    /// It fails on any object.
    Refused(Box<Fault>),
    Json(Vec<Operation>),
    Merge(Node),
    Strategic(Node),
    /// `kubectl set` names these containers. `is_ignored` says that it only warns of a missing one.
    Containers {
        names: Vec<String>,
        is_ignored: bool,
        changes_fields: bool,
    },
    Harmless,
    Unknown,
}

impl Change {
    pub fn of(files: &Files, edit: &Edit, named: &Named) -> Change {
        let line = &edit.line;
        match line.command.as_str() {
            _ if line.has_unknown_flags => Change::Unknown,
            "kubectl patch" => match line.all("patch").next_back() {
                Some(patch) => of_patch(files, patch, line.value("type").unwrap_or("strategic")),
                None => Change::Unknown,
            },
            "kubectl set image" => {
                let names = line.positional.iter().filter_map(|word| Some(word.text.split_once('=')?.0.to_owned()));
                Change::Containers { names: names.collect(), is_ignored: false, changes_fields: false }
            }
            "kubectl set env" | "kubectl set resources" => {
                let names = line.all("container").chain(line.all("containers")).map(|word| word.text.clone()).collect();
                Change::Containers { names, is_ignored: line.command == "kubectl set env", changes_fields: true }
            }
            "kubectl scale" => {
                let kind = kinds::all().iter().find(|kind| kind.plural == named.plural && kind.group == named.group);
                match kind.filter(|kind| !kind.subresources.split(',').any(|it| it == "scale")) {
                    Some(kind) => Change::Refused(Box::new(Fault::NotScalable(kind.kind.into()))),
                    None => Change::Harmless,
                }
            }
            _ => Change::Unknown,
        }
    }

    /// The object afterwards, or None if that is not known.
    pub fn apply(
        &self,
        analysis: &Analysis,
        object: &Object,
        state: &Node,
        target: Option<&Target>,
    ) -> Result<Option<Node>, Fault> {
        let is_built_in = kinds::find(&object.group, &object.kind).is_some();
        let before = with_built_in_defaults(state);
        let mut after = before.clone();
        let mut events = Vec::new();
        match self {
            Change::Refused(_) | Change::Unknown => return Ok(None),
            Change::Harmless => return Ok(Some(after)),
            Change::Containers { names, is_ignored, changes_fields } => {
                return check_containers(object, state, names, *is_ignored)
                    .map(|()| (!changes_fields).then_some(after));
            }
            Change::Json(operations) if operations.iter().any(|it| is_open_ended(it, object, target)) => {
                return Ok(None);
            }
            Change::Json(operations) if !is_built_in => {
                let alone = analysis.project.target_of_one(state.clone(), target);
                // Without a schema, the defaults of a custom kind are not known.
                let Some(defaulted) = analysis.defaulter(target.unwrap_or(&alone))(state) else { return Ok(None) };
                after = defaulted;
                json::apply(&mut after, operations, &mut Vec::new(), &mut events);
            }
            Change::Json(operations) => json::apply(&mut after, operations, &mut Vec::new(), &mut events),
            Change::Merge(patch) => after = merged(&before, patch),
            Change::Strategic(_) if !is_built_in && has_aggregated_server(object) => return Ok(None),
            Change::Strategic(_) if !is_built_in => return Err(Fault::StrategicOnCustomKind(object.subject())),
            Change::Strategic(patch) if has_directive(patch) => return Ok(None),
            Change::Strategic(patch) => drop(strategic::apply(&mut after, patch, Schema::builtin(), &mut events)),
        }
        for event in events {
            match event {
                Event::Unresolvable(failure) if failure.operation.verb != Verb::Test => {
                    return Err(Fault::Unresolvable(object.subject(), failure));
                }
                Event::MissingMergeKey { list, key, .. } => return Err(Fault::MissingMergeKey { list, key }),
                Event::NewItem { list, item, .. } if list.ends_with("ontainers") && item["image"].is_null() => {
                    check_containers(object, state, &[item["name"].text().to_owned()], false)?;
                }
                event if event.is_fatal() => return Ok(None),
                _ => {}
            }
        }
        if object.is("", "Service") {
            drop_fields_of_former_type(&before, &mut after);
        }
        match new_violation(analysis, target, &before, &after).filter(|_| object.kind != "Secret") {
            Some(violation) => Err(Fault::Invalid(Box::new((object.clone(), violation)))),
            None => Ok(Some(after)),
        }
    }
}

fn of_patch(files: &Files, written: &Word, kind: &str) -> Change {
    let refused = |fault: Fault| Change::Refused(Box::new(fault));
    let text = written.text.trim();
    if is_open(kind) || text.starts_with(UNKNOWN) {
        return Change::Unknown;
    }
    if !matches!(kind.to_lowercase().as_str(), "json" | "merge" | "strategic") {
        return refused(Fault::UnknownType(kind.to_owned()));
    }
    let parsed = yaml::parse(&files.derive(text, Derivation::Scalar(written.span, Quoting::Plain)));
    // kubectl sends what starts with a brace as it is, and converts anything else from YAML.
    let is_broken = !parsed.problems.is_empty()
        || (text.starts_with('{') && serde_json::from_str::<serde_json::Value>(text).is_err());
    let has_blanks = [UNKNOWN, "$", "{{"].iter().any(|mark| text.contains(mark));
    let patch = match parsed.documents.first().map(yaml::Document::data) {
        _ if is_broken && !has_blanks => return refused(Fault::Unreadable),
        Some(patch) if parsed.problems.is_empty() && patch.as_scalar().is_none() => patch,
        _ => return Change::Unknown,
    };
    match (kind.to_lowercase().as_str(), patch.as_list()) {
        ("json", Some(items)) if items.iter().any(|item| item.as_map().is_none() || is_open(item["op"].text())) => {
            Change::Unknown
        }
        ("json", Some(items)) => match items.iter().map(Operation::parse).collect() {
            Ok(operations) => Change::Json(operations),
            Err(finding) => refused(Fault::BadOperation(finding)),
        },
        ("json", None) | (_, Some(_)) => refused(Fault::WrongShape { is_list: patch.as_list().is_some() }),
        ("merge", None) => Change::Merge(patch),
        _ => Change::Strategic(patch),
    }
}

/// Whether the manifest does not decide what is at the operation's path. Deployers and the server add labels.
fn is_open_ended(operation: &Operation, object: &Object, target: Option<&Target>) -> bool {
    operation.from.iter().chain([&operation.path]).any(|pointer| {
        let path = pointer.text.as_str();
        // Labels and annotations hold strings, so a path that goes on below one has a slash that is not escaped.
        let below =
            ["/metadata/labels/", "/metadata/annotations/"].into_iter().find_map(|start| path.split_once(start));
        if below.is_some_and(|(_, key)| key.contains('/')) && !is_open(path) {
            return false;
        }
        is_open(path)
            || FILLED_AT_RUN_TIME.iter().any(|start| path.starts_with(start))
            || (path.contains("/metadata/") && (target.is_some() || object.kind == "Namespace"))
            || matches!(object.kind.as_str(), "ServiceAccount" | "Pod" | "Node")
            || (target.is_some() && matches!(object.kind.as_str(), "ConfigMap" | "Secret"))
    })
}

/// These groups have API servers of their own, which do take a strategic merge patch.
fn has_aggregated_server(object: &Object) -> bool {
    object.group.ends_with(".openshift.io") || object.group == "projectcalico.org"
}

/// kubectl knows more directives than kustomize, whose merge this uses.
fn has_directive(patch: &Node) -> bool {
    let mut found = false;
    patch.walk(&mut |node| {
        found |= node.keys().any(|key| key.starts_with('$') || key.contains(UNKNOWN)) || is_open(node["name"].text())
    });
    found
}

/// When a Service changes its type, the server clears the fields that only the former type has, unless the same request
/// changes them (`dropTypeDependentFields` in pkg/registry/core/service/strategy.go of Kubernetes).
fn drop_fields_of_former_type(before: &Node, after: &mut Node) {
    let new_type = after["spec"]["type"].text().to_owned();
    if new_type == before["spec"]["type"].text() {
        return;
    }
    let mut fields = vec!["allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass"];
    let has_node_ports = matches!(new_type.as_str(), "NodePort" | "LoadBalancer");
    if !has_node_ports {
        fields.push("externalTrafficPolicy");
    }
    if new_type == "ExternalName" {
        fields.extend(["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]);
    }
    fields.retain(|field| before["spec"][*field] == after["spec"][*field]);
    let former_ports = before.all("spec.ports.*.nodePort");
    let ports = after["spec"]["ports"].clone();
    let spec = after.make_map(&["spec"], ports.span);
    for field in fields {
        spec.remove(field);
    }
    if !has_node_ports && ports.all("*.nodePort").iter().all(|port| former_ports.contains(port)) {
        let without_node_port = |port: &Node| {
            let mut port = port.clone();
            port.make_map(&[], ports.span).remove("nodePort");
            port
        };
        spec.set("ports", Node::list(ports.items().iter().map(without_node_port).collect::<Vec<_>>(), ports.span));
    }
}

/// RFC 7386.
fn merged(base: &Node, patch: &Node) -> Node {
    if patch.as_map().is_none() {
        return patch.clone();
    }
    let mut result = base.clone();
    let fields = result.make_map(&[], patch.span);
    for entry in patch.entries() {
        match entry.value.is_null() {
            true => drop(fields.remove(&entry.key)),
            false => fields.insert(Entry { value: merged(&base[&entry.key], &entry.value), ..entry.clone() }),
        }
    }
    result
}

fn check_containers(object: &Object, state: &Node, names: &[String], is_ignored: bool) -> Result<(), Fault> {
    // Admission adds containers to a Pod.
    let Some(pod) = pods::of(state).filter(|_| object.kind != "Pod") else { return Ok(()) };
    let known: Vec<String> = pod.containers().map(|container| container["name"].text().to_owned()).collect();
    let is_missing = |name: &&String| !is_open(name) && !name.contains(['*', ',']) && !known.contains(name);
    match names.iter().find(is_missing).filter(|_| !known.iter().any(|name| is_open(name))) {
        Some(name) => Err(Fault::NoContainer { object: object.subject(), name: name.clone(), known, is_ignored }),
        None => Ok(()),
    }
}

fn new_violation(analysis: &Analysis, target: Option<&Target>, before: &Node, after: &Node) -> Option<Violation> {
    let violations = |node: &Node| {
        let all = analysis.validate_once(&analysis.project.target_of_one(node.clone(), target)).violations;
        all.into_iter()
            .map(|(_, violation)| violation)
            .filter(|it| it.severity == Severity::Error && it.version.is_none())
    };
    let files = &analysis.project.workspace.files;
    let is_known = |violation: &Violation| {
        matches!(violation.error, SchemaError::UnknownField(_))
            || files.of(violation.span).is_none_or(|file| !file.slice(violation.span).contains(UNKNOWN))
    };
    let mut found = violations(after).filter(is_known).peekable();
    found.peek()?;
    let old: Vec<(String, _)> = violations(before).map(|violation| (violation.path, violation.span)).collect();
    found.find(|violation| old.iter().all(|(path, span)| *path != violation.path || *span != violation.span))
}
