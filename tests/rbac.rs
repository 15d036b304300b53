//! `seaworthy can-i` and `seaworthy init`, as a user runs them, and the rights that no visible `kubectl` asks for.

mod common;

use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_seaworthy");

const ACCESS: &str = "\
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deployer, namespace: shop}
rules:
  - {apiGroups: [apps], resources: [deployments, deployments/scale], resourceNames: [api], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: shop}
roleRef: {kind: Role, name: deployer}
subjects: [{kind: User, name: deployer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: vendor, namespace: billing}
roleRef: {kind: ClusterRole, name: vendor}
subjects: [{kind: Group, name: support}]
";

fn project() -> TempDir {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join("access.yaml"), ACCESS).unwrap();
    let script = "kubectl -n shop rollout restart deploy/api\nkubectl get nodes\nkubectl apply -f \"$1\"\n";
    std::fs::write(directory.path().join("deploy.sh"), script).unwrap();
    directory
}

/// All that it prints, and its status.
fn seaworthy(directory: &Path, arguments: &str) -> String {
    let output = Command::new(PROGRAM).args(arguments.split(' ')).current_dir(directory).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    format!("{out}{err}status {}\n", output.status.code().unwrap())
}

#[test]
fn can_i_answers_and_shows_what_decides() {
    let directory = project();
    let questions = [
        "--as deployer patch deploy/api -n shop --subresource scale",
        "--as deployer patch deployments.apps -n shop",
        "--as deployer get /healthz -q",
        "--as ann --as-group support get pods -n billing",
        "--as deployer get pods --target prod",
        "--as deployer -n shop -- kubectl rollout status deploy/api",
    ];
    assert_snapshot!(questions.map(|question| seaworthy(directory.path(), &format!("can-i {question}"))).concat(), @"
    yes
      yes     patch deployments/scale (apps) api in namespace shop
              RoleBinding shop/deployer (access.yaml:9) -> Role shop/deployer (access.yaml:5)
    status 0
    no
      no      patch deployments (apps) in namespace shop
              nearest: RoleBinding shop/deployer (access.yaml:9) -> Role shop/deployer (access.yaml:5)
    status 1
    status 0
    unknown
      unknown get pods in namespace billing
              RoleBinding billing/vendor refers to ClusterRole vendor, whose rules are not known (access.yaml:16)
    status 1
    error: there is no target `prod`; `seaworthy targets` lists them
    status 2
    no
    `kubectl rollout status` as user deployer
      yes     get deployments (apps) api in namespace shop
              RoleBinding shop/deployer (access.yaml:9) -> Role shop/deployer (access.yaml:5)
      yes     list deployments (apps) api in namespace shop
              RoleBinding shop/deployer (access.yaml:9) -> Role shop/deployer (access.yaml:5)
      no      watch deployments (apps) api in namespace shop
              nearest: RoleBinding shop/deployer (access.yaml:9) -> Role shop/deployer (access.yaml:5)
    status 1
    ");
}

#[test]
fn can_i_lists() {
    let listed = seaworthy(project().path(), "can-i --as deployer --list -n shop");
    assert_snapshot!(listed.split_inclusive('\n').take(5).collect::<String>(), @"
    Resources                                       Non-Resource URLs   Resource Names   Verbs              Granted By
    deployments.apps                                []                  [api]            [get list patch]   RoleBinding shop/deployer (access.yaml:9)
    deployments.apps/scale                          []                  [api]            [get list patch]   RoleBinding shop/deployer (access.yaml:9)
    selfsubjectaccessreviews.authorization.k8s.io   []                  []               [create]           ClusterRoleBinding system:basic-user
    selfsubjectreviews.authentication.k8s.io        []                  []               [create]           ClusterRoleBinding system:basic-user
    ");
}

#[test]
fn init_proposes_identities_whose_least_role_can_be_printed() {
    let directory = project();
    let root = directory.path();
    let config = directory.path().join(".seaworthy.yaml");
    assert_snapshot!(seaworthy(root, "init") + &std::fs::read_to_string(&config).unwrap(), @r#"
    Wrote .seaworthy.yaml, with entries to confirm under `external`, `identities`.
    Found 1 target, 3 objects: 0 errors, 1 warning, 1 unchecked.
    `seaworthy lint` shows the findings, and `--write-baseline` accepts them for now.
    status 0
    # Every key is optional. `seaworthy json-schema config` describes them all.
    version: 1

    # Uncomment and correct these if the clusters run other versions than the repository says.
    # kubernetes: "1.37"  # assumed, since no file says

    # Nothing in this repository makes these. Uncomment those that are made by hand or elsewhere.
    # external:
    #   - ClusterRole/vendor  # for access.yaml

    # These files run kubectl, helm or flux. Check who runs them, and uncomment to have their rights checked.
    # identities:
    #   - subject: deployer
    #     runs:
    #       - deploy.sh
    "#);

    let proposed = std::fs::read_to_string(&config).unwrap();
    let confirmed = proposed[proposed.find("identities:").unwrap()..].replace("#  ", " ");
    std::fs::write(&config, &confirmed).unwrap();
    assert_snapshot!(seaworthy(root, "can-i --as deployer --minimal-role") + &seaworthy(root, "init"), @r#"
    # Not covered: `kubectl apply` (deploy.sh:3): the objects that it is given are only known at run time
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: deployer
    rules:
      - {apiGroups: [""], resources: [nodes], verbs: [list]}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: deployer
      namespace: shop
    rules:
      - {apiGroups: [apps], resources: [deployments], resourceNames: [api], verbs: [get, patch]}
    status 0
    error: .seaworthy.yaml exists already, and is left as it is
    status 2
    "#);
    assert_eq!(std::fs::read_to_string(&config).unwrap(), confirmed);
    assert_eq!(std::fs::read_dir(root).unwrap().count(), 3);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn commands_need_what_the_table_says() {
    let arguments = ["tools/check-rbac", "commands", PROGRAM, "fixtures/rbac/server/commands.txt"];
    let output = Command::new("tools/with-apiserver").args(arguments).output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{out}{err}");
}

#[test]
fn images_pipelines_controllers_and_markers_ask_for_rights() {
    let rules = ["rbac/missing-verb", "rbac/missing-token", "rbac/role-drift", "rbac/ineffective-rule"];
    common::marked::assert_marked("rbac/implied.txt", &rules);
}
