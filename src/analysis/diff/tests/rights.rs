use std::collections::BTreeSet;

use insta::assert_snapshot;

use super::{CLUSTER, diff, edited};
use crate::analysis::Analysis;
use crate::analysis::snapshot::Snapshot;
use crate::model::rbac::surface::Surface;
use crate::model::rbac::{Request, Rights, Subject};
use crate::model::{Index, Object};
use crate::testing::{check, node, with_project};

const ACCESS: &str = "\
#- access/all.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: deployer, labels: {part: 'yes'}}
rules:
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, patch]}
  - {apiGroups: [''], resources: ['*'], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deployer}
subjects: [{kind: ServiceAccount, name: ci}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: ci, namespace: shop}}
";
const RULE: &str = "  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, patch]}\n";

fn moved(edits: &[(&str, &str)]) -> Vec<String> {
    let diff = diff(ACCESS, &edited(ACCESS, edits));
    diff.targets.into_iter().flat_map(|target| target.rights).map(|right| right.message).collect()
}

fn snapshot(project: &str) -> String {
    with_project(project, |project| Snapshot::of(&Analysis::new(project)).text())
}

/// What the rule says of `after`, with a snapshot of `before`.
fn surface_findings(before: &str, after: &str) -> String {
    let all = check(&format!("{after}#- seaworthy.rights\n{}", snapshot(before)));
    all.lines().filter(|it| it.contains("surface-changed") || it.contains("some rights")).collect::<Vec<_>>().join("\n")
}

#[test]
fn other_words_for_the_same_rights_move_none() {
    let split = "  - {apiGroups: [apps], resources: [daemonsets], verbs: [patch, get]}\n  - {apiGroups: [apps], resources: [deployments], verbs: [patch, get, get]}\n";
    let implied = format!("{RULE}  - {{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [list]}}\n");
    let out_of_reach = format!(
        "{RULE}  - {{nonResourceURLs: [/a], verbs: [get]}}\n  - {{apiGroups: [''], resources: [nodes], verbs: [get]}}\n"
    );
    let aggregate = "kind: ClusterRole\nmetadata: {name: all}\naggregationRule: {clusterRoleSelectors: [{matchLabels: {part: 'yes'}}]}\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding";
    let cases: [&[(&str, &str)]; 6] = [
        &[(RULE, split)],
        &[(RULE, &implied)],
        &[(RULE, &out_of_reach)],
        &[("name: deployer", "name: renamed")],
        &[("kind: ServiceAccount, name: ci}", "kind: User, name: 'system:serviceaccount:shop:ci'}")],
        &[("kind: RoleBinding", aggregate), ("ClusterRole, name: deployer", "ClusterRole, name: all")],
    ];
    for edits in cases {
        assert_eq!(moved(edits), [""; 0], "{edits:?}");
        assert_eq!(snapshot(&edited(ACCESS, edits)), snapshot(ACCESS), "{edits:?}");
    }
}

