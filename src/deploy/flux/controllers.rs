//! The flags that a cluster's Flux controllers run with, as far as its objects say.

use regex::Regex;

use super::api::{HELM_GROUP, OPERATOR_GROUP};
use crate::base::source::{File, Span};
use crate::base::yaml::{self, Node};
use crate::kube;
use crate::model::{Index, Object};
use crate::render::kustomize::split_image;

pub const KUSTOMIZE_CONTROLLER: &str = "kustomize-controller";
pub const HELM_CONTROLLER: &str = "helm-controller";
pub const SOURCE_CONTROLLER: &str = "source-controller";
pub const SOURCE_WATCHER: &str = "source-watcher";
pub const IMAGE_AUTOMATION_CONTROLLER: &str = "image-automation-controller";
const NAMES: [&str; 5] =
    [KUSTOMIZE_CONTROLLER, HELM_CONTROLLER, SOURCE_CONTROLLER, SOURCE_WATCHER, IMAGE_AUTOMATION_CONTROLLER];

pub const EXTERNAL_ARTIFACT_GATE: &str = "ExternalArtifact";
pub const WORKLOAD_IDENTITY_GATE: &str = "ObjectLevelWorkloadIdentity";

pub struct Controllers(Vec<Controller>);

struct Controller {
    name: &'static str,
    namespace: String,
    /// Where its flags are listed.
    span: Span,
    flags: Vec<Flag>,
}

#[derive(Clone, Debug)]
pub struct Flag {
    /// Without the dashes.
    name: String,
    pub value: String,
    pub span: Span,
}

impl Controllers {
    /// The Deployments that run them, or else what the Flux Operator is told to install.
    pub fn of(index: &Index) -> Controllers {
        let mut all: Vec<Controller> = index.of_kind("apps", "Deployment").filter_map(of_deployment).collect();
        if all.is_empty() {
            for instance in index.of_kind(OPERATOR_GROUP, "FluxInstance") {
                all.extend(NAMES.map(|name| of_instance(name, instance, instance.spec())));
            }
        }
        if all.is_empty() {
            // The chart `flux-instance` makes a FluxInstance of these values. Other values may override them.
            for release in index.of_kind(HELM_GROUP, "HelmRelease") {
                let spec = &release.spec()["values"]["instance"];
                if spec.get("distribution").is_some() && release.spec()["valuesFrom"].is_null() {
                    all.extend(NAMES.map(|name| of_instance(name, release, spec)));
                }
            }
        }
        Controllers(all)
    }

    /// The controllers of this name that may reconcile an object in `namespace`. Shards are not told apart.
    fn watching(&self, name: &str, namespace: &str) -> impl Iterator<Item = &Controller> {
        self.0.iter().filter(move |controller| {
            let watches_all = controller.flag("watch-all-namespaces").is_none_or(Flag::is_on);
            controller.name == name && (watches_all || controller.namespace == namespace)
        })
    }

    /// A flag that every controller which may reconcile an object in `namespace` has, with the same known value.
    pub fn flag(&self, controller: &str, namespace: &str, flag: &str) -> Option<&Flag> {
        let mut flags = self.watching(controller, namespace).map(|controller| controller.flag(flag));
        let first = flags.next()?.filter(|first| !kube::is_placeholder(&first.value))?;
        flags.all(|other| other.is_some_and(|other| other.value == first.value)).then_some(first)
    }

    /// Where the flags are listed, if no controller that may reconcile an object in `namespace` has this feature gate
    /// on. None if one has, or if the controllers are not known.
    pub fn lacks_gate(&self, controller: &str, namespace: &str, gate: &str) -> Option<Span> {
        let is_off = self.watching(controller, namespace).all(|controller| controller.gate(gate) == Some(false));
        self.watching(controller, namespace).next().filter(|_| is_off).map(|controller| controller.span)
    }

    /// The account that a Kustomization or HelmRelease without `serviceAccountName` is applied as.
    pub fn default_account(&self, object: &Object) -> Option<&Flag> {
        let controller = match object.kind.as_str() {
            "Kustomization" => KUSTOMIZE_CONTROLLER,
            "HelmRelease" => HELM_CONTROLLER,
            _ => return None,
        };
        self.flag(controller, &object.namespace, "default-service-account").filter(|flag| !flag.value.is_empty())
    }
}

