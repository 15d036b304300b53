use super::hazards::hazards;
use super::{CLUSTER, edited, shown};

const SHOP: &str = "\
#- apps/keep.yaml
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
#- shop/all.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}
";
const KUSTOMIZATION: &str = "\
#- apps/shop.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {path: ./shop, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
";
const RELEASE: &str = "\
#- apps/db.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: flux-system}
spec:
  releaseName: db
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  values: {size: 1, mode: fast}
#- chart/Chart.yaml
{apiVersion: v2, name: db, version: 1.0.0}
#- chart/crds/queue.yaml
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com}}
#- chart/templates/map.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data: {size: '{{ .Values.size }}', mode: '{{ .Values.mode }}'}
";

fn cluster(objects: &str) -> String {
    CLUSTER.replace("SPEC", "prune: true") + SHOP + objects
}

#[test]
fn a_kustomization_that_prunes_takes_its_objects_with_it() {
    let before = cluster(KUSTOMIZATION);
    let objects = "2 objects: PersistentVolumeClaim shop/data, ConfigMap shop/settings";
    let removed = hazards(&before, &cluster(""));
    assert!(
        removed.contains(&format!(
            "removed-unit: Kustomization flux-system/shop is removed. Deleting it deletes {objects}"
        )),
        "{removed}"
    );
    let renamed = hazards(&before, &before.replace("{name: shop, namespace: flux", "{name: store, namespace: flux"));
    assert!(
        renamed.contains("shop is replaced by Kustomization flux-system/store") && renamed.contains(objects),
        "{renamed}"
    );
    for spec in ["prune: false", "prune: true, deletionPolicy: Orphan", "prune: true, suspend: true"] {
        let found = hazards(&cluster(&KUSTOMIZATION.replace("prune: true", spec)), &cluster(""));
        assert!(!found.contains("removed-unit") && found.contains("It stays in the cluster"), "{found}");
    }
}

#[test]
fn an_application_deletes_its_objects_only_with_its_finalizer() {
    let application = |metadata: &str| {
        cluster(&format!(
            "#- apps/shop.yaml\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: shop, namespace: argocd{metadata}}}, \
             spec: {{project: default, destination: {{name: in-cluster}}, source: {{repoURL: 'https://git.example.com/fleet', path: shop}}}}}}\n"
        ))
    };
    let found = hazards(&application(", finalizers: [resources-finalizer.argocd.argoproj.io]"), &cluster(""));
    assert!(found.contains("Application argocd/shop is removed. Deleting it deletes 2 objects"), "{found}");
    assert!(!hazards(&application(""), &cluster("")).contains("removed-unit"));
}

#[test]
fn a_new_release_name_uninstalls_all_but_the_crds() {
    let before = cluster(RELEASE);
    assert_eq!(
        hazards(&before, &edited(&before, &[("releaseName: db", "releaseName: orders")])),
        "apps/db.yaml:3 reinstalled-release: HelmRelease flux-system/db changes its release name from db to orders. \
         The old release is uninstalled first, which deletes 1 object: ConfigMap flux-system/db\n"
    );
    assert_eq!(hazards(&before, &edited(&before, &[("  releaseName: db\n", "")])), "");
}

#[test]
fn a_chart_that_drops_a_crd_deletes_it_only_if_a_template_printed_it() {
    let dropped = |before: &str| hazards(before, &edited(before, &[("queues.example.com", "topics.example.com")]));
    assert!(dropped(&cluster(RELEASE)).contains("It stays in the cluster, unmanaged, because of Helm's rule"));
    assert!(dropped(&cluster(&RELEASE.replace("crds/", "templates/"))).contains("deletes every object of its kind"));
}

#[test]
fn an_upgrade_leads_with_the_values_that_are_no_longer_read() {
    let text = shown(
        &cluster(RELEASE),
        &[("1.0.0", "2.0.0"), (".Values.size", ".Values.sizes"), ("mode: fast", "mode: fast, typo: 1")],
    );
    let expected = "upgrades\n  ~ HelmRelease flux-system/db: chart db 1.0.0 -> 2.0.0, in prod\n      \
                    - no longer reads `size` (apps/db.yaml:7); did you mean `sizes`?\n\n";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_source_that_moves_and_is_missing_is_not_compared() {
    let remote = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop, namespace: flux-system}, \
                  spec: {url: 'oci://registry.example.com/shop', ref: {tag: v1}}}\n";
    let layer = KUSTOMIZATION
        .replace("GitRepository, name: flux-system", "OCIRepository, name: shop")
        .replace("./shop", "./deploy");
    let text = shown(&cluster(&(layer + remote)), &[("tag: v1", "tag: v2")]);
    assert!(
        text.contains("not compared: Kustomization flux-system/shop") && text.contains("shop, tag v1 to oci"),
        "{text}"
    );
}

#[test]
fn what_several_targets_share_is_shown_once() {
    let mut project =
        "#- base/kustomization.yaml\nconfigMapGenerator: [{name: shared, literals: [a=OLD]}]\n".to_owned();
    for (name, own) in [("dev", "same"), ("prod", "OLD"), ("test", "same")] {
        project += &format!(
            "#- {name}-eu/kustomization.yaml\nresources: [../base]\nconfigMapGenerator: [{{name: own, literals: [b={own}]}}]\n"
        );
    }
    let text = shown(&project, &[("OLD", "new")]);
    assert_eq!(text.matches("data.a: OLD -> new").count(), 1, "{text}");
    assert!(text.starts_with("targets dev-eu, prod-eu, test-eu: alike in 3 targets\n"), "{text}");
    assert!(text.contains("target prod-eu: kustomization, 2 -> 2 objects\n  ~ ConfigMap own"), "{text}");
}
