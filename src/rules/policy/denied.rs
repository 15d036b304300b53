//! Admission objects to an object of the target, or to the pods that it makes.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Files;
use crate::project::{Standing, Target};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "policy/denied", page: include_str!("../../../rules/policy/denied.md"), check: Check::Target(check) };

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let verdict = analysis.admit(target);
    for mut finding in verdict.findings {
        if finding.severity == Severity::Error
            && is_by_a_distant_policy(&analysis.project.workspace.files, target, &finding)
        {
            finding.severity = Severity::Warning;
            finding = finding.note("nothing here applies the two together, and they may be for different clusters");
        }
        if finding.severity == Severity::Error && is_often_exempt(&finding) {
            finding.severity = Severity::Warning;
            finding = finding.note("the API server's own config may exempt kube-system, as that of Talos does");
        }
        output.add(finding);
    }
    output.unchecked.extend(verdict.unchecked);
}

/// An exemption in the PodSecurityConfiguration wins over a label. Talos has this one by default, and Rancher advises it:
/// <https://talos.dev/v1.10/kubernetes-guides/configuration/pod-security>.
fn is_often_exempt(finding: &Finding) -> bool {
    let policy = finding.key.as_ref().and_then(|key| key.names.first());
    let namespace = finding.subject.as_ref().and_then(|subject| subject.namespace.as_deref());
    policy.is_some_and(|name| name.starts_with("pod-security-")) && namespace == Some("kube-system")
}

/// Loose manifests are one target for all of a top-level directory, which may hold unrelated things.
fn is_by_a_distant_policy(files: &Files, target: &Target, finding: &Finding) -> bool {
    let policy = finding.labels.first().and_then(|label| files.of(label.span));
    let Some((object, policy)) = files.of(finding.span).zip(policy) else { return false };
    let is_loose = target.evidence_by_file.get(&policy.path).is_some_and(|it| it.standing() != Standing::Deployed);
    let mut near = policy.path.ancestors().skip(1).take(2);
    !target.evidence.is_from_the_user() && is_loose && !near.any(|directory| object.path.starts_with(directory))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_mutation_that_fits_no_manifest_is_unchecked() {
        let with_map = |name: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- app/all.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {{name: mark}}
spec:
  reinvocationPolicy: Never
  matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]}}
  matchConditions: [{{name: made, expression: \"object.metadata.name == 'made'\"}}]
  mutations: [{{patchType: ApplyConfiguration, applyConfiguration: {{expression: 'Object{{immutable: true}}'}}}}]
---
{{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {{name: mark}}, spec: {{policyName: mark}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: default}}}}\n"
            ))
        };
        assert!(with_map("other").contains("Unchecked MutatingAdmissionPolicy mark: it fits no manifest"));
        assert!(!with_map("made").contains("Unchecked"));
    }

    #[test]
    fn pod_security_may_exempt_the_namespace_of_the_system() {
        let project = "#- app/all.yaml\napiVersion: v1\nkind: Namespace\n\
            metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}\n---\n\
            apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\n\
            spec: {containers: [{name: web, image: web}], hostNetwork: true}\n";
        assert!(check(project).contains("Error[policy/denied]"));
        assert!(check(&project.replace("shop", "kube-system")).contains("Warning[policy/denied]"));
    }

    #[test]
    fn a_level_that_another_unit_contests_only_warns() {
        let unit = |name: &str, level: &str| {
            format!(
                "#- clusters/prod/{name}.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                 metadata: {{name: {name}, namespace: flux-system}}\n\
                 spec: {{path: {name}, interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n\
                 #- {name}/namespace.yaml\napiVersion: v1\nkind: Namespace\n\
                 metadata: {{name: shop, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}\n"
            )
        };
        let pod = "#- apps/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\n\
            spec: {containers: [{name: web, image: web}], hostNetwork: true}\n";
        let with = |level: &str| check(&format!("{}{}{pod}", unit("base", "baseline"), unit("apps", level)));
        assert!(with("baseline").contains("Error[policy/denied]"));
        let found = with("privileged");
        assert!(found.contains("Warning[policy/denied]") && !found.contains("Error[policy/denied]"), "{found}");
    }

    #[test]
    fn a_policy_far_away_among_loose_manifests_only_warns() {
        let lint = |directory: &str| {
            check(&format!(
                "#- labs/{directory}/namespace.yaml\napiVersion: v1\nkind: Namespace\n\
                 metadata: {{name: shop, labels: {{pod-security.kubernetes.io/enforce: baseline}}}}\n\
                 #- labs/shop/web/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web, namespace: shop}}\n\
                 spec: {{containers: [{{name: web, image: web}}], volumes: [{{name: a, hostPath: {{path: /a}}}}, {{name: b, hostPath: {{path: /b}}}}]}}\n"
            ))
        };
        let near = lint("namespaces");
        assert!(near.contains("Error[policy/denied]") && near.matches("hostPath").count() == 1, "{near}");
        assert!(lint("security/pods").contains("Warning[policy/denied]"));
    }
}
