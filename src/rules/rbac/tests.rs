//! The RBAC rules on tiny projects, and on the commands that were recorded from a real API server.

use insta::assert_snapshot;
use serde_json::{Value, json};

const HEAD: &str = "---\napiVersion: rbac.authorization.k8s.io/v1";
const CI: &str = "{kind: ServiceAccount, name: ci, namespace: shop}";
const ACCOUNT: &str = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: ci, namespace: shop}\n";

/// What this family says, without the unchecked inputs of others.
fn check(project: &str) -> String {
    let mut is_kept = false;
    let mut keep = |line: &&str| {
        if !line.starts_with("  help") {
            is_kept = line.contains("[rbac/") || line.contains(" Unchecked ");
        }
        is_kept
    };
    crate::testing::check(project).split_inclusive('\n').filter(&mut keep).collect()
}

/// A Role in `namespace`, or a ClusterRole without one.
fn role(namespace: &str, name: &str, rules: &str) -> String {
    let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
    format!("{HEAD}\nkind: {kind}\nmetadata: {{name: {name}, namespace: '{namespace}'}}\nrules: [{rules}]\n")
}

/// `role` is `Kind/name`.
fn binding(namespace: &str, role: &str, subjects: &str) -> String {
    let kind = if namespace.is_empty() { "ClusterRoleBinding" } else { "RoleBinding" };
    let (role_kind, name) = role.split_once('/').unwrap();
    format!(
        "{HEAD}\nkind: {kind}\nmetadata: {{name: '{name}', namespace: '{namespace}'}}\n\
         roleRef: {{kind: {role_kind}, name: '{name}'}}\nsubjects: [{subjects}]\n"
    )
}

/// The account `shop/ci`, which has `rules` in its namespace.
fn access(rules: &str) -> String {
    format!("#- k8s/access.yaml\n{ACCOUNT}{}{}", role("shop", "ci", rules), binding("shop", "Role/ci", CI))
}

/// That account runs `script`, which may be followed by more files.
fn run(rules: &str, script: &str) -> String {
    let config = "#- .seaworthy.yaml\nidentities: [{subject: 'system:serviceaccount:shop:ci', runs: [deploy.sh]}]";
    check(&format!("{config}\n{}#- deploy.sh\n{script}\n", access(rules)))
}

fn pod(spec: &str) -> String {
    format!("#- k8s/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: task, namespace: shop}}\nspec:\n{spec}\n")
}

const READ_PODS: &str = "{apiGroups: [''], resources: [pods], verbs: [get, list]}";

