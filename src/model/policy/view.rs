//! What a policy sees of a target: its variables, and the functions that look objects up.

use std::sync::OnceLock;

use super::by_field::{self, Wanted};
use crate::base::config::{Config, KindName};
use crate::base::source::{Derivation, Files, Span};
use crate::base::yaml::{Node, Spanned};
use crate::kube::pods::Pod;
use crate::kube::selector::Selector;
use crate::kube::unrendered::{Sought, UnrenderedSource, squash};
use crate::kube::{is_literal_name, kinds};
use crate::lang::cel::{Error, Outcome, Scope, Type, Value};
use crate::model::validate::Versions;
use crate::model::{Definition, Index, Lookup, Object};

pub const DECLARED: [&str; 14] = [
    "object",
    "pod",
    "containers",
    "item",
    "namespaceObject",
    "fromChart",
    "target",
    "kubernetesMinor",
    "lookup/2",
    "lookup/3",
    "objects/1",
    "objects/2",
    "objects/4",
    "selects/2",
];

pub struct View<'a> {
    pub index: &'a Index,
    pub target: &'a str,
    files: &'a Files,
    minor: u32,
    inputs: &'a [OnceLock<PolicyInput>],
}

/// Keeps each object of a target as policies see it, so that all policies share that.
#[derive(Debug, Default)]
pub struct PolicyInputCache(OnceLock<Vec<OnceLock<PolicyInput>>>);

/// An object as a policy's variables give it.
#[derive(Debug)]
struct PolicyInput {
    node: Node,
    pod: Option<PodInput>,
    namespace: Option<Node>,
    is_from_chart: bool,
}

/// The two parts of a workload's pod, each with the span of its key.
#[derive(Debug)]
struct PodInput {
    metadata: Spanned<Node>,
    spec: Spanned<Node>,
}

impl PodInput {
    /// `pod` is a part of `object`.
    fn new(object: &Node, pod: Pod) -> PodInput {
        let spec_span = key_of(object, pod.spec).unwrap_or_default();
        let metadata = pod.metadata.as_map().map_or(Node::map(Vec::new(), Span::NONE), |_| pod.metadata.clone());
        PodInput {
            metadata: Spanned { value: metadata, span: key_of(object, pod.metadata).unwrap_or(spec_span) },
            spec: Spanned { value: pod.spec.clone(), span: spec_span },
        }
    }

    fn value(&self) -> Value<'_> {
        Value::record([
            ("metadata", Value::watched(&self.metadata.value, self.metadata.span)),
            ("spec", Value::watched(&self.spec.value, self.spec.span)),
        ])
    }

    fn containers(&self) -> Vec<Value<'_>> {
        let keys = ["initContainers", "containers", "ephemeralContainers"];
        let lists = keys.into_iter().filter_map(|key| self.spec.value.get(key));
        lists.flat_map(|list| Value::watched(list, Span::NONE).known_items().to_vec()).collect()
    }
}

