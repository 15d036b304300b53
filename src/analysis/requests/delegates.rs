//! What controllers create for others: the objects that Crossplane composes, and that Kyverno generates or mutates.

use super::container::image_of;
use super::pods::Runner;
use super::{Activity, Need, Planner};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::lang::shell::UNKNOWN;
use crate::model::Object;
use crate::model::rbac::{self, Request, is_open, roles};

/// An object that a controller is asked to write.
struct Order<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    span: Span,
    verbs: &'static [&'static str],
    /// Its content, as far as that is written out.
    content: &'a Node,
}

/// Crossplane 2.0 applies what it composes on the server's side.
const TO_COMPOSE: &[&str] = &["get", "create", "patch"];
/// Kyverno refuses a policy without these (`validateAuth` in pkg/policy/generate/validate.go at 075873d).
const TO_GENERATE: &[&str] = &["get", "create"];
const TO_SYNCHRONIZE: &[&str] = &["get", "create", "update", "delete"];
const TO_MUTATE: &[&str] = &["get", "update"];

impl<'a> Planner<'a> {
    pub(super) fn delegates(&self, activity: &mut Activity<'a>) {
        for composition in self.index.of_kind("apiextensions.crossplane.io", "Composition") {
            let mut orders = composed(composition.spec());
            // Crossplane's RBAC manager grants it the kinds of providers and of composite resources.
            orders.retain(|order| self.is_built_in_or_defined(order));
            self.delegate(composition, "crossplane", &orders, activity);
        }
        for policy in ["ClusterPolicy", "Policy"].into_iter().flat_map(|kind| self.index.of_kind("kyverno.io", kind)) {
            let orders: Vec<Order> = policy.spec()["rules"].items().iter().flat_map(written_by_kyverno).collect();
            self.delegate(policy, "background-controller", &orders, activity);
        }
    }

    fn is_built_in_or_defined(&self, order: &Order) -> bool {
        let group = order.group();
        let is_a_providers = group.ends_with(".crossplane.io") || group.ends_with(".upbound.io");
        kinds::find(group, order.kind).is_some()
            || (!is_a_providers && self.index.is_namespaced(group, order.kind).is_some())
    }

    /// `image` is the last part of the name of the controller's image.
    fn delegate(&self, asker: &'a Object, image: &str, orders: &[Order], activity: &mut Activity<'a>) {
        if orders.is_empty() {
            return;
        }
        let Some(runner) = self.controller_with(image) else {
            return activity.unchecked.push(Unchecked {
                what: format!("what {} creates", asker.title()),
                reason: "its controller is not rendered, so its rights are not known".to_owned(),
                remedy: "keep the subject's roles and bindings in the repository, with the charts that make them",
                span: asker.span(),
            });
        };
        for order in orders.iter().filter(|order| !is_open(order.kind) && !is_open(order.api_version)) {
            let resource = self.resources().of_kind(order.group(), order.kind);
            let namespace = order.namespace.filter(|name| !is_open(name)).unwrap_or(UNKNOWN);
            let needs = order.verbs.iter().map(|&verb| {
                Need::of(Request {
                    verb: verb.into(),
                    group: resource.group.clone(),
                    resource: resource.plural.clone(),
                    namespace: (!resource.is_cluster_scoped).then(|| namespace.into()),
                    name: Some(UNKNOWN.into()),
                })
            });
            let needs = needs.chain(self.to_bind(order, namespace));
            activity.actions.push(runner.action(asker.title(), order.span, needs.collect()));
        }
    }

    /// Whoever writes a binding must hold the rights of its role, or may `bind` that.
    fn to_bind(&self, order: &Order, namespace: &str) -> Option<Need> {
        let reference = order.content.get("roleRef").filter(|_| order.group() == rbac::GROUP)?;
        let namespace = (order.kind == "RoleBinding").then_some(namespace);
        let role = self.index.of_kind(rbac::GROUP, "ClusterRole").chain(roles::built_in()).find(|role| {
            reference["kind"].text() == role.kind && reference["name"].text() == role.name && role.kind == "ClusterRole"
        })?;
        let handed_out: Vec<Request> =
            role.node["rules"].items().iter().flat_map(|rule| Request::all_in(rule, namespace)).collect();
        let bind = Request {
            verb: "bind".into(),
            group: rbac::GROUP.into(),
            resource: "clusterroles".into(),
            namespace: namespace.map(Into::into),
            name: Some(role.name.clone()),
        };
        (!handed_out.is_empty()).then(|| Need { or_holding: Some(handed_out), ..Need::of(bind) })
    }

    /// Crossplane's RBAC manager has the same image as its core, and starts with `rbac`.
    fn controller_with(&self, image: &str) -> Option<Runner<'a>> {
        let is_controller = |container: &Node| {
            image_of(container).0.rsplit('/').next() == Some(image)
                && container["args"].items().first().is_none_or(|first| first.text() != "rbac")
        };
        let mut pods = self.index.of_kind("apps", "Deployment").filter_map(|it| Some((it, self.index.pod(it)?)));
        let (object, pod) = pods.find(|(_, pod)| pod.spec["containers"].items().iter().any(is_controller))?;
        Some(Runner::of_pod(object, pod))
    }
}

impl<'a> Order<'a> {
    /// `node` has the `apiVersion` and the `kind`.
    fn of(node: &'a Node, namespace: &'a Node, verbs: &'static [&'static str]) -> Option<Order<'a>> {
        Some(Order {
            api_version: node["apiVersion"].non_empty()?,
            kind: node["kind"].non_empty().filter(|kind| !kind.contains(['/', '*']))?,
            namespace: namespace.non_empty(),
            span: node.span_of("kind"),
            verbs,
            content: node.get("data").unwrap_or(node),
        })
    }

    fn group(&self) -> &'a str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

fn composed(spec: &Node) -> Vec<Order<'_>> {
    let bases = [spec.all("resources.*.base"), spec.all("pipeline.*.input.resources.*.base")].concat();
    let mut orders: Vec<Order> =
        bases.into_iter().filter_map(|base| Order::of(base, &base["metadata"]["namespace"], TO_COMPOSE)).collect();
    // function-go-templating has its objects as text.
    for template in spec.all("pipeline.*.input.inline.template") {
        for document in template.text().split("\n---") {
            let field = |name: &str| document.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            if let (Some(api_version), Some(kind)) = (field("apiVersion:"), field("kind:")) {
                orders.push(Order {
                    api_version,
                    kind,
                    namespace: None,
                    span: template.span,
                    verbs: TO_COMPOSE,
                    content: template,
                });
            }
        }
    }
    orders
}

fn written_by_kyverno(rule: &Node) -> Vec<Order<'_>> {
    let generate = &rule["generate"];
    let verbs = if generate["synchronize"].is_true() { TO_SYNCHRONIZE } else { TO_GENERATE };
    let generated = std::iter::once(generate).chain(generate["foreach"].items()).map(|node| (node, verbs));
    let mutated = rule["mutate"]["targets"].items().iter().map(|node| (node, TO_MUTATE));
    generated.chain(mutated).filter_map(|(node, verbs)| Order::of(node, &node["namespace"], verbs)).collect()
}