#[test]
fn gains_and_losses_are_told_in_effect() {
    let cases: [&[(&str, &str)]; 5] = [
        &[("[get, patch]", "[get, delete]")],
        &[("['*']", "[pods]")],
        &[("kind: RoleBinding", "kind: ClusterRoleBinding"), ("name: ci}]", "name: ci, namespace: shop}]")],
        &[("kind: ServiceAccount, name: ci}", "kind: Group, name: 'system:serviceaccounts:shop'}")],
        &[("ClusterRole, name: deployer", "ClusterRole, name: from-elsewhere")],
    ];
    assert_snapshot!(cases.map(|edits| moved(edits).join("\n")).join("\n\n"), @r"
    ServiceAccount shop/ci gains delete on daemonsets (apps) in namespace shop
    ServiceAccount shop/ci gains delete on deployments (apps) in namespace shop
    ServiceAccount shop/ci loses patch on daemonsets (apps) in namespace shop
    ServiceAccount shop/ci loses patch on deployments (apps) in namespace shop

    ServiceAccount shop/ci loses list on * in namespace shop (keeps a part of that)

    ServiceAccount shop/ci gains list on * cluster-wide (had a part of that)
    ServiceAccount shop/ci gains get, patch on daemonsets (apps) cluster-wide (had a part of that)
    ServiceAccount shop/ci gains get, patch on deployments (apps) cluster-wide (had a part of that)

    group system:serviceaccounts:shop gains list on * in namespace shop
    group system:serviceaccounts:shop gains get, patch on daemonsets (apps) in namespace shop
    group system:serviceaccounts:shop gains get, patch on deployments (apps) in namespace shop

    ServiceAccount shop/ci gains the unknown rules of ClusterRole from-elsewhere in namespace shop
    ServiceAccount shop/ci loses list on * in namespace shop
    ServiceAccount shop/ci loses get, patch on daemonsets (apps) in namespace shop
    ServiceAccount shop/ci loses get, patch on deployments (apps) in namespace shop
    ");
}

#[test]
fn a_right_is_gained_exactly_if_the_authorizer_allows_more() {
    let mut rules: Vec<String> = ["/a", "/a*", "/ab", "*"].map(|url| format!("nonResourceURLs: ['{url}']")).into();
    for group in ["a", "*"] {
        for resource in ["r", "r/s", "*/s", "*"] {
            let rule = format!("apiGroups: ['{group}'], resources: ['{resource}']");
            rules.extend([format!("{rule}, resourceNames: [one]"), rule]);
        }
    }
    let mut requests: Vec<Request> =
        ["/a", "/ab", "/ac", "/b"].map(|url| Request { resource: url.into(), ..Request::default() }).into();
    for (group, resource) in ["a", "b"].into_iter().flat_map(|group| ["r", "r/s", "q", "q/s"].map(|it| (group, it))) {
        for (namespace, name) in ["shop", "other"].into_iter().flat_map(|it| [(it, "one"), (it, "two")]) {
            let namespace = Some(namespace.into());
            let name = Some(name.into());
            requests.push(Request { namespace, name, group: group.into(), resource: resource.into(), verb: "".into() });
        }
    }
    let mut states = Vec::new();
    for (rule, verb) in rules.iter().flat_map(|rule| [(rule, "get"), (rule, "*")]) {
        for binding in ["RoleBinding", "ClusterRoleBinding"] {
            let mut index = Index::default();
            for object in [
                format!("kind: ClusterRole, rules: [{{{rule}, verbs: ['{verb}']}}]"),
                format!(
                    "kind: {binding}, roleRef: {{kind: ClusterRole, name: it}}, subjects: [{{kind: User, name: u}}]"
                ),
            ] {
                let text = format!("{{apiVersion: rbac.authorization.k8s.io/v1, metadata: {{name: it}}, {object}}}");
                index.add(Object::new(node(&text), "shop", 0));
            }
            let rights = Rights::of(&index, &Subject::parse("u"));
            let asked =
                requests.iter().flat_map(|it| ["get", "patch"].map(|verb| Request { verb: verb.into(), ..it.clone() }));
            let allowed: BTreeSet<Request> = asked.filter(|request| rights.allows(request)).collect();
            states.push((format!("{binding} {verb} {rule}"), Surface::of(&index, |_| true), allowed));
        }
    }
    for (old, new) in states.iter().flat_map(|old| states.iter().map(move |new| (old, new))) {
        assert_eq!(new.1.beyond(&old.1).is_empty(), new.2.is_subset(&old.2), "from {} to {}", old.0, new.0);
    }
}

#[test]
fn the_snapshot_is_sorted_and_read_back() {
    assert_snapshot!(snapshot(ACCESS), @r#"
    # Written by `seaworthy snapshot`: who may do what in each target.
    version: 1
    targets:
      access:
        digest: sha256:4288fc670dc94e8b86560945323162409d7ac1ac7590f0c9b582755c9d3afc4e
        subjects:
          system:serviceaccount:shop:ci:
            - {namespace: shop, resource: "*", verbs: [list]}
            - {namespace: shop, group: apps, resource: daemonsets, verbs: [get, patch]}
            - {namespace: shop, group: apps, resource: deployments, verbs: [get, patch]}
    "#);
    let odd = edited(
        ACCESS,
        &[("kind: ServiceAccount, name: ci}", r#"kind: User, name: "null"}, {kind: Group, name: "a: b, \n#é"}"#)],
    );
    for project in [ACCESS, &odd] {
        assert_eq!(surface_findings(project, project), "");
    }
    assert_eq!(surface_findings(ACCESS, &edited(ACCESS, &[("#- access/", "#- renamed/")])), "");
}

#[test]
fn the_rule_says_what_moved_and_where() {
    let cases = [
        edited(ACCESS, &[("[get, patch]", "[get, patch, delete]")]),
        edited(ACCESS, &[("[deployments, daemonsets]", "[deployments]")]),
        edited(ACCESS, &[("name: ci}]", "name: ci}, {kind: User, name: ops}]")]),
        String::new(),
    ];
    assert_snapshot!(cases.map(|after| surface_findings(ACCESS, &after)).join("\n"), @r"
    access/all.yaml:5 Error[rbac/surface-changed] since the snapshot, ServiceAccount shop/ci gains delete on daemonsets (apps) in namespace shop; delete on deployments (apps) in namespace shop
    seaworthy.rights:9 Error[rbac/surface-changed] since the snapshot, ServiceAccount shop/ci loses get, patch on daemonsets (apps) in namespace shop
    access/all.yaml:12 Error[rbac/surface-changed] since the snapshot, user ops gains list on * in namespace shop; get, patch on daemonsets (apps) in namespace shop; get, patch on deployments (apps) in namespace shop
    seaworthy.rights:5 Error[rbac/surface-changed] the target access is gone, and with it the recorded rights of ServiceAccount shop/ci
    ");
}

#[test]
fn an_edited_or_broken_snapshot_is_reported() {
    let wider = edited(ACCESS, &[("[list]", "[list, watch]")]);
    let text = snapshot(ACCESS);
    let lint = |text: String| check(&format!("{wider}#- seaworthy.rights\n{text}"));
    assert!(lint(text.replace("[list]", "[list, watch]")).contains("the digest of access does not fit"));
    assert!(lint(text.replace("version: 1", "version: 2")).contains("reads format version 1"));
    assert!(lint(text.replace("    digest", "<<<<<<< HEAD\n    digest")).contains("seaworthy.rights cannot be used"));
}

#[test]
fn whether_a_chart_is_available_moves_no_right() {
    let without = CLUSTER.replace("SPEC", "prune: true")
        + "\
#- apps/ci.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: runner, namespace: shop}
spec: {chart: {spec: {chart: runner, sourceRef: {kind: HelmRepository, name: charts}}}}
";
    let chart = "#- .seaworthy.yaml\ncharts: [vendor]\n#- vendor/runner/Chart.yaml\n{apiVersion: v2, name: runner, version: 1.0.0}\n";
    let with = format!("{without}{chart}{}", ACCESS.replace("access/", "vendor/runner/templates/"));
    assert_snapshot!(format!("{}\n{}", surface_findings(&with, &without), surface_findings(&without, &with)), @r"
    seaworthy.rights:5 Unchecked some rights in prod: HelmRelease shop/runner could not be rendered in full
    seaworthy.rights:5 Unchecked some rights in prod: HelmRelease shop/runner could not be rendered when the snapshot was taken
    ");
    assert!(surface_findings(&with, &with.replace("[list]", "[list, watch]")).contains("gains watch on *"));
}
