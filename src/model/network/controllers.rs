//! Finds what serves a Gateway or an Ingress, and so where its requests to backends come from.

use std::sync::Arc;

use super::endpoint::{Endpoint, EndpointKind};
use super::labels::or_default;
use super::table::{Controller, Proxy, TABLE};
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::model::{Cause, Definition, Index, Lookup, Object, Site, Unrendered};

const DEFAULT_CLASS: &str = "ingressclass.kubernetes.io/is-default-class";
const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";
const NGINX: &str = "k8s.io/ingress-nginx";

/// The controllers of the table, each with what a target shows of it.
pub struct Controllers<'a> {
    index: &'a Index,
    installed: Vec<Installed<'a>>,
}

struct Installed<'a> {
    row: &'static Controller,
    workloads: Vec<&'a Object>,
    unrendered: Vec<&'a Unrendered>,
}

/// The class that a Gateway or an Ingress asks for.
pub struct Class<'a> {
    /// `GatewayClass` or `IngressClass`.
    pub kind: &'static str,
    pub name: &'a Node,
}

impl<'a> Class<'a> {
    /// None if the object names none.
    pub fn of(user: &'a Object) -> Option<Class<'a>> {
        let (kind, field) = match user.kind.as_str() {
            "Gateway" => ("GatewayClass", "gatewayClassName"),
            _ => ("IngressClass", "ingressClassName"),
        };
        let name = &user.spec()[field];
        name.non_empty().map(|_| Class { kind, name })
    }
}

impl<'a> Controllers<'a> {
    pub fn of(index: &'a Index) -> Controllers<'a> {
        let pods: Vec<_> = index.pods().collect();
        let installed = TABLE.controllers.iter().map(|row| Installed {
            row,
            workloads: pods.iter().filter(|(_, pod)| row.images.run_in(*pod)).map(|(object, _)| *object).collect(),
            unrendered: index.unrendered().iter().filter(|source| row.charts.include(source)).collect(),
        });
        Controllers { index, installed: installed.collect() }
    }

    /// The manifest of a class. kustomize may have given it a namespace, which the server drops.
    pub fn find_class(&self, class: &Class) -> Lookup<&'a Object> {
        let name = class.name.text();
        if let Some(manifest) = self.index.named(class.kind, name).find_map(Definition::manifest) {
            return Lookup::Present(manifest);
        }
        // A controller whose own pods are rendered has its classes rendered too.
        let makes_it = |installed: &Installed| {
            installed.row.classes.contains(name)
                && (installed.row.proxy != Some(Proxy::Controller) || installed.workloads.is_empty())
        };
        if self.installed.iter().any(makes_it) {
            return Lookup::Unknown(Cause::Provided);
        }
        let group = if class.kind == "GatewayClass" { super::gateway::GROUP } else { "networking.k8s.io" };
        match self.index.find(group, class.kind, "", name) {
            Lookup::Present(_) => Lookup::Unknown(Cause::Provided),
            Lookup::Unknown(cause) => Lookup::Unknown(cause),
            Lookup::Absent => Lookup::Absent,
        }
    }

    /// The class of an installed controller that this one is a typo for. Such a class needs no manifest.
    pub fn misspelt(&self, class: &Class) -> Option<&'static str> {
        let present = self.installed.iter().filter(|it| !it.workloads.is_empty() || !it.unrendered.is_empty());
        let name = class.name.text();
        present.flat_map(|installed| installed.row.classes.iter()).find(|known| typo::is_garbled(name, known))
    }

    /// Whether an Ingress names no class, and the target's only controller is an ingress-nginx that then ignores it.
    pub fn ignores_classless(&self, ingress: &Object) -> bool {
        let mut classes = self.index.of_any_group("IngressClass").peekable();
        let nginx = self.with_controller(NGINX);
        let watches_all = |workload: &&Object| {
            let arguments = workload.spec().all("template.spec.containers.*.args.*");
            arguments.iter().any(|argument| {
                matches!(argument.text(), "--watch-ingress-without-class" | "--watch-ingress-without-class=true")
            })
        };
        self.ingress_class_name(ingress).is_none()
            && classes.peek().is_some()
            && classes.all(|class| class.spec()["controller"].text().starts_with("k8s.io/"))
            && nginx.is_some_and(|nginx| !nginx.workloads.is_empty() && !nginx.workloads.iter().any(watches_all))
            && self.installed.iter().all(|installed| installed.unrendered.is_empty())
    }

    /// The class of an Ingress, if ingress-nginx serves that.
    pub fn class_of_nginx<'b>(&'b self, ingress: &'b Object) -> Option<&'b str> {
        self.ingress_class_name(ingress)
            .filter(|_| self.serving(ingress).is_some_and(|it| it.row.controllers.contains(NGINX)))
    }