impl<'a> View<'a> {
    pub fn new(
        files: &'a Files,
        config: &Config,
        target: &'a str,
        index: &'a Index,
        policy_inputs: &'a PolicyInputCache,
    ) -> View<'a> {
        let minor = config.kubernetes.map_or(Versions { kubernetes: None, flux: None }.minor(), |version| version.1);
        let inputs = policy_inputs.0.get_or_init(|| index.objects().iter().map(|_| OnceLock::new()).collect());
        View { index, target, files, minor, inputs }
    }

    fn input(&self, object: &Object) -> Option<&'a PolicyInput> {
        Some(self.inputs[self.index.objects().element_offset(object)?].get_or_init(|| self.prepare(object)))
    }

    fn prepare(&self, object: &Object) -> PolicyInput {
        let mut copy = object.clone();
        if self.index.pod(object).is_some() {
            copy.node = with_quantities_as_strings(&object.node).unwrap_or(copy.node);
        }
        if object.is("", "Secret") {
            self.blank_substituted_values(&mut copy.node);
        }
        let is_placed = object.namespace.is_empty() || kinds::is_cluster_wide(&object.group, &object.kind);
        if !is_placed && object.node["metadata"]["namespace"].non_empty().is_none() {
            let namespace = Node::string(object.namespace.clone(), Span::NONE);
            copy.node.make_map(&["metadata"], Span::NONE).set("namespace", namespace);
        }
        let pod = self.index.pod(&copy).map(|pod| PodInput::new(&copy.node, pod));
        let namespace = self.index.named("Namespace", &object.namespace).find_map(Definition::manifest);
        let file = self.files.of(object.node.span_of("kind"));
        let is_from_chart = file.is_some_and(|file| matches!(file.derivation, Some(Derivation::Rendered(_))));
        PolicyInput { node: copy.node, pod, namespace: namespace.map(|it| it.node.clone()), is_from_chart }
    }

    /// A value that Flux has substituted into a Secret belongs to the variable's source, and is checked there.
    fn blank_substituted_values(&self, secret: &mut Node) {
        for key in ["data", "stringData"] {
            let Some(map) = secret.get_mut(key) else { continue };
            let blanked = map.rewrite(&mut |value, _| {
                let is_substituted =
                    self.files.of(value.span).is_some_and(|file| file.slice(value.span).contains("${"));
                is_substituted.then(|| Node::string("${value}", value.span))
            });
            if let Some(blanked) = blanked {
                *map = blanked;
            }
        }
    }

    pub(super) fn value(&self, object: &Object) -> Value<'a> {
        self.input(object).map_or(Value::Unknown, |input| Value::of(&input.node))
    }

    /// The variables of the expressions about one object. `item` is null.
    pub(super) fn scope<'s>(&'s self, object: &Object) -> Scope<'s> {
        let mut scope = Scope::default();
        let Some(input) = self.input(object) else { return scope };
        scope.set("object", Value::watched(&input.node, Span::NONE));
        scope.set("containers", Value::list(input.pod.as_ref().map(PodInput::containers).unwrap_or_default()));
        scope.set("pod", input.pod.as_ref().map_or(Value::Null, PodInput::value));
        scope.set("namespaceObject", input.namespace.as_ref().map_or(Value::Null, Value::of));
        scope.set("fromChart", input.is_from_chart.into());
        scope.set("item", Value::Null);
        scope.set("target", self.target.into());
        scope.set("kubernetesMinor", Value::Int(self.minor.into()));
        scope
    }

    /// Answers a call in an expression about `subject`.
    pub(super) fn call(&self, subject: &Object, function: &str, arguments: &[Value]) -> Outcome<Value<'a>> {
        if let ("selects", [selector, labels]) = (function, arguments) {
            let selector = selector.to_node()?;
            let answer = read_selector(&selector).decide(&labels.to_node()?, |_| true).ok_or(Error::Unknown)?;
            return Ok((answer && !selector.is_null()).into());
        }
        if let ("objects", [kind, namespace, field, wanted]) = (function, arguments) {
            let [kind, namespace, field] = [kind, namespace, field].map(|it| it.expect(Type::String).map(Value::str));
            return Ok(self.objects_with(subject, &KindName::of(kind?), namespace?, field?, &wanted.to_node()?));
        }
        let texts = arguments.iter().map(|it| it.expect(Type::String).map(Value::str)).collect::<Outcome<Vec<_>>>()?;
        match (function, &texts[..]) {
            ("lookup", [kind, name]) => self.lookup(&KindName::of(kind), &subject.namespace, name),
            ("lookup", [kind, namespace, name]) => self.lookup(&KindName::of(kind), namespace, name),
            (_, [kind, namespace @ ..]) => Ok(self.objects(subject, &KindName::of(kind), namespace.first().copied())),
            _ => Err(Error::Unknown),
        }
    }

    fn lookup(&self, KindName { kind, group }: &KindName, namespace: &str, name: &str) -> Outcome<Value<'a>> {
        let built_in = kinds::all().iter().find(|known| known.kind == kind).map(|known| known.group);
        let in_target = self.index.of_any_group(kind).next().map(|object| object.group.as_str());
        let group = if group.is_empty() { built_in.or(in_target).unwrap_or("") } else { group };
        let namespace = if kinds::is_cluster_wide(group, kind) { "" } else { namespace };
        match self.index.find(group, kind, namespace, name) {
            Lookup::Present(found) => match found[..] {
                [Definition::Manifest(object)] => Ok(Value::optional(Some(self.value(object)))),
                _ => Ok(Value::optional(Some(Value::Unknown))),
            },
            Lookup::Absent => Ok(Value::optional(None)),
            Lookup::Unknown(_) => Err(Error::Unknown),
        }
    }

    fn objects(&self, subject: &Object, kind: &KindName, namespace: Option<&str>) -> Value<'a> {
        let all = self.index.of_any_group(&kind.kind).filter(|it| kind.group.is_empty() || it.group == kind.group);
        let in_namespace = all.clone().filter(|object| namespace.is_none_or(|wanted| object.namespace == wanted));
        let found = in_namespace.map(|object| self.value(object)).collect();
        let near = namespace.unwrap_or(&subject.namespace);
        let has_unplaced =
            namespace.is_some() && !near.is_empty() && all.clone().any(|object| !is_literal_name(&object.namespace));
        if has_unplaced || self.may_have_more(subject, kind, near) {
            Value::open_list(found)
        } else {
            Value::list(found)
        }
    }

    /// `wanted` is the text of `field`, or a selector for the labels in it.
    fn objects_with(
        &self,
        subject: &Object,
        kind: &KindName,
        namespace: &str,
        field: &str,
        wanted: &Node,
    ) -> Value<'a> {
        if wanted.is_null() {
            return Value::list(Vec::new());
        }
        let wanted = wanted.as_str().map_or_else(|| Wanted::Labels(read_selector(wanted)), Wanted::Text);
        let found = by_field::find(self.index, &kind.kind, namespace, field, &wanted);
        let in_group = found.objects.iter().filter(|it| kind.group.is_empty() || it.group == kind.group);
        let values = in_group.map(|object| self.value(object)).collect();
        if found.is_open || self.may_have_more(subject, kind, namespace) {
            Value::open_list(values)
        } else {
            Value::list(values)
        }
    }

    /// Whether a chart or base that is not available could plausibly add to the objects of a kind: one that makes
    /// names like the subject's, or one in `namespace` whose name or values speak of the kind.
    fn may_have_more(&self, subject: &Object, kind: &KindName, namespace: &str) -> bool {
        let word = squash(&kind.kind);
        let sought = Sought::new(namespace, &subject.name);
        self.index.unrendered_near(&sought).iter().any(|source| source.could_create(&sought))
            || self.index.unrendered().iter().any(|source| source.namespace == namespace && mentions(source, &word))
    }
}

