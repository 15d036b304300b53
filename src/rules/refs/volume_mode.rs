//! A pod uses a claim as a directory though it is a device, or the other way round.
//!
//! This follows `createVolumeSpec` in pkg/kubelet/volumemanager/populator/desired_state_of_world_populator.go of Kubernetes.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/volume-mode",
    page: include_str!("../../../rules/refs/volume-mode.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for (object, pod) in index.pods() {
        for template in object.spec()["volumeClaimTemplates"].items() {
            output.add_all(wrong_mode(object, pod, template["metadata"]["name"].text(), &template["spec"]));
        }
        for volume in pod.spec["volumes"].items() {
            let Some(claim) = claim_of(index, object, volume) else { continue };
            output.add_all(wrong_mode(object, pod, volume["name"].text(), claim));
        }
    }
}

/// The `spec` of a volume's claim, if there is just one manifest of it.
fn claim_of<'a>(index: &'a Index, object: &Object, volume: &'a Node) -> Option<&'a Node> {
    let Some(name) = volume["persistentVolumeClaim"]["claimName"].non_empty() else {
        return volume["ephemeral"]["volumeClaimTemplate"].get("spec");
    };
    index.only_manifest("", "PersistentVolumeClaim", &object.namespace, name).map(Object::spec)
}

fn wrong_mode(object: &Object, pod: Pod, volume: &str, claim: &Node) -> Option<Finding> {
    let (mode, wrong, right) = match claim["volumeMode"].text() {
        "Block" => ("Block", "volumeMounts", "volumeDevices"),
        "" | "Filesystem" => ("Filesystem", "volumeDevices", "volumeMounts"),
        _ => return None,
    };
    let mut uses = pod.containers().flat_map(|container| container[wrong].items());
    let used = uses.find(|used| used["name"].text() == volume)?;
    let message = format!("{} has the volume {volume} under `{wrong}`, and its `volumeMode` is {mode}", object.title());
    let finding = Finding::error(used["name"].span, message)
        .about(object.subject())
        .key("volume-mode", &[volume])
        .label(claim.span_of("volumeMode"), "its claim")
        .note("the kubelet answers FailedMount")
        .help(format!("list it under `{right}`, or change the claim's `volumeMode`"));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn each_mode_has_its_list() {
        let (mount, device) =
            ("volumeMounts: [{name: a, mountPath: /a}]", "volumeDevices: [{name: a, devicePath: /a}]");
        for (mode, used, is_wrong) in [
            ("volumeMode: Block,", mount, true),
            ("volumeMode: Block,", device, false),
            ("volumeMode: Filesystem,", mount, false),
            ("", device, true),
        ] {
            let claim = format!("{{{mode} accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}");
            let containers = format!("containers: [{{name: a, image: a, {used}}}]");
            let pod = |source: &str| {
                format!(
                    "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{{containers}, volumes: [{{name: a, {source}}}]}}}}"
                )
            };
            let named =
                format!("{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: b}}, spec: {claim}}}\n---\n");
            let set = format!(
                "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: a}}, spec: {{selector: {{matchLabels: {{a: b}}}}, \
                 template: {{metadata: {{labels: {{a: b}}}}, spec: {{{containers}}}}}, \
                 volumeClaimTemplates: [{{metadata: {{name: a}}, spec: {claim}}}]}}}}"
            );
            let ephemeral = pod(&format!("ephemeral: {{volumeClaimTemplate: {{spec: {claim}}}}}"));
            for manifests in [named + &pod("persistentVolumeClaim: {claimName: b}"), ephemeral, set] {
                let found = check(&format!("#- app/a.yaml\n{manifests}\n"));
                assert_eq!(found.contains("Error[refs/volume-mode]"), is_wrong, "{manifests}: {found}");
            }
        }
    }
}