#[test]
fn severity_follows_the_state_and_the_script() {
    assert_snapshot!(run(READ_PODS, "\
kubectl wait --for=condition=Ready pod/web -n shop
kubectl wait --for=condition=Ready pod/web -n shop --timeout=0s
kubectl delete pod web -n shop || true
kubectl run web --image=web -n shop --dry-run=client -o yaml | kubectl apply -f -
kubectl get pod web -n shop || kubectl run web --image=web -n shop"), @"
    deploy.sh:1 Error[rbac/missing-verb] ServiceAccount shop/ci cannot watch pods in namespace shop, which `kubectl wait` needs
      help: add `watch` to the verbs of this rule in Role shop/ci
    deploy.sh:3 Warning[rbac/missing-verb] ServiceAccount shop/ci cannot delete pods in namespace shop, which `kubectl delete` needs, nor watch pods in namespace shop, which it needs in some states
      help: add `delete`, `watch` to the verbs of this rule in Role shop/ci
    deploy.sh:4 Warning[rbac/missing-verb] ServiceAccount shop/ci cannot create or patch pods in namespace shop, which `kubectl apply` needs in some states
      help: add `create`, `patch` to the verbs of this rule in Role shop/ci
    deploy.sh:5 Warning[rbac/missing-verb] ServiceAccount shop/ci cannot create pods in namespace shop, which `kubectl run` needs
      help: add `create` to the verbs of this rule in Role shop/ci
    ");
}

#[test]
fn what_is_unknown_is_reported_only_if_no_value_is_allowed() {
    assert_snapshot!(run(READ_PODS, r#"kubectl get pods -n "$NS"; kubectl get pods; kubectl get pods -n "sh$X"
kubectl get pods -n "preview-$PR"
kubectl get secrets -n "$NS"
kubectl $VERB pods
kubectl get "$KIND" -n shop
kubectl apply -f https://example.com/app.yaml
kubectl cnpg status db
helm upgrade --install db bitnami/postgresql --dry-run -n other"#), @r#"
    deploy.sh:2 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list pods in namespace preview-…, which `kubectl get` needs
      help: bind it in preview-… to a role with {apiGroups: [""], resources: [pods], verbs: [list]}
    deploy.sh:3 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list secrets in any namespace, which `kubectl get` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [secrets], verbs: [list]}
    deploy.sh:8 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list secrets in namespace other, which `helm upgrade` needs
      help: bind it in other to a role with {apiGroups: [""], resources: [secrets], verbs: [list]}
    deploy.sh:4 Unchecked `kubectl`: its subcommand is only known at run time
    deploy.sh:5 Unchecked `kubectl get`: the type that it acts on is only known at run time
    deploy.sh:6 Unchecked `kubectl apply`: the objects that it is given are only known at run time
    deploy.sh:7 Unchecked `kubectl`: what `cnpg` asks of the server is not known
    "#);
}

#[test]
fn one_line_in_a_loop_or_through_a_wrapper_is_one_finding() {
    assert_snapshot!(run(READ_PODS, r#"k() { kubectl "$@"; }
for ns in shop billing mail; do
  k -n $ns get pods
done"#), @r#"
    deploy.sh:3 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list pods in namespace billing, or list pods in namespace mail, which `kubectl get` needs
      help: bind it in billing, mail to a role with {apiGroups: [""], resources: [pods], verbs: [list]}
    "#);
}

#[test]
fn help_gives_the_smallest_addition() {
    let rules =
        "{apiGroups: [apps], resources: [deployments, statefulsets], resourceNames: [api], verbs: [get, patch]}";
    assert_snapshot!(run(rules, "\
kubectl -n shop rollout restart deploy/web
kubectl -n shop scale deploy/api --replicas=2
kubectl cordon node-1"), @r#"
    deploy.sh:1 Error[rbac/missing-verb] ServiceAccount shop/ci cannot get or patch deployments (apps) named web in namespace shop, which `kubectl rollout restart` needs
      help: add `web` to the resourceNames of this rule in Role shop/ci
    deploy.sh:2 Error[rbac/missing-verb] ServiceAccount shop/ci cannot patch deployments/scale (apps) in namespace shop, which `kubectl scale` needs
      help: add to Role shop/ci: {apiGroups: [apps], resources: [deployments/scale], resourceNames: [api], verbs: [patch]}
    deploy.sh:3 Error[rbac/missing-verb] ServiceAccount shop/ci cannot get or patch nodes cluster-wide, which `kubectl cordon` needs
      help: bind it with a ClusterRoleBinding to a ClusterRole with {apiGroups: [""], resources: [nodes], resourceNames: [node-1], verbs: [get, patch]}
    "#);
}

#[test]
fn exec_needs_create_from_1_35() {
    let rules = "{apiGroups: [''], resources: [pods, pods/exec], verbs: [get]}";
    let on = |version: &str| {
        let identity = "{subject: 'system:serviceaccount:shop:ci', commands: [kubectl -n shop exec web -- ls]}";
        check(&format!("#- .seaworthy.yaml\n{version}\nidentities: [{identity}]\n{}", access(rules)))
    };
    assert_eq!(on("kubernetes: '1.34'"), "");
    assert_snapshot!(on("kubernetes: '1.35'") + &on(""), @r#"
    .seaworthy.yaml:2 Error[rbac/missing-verb] ServiceAccount shop/ci cannot create pods/exec in namespace shop, which `kubectl exec` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [pods/exec], resourceNames: [web], verbs: [create]}
    .seaworthy.yaml:2 Warning[rbac/missing-verb] ServiceAccount shop/ci cannot create pods/exec in namespace shop, which `kubectl exec` needs on Kubernetes 1.35 and later
      help: add to Role shop/ci: {apiGroups: [""], resources: [pods/exec], resourceNames: [web], verbs: [create]}
    "#);
}

#[test]
fn handing_out_rights_needs_them_or_bind_and_escalate() {
    let rules = format!(
        "{READ_PODS}, {{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [create]}}"
    );
    assert_snapshot!(run(&rules, "\
kubectl -n shop create role reader --verb=get --resource=pods
kubectl -n shop create role writer --verb=delete --resource=pods
kubectl -n shop create rolebinding again --role=ci --user=ann
kubectl -n shop create rolebinding admins --clusterrole=admin --user=ann"), @"
    deploy.sh:2 Error[rbac/missing-verb] ServiceAccount shop/ci cannot escalate roles (rbac.authorization.k8s.io) in namespace shop, which `kubectl create role` needs; it hands out a right that it lacks: delete pods in namespace shop
      help: add to Role shop/ci: {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate]}
    deploy.sh:4 Error[rbac/missing-verb] ServiceAccount shop/ci cannot bind clusterroles (rbac.authorization.k8s.io) named admin in namespace shop, which `kubectl create rolebinding` needs; it hands out a right that it lacks: create localsubjectaccessreviews (authorization.k8s.io) in namespace shop
      help: add to Role shop/ci: {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [admin], verbs: [bind]}
    ");
}

#[test]
fn helm_3_asks_less_than_helm_4() {
    let rules = "{apiGroups: [''], resources: [secrets], verbs: ['*']}, {apiGroups: [''], resources: [configmaps], verbs: [get, create]}";
    let script = "helm install web ./chart -n shop --wait\n#- chart/Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n\
        #- chart/templates/map.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}";
    assert_snapshot!(run(rules, script), @"
    deploy.sh:1 Error[rbac/missing-verb] ServiceAccount shop/ci cannot patch or list configmaps in namespace shop, which `helm install` needs, nor watch configmaps in namespace shop, which it needs in some states
      help: add `list`, `patch`, `watch` to the verbs of this rule in Role shop/ci
    ");
    assert_eq!(run(rules, &format!("HELM_VERSION=v3.19.0\n{script}")), "");
}

#[test]
fn containers_run_as_their_pods_account() {
    let spec = r#"  serviceAccountName: ci
  containers:
    - {name: a, image: "registry.k8s.io/kubectl:v1.34.3", args: [delete, pod, web, --wait=false]}
    - name: b
      env: [{name: KIND, value: secrets}, {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
      command: [sh, -c]
      args:
        - |
          kubectl get pods
          kubectl get $(KIND) -n "$NS"
          kubectl --kubeconfig /other get nodes
          /scripts/run.sh
      volumeMounts: [{name: scripts, mountPath: /scripts/run.sh, subPath: main}]
  volumes: [{name: scripts, configMap: {name: scripts}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts, namespace: shop}
data:
  main: |
    #!/bin/sh
    kubectl logs web -n "$(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace)""#;
    assert_snapshot!(check(&(access(READ_PODS) + &pod(spec))), @r#"
    k8s/pod.yaml:7 Error[rbac/missing-verb] ServiceAccount shop/ci cannot delete pods in namespace shop, which `kubectl delete` needs
      help: add `delete` to the verbs of this rule in Role shop/ci
    k8s/pod.yaml:14 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list secrets in namespace shop, which `kubectl get` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [secrets], verbs: [list]}
    k8s/pod.yaml:26 Error[rbac/missing-verb] ServiceAccount shop/ci cannot get pods/log in namespace shop, which `kubectl logs` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [pods/log], resourceNames: [web], verbs: [get]}
    "#);
}

#[test]
fn a_base_of_cluster_wide_rights_may_be_applied_beside_the_workload() {
    let own = access("{apiGroups: [''], resources: [pods], verbs: [get]}");
    let workload = pod("  serviceAccountName: ci\n  containers: [{name: a, command: [kubectl, get, pods]}]");
    let beside = |namespace: &str, role_kind: &str, subject: &str| {
        check(&format!(
            "{own}{workload}#- k8s/kustomization.yaml\nresources: [access.yaml, pod.yaml]\n\
             #- cluster/kustomization.yaml\nresources: [rights.yaml]\n#- cluster/rights.yaml\n{}{}",
            role(namespace, "ci", READ_PODS),
            binding(namespace, &format!("{role_kind}/ci"), subject),
        ))
    };
    assert_snapshot!(beside("", "ClusterRole", CI), @"k8s/pod.yaml:6 Unchecked `kubectl get`: the rights of ServiceAccount shop/ci are not known: cluster may be applied beside k8s, and grant more");
    // The same binding is another version of these rights, and adds nothing to them.
    assert!(beside("shop", "Role", CI).contains("Error[rbac/missing-verb]"));
    assert!(beside("", "ClusterRole", "{kind: Group, name: '${ADMINS}'}").contains("Error[rbac/missing-verb]"));
}

#[test]
fn an_account_that_a_part_does_not_bind_may_be_bound_elsewhere() {
    let spec = "  containers: [{name: a, command: [kubectl, get, pods]}]";
    assert_snapshot!(check(&pod(spec)), @r#"
    k8s/pod.yaml:5 Warning[rbac/missing-verb] ServiceAccount shop/default cannot list pods in namespace shop, which `kubectl get` needs
      help: bind it in shop to a role with {apiGroups: [""], resources: [pods], verbs: [list]}
    "#);
    assert_snapshot!(check(&pod(&format!("  serviceAccountName: ci\n{spec}"))), @"k8s/pod.yaml:6 Unchecked `kubectl get`: the rights of ServiceAccount shop/ci are not known: the target neither defines nor binds it");
    let elsewhere = access(READ_PODS).replace("k8s/", "access/");
    assert_eq!(check(&format!("{elsewhere}{}{ACCOUNT}", pod(&format!("  serviceAccountName: ci\n{spec}")))), "");
}

#[test]
fn as_needs_no_config_and_the_right_to_impersonate() {
    let script = "kubectl --as system:serviceaccount:shop:ci -n shop get secrets\nkubectl get nodes";
    assert_snapshot!(check(&format!("{}#- test.sh\n{script}", access(READ_PODS))), @r#"
    test.sh:1 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list secrets in namespace shop, which `kubectl get` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [secrets], verbs: [list]}
    "#);
    assert_snapshot!(run(READ_PODS, "kubectl --as=ann get pods"), @r#"
    deploy.sh:1 Error[rbac/missing-verb] ServiceAccount shop/ci cannot impersonate users cluster-wide, which `kubectl get` needs
      help: bind it with a ClusterRoleBinding to a ClusterRole with {apiGroups: [""], resources: [users], resourceNames: [ann], verbs: [impersonate]}
    "#);
}

#[test]
fn well_known_images_have_needs() {
    let spec = "  serviceAccountName: ci
  containers: [{name: dns, image: 'coredns/coredns:1.12.0', volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
  volumes: [{name: config, configMap: {name: dns}}]\n---\napiVersion: v1\nkind: ConfigMap
metadata: {name: dns, namespace: shop}\ndata: {Corefile: \".:53 {\\n  kubernetes cluster.local\\n}\"}";
    let rules =
        role("", "dns", "{apiGroups: [''], resources: [endpoints, services, namespaces], verbs: [list, watch]}");
    let project = format!("#- k8s/access.yaml\n{ACCOUNT}{rules}{}{}", binding("", "ClusterRole/dns", CI), pod(spec));
    assert_snapshot!(check(&project), @"
    k8s/access.yaml:9 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list or watch endpointslices (discovery.k8s.io) cluster-wide, which the coredns image needs
      help: add to ClusterRole dns: {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
    ");
    assert_eq!(check(&project.replace("kubernetes cluster.local", "forward . 9.9.9.9")), "");
    assert_eq!(check(&project.replace("1.12.0", "1.7.0")), "");
}

#[test]
fn an_image_with_a_common_name_is_known_by_its_flags() {
    let lint =
        |args: &str| check(&pod(&format!("  containers: [{{name: a, image: shop/metrics-server, args: [{args}]}}]")));
    assert!(lint("--cert-dir=/tmp").contains("which the metrics-server image needs"));
    assert_eq!(lint("--port=8080"), "");
}

#[test]
fn a_tag_is_the_version_of_the_program_that_the_image_is_named_after() {
    let needs_metrics = |image: &str| {
        let container = format!("{{name: a, image: '{image}', command: [/metrics-server, --cert-dir=/tmp]}}");
        check(&pod(&format!("  containers: [{container}]"))).contains("nodes/metrics")
    };
    assert!(needs_metrics("metrics-server-amd64:v0.6.1") && needs_metrics("tools:v0.3.6"));
    assert!(!needs_metrics("metrics-server-amd64:v0.3.6"));
}

#[test]
fn an_account_that_comes_with_the_cluster_brings_its_own_bindings() {
    let project = "#- clusters/prod/flux-system/sync.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: ./clusters/prod, interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
#- clusters/prod/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: probe, namespace: kube-system}
spec:
  serviceAccountName: coredns
  containers: [{name: probe, image: kubectl, command: [kubectl, get, services]}]
";
    assert!(!check(project).contains("rbac/missing-verb"));
    assert!(check(&project.replace("coredns", "default")).contains("rbac/missing-verb"));
}

#[test]
fn a_role_that_is_not_known_makes_the_answer_unknown() {
    let project = format!("{}{}", access(""), binding("shop", "ClusterRole/veiw", CI));
    let config =
        "#- .seaworthy.yaml\nidentities: [{subject: ServiceAccount/shop/ci, commands: [kubectl get pods -n shop]}]\n";
    assert_snapshot!(check(&format!("{config}{project}")), @"
    k8s/access.yaml:20 Warning[rbac/missing-role] RoleBinding shop/veiw refers to ClusterRole veiw, which is not defined
      help: did you mean `view`?
    .seaworthy.yaml:1 Unchecked `kubectl get`: the rights of ServiceAccount shop/ci are not known: RoleBinding shop/veiw refers to ClusterRole veiw, whose rules are not known
    ");
    assert_eq!(check(&format!("{config}{}", project.replace("veiw", "view"))), "");
}

#[test]
fn bindings_that_miss_their_role_or_subject() {
    let bindings = [
        binding("billing", "Role/ci", CI),
        binding("shop", "Role/view", CI),
        binding("", "ClusterRole/system:openshift:scc:anyuid", CI),
        binding("", "ClusterRole/edit", "{kind: ServiceAccount, name: ci, namespace: shops}"),
        binding("shop", "ClusterRole/admin", "{kind: ServiceAccount, name: cl}, {kind: ServiceAccount, name: default}"),
        binding("", "ClusterRole/view", "{kind: ServiceAccount, name: prometheus, namespace: monitoring}"),
    ];
    assert_snapshot!(check(&(access("") + &bindings.concat())), @"
    k8s/access.yaml:20 Warning[rbac/missing-role] RoleBinding billing/ci refers to Role billing/ci, which is not defined
      help: a Role serves only bindings in its own namespace: make it a ClusterRole, or define one there too
    k8s/access.yaml:26 Warning[rbac/missing-role] RoleBinding shop/view refers to Role shop/view, which is not defined
      help: set the `kind` of `roleRef` to ClusterRole
    k8s/access.yaml:39 Warning[rbac/missing-subject] ClusterRoleBinding edit names ServiceAccount shops/ci, which nothing creates
      help: set the subject's namespace to `shop`
    k8s/access.yaml:45 Warning[rbac/missing-subject] RoleBinding shop/admin names ServiceAccount shop/cl, which nothing creates
      help: did you mean `ci`?
    k8s/access.yaml:51 Unchecked shared objects, and those of other namespaces: what needs them is applied to a cluster that the repository does not describe
    ");
}

#[test]
fn a_typo_of_an_account_is_found_in_a_namespace_of_the_cluster() {
    let bound = |name: &str| {
        let subject = format!("{{kind: ServiceAccount, name: {name}, namespace: kube-system}}");
        let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: vpa-updater, namespace: kube-system}";
        check(&format!("#- k8s/a.yaml\n{account}\n{}", binding("", "ClusterRole/view", &subject)))
    };
    assert!(bound("vpa-updter").contains("did you mean `vpa-updater`?"));
    assert!(!bound("node-controller").contains("rbac/missing-subject"));
    let without_a_namespace = "#- k8s/a.yaml\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: vpa-updater}\n";
    let typo = binding("", "ClusterRole/view", "{kind: ServiceAccount, name: vpa-updter, namespace: default}");
    assert!(check(&format!("{without_a_namespace}{typo}")).contains("did you mean `vpa-updater`?"));
}

#[test]
fn a_role_with_its_own_binding_is_no_mistake_for_a_cluster_role_from_elsewhere() {
    let chart = |name: &str, objects: &str| {
        format!(
            "#- {name}/Chart.yaml\n{{apiVersion: v2, name: {name}, version: 1.0.0}}\n#- {name}/templates/a.yaml\n{objects}"
        )
    };
    let operator = chart("operator", &(role("", "ci", READ_PODS) + &binding("", "ClusterRole/ci", CI)));
    let unbound = format!("{ACCOUNT}{}{}", role("shop", "ci", READ_PODS), binding("", "ClusterRole/ci", CI));
    assert!(check(&(chart("cluster", &unbound) + &operator)).contains("[rbac/missing-role]"));
    assert_eq!(check(&(chart("cluster", &(unbound + &binding("shop", "Role/ci", CI))) + &operator)), "");
}

#[test]
fn a_type_without_its_group_may_be_another_vendors() {
    let granted_in = |group: &str| {
        run(
            &format!("{{apiGroups: ['{group}'], resources: [certificates], verbs: [list]}}"),
            "kubectl -n shop get certificates",
        )
    };
    assert_eq!(
        granted_in("networking.internal.knative.dev"),
        "deploy.sh:1 Unchecked `kubectl get`: several API groups have `certificates`, and a right in any of them is taken to serve\n"
    );
    let rule = "{apiGroups: [longhorn.io], resources: [backups], verbs: [list]}";
    let without_a_crd = "#- k8s/backup.yaml\n{apiVersion: postgresql.cnpg.io/v1, kind: Backup, metadata: {name: a}}";
    let found = run(rule, &format!("kubectl -n shop get backups\n{without_a_crd}"));
    assert!(!found.contains("[rbac/") && found.contains("several API groups have `backups`"), "{found}");
    for mistake in ["", "certificates.k8s.io", "acme.cert-manager.io", "certmanager.io"] {
        assert!(granted_in(mistake).contains("cannot list certificates (cert-manager.io)"), "{mistake}");
    }
}

#[test]
fn accounts_that_need_not_exist() {
    let installer =
        binding("", "ClusterRole/view", &format!("{CI}, {}", CI.replace("ci", "image-reflector-controller")));
    assert!(check(&(access("") + &installer)).contains("[rbac/missing-subject]"));
    let of_flux = installer.replace("metadata: {", "metadata: {labels: {app.kubernetes.io/part-of: flux}, ");
    assert_eq!(check(&(access("") + &of_flux)), "");
    assert!(check(&(access("") + &of_flux.replace("image-reflector", "retired"))).contains("[rbac/missing-subject]"));
    let parts = ["reader", "writer"].map(|name| CI.replace("ci", name));
    let accounts = ["reader", "writer"].map(|name| {
        format!("---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}, namespace: shop}}}}\n")
    });
    let of_many = installer.replace(CI, &format!("{CI}, {}", parts.join(", ")));
    let found = check(&(access("") + &of_many + &accounts.concat()));
    assert!(found.contains("a part that is left out on purpose") && !found.contains("[rbac/"), "{found}");

    let tenant = binding("shop", "ClusterRole/edit", CI);
    let app = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\n";
    assert!(cluster("prune: true", &tenant, app).contains("[rbac/missing-subject]"));
    assert_eq!(cluster("serviceAccountName: ci", &tenant, app), "");
}

#[test]
fn rules_that_grant_nothing() {
    let rules = "
  {apiGroups: [''], resources: [pods], verbs: [GET, wacth, describe, 'create,patch', use]},
  {apiGroups: [apps], resources: [deployment, sts, Daemonsets, replicasets/finalizers], verbs: [get]},
  {apiGroups: [''], resources: [jobs, pods/logs, nodes/metrics, users], verbs: [get]},
  {apiGroups: [''], resources: [secrets], resourceNames: ['*'], verbs: [get]},
  {apiGroups: [extensions], resources: [ingresses], verbs: [get]},
  {apiGroups: [extensions, networking.k8s.io], resources: [ingresses], verbs: [list]},
  {apiGroups: [example.com], resources: [services, widget], verbs: [sync, set]},
  {apiGroups: [certificates.k8s.io], resources: [signers], resourceNames: [example.com/*], verbs: [sign]}";
    assert_snapshot!(check(&format!("#- role.yaml\n{}", role("", "odd", rules))), @r#"
    role.yaml:6 Warning[rbac/ineffective-rule] ClusterRole odd has the verb `GET`, which no request has
      help: did you mean `get`?
    role.yaml:6 Warning[rbac/ineffective-rule] ClusterRole odd has the verb `wacth`, which no request has
      help: did you mean `watch`?
    role.yaml:6 Warning[rbac/ineffective-rule] ClusterRole odd has the verb `describe`, which no request has
      help: did you mean `get`?
    role.yaml:6 Warning[rbac/ineffective-rule] ClusterRole odd has the verb `create,patch`, which no request has
      help: make each verb an item of its own
    role.yaml:7 Warning[rbac/ineffective-rule] ClusterRole odd has the resource `deployment`, but requests name only the lower-case plural
      help: did you mean `deployments`?
    role.yaml:7 Warning[rbac/ineffective-rule] ClusterRole odd has the resource `sts`, but requests name only the lower-case plural
      help: did you mean `statefulsets`?
    role.yaml:7 Warning[rbac/ineffective-rule] ClusterRole odd has the resource `Daemonsets`, but requests name only the lower-case plural
      help: did you mean `daemonsets`?
    role.yaml:8 Warning[rbac/ineffective-rule] ClusterRole odd has `jobs` under the API group "", but it is in "batch"
      help: give it a rule with `apiGroups: ["batch"]`
    role.yaml:8 Warning[rbac/ineffective-rule] ClusterRole odd has the resource `pods/logs`, which no request has
      help: name each subresource exactly, such as `pods/log`
    role.yaml:9 Warning[rbac/ineffective-rule] ClusterRole odd has the resource name `*`, but names are matched exactly
      help: list the names, or leave `resourceNames` out to allow all
    role.yaml:10 Note[rbac/ineffective-rule] ClusterRole odd has `ingresses` under the API group "extensions", but it is in "networking.k8s.io"
      help: give it a rule with `apiGroups: ["networking.k8s.io"]`
    "#);
}

#[test]
fn never_sees_through_wildcards_groups_and_built_in_roles() {
    let config = "#- .seaworthy.yaml\nidentities:\n  - subject: system:serviceaccount:shop:ci\n    never:
      - {resources: [secrets], namespaces: [billing]}\n      - {resources: [pods/exec], verbs: [create]}
      - {resources: [nodes]}\n      - {resources: [configmaps], namespaces: [shop]}\n";
    let everyone = binding("billing", "ClusterRole/edit", "{kind: Group, name: 'system:serviceaccounts'}");
    let rules = "{apiGroups: [''], resources: ['*/exec', nodes], verbs: ['*']}, {apiGroups: [apps], resources: ['*'], verbs: [get]}";
    assert_snapshot!(check(&format!("{config}{}{everyone}", access(rules))), @"
    k8s/access.yaml:9 Error[rbac/forbidden-grant] ServiceAccount shop/ci can create pods/exec in namespace shop, which it must never do
      help: narrow the rule, or give this subject a role without it
    k8s/access.yaml:20 Error[rbac/forbidden-grant] ServiceAccount shop/ci can create pods/exec in namespace billing, which it must never do
      help: bind it to a role of its own instead
    k8s/access.yaml:20 Error[rbac/forbidden-grant] ServiceAccount shop/ci can get, list, watch secrets in namespace billing, which it must never do
      help: bind it to a role of its own instead
    ");
}

#[test]
fn identities_that_nothing_binds() {
    let config = "#- .seaworthy.yaml\nidentities:\n  - {subject: 'system:serviceaccount:kube-system:ci', commands: [kubectl get nodes]}
  - {subject: 'system:serviceaccount:shop:ci', targets: [k8z], runs: [deploy/*.sh]}\n";
    assert_snapshot!(check(&format!("{config}{}", access(""))), @"
    .seaworthy.yaml:2 Warning[rbac/undeclared-identity] system:serviceaccount:kube-system:ci has no binding in the repository
      help: did you mean `system:serviceaccount:shop:ci`?
    .seaworthy.yaml:3 Warning[rbac/undeclared-identity] there is no target `k8z`, so system:serviceaccount:shop:ci is not checked in it
      help: did you mean `k8s`?
    .seaworthy.yaml:3 Unchecked commands of ServiceAccount shop/ci: no file matches deploy/*.sh
    ");
}

/// A cluster whose layer applies `apps`, with `settings` in its spec. `entry` stands beside the layer.
fn cluster(settings: &str, entry: &str, apps: &str) -> String {
    check(&format!(
        "#- cluster/entry.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: apps, namespace: shop}}\n\
         spec: {{path: ./apps, sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}, {settings}}}\n\
         {entry}#- apps/app.yaml\n{apps}"
    ))
}

#[test]
fn flux_needs_rights_on_all_that_it_applies_as_an_account() {
    let apps = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\n---\n\
        apiVersion: v1\nkind: Namespace\nmetadata: {name: billing}\n";
    let admin = binding("shop", "ClusterRole/cluster-admin", CI);
    assert_snapshot!(cluster("serviceAccountName: ci, prune: true", &admin, apps), @r#"
    cluster/entry.yaml:4 Error[rbac/missing-verb] ServiceAccount shop/ci cannot patch namespaces, which Kustomization shop/apps needs, nor get or delete or create namespaces, which it needs in some states
      help: bind it in billing to a role with {apiGroups: [""], resources: [namespaces], resourceNames: [billing], verbs: [create, delete, get, patch]}
    "#);
    assert_eq!(cluster("serviceAccountName: ci", &binding("", "ClusterRole/cluster-admin", CI), apps), "");
    assert_eq!(cluster("prune: true", "", apps), "");
}

#[test]
fn a_release_needs_its_objects_and_its_storage() {
    let release =
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: shop}\nspec:
  serviceAccountName: ci
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
#- chart/Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0
#- chart/templates/map.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";
    assert_snapshot!(cluster("prune: true", &binding("shop", "ClusterRole/view", CI), release), @r#"
    apps/app.yaml:5 Error[rbac/missing-verb] ServiceAccount shop/ci cannot create or update secrets in namespace shop, which HelmRelease shop/web needs, nor create or patch configmaps in namespace shop, or list secrets in namespace shop, which it needs in some states
      help: bind it in shop to a role with {apiGroups: [""], resources: [configmaps], resourceNames: [web], verbs: [create, patch]}, {apiGroups: [""], resources: [secrets], verbs: [create, list, update]}
    "#);
    assert_eq!(cluster("prune: true", &binding("shop", "ClusterRole/edit", CI), release), "");
}

#[test]
fn a_chart_that_is_not_available_excuses_only_its_own_accounts() {
    let release = "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: backup, namespace: shop}\n\
        spec: {chart: {spec: {chart: backup, sourceRef: {kind: HelmRepository, name: charts}}}}\n";
    let job = |account: &str| {
        let spec =
            format!("  serviceAccountName: {account}\n  containers: [{{name: a, command: [kubectl, get, secrets]}}]");
        pod(&spec).replace("#- k8s/pod.yaml", "---").replace("task", account)
    };
    let own = access(READ_PODS).replace("#- k8s/access.yaml\n", "");
    assert_snapshot!(cluster("prune: true", "", &format!("{release}{}{}{own}", job("backup-agent"), job("ci"))), @r#"
    apps/app.yaml:19 Error[rbac/missing-verb] ServiceAccount shop/ci cannot list secrets in namespace shop, which `kubectl get` needs
      help: add to Role shop/ci: {apiGroups: [""], resources: [secrets], verbs: [list]}
    apps/app.yaml:5 Unchecked HelmRelease shop/backup: chart backup is not available offline
    "#);
}

#[test]
fn kustomizations_and_here_documents_are_resolved_to_their_objects() {
    let script = "cd overlay\nkustomize build . | kubectl create -f -\nkubectl create -n shop -f - <<EOF\n\
        apiVersion: example.com/v1\nkind: Policy\nmetadata:\n  name: $NAME\nEOF\n\
        #- overlay/kustomization.yaml\nnamespace: billing\nconfigMapGenerator: [{name: settings}]";
    assert_snapshot!(run(READ_PODS, script), @r#"
    deploy.sh:2 Error[rbac/missing-verb] ServiceAccount shop/ci cannot create configmaps in namespace billing, which `kubectl create` needs
      help: bind it in billing to a role with {apiGroups: [""], resources: [configmaps], verbs: [create]}
    deploy.sh:3 Error[rbac/missing-verb] ServiceAccount shop/ci cannot create policies (example.com) in namespace shop, which `kubectl create` needs
      help: add to Role shop/ci: {apiGroups: [example.com], resources: [policies], verbs: [create]}
    "#);
}

/// With every recorded request granted there is no error, and without a required one it is named.
#[test]
fn recorded_commands() {
    let entries: Vec<Value> = serde_json::from_str(include_str!("../../../fixtures/rbac/commands.json")).unwrap();
    for entry in &entries {
        let lint = |requests: &[&Value]| {
            let grant = |(number, request): (usize, &&Value)| {
                let rule = json!({"apiGroups": [request["group"]], "resources": [request["resource"]], "verbs": [request["verb"]]});
                let namespace = request["namespace"].as_str().unwrap_or("");
                let reference = format!("{}Role/r{number}", if namespace.is_empty() { "Cluster" } else { "" });
                role(namespace, &format!("r{number}"), &rule.to_string()) + &binding(namespace, &reference, CI)
            };
            let file = |(name, text): (&String, &Value)| format!("#- {name}\n{}", text.as_str().unwrap());
            let files: String = entry["files"].as_object().into_iter().flatten().map(file).collect();
            let grants: String = requests.iter().enumerate().map(grant).collect();
            let config = json!({"kubernetes": "1.34", "identities": [{"subject": "ServiceAccount/shop/ci", "commands": [entry["command"]]}]});
            check(&format!(
                "#- .seaworthy.yaml\n{config}\n{files}#- access.yaml\n{}{grants}",
                binding("other", "ClusterRole/system:basic-user", CI)
            ))
        };
        let required = entry["required"].as_array().unwrap();
        let all: Vec<&Value> = required.iter().chain(entry["optional"].as_array().unwrap()).collect();
        assert!(!lint(&all).contains("Error[rbac/missing-verb]"), "{}: {}", entry["command"], lint(&all));
        for request in required.iter().filter(|request| request["from_cluster"].is_null()) {
            let verb = request["verb"].as_str().unwrap();
            let resource = request["resource"].as_str().unwrap();
            let either_serves = matches!(resource, "pods/exec" | "pods/portforward");
            let is_kept = |other: &&Value| other["resource"] != resource || !(either_serves || other["verb"] == verb);
            let found = lint(&all.iter().copied().filter(is_kept).collect::<Vec<_>>());
            let names_it =
                |line: &str| line.contains("[rbac/missing-verb]") && line.contains(verb) && line.contains(resource);
            assert!(found.lines().any(names_it), "{} without {verb} {resource}: {found}", entry["command"]);
        }
    }
}

#[test]
fn rights_that_are_settled_before_the_manifests_are_unchecked() {
    let synced_as = |account: &str| {
        check(&format!(
            "#- clusters/prod/sync.yaml
{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: sync, namespace: flux-system}},
 spec: {{interval: 1h, prune: true, path: clusters/prod, sourceRef: {{kind: GitRepository, name: flux-system}}, serviceAccountName: {account}}}}}
---
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: deployer, namespace: flux-system}}}}\n"
        ))
    };
    let found = synced_as("automation");
    assert!(!found.contains("Error[") && found.contains("the cluster is synced as it"), "{found}");
    for account in ["deployer", "deplyoer"] {
        assert!(synced_as(account).contains("Error[rbac/missing-verb]"), "{account}");
    }

    let applied_with = |policy: &str| {
        check(&format!(
            "#- clusters/prod/sync.yaml
{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: sync, namespace: flux-system}},
 spec: {{interval: 1h, prune: true, path: clusters/prod, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
---
{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a, namespace: default, annotations: {{kustomize.toolkit.fluxcd.io/ssa: {policy}}}}},
 spec: {{selector: {{matchLabels: {{a: a}}}}, template: {{metadata: {{labels: {{a: a}}}},
   spec: {{containers: [{{name: a, image: a, command: [kubectl, get, pods]}}]}}}}}}}}\n"
        ))
    };
    let found = applied_with("Merge");
    assert!(!found.contains("Error[") && found.contains("may have another account"), "{found}");
    assert!(applied_with("Override").contains("Error[rbac/missing-verb]"));
}

#[test]
fn a_typo_of_a_role_is_found_under_a_prefix() {
    let lint = |name: &str| {
        let objects = role("kube-system", "leader", "") + &binding("kube-system", &format!("Role/{name}"), "");
        check(&format!("#- k8s/kustomization.yaml\nnamePrefix: shop-\nresources: [a.yaml]\n#- k8s/a.yaml\n{objects}"))
    };
    assert_eq!(lint("leader"), "");
    assert!(lint("leadr").contains("which is not defined\n  help: did you mean `leader`?"), "{}", lint("leadr"));
}

#[test]
fn a_right_that_only_a_nested_operator_asks_for_is_unchecked() {
    let granting = |resources: &str| {
        let role = |resources: &str| {
            role("shop", "manager", &format!("{{apiGroups: [kilns.example], resources: [{resources}], verbs: [get]}}"))
        };
        crate::testing::check(&format!(
            "#- kiln.go\n// +kubebuilder:rbac:groups=kilns.example,resources=kilns;clays,verbs=get
#- config/rbac/role.yaml\n{}
#- glaze/glaze.go\n// +kubebuilder:rbac:groups=kilns.example,resources=glazes;clays,verbs=get
#- glaze/config/rbac/role.yaml\n{}",
            role(resources),
            role("glazes, clays")
        ))
    };
    let found = granting("kilns, clays, glazes");
    assert!(found.contains("Unchecked the rights of nested operators in config/rbac/role.yaml"), "{found}");
    assert!(found.contains("ask to get glazes"), "{found}");
    assert!(!granting("kilns, clays").contains("nested operators"));
}

#[test]
fn a_short_verb_of_a_custom_resource_is_a_typo_unless_it_has_another_letter() {
    let with = |verb: &str| {
        let rule = format!("{{apiGroups: [example.com], resources: [widgets], verbs: [{verb}]}}");
        check(&format!("#- role.yaml\n{}", role("", "odd", &rule)))
    };
    assert!(with("lis").contains("did you mean `list`?"));
    assert!(with("gte").contains("did you mean `get`?"));
    assert_eq!(with("set"), "");
}

#[test]
fn a_role_or_an_account_of_a_system_namespace_is_listed() {
    let with = |role: &str, account: &str| {
        check(&format!(
            "#- all.yaml\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
             metadata: {{name: a, namespace: kube-system}}\nroleRef: {{kind: Role, name: {role}}}\n\
             subjects: [{{kind: ServiceAccount, name: {account}, namespace: kube-system}}]\n"
        ))
    };
    let known_role = "extension-apiserver-authentication-reader";
    assert_eq!(with(known_role, "default"), "");
    for found in [with("cloud-agent", "default"), with(known_role, "cloud-agent")] {
        assert!(found.contains("Unchecked objects of a system namespace") && !found.contains("Warning"), "{found}");
    }
}

#[test]
fn a_role_or_an_account_that_nothing_binds_is_the_one_that_was_meant() {
    let with = |bound_role: &str, bound_account: &str| {
        let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: manager, namespace: default}";
        let subject = format!("{{kind: ServiceAccount, name: {bound_account}, namespace: default}}");
        let binding = binding("", &format!("ClusterRole/{bound_role}"), &subject);
        let other_target = "#- setup/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n";
        check(&format!("{other_target}#- k8s/a.yaml\n{account}\n{}{binding}", role("", "manager", "")))
    };
    assert_eq!(with("manager", "manager"), "");
    assert!(with("manager-old", "manager").contains("Warning[rbac/missing-role]"));
    assert!(with("manager", "manager-old").contains("Warning[rbac/missing-subject]"));
    assert!(with("auditor", "manager").contains("Note[rbac/missing-role]"));
}

#[test]
fn a_resource_may_be_misspelt_and_in_the_wrong_group_at_once() {
    let found =
        check(&format!("#- role.yaml\n{}", role("", "odd", "{apiGroups: [''], resources: [ingresse], verbs: [get]}")));
    assert!(found.contains("but `ingresses` is in \"networking.k8s.io\""), "{found}");
}

#[test]
fn a_short_tag_stands_for_the_newest_version_that_starts_so() {
    let needs_slices = |tag: &str| {
        let subject = "{kind: ServiceAccount, name: proxy, namespace: default}";
        let found = check(&format!(
            "#- a.yaml\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: proxy, namespace: default}}\n---\n\
             apiVersion: v1\nkind: Pod\nmetadata: {{name: proxy, namespace: default}}\n\
             spec: {{serviceAccountName: proxy, containers: [{{name: a, image: 'traefik:{tag}', args: [--providers.kubernetescrd]}}]}}\n\
             {}{}",
            role("", "proxy", "{apiGroups: [''], resources: [services], verbs: [list, watch]}"),
            binding("", "ClusterRole/proxy", subject)
        ));
        found.contains("endpointslices")
    };
    assert_eq!(["v2", "v2.10", "v3.0", "v3.0.4"].map(needs_slices), [false; 4]);
    assert_eq!(["v3", "v3.1", "v3.2.1", "latest"].map(needs_slices), [true; 4]);
}

#[test]
fn a_misspelt_group_of_kubernetes_holds_nothing() {
    let with = |group: &str, resource: &str| {
        let rules = format!("[{{apiGroups: [{group}], resources: [{resource}], verbs: [get]}}]");
        let role =
            format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: a}}, rules: {rules}}}");
        check(&format!("#- role.yaml\n{role}\n"))
    };
    assert!(with("batc", "jobs").contains("but it is in \"batch\""));
    assert!(with("networkng.k8s.io", "ingresses").contains("but it is in \"networking.k8s.io\""));
    assert_eq!(with("batch.volcano.sh", "jobs"), "");
}
