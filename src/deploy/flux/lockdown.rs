//! What the flags of Flux's controllers forbid.

use super::api::{HELM_GROUP, IMAGE_GROUP, KUSTOMIZE_GROUP, SOURCE_GROUP};
use super::controllers::{
    Controllers, EXTERNAL_ARTIFACT_GATE, HELM_CONTROLLER, IMAGE_AUTOMATION_CONTROLLER, KUSTOMIZE_CONTROLLER,
    SOURCE_CONTROLLER, SOURCE_WATCHER, WORKLOAD_IDENTITY_GATE,
};
use super::source::GENERATOR_GROUP;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::unit::Unit;
use crate::kube;
use crate::model::Object;

/// Something that an object asks for, and that its controller is not allowed to do.
pub struct Denial<'a> {
    pub what: Denied<'a>,
    pub controller: &'static str,
    /// Where the object asks for it.
    pub span: Span,
    /// Where the controller gets the flag, or would get it.
    pub flag_span: Span,
}

pub enum Denied<'a> {
    /// `{kind, name, namespace}` of a source in another namespace.
    CrossNamespace(&'a Node),
    RemoteBase,
    /// It needs this feature gate.
    Feature(&'static str),
}

/// `getSource` of kustomize-controller (186fb3b) and helm-controller (0f61a86), the validation of source-watcher
/// (825fa15), and the providers of source-controller (39b711b1).
pub fn denials<'a>(controllers: &Controllers, object: &'a Object) -> Vec<Denial<'a>> {
    let spec = object.spec();
    let (controller, references) = match (object.group.as_str(), object.kind.as_str()) {
        (KUSTOMIZE_GROUP, "Kustomization") => (KUSTOMIZE_CONTROLLER, vec![&spec["sourceRef"]]),
        (HELM_GROUP, "HelmRelease") => (HELM_CONTROLLER, vec![&spec["chartRef"], &spec["chart"]["spec"]["sourceRef"]]),
        (GENERATOR_GROUP, "ArtifactGenerator") => (SOURCE_WATCHER, spec["sources"].items().iter().collect()),
        (IMAGE_GROUP, "ImageUpdateAutomation") => (IMAGE_AUTOMATION_CONTROLLER, vec![&spec["sourceRef"]]),
        (SOURCE_GROUP, "GitRepository" | "Bucket") => (SOURCE_CONTROLLER, Vec::new()),
        _ => return Vec::new(),
    };
    let mut denials = Vec::new();
    let lockdown = controllers.flag(controller, &object.namespace, "no-cross-namespace-refs").filter(|it| it.is_on());
    let mut gated = Vec::from_iter(own_identity(object).map(|account| (WORKLOAD_IDENTITY_GATE, account.span)));
    for reference in references {
        let namespaces = [reference["namespace"].text(), &object.namespace];
        if let Some(flag) = lockdown
            && namespaces[0] != namespaces[1]
            && namespaces.into_iter().all(kube::is_literal_name)
        {
            let span = reference["namespace"].span;
            denials.push(Denial { what: Denied::CrossNamespace(reference), controller, span, flag_span: flag.span });
        }
        if reference["kind"].text() == "ExternalArtifact" && controller != SOURCE_WATCHER {
            gated.push((EXTERNAL_ARTIFACT_GATE, reference["kind"].span));
        }
    }
    for (gate, span) in gated {
        if let Some(flag_span) = controllers.lacks_gate(controller, &object.namespace, gate) {
            denials.push(Denial { what: Denied::Feature(gate), controller, span, flag_span });
        }
    }
    denials
}

/// The account with which the object logs in to a cloud, in place of the controller's.
fn own_identity(object: &Object) -> Option<&Node> {
    let spec = object.spec();
    let account = match object.kind.as_str() {
        "Kustomization" => &spec["decryption"]["serviceAccountName"],
        "GitRepository" | "Bucket" if matches!(spec["provider"].text(), "aws" | "azure" | "gcp") => {
            &spec["serviceAccountName"]
        }
        _ => return None,
    };
    account.non_empty().map(|_| account)
}

/// The git repositories that a Kustomization's build may not clone (`SecureBuild` in fluxcd/pkg
/// kustomize/kustomize_generator.go, at e2cfd1a2). A single file is still downloaded.
pub fn denied_bases(controllers: &Controllers, unit: &Unit) -> Vec<Denial<'static>> {
    let owner = unit.declared_by.as_ref().filter(|owner| owner.is(KUSTOMIZE_GROUP, "Kustomization"));
    let flag = owner.and_then(|owner| controllers.flag(KUSTOMIZE_CONTROLLER, &owner.namespace, "no-remote-bases"));
    let Some(flag) = flag.filter(|flag| flag.is_on()) else { return Vec::new() };
    let bases = unit.builds.iter().flat_map(|facts| &facts.remote_bases);
    bases
        .map(|&span| Denial { what: Denied::RemoteBase, controller: KUSTOMIZE_CONTROLLER, span, flag_span: flag.span })
        .collect()
}