impl Controller {
    fn flag(&self, name: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.name == name)
    }

    /// Whether a gate that is off by default is on. None if a variable may decide that.
    fn gate(&self, gate: &str) -> Option<bool> {
        let lists = self.flags.iter().filter(|flag| flag.name == "feature-gates");
        if lists.clone().any(|flag| kube::is_placeholder(&flag.value)) {
            return None;
        }
        let mut settings = lists.flat_map(|flag| flag.value.split(',')).filter_map(|setting| setting.split_once('='));
        Some(settings.rfind(|(name, _)| name.trim() == gate).is_some_and(|(_, value)| is_true(value.trim())))
    }

    fn add(&mut self, name: &str, value: &str, span: Span) {
        self.flags.push(Flag { name: name.to_owned(), value: value.to_owned(), span });
    }

    /// Reads `--name=value`, `--name value` and `--name`.
    fn add_arguments(&mut self, arguments: &[&Node], span_of: impl Fn(&Node) -> Span) {
        for (position, argument) in arguments.iter().enumerate() {
            let Some(flag) = argument.text().strip_prefix("--") else { continue };
            let next = arguments.get(position + 1).map(|next| next.text()).filter(|next| !next.starts_with('-'));
            let (name, value) = flag.split_once('=').unwrap_or((flag, next.unwrap_or("true")));
            self.add(name, value, span_of(argument));
        }
    }
}

impl Flag {
    pub fn is_on(&self) -> bool {
        is_true(&self.value)
    }
}

/// As Go's `strconv.ParseBool`.
fn is_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "TRUE" | "True")
}

fn of_deployment(deployment: &Object) -> Option<Controller> {
    deployment.spec()["template"]["spec"]["containers"].items().iter().find_map(|container| {
        let image = split_image(container["image"].text()).0;
        let program = image.rsplit('/').next().unwrap_or(image);
        let name = NAMES.into_iter().find(|name| program == *name || program.strip_prefix("fluxcd-") == Some(name))?;
        // Rancher has a helm-controller too.
        if image.contains("rancher/") {
            return None;
        }
        let span = container.span_of("args");
        let mut controller = Controller { name, namespace: deployment.namespace.to_string(), span, flags: Vec::new() };
        let arguments: Vec<&Node> = container["command"].items().iter().chain(container["args"].items()).collect();
        controller.add_arguments(&arguments, |argument| argument.span);
        Some(controller)
    })
}

/// `spec` is a FluxInstance's. The profiles are in internal/builder/profiles.go of flux-operator, at 17c6aea.
fn of_instance(name: &'static str, installer: &Object, spec: &Node) -> Controller {
    let namespace = installer.namespace.to_string();
    let mut controller = Controller { name, namespace, span: installer.span(), flags: Vec::new() };
    let cluster = &spec["cluster"];
    if cluster["multitenant"].is_true() && name != SOURCE_CONTROLLER {
        let span = cluster.span_of("multitenant");
        controller.add("no-cross-namespace-refs", "true", span);
        controller.add("no-remote-bases", "true", span);
        let account = cluster["tenantDefaultServiceAccount"].non_empty().unwrap_or("default");
        controller.add("default-service-account", account, span);
    }
    if spec["components"].items().iter().any(|component| component.text() == SOURCE_WATCHER) {
        controller.add("feature-gates", &format!("{EXTERNAL_ARTIFACT_GATE}=true"), spec.span_of("components"));
    }
    if cluster["objectLevelWorkloadIdentity"].is_true() || cluster["multitenantWorkloadIdentity"].is_true() {
        controller.add("feature-gates", &format!("{WORKLOAD_IDENTITY_GATE}=true"), cluster.span);
    }
    for entry in spec["kustomize"]["patches"].items() {
        let parsed = yaml::parse(&File::detached(entry["patch"].text()));
        for patch in parsed.documents.iter().map(yaml::Document::data).filter(|patch| selects(entry, patch, name)) {
            let mut arguments = Vec::new();
            patch.walk(&mut |node| arguments.extend(node.text().starts_with("--").then_some(node)));
            controller.add_arguments(&arguments, |_| entry["patch"].span);
        }
    }
    controller
}

/// Whether an entry of a FluxInstance's `patches` is for the Deployment of this name. Every label selector is taken
/// to fit, unless it names another controller.
fn selects(entry: &Node, patch: &Node, name: &str) -> bool {
    let Some(target) = entry.get("target") else { return patch["metadata"]["name"].text() == name };
    let labels = target["labelSelector"].text();
    fits(&target["kind"], "Deployment")
        && fits(&target["name"], name)
        && (labels.contains(name) || !labels.contains("-controller"))
}

/// A field of a `target` is a regular expression for the whole text.
fn fits(pattern: &Node, text: &str) -> bool {
    let Some(pattern) = pattern.non_empty() else { return true };
    // Compiling a pattern takes long, and most are a choice of names.
    let names = pattern.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(pattern);
    if names.chars().all(|c| c.is_ascii_alphanumeric() || "-|".contains(c)) {
        return names.split('|').any(|name| name == text);
    }
    Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|it| it.is_match(text))
}