/// A Service's selector is a plain map of labels.
fn read_selector(selector: &Node) -> Selector {
    if selector.children().any(|value| value.as_str().is_some()) {
        Selector::from_node(&Node::fields([("matchLabels", selector.clone())], Span::NONE))
    } else {
        Selector::from_node(selector)
    }
}

/// Where the key of a part of the tree is written. Lists are not searched.
fn key_of(root: &Node, part: &Node) -> Option<Span> {
    let mut entries = root.entries().iter();
    entries.find_map(|it| if std::ptr::eq(&it.value, part) { Some(it.key_span) } else { key_of(&it.value, part) })
}

/// `cpu: 2` is a string to the server, and `quantity()` takes nothing else.
fn with_quantities_as_strings(node: &Node) -> Option<Node> {
    let mut keys = node.keys();
    node.with_children(|child| match keys.next() {
        Some("requests" | "limits") => child.with_children(|amount| {
            let scalar = amount.as_scalar().filter(|scalar| scalar.as_float().is_some())?;
            Some(Node::string(scalar.canonical(), amount.span))
        }),
        _ => with_quantities_as_strings(child),
    })
}

/// Whether the source's name or values speak of `word`.
fn mentions(source: &UnrenderedSource, word: &str) -> bool {
    source.stems.iter().chain(&source.components).any(|part| part.contains(word))
}