    fn with_controller(&self, controller: &str) -> Option<&Installed<'a>> {
        self.installed.iter().find(|installed| installed.row.controllers.contains(controller))
    }

    fn ingress_class_name<'b>(&'b self, ingress: &'b Object) -> Option<&'b str> {
        let is_default = |class: &&Object| class.node["metadata"]["annotations"][DEFAULT_CLASS].text() == "true";
        (ingress.spec()["ingressClassName"].non_empty())
            .or_else(|| ingress.node["metadata"]["annotations"][CLASS_ANNOTATION].non_empty())
            .or_else(|| self.index.of_any_group("IngressClass").find(is_default).map(|class| class.name.as_str()))
    }

    fn serving(&self, front: &Object) -> Option<&Installed<'a>> {
        let (kind, name, field) = match front.kind.as_str() {
            "Gateway" => ("GatewayClass", front.spec()["gatewayClassName"].text(), "controllerName"),
            "Ingress" => ("IngressClass", self.ingress_class_name(front)?, "controller"),
            _ if front.group.starts_with("traefik.") => return self.with_controller("traefik.io/ingress-controller"),
            _ => return None,
        };
        match self.index.named(kind, name).find_map(Definition::manifest) {
            Some(class) => self.with_controller(class.spec()[field].text()),
            None => self.installed.iter().find(|installed| installed.row.classes.contains(name)),
        }
    }

    /// What may carry the requests of a Gateway, an Ingress or another controller's route. It is one of these.
    pub fn proxies(&self, front: &Object) -> Vec<Arc<Endpoint>> {
        let cause = || Cause::UnseenPods(Site::of(front));
        let in_namespace = |namespace: &str, cause| {
            Endpoint::unseen(front.title(), front.span(), namespace, proxy_labels(front), cause)
        };
        // Istio then uses pods that are there already.
        let has_own_pods = front.spec().all("addresses.*.type").iter().all(|kind| kind.text() != "Hostname");
        let installed = self.serving(front);
        let workloads = installed.iter().flat_map(|installed| &installed.workloads);
        let unrendered = installed.iter().flat_map(|installed| &installed.unrendered);
        let mut proxies: Vec<Endpoint> = Vec::new();
        match installed.and_then(|installed| installed.row.proxy) {
            Some(Proxy::Node) => proxies.push(Endpoint::new(front.title(), front.span(), EndpointKind::CiliumIngress)),
            Some(Proxy::Controller) => {
                proxies.extend(
                    workloads.filter_map(|object| Some(Endpoint::of_workload(object, self.index.pod(object)?))),
                );
                let unseen = |source: &&Unrendered| {
                    Endpoint::unseen(front.title(), front.span(), &source.namespace, Node::default(), source.cause())
                };
                proxies.extend(unrendered.map(unseen));
            }
            Some(Proxy::Gateway) if has_own_pods => proxies.push(in_namespace(or_default(&front.namespace), cause())),
            Some(Proxy::Either) => {
                let homes = workloads.map(|object| &object.namespace).chain(unrendered.map(|source| &source.namespace));
                proxies.extend(homes.map(|namespace| in_namespace(namespace, cause())));
                let own = if proxies.is_empty() { "" } else { or_default(&front.namespace) };
                proxies.push(in_namespace(own, cause()));
            }
            Some(Proxy::Gateway) | None => {}
        }
        if proxies.is_empty() {
            proxies.push(Endpoint::new(front.title(), front.span(), EndpointKind::Anything(cause())));
        }
        proxies.into_iter().map(Arc::new).collect()
    }
}

/// A Gateway's pods have these labels with these values, if they have them at all.
fn proxy_labels(gateway: &Object) -> Node {
    let labels = [
        ("gateway.networking.k8s.io/gateway-name", gateway.name.as_str()),
        ("gateway.envoyproxy.io/owning-gateway-name", &gateway.name),
        ("gateway.envoyproxy.io/owning-gateway-namespace", or_default(&gateway.namespace)),
    ];
    Node::fields(labels.map(|(key, value)| (key, Node::string(value, Span::NONE))), Span::NONE)
}

/// Where a cluster's DNS may run, the usual place first, each with its port.
pub fn resolvers() -> impl Iterator<Item = (Endpoint, u16)> {
    TABLE.resolvers.iter().map(|row| {
        (
            Endpoint::unseen(
                "the cluster's DNS".to_owned(),
                Span::NONE,
                &row.namespace,
                row.labels.clone(),
                Cause::Provided,
            ),
            row.port,
        )
    })
}

/// Whether a call to the Service of this name is judged as one to the backend that its proxy picks, in any namespace.
pub fn is_judged_by_backend(service: &str) -> bool {
    TABLE.controllers.iter().any(|controller| controller.services.contains(service))
}
