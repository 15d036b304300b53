//! The API server cannot verify a webhook: its certificate lacks the Service's name, or no CA is injected.

use crate::analysis::Analysis;
use crate::analysis::flows::Router;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::is_literal_name;
use crate::model::{self, Definition, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/webhook-certificate",
    page: include_str!("../../../rules/traffic/webhook-certificate.md"),
    check: Check::Target(check),
};

const GROUP: &str = "cert-manager.io";
const ANNOTATION: &str = "cert-manager.io/inject-ca-from";

/// The kinds into which cert-manager injects a CA, each with where it names its Services.
const CALLERS: [(&str, &str); 4] = [
    ("ValidatingWebhookConfiguration", "webhooks.*.clientConfig.service"),
    ("MutatingWebhookConfiguration", "webhooks.*.clientConfig.service"),
    ("APIService", "spec.service"),
    ("CustomResourceDefinition", "spec.conversion.webhook.clientConfig.service"),
];

/// The Certificate that the annotation names.
enum Injected<'a> {
    Found(&'a Object),
    /// Holds the Certificate that was probably meant.
    Missing(Option<&'a Object>),
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let router = std::cell::LazyCell::new(|| Router::new(analysis, target));
    for (caller, path) in CALLERS.iter().flat_map(|(kind, path)| index.of_any_group(kind).map(move |it| (it, path))) {
        // With one version, a CRD's conversion is never called.
        if caller.spec()["versions"].items().len() == 1 {
            continue;
        }
        let annotation = &caller.node["metadata"]["annotations"][ANNOTATION];
        let mut services = caller.node.all(path);
        services.dedup_by_key(|service| (service["namespace"].text(), service["name"].text()));
        let Some((namespace, name)) = annotation.text().split_once('/').filter(|_| !services.is_empty()) else {
            continue;
        };
        if !is_literal_name(namespace) || !is_literal_name(name) || has_another_authority(caller) {
            continue;
        }
        let injected = match index.find(GROUP, "Certificate", namespace, name) {
            Lookup::Present(found) => match found.iter().find_map(|it| it.manifest()) {
                Some(certificate) => Injected::Found(certificate),
                None => continue,
            },
            Lookup::Absent => {
                let namesakes = index.named("Certificate", name).filter_map(Definition::manifest);
                Injected::Missing(namesakes.chain(index.formerly(name)).find(|it| it.is(GROUP, "Certificate")))
            }
            Lookup::Unknown(cause) => {
                output.hide(&cause, model::title("Certificate", namespace, name), annotation.span);
                continue;
            }
        };
        let mut findings: Vec<Finding> =
            services.iter().filter_map(|it| wrong_name(&router, caller, it, &injected)).collect();
        if let Injected::Missing(meant) = injected {
            let missing = model::title("Certificate", namespace, name);
            match findings.pop() {
                Some(finding) => findings
                    .push(finding.label(annotation.span, format!("this has to change too: there is no {missing}"))),
                // A part of a cluster may take its CA from another part.
                None if meant.is_none()
                    && target.kind != TargetKind::Cluster
                    && index.of_kind(GROUP, "Certificate").next().is_none() => {}
                None => findings.push(no_authority(caller, annotation, &missing, meant).external(
                    "Certificate",
                    namespace,
                    name,
                )),
            }
        }
        output.add_all(findings);
    }
}

/// An overlay may leave the annotation in place, and give the CA in another way.
fn has_another_authority(caller: &Object) -> bool {
    let mut annotations = caller.node["metadata"]["annotations"].keys();
    let paths = ["webhooks.*.clientConfig.caBundle", "spec.caBundle", "spec.conversion.webhook.clientConfig.caBundle"];
    // kubebuilder writes a line break as a placeholder, and a real certificate is far longer.
    let is_certificate = |bundle: &Node| bundle.text().len() > 100;
    annotations.any(|key| key.ends_with("/inject-cabundle"))
        || paths.iter().flat_map(|path| caller.node.all(path)).any(is_certificate)
}

/// The Certificates whose Secrets the pods of a Service mount.
fn mounted<'a>(router: &Router<'a>, service: &Object) -> Vec<&'a Object> {
    let index: &Index = router.index;
    let pods = router.selected_by(service).into_iter().filter_map(|workload| index.pod(workload));
    let volumes = pods.flat_map(|pod| pod.mounted_volumes());
    let secrets =
        volumes.flat_map(|it| it.all("secret.secretName").into_iter().chain(it.all("projected.sources.*.secret.name")));
    let definitions = secrets.flat_map(|secret| index.named("Secret", secret.text()));
    let makers = definitions.filter_map(Definition::source);
    makers.filter(|maker| maker.is(GROUP, "Certificate") && maker.namespace == service.namespace).collect()
}

/// `reference` names the Service. The server checks for `name.namespace.svc`, and ignores the common name.
fn wrong_name(router: &Router, caller: &Object, reference: &Node, injected: &Injected) -> Option<Finding> {
    let [namespace, name] = ["namespace", "name"].map(|field| reference[field].text());
    let found = router.index.present("", "Service", namespace, name)?;
    let service = found.iter().find_map(|it| it.manifest()).filter(|_| is_literal_name(namespace))?;
    let (Injected::Found(named) | Injected::Missing(Some(named))) = injected else { return None };
    let mut serving = mounted(router, service);
    // The injected one may be just the authority that signs the pod's own.
    if !named.spec()["isCA"].is_true() && !named.spec()["dnsNames"].is_null() {
        serving.insert(0, named);
    }
    serving.retain(|certificate| !certificate.spec()["isCA"].is_true() || !certificate.spec()["dnsNames"].is_null());
    let host = format!("{name}.{namespace}.svc");
    let covers = |written: &Node| {
        let text = written.text();
        text.eq_ignore_ascii_case(&host) || text == format!("*.{namespace}.svc") || !is_literal_name(text)
    };
    let names = &serving.first()?.spec()["dnsNames"];
    if serving.iter().any(|it| {
        it.spec()["dnsNames"].children().chain(it.spec().get("dnsNames").filter(|it| it.as_str().is_some())).any(covers)
    }) {
        return None;
    }
    let certificate = serving[0];
    let message =
        format!("{} lacks the DNS name {host}, under which {} is called", certificate.title(), service.title());
    let finding = Finding::error(names.items().first().map_or(certificate.span(), |name| name.span), message)
        .about(certificate.subject())
        .key("missing-name", &[&host])
        .caption(format!("has only: {}", wording::list(names.children().map(Node::text))))
        .label(reference.span_of("name"), format!("{} has the API server call it", caller.title()))
        .help(format!("add {host} to `dnsNames`. kustomize's `namespace` and `namePrefix` do not change them"));
    Some(finding.mendable())
}

fn no_authority(caller: &Object, annotation: &Node, missing: &str, meant: Option<&Object>) -> Finding {
    let finding = Finding::warning(
        annotation.span,
        format!("{} takes its CA from {missing}, which nothing here makes", caller.title()),
    )
    .about(caller.subject())
    .key("missing-certificate", &[missing])
    .grouped_by(missing)
    .caption("no CA is injected")
    .mendable();
    match meant {
        Some(meant) => finding
            .label(meant.span(), format!("this is {}", meant.title()))
            .help(format!("write `{}/{}`. kustomize does not change annotations", meant.namespace, meant.name)),
        None => finding.help("name the Certificate as `namespace/name`"),
    }
}
