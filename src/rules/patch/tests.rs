use insta::assert_snapshot;

use crate::testing::{check, check_text};

const WEB: &str = "\
#- base/kustomization.yaml
resources: [web.yaml]
#- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations: {example.com/owner: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1
          args: [--port=80, --verbose]
          env: [{name: A, value: '1'}, {name: B, value: b}]
";

fn overlay(fields: &str) -> String {
    format!("{WEB}#- prod/kustomization.yaml\nresources: [../base]\n{fields}")
}

fn json(operations: &[&str]) -> String {
    let lines: String = operations.iter().map(|operation| format!("      - {{{operation}}}\n")).collect();
    overlay(&format!("patches:\n  - target: {{kind: Deployment}}\n    patch: |\n{lines}"))
}

fn merge(container: &str) -> String {
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}";
    overlay(&format!(
        "patches: [{{path: p.yaml}}]\n#- prod/p.yaml\n{head}\nspec:\n  template:\n    spec:\n      containers:\n{container}\n"
    ))
}

#[test]
fn a_missing_parent_shows_what_is_there_and_the_merge_that_would_work() {
    assert_snapshot!(check_text(&json(&[
        "op: replace, path: /spec/replicas, value: 2",
        "op: add, path: /spec/template/spec/containers/0/resources/limits/cpu, value: 1",
    ])), @r"
    error[patch/unresolvable-path]: `add` needs /spec/template/spec/containers/0/resources, which Deployment web does not have
       ┌─ prod/kustomization.yaml:6:25
       │
     6 │       - {op: add, path: /spec/template/spec/containers/0/resources/limits/cpu, value: 1}
       │                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ not in Deployment web
       │
       ┌─ base/web.yaml:14:11
       │
    14 │         - name: web
       │           --------- has: args, env, image, name
       │
       = a JSON patch is all or nothing: the other operation is lost too
       = help: set this field with a strategic merge patch, which creates the parent and keeps the base's own fields:
           apiVersion: apps/v1
           kind: Deployment
           metadata:
             name: web
             namespace: shop
           spec:
             template:
               spec:
                 containers:
                   - name: web
                     resources:
                       limits:
                         cpu: 1

    1 target, 1 object: 1 error, 0 warnings, 0 unchecked in 0 ms
    ");
}

#[test]
fn every_failing_operation_is_reported_with_the_path_that_was_meant() {
    assert_snapshot!(check(&json(&[
        "op: remove, path: /metadata/annotations/example.com/owner",
        "op: add, path: /spec/template/spec/containers/web/tty, value: true",
        "op: add, path: /spec/containers/0/tty, value: true",
        "op: add, path: /spec/tempalte/spec/hostPID, value: true",
        "op: add, path: /spec/template/spec/containers/0/args/5, value: x",
        "op: add, path: /spec/replicas/min, value: 1",
        "op: move, from: /spec/paused, path: /spec/other",
    ])), @r"
    prod/kustomization.yaml:5 Error[patch/unresolvable-path] `remove` needs /metadata/annotations/example.com, which Deployment web does not have
      help: a slash inside a key is written `~1`: /metadata/annotations/example.com~1owner
    prod/kustomization.yaml:6 Error[patch/unresolvable-path] `add` needs /spec/template/spec/containers/web, but that list has 1 item
      help: a JSON patch picks an item by its index, not its name: /spec/template/spec/containers/0/tty
    prod/kustomization.yaml:7 Error[patch/unresolvable-path] `add` needs /spec/containers, which Deployment web does not have
      help: did you mean /spec/template/spec/containers/0/tty?
    prod/kustomization.yaml:8 Error[patch/unresolvable-path] `add` needs /spec/tempalte, which Deployment web does not have
      help: did you mean /spec/template/spec/hostPID?
    prod/kustomization.yaml:9 Error[patch/unresolvable-path] `add` needs /spec/template/spec/containers/0/args/5, but that list has 2 items
      help: indices count from 0, and `add` at `-` appends
    prod/kustomization.yaml:10 Error[patch/unresolvable-path] `add` needs /spec/replicas/min, but /spec/replicas is a number
    prod/kustomization.yaml:11 Error[patch/unresolvable-path] `move` needs /spec/paused, which Deployment web does not have
    ");
}

#[test]
fn what_fails_only_because_of_an_earlier_operation_is_not_reported() {
    let project = json(&[
        "op: add, path: /spec/strategy/rollingUpdate, value: {}",
        "op: add, path: /spec/strategy/rollingUpdate/maxSurge, value: 1",
    ]);
    assert_eq!(check(&project).matches("unresolvable-path").count(), 1);
}

#[test]
fn a_target_that_matches_nothing_says_what_excluded_the_nearest_object() {
    let patch = |target: &str| {
        format!("  - {{target: {{{target}}}, patch: '- {{op: add, path: /spec/paused, value: true}}'}}\n")
    };
    let patches = [
        "kind: Deployment, name: web, version: v1beta1",
        "kind: Deployment, name: web, namespace: prod",
        "kind: StatefulSet, name: web",
    ];
    let fields = format!("patches:\n{}images: [{{name: web, newTag: '2'}}]\n", patches.map(patch).concat());
    assert_snapshot!(check_text(&overlay(&fields)), @r"
    warning[patch/no-target]: this patch's target (kind Deployment, name web, version v1beta1) matches nothing in this build, so it is skipped
      ┌─ prod/kustomization.yaml:3:44
      │
    3 │   - {target: {kind: Deployment, name: web, version: v1beta1}, patch: '- {op: add, path: /spec/paused, value: true}'}
      │                                            ^^^^^^^^^^^^^^^^
      │
      ┌─ base/web.yaml:4:3
      │
    4 │   name: web
      │   --------- Deployment web is excluded by version: it is apps/v1
      │
      = help: the object is apps/v1; correct the version

    warning[patch/no-target]: this patch's target (kind Deployment, name web, namespace prod) matches nothing in this build, so it is skipped
      ┌─ prod/kustomization.yaml:4:44
      │
    4 │   - {target: {kind: Deployment, name: web, namespace: prod}, patch: '- {op: add, path: /spec/paused, value: true}'}
      │                                            ^^^^^^^^^^^^^^^
      │
      ┌─ base/web.yaml:4:3
      │
    4 │   name: web
      │   --------- Deployment web is excluded by namespace: it is in namespace shop
      │
      = help: a patch runs before the `namespace` of its own kustomization is set; give the namespace that the object has here

    warning[patch/no-target]: this patch's target (kind StatefulSet, name web) matches nothing in this build, so it is skipped
      ┌─ prod/kustomization.yaml:5:15
      │
    5 │   - {target: {kind: StatefulSet, name: web}, patch: '- {op: add, path: /spec/paused, value: true}'}
      │               ^^^^^^^^^^^^^^^^^
      │
      ┌─ base/web.yaml:4:3
      │
    4 │   name: web
      │   --------- Deployment web is excluded by kind: it is a Deployment
      │
      = help: correct the kind, or remove it

    warning[patch/no-target]: no container uses the image web, so this entry does nothing
       ┌─ prod/kustomization.yaml:6:11
       │
     6 │ images: [{name: web, newTag: '2'}]
       │           ^^^^^^^^^
       │
       ┌─ base/web.yaml:15:18
       │
    15 │           image: registry.example.com/web:1
       │                  -------------------------- the image here
       │
       = help: did you mean `registry.example.com/web`? The name must be the whole image, without its tag

    1 target, 1 object: 0 errors, 4 warnings, 0 unchecked in 0 ms
    ");
}

#[test]
fn a_shared_patch_need_match_in_only_one_build() {
    let component = "#- part/kustomization.yaml\nkind: Component\npatches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]\n";
    let other = "#- other/kustomization.yaml\ncomponents: [../part]\nconfigMapGenerator: [{name: settings}]\n";
    assert_eq!(check(&format!("{}{component}{other}", overlay("components: [../part]\n"))), "");
    assert_snapshot!(check(&format!("{component}{other}")), @r"
    part/kustomization.yaml:2 Note[patch/no-target] this patch's target (kind Deployment) matches nothing in this build, so it is skipped
      help: correct the kind, or remove it
    ");
}

const PAUSE: &str = "- {op: add, path: /spec/paused, value: true}";

#[test]
fn a_component_may_wait_for_a_kind_but_not_for_a_name_or_a_typo() {
    let found = |target: &str| {
        let component = format!("kind: Component\npatches: [{{target: {{{target}}}, patch: '{PAUSE}'}}]\n");
        check(&format!("{}#- part/kustomization.yaml\n{component}", overlay("components: [../part]\n")))
    };
    for target in ["kind: StatefulSet", "kind: Deployment, annotationSelector: example.com/owner=billing"] {
        assert!(found(target).contains("Note[patch/no-target]"), "{target}");
    }
    for target in [
        "kind: Deployment, name: storefront",
        "kind: Deploymnet",
        "kind: Deployment, version: v1beta1",
        "kind: Deployment, annotationSelector: example.com/onwer=shop",
    ] {
        assert!(found(target).contains("Warning[patch/no-target]"), "{target}");
    }
    let own = overlay(&format!("patches: [{{target: {{kind: StatefulSet}}, patch: '{PAUSE}'}}]\n"));
    assert!(check(&own).contains("Warning[patch/no-target]"));
}

#[test]
fn a_patch_file_that_matches_in_another_overlay_is_a_note() {
    let found = |name: &str| {
        let entry = |name: &str| format!("patches: [{{path: ../pause.yaml, target: {{name: {name}}}}}]\n");
        let other = format!("configMapGenerator: [{{name: settings}}]\n{}", entry(name));
        check(&format!("{}#- other/kustomization.yaml\n{other}#- pause.yaml\n{PAUSE}\n", overlay(&entry("web"))))
    };
    assert!(found("web").contains("Note[patch/no-target]"), "{}", found("web"));
    assert!(found("queue").contains("Warning[patch/no-target]"));
}

#[test]
fn a_patch_that_changes_nothing_is_a_note() {
    assert!(check(&json(&["op: replace, path: /spec/replicas, value: 1"])).contains("Note[patch/no-effect]"));
}

#[test]
fn a_patch_may_be_meant_for_a_base_that_is_not_available() {
    let project = "\
#- kustomization.yaml
resources: ['https://git.example.com/shop.git//deploy?ref=v1']
images: [{name: web, newTag: '2'}]
patches:
  - {target: {kind: Service}, patch: '- {op: remove, path: /spec/type}'}
  - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}'
";
    assert_snapshot!(check(project), @r"kustomization.yaml:1 Unchecked remote base https://git.example.com/shop.git//deploy?ref=v1: it is not available offline");
}

#[test]
fn an_ordinary_override_is_no_finding() {
    assert_eq!(
        check(&json(&[
            "op: add, path: /spec/replicas, value: 3",
            "op: replace, path: /spec/template/spec/containers/0/args, value: [-q]"
        ])),
        ""
    );
    assert_eq!(check(&merge("        - {name: web, args: [-q], env: [{name: B, $patch: delete}]}")), "");
    assert_snapshot!(check(&json(&["op: add, path: /spec/template/spec/containers/0/args, value: [--port=90]"])), @r"
    prod/kustomization.yaml:5 Warning[patch/overwrites] this sets the whole /spec/template/spec/containers/0/args of Deployment web, and drops --verbose
      help: append with a path that ends in `/-`, or use `replace` if the list is meant to be replaced
    ");
}

#[test]
fn a_list_in_a_custom_kind_is_replaced_whole() {
    let project = merge("        - {name: web, tty: true}").replace("apps/v1", "example.com/v1");
    assert_snapshot!(check(&project), @r"
    prod/p.yaml:7 Warning[patch/overwrites] this sets the whole containers of Deployment web, and drops web.image, web.args, web.env
      help: kustomize merges lists only in the kinds that it knows; change single items with a JSON patch
    ");
}

#[test]
fn the_silent_quirks_of_a_merge() {
    let project = merge(
        "        - name: web\n          env:\n            - {name: A, value: 2}\n          $retainKeys: [name]\n        - {name: wbe, tty: true}",
    );
    assert_snapshot!(check(&project), @r#"
    prod/p.yaml:10 Warning[patch/misread] 2 becomes the string "2" in Deployment web
      help: set it with a JSON patch, or quote it if a string is meant
    prod/p.yaml:11 Warning[patch/ignored] kustomize does not act on `$retainKeys` here, and writes it into Deployment web as data
      help: remove it; where kustomize does not merge a list, a JSON patch can change single items
    prod/p.yaml:12 Error[patch/new-container] Deployment web has no container `wbe`, so this patch adds one without an image
      help: did you mean `web`?
    "#);
    assert_snapshot!(check(&merge("        - {name: web, env: []}")), @r"
    prod/p.yaml:8 Warning[patch/ignored] `[]` leaves this list of Deployment web as it is, because its items are merged
      help: write `null` to remove the list, or `[{$patch: replace}]` to empty it
    ");
}

#[test]
fn the_silent_quirks_of_a_json_patch() {
    assert_snapshot!(check(&json(&[
        "op: replace, path: /spec/replica, value: 2",
        "op: add, path: /metadata/annotations/-, value: x",
        "op: add, path: /spec/paused",
    ])), @r"
    prod/kustomization.yaml:5 Warning[patch/misread] Deployment web has no `replica` here, and kustomize adds it instead of failing
      help: did you mean `replicas`?
    prod/kustomization.yaml:6 Warning[patch/misread] this is a map in Deployment web, not a list, so `-` becomes a key
      help: end the path in the name of the key
    prod/kustomization.yaml:7 Warning[patch/misread] this operation has no `value`, so it sets null in Deployment web
      help: give it a `value`, at the same indentation as `path`
    ");
}

#[test]
fn a_secrets_value_is_never_shown() {
    let project = "\
#- kustomization.yaml
resources: [secret.yaml]
patches:
  - target: {kind: Secret}
    patch: |
      - {op: add, path: /stringDta/second, value: swordfish}
      - {op: test, path: /stringData/first, value: marlin}
#- secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {first: hunter2}
";
    let shown = check_text(project);
    assert!(shown.contains("patch/unresolvable-path") && shown.contains("patch/failed-test"), "{shown}");
    assert!(["swordfish", "marlin", "hunter2"].iter().all(|value| !shown.contains(value)), "{shown}");
}

#[test]
fn edits_after_the_limit_of_a_script_are_listed_as_unchecked() {
    let loops = "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(7) + "x=1; " + &"done; ".repeat(7);
    let found = crate::testing::check(&format!("#- deploy.sh\n{loops}\nkubectl patch deploy web -p '{{'\n"));
    assert!(found.contains("deploy.sh:1 Unchecked what the rest of a script or pipeline changes"), "{found}");
}
