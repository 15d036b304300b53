//! Admission policies and defaults against a real API server, and what only shows without one.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::Value;

use super::request::Request;
use super::{Cluster, Pipeline};
use crate::analysis::Analysis;
use crate::project::Project;
use crate::testing::{ask_admission, assert_same_lines, check, check_recording, check_text, nodes, with_project};

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("fixtures/policy/{name}")).unwrap()
}

fn objects(name: &str) -> Vec<Value> {
    nodes(&read(name)).iter().map(|node| node.to_json()).collect()
}

/// The objects of one fixture, in the cluster of `cluster.yaml`.
fn in_cluster<T>(name: &str, body: impl FnOnce(&Cluster) -> T) -> T {
    let files = format!("#- a/cluster.yaml\n{}#- a/objects.yaml\n{}", read("cluster.yaml"), read(name));
    with_project(&files, |project: &Project| {
        let target = &project.targets[0];
        body(&Cluster {
            is_complete: true,
            with_defaults: &Analysis::new(project).defaulter(target),
            ..Cluster::of(&project.workspace.files, &target.index)
        })
    })
}

fn title(object: &Value) -> String {
    let [namespace, name] = ["namespace", "name"].map(|key| object["metadata"][key].as_str().unwrap_or(""));
    crate::model::title(object["kind"].as_str().unwrap(), namespace, name)
}

/// One line for each object.
fn verdicts(of: impl Fn(usize, &str) -> BTreeSet<String>) -> String {
    let line = |(position, object)| {
        let objections = Vec::from_iter(of(position, &title(object))).join("; ");
        format!("{}: {}\n", title(object), if objections.is_empty() { "admitted" } else { &objections })
    };
    objects("requests.yaml").iter().enumerate().map(line).collect()
}

#[test]
fn policies_give_the_recorded_verdicts() {
    let verdict = in_cluster("requests.yaml", |cluster| Pipeline::new(cluster, &[]).admit());
    assert_eq!(verdict.unchecked, []);
    let ours = verdicts(|_, title| {
        let objection = |finding: &crate::base::diagnostic::Finding| {
            if finding.message.contains(&format!("denies {title}, since there is no")) {
                return Some("has no parameters".to_owned());
            }
            let (head, message) = finding.message.strip_prefix("ValidatingAdmissionPolicy ")?.split_once(": ")?;
            let (policy, verb) = head.strip_suffix(title)?.trim_end().split_once(' ')?;
            let message = if message.starts_with("an expression fails") { "(fails)" } else { message };
            matches!(verb, "denies" | "warns of").then(|| format!("{policy} {}: {message}", &verb[..4]))
        };
        verdict.findings.iter().filter_map(objection).collect()
    });
    assert_same_lines(&read("verdicts.txt"), &ours.replace(" deni:", " denies:").replace(" warn:", " warns:"));
}

/// Where ours has a placeholder, the server may have anything or nothing.
fn differences(path: &str, ours: &Value, real: &Value, found: &mut Vec<String>) {
    match (ours, real) {
        (Value::String(text), _) if text.starts_with("${") => {}
        (Value::Object(mine), Value::Object(theirs)) => {
            for key in mine.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
                differences(&format!("{path}.{key}"), &ours[key], &real[key], found);
            }
        }
        (Value::Array(mine), Value::Array(theirs)) if mine.len() == theirs.len() => {
            for (ours, real) in mine.iter().zip(theirs) {
                differences(&format!("{path}[]"), ours, real, found);
            }
        }
        _ => found.extend((ours != real).then(|| format!("{path}: {ours}, not {real}"))),
    }
}

#[test]
fn defaults_are_the_recorded_ones() {
    let mut found = Vec::new();
    in_cluster("defaults.yaml", |cluster| {
        let recorded = read("defaults.jsonl");
        let written = objects("defaults.yaml");
        assert_eq!(recorded.lines().count(), written.len());
        for (real, written) in recorded.lines().zip(written) {
            let object = cluster.index.objects().iter().find(|it| it.title() == title(&written)).unwrap();
            let ours = Request::of(cluster, object).object().to_json();
            differences(&object.title(), &ours, &serde_json::from_str(real).unwrap(), &mut found);
        }
    });
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_server_gives_the_recorded_verdicts_and_defaults() {
    let requests = objects("requests.yaml");
    let defaults = objects("defaults.yaml");
    let answers = ask_admission(&objects("cluster.yaml"), &[requests.clone(), defaults].concat());
    for answer in answers["create"].as_array().unwrap().iter() {
        assert_eq!(answer["refusal"], Value::Null);
    }
    let (judged, defaulted) = answers["try"].as_array().unwrap().split_at(requests.len());

    let form =
        regex::Regex::new("(?s)ValidatingAdmissionPolicy '(.*?)' with binding '.*?'( denied request)?: (.*)").unwrap();
    let objection = |text: &Value| {
        let found = form.captures(text.as_str()?).unwrap_or_else(|| panic!("{text}"));
        let message = if found[3].contains("resulted in error") { "(fails)" } else { &found[3] };
        let verb = if found.get(2).is_some() { "denies" } else { "warns" };
        Some(if message.contains("no params found") {
            "has no parameters".into()
        } else {
            format!("{} {verb}: {message}", &found[1])
        })
    };
    let real = verdicts(|position, _| {
        let warnings = judged[position]["warnings"].as_array().unwrap().iter();
        warnings.chain([&judged[position]["refusal"]["message"]]).filter_map(objection).collect()
    });
    check_recording("fixtures/policy/verdicts.txt", &real);

    let changing = [
        ("kube-api-access-[a-z0-9]{5}", "kube-api-access-xxxxx"),
        ("[0-9a-f]{8}-[0-9a-f-]{27}", "UID"),
        (r"\d{4}-\d\d-\d\dT[0-9:]{8}Z", "TIME"),
        (r#"(odePort":)\d+"#, "${1}1"),
    ];
    let line = |answer: &Value| {
        let mut object = answer.get("object").unwrap_or_else(|| panic!("{answer}")).clone();
        object["metadata"].as_object_mut().unwrap().remove("managedFields");
        let steady = |text: String, (from, to): &(&str, &str)| {
            regex::Regex::new(from).unwrap().replace_all(&text, *to).into_owned()
        };
        changing.iter().fold(format!("{object}\n"), steady)
    };
    check_recording("fixtures/policy/defaults.jsonl", &defaulted.iter().map(line).collect::<String>());
}

/// A bound policy on one resource, followed by other objects.
fn bound(resource: &str, spec: &str, objects: &str) -> String {
    format!(
        "#- a/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: guard}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [{resource}]}}]
  {spec}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: everywhere}}
spec: {{policyName: guard, validationActions: [Deny]}}
#- a/objects.yaml
{objects}"
    )
}

const REPORT: &str = "\
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: '@daily'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: wait, image: '${IMAGE}'}
            - name: report
              image: report:1
";

const OWN_IMAGES: &str = "validations: [{expression: \"object.spec.containers.all(c, c.image.startsWith('a.io/'))\"}]";

#[test]
fn a_policy_on_pods_hits_those_of_a_workload() {
    assert_snapshot!(check_text(&bound("pods", OWN_IMAGES, REPORT)), @r#"
    error[policy/denied]: ValidatingAdmissionPolicy guard denies the pods of CronJob shop/report: failed expression: object.spec.containers.all(c, c.image.startsWith('a.io/'))
       ┌─ a/objects.yaml:14:15
       │
    14 │               image: report:1
       │               ^^^^^^^^^^^^^^^
       │
       ┌─ a/policy.yaml:7:30
       │
     7 │   validations: [{expression: "object.spec.containers.all(c, c.image.startsWith('a.io/'))"}]
       │                              ------------------------------------------------------------ this does not hold
       ·
    12 │ spec: {policyName: guard, validationActions: [Deny]}
       │        ----------------- bound by everywhere

    1 target, 3 objects: 1 error, 0 warnings, 0 unchecked in 0 ms
    "#);
    let owned = "validations: [{expression: \"object.metadata.ownerReferences[0].kind == 'Job'\"}]";
    assert_snapshot!(check(&bound("pods, jobs", owned, REPORT)), @"a/objects.yaml:3 Error[policy/denied] ValidatingAdmissionPolicy guard denies the Jobs of CronJob shop/report: failed expression: object.metadata.ownerReferences[0].kind == 'Job'");
}

#[test]
fn what_may_be_changed_first_is_a_warning() {
    let webhook = "---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mirror}
webhooks:
  - name: mirror.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: 'https://example.com'}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
";
    let found = check(&bound("pods", OWN_IMAGES, &format!("{REPORT}{webhook}")));
    assert!(found.starts_with("a/objects.yaml:14 Warning[policy/denied]"), "{found}");
}

#[test]
fn what_only_the_cluster_knows_is_unchecked() {
    let spec = "validations:
    - expression: request.userInfo.username == 'admin' || authorizer.group('').resource('pods').check('get').allowed()
    - expression: oldObject == null || oldObject.spec == object.spec
    - expression: namespaceObject.metadata.labels.tier == 'a'
    - expression: object.spec.schedule.isCron()
    - expression: object.spec.suspend";
    assert_snapshot!(check(&bound("cronjobs", spec, REPORT)), @"
    a/objects.yaml:4 Error[policy/denied] ValidatingAdmissionPolicy guard denies CronJob shop/report: failed expression: object.spec.suspend
    a/policy.yaml:8 Unchecked ValidatingAdmissionPolicy guard: it depends on who applies an object, on its earlier state, or on a placeholder
    a/policy.yaml:10 Unchecked ValidatingAdmissionPolicy guard: it depends on who applies an object, on its earlier state, or on a placeholder
    a/policy.yaml:11 Unchecked ValidatingAdmissionPolicy guard: an expression cannot be evaluated here: there is no function `isCron`
    ");
}

#[test]
fn a_policy_that_does_not_compile_is_an_error_and_is_not_applied() {
    let spec = "validations:\n    - expression: 'false'\n    - expression: params.data.most > variables.count";
    assert_snapshot!(check(&bound("cronjobs", spec, REPORT)), @"a/policy.yaml:9 Error[policy/invalid] ValidatingAdmissionPolicy guard: the expression does not compile: `params` is not defined");
}

#[test]
fn no_computed_message_shows_a_secret() {
    let spec = "validations: [{expression: 'false', message: refused, messageExpression: object.data.key}]";
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, data: {key: aHVudGVyMg==}}";
    assert_snapshot!(check(&bound("secrets", spec, secret)), @"a/objects.yaml:1 Error[policy/denied] ValidatingAdmissionPolicy guard denies Secret shop/db: refused");
}

#[test]
fn flux_labels_what_it_applies() {
    let flux = "
#- clusters/prod/flux.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: 'https://example.com/repo', interval: 1m}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./a, prune: true, interval: 1m, sourceRef: {kind: GitRepository, name: flux-system}}
";
    let spec = "validations: [{expression: \"object.metadata.labels['kustomize.toolkit.fluxcd.io/name'] == 'apps'\"}]";
    let is_denied = |rest: &str| check(&bound("cronjobs", spec, &format!("{REPORT}{rest}"))).contains("policy/denied");
    assert!(is_denied("") && !is_denied(flux));
    let unbound = check(&bound("cronjobs", spec, flux).replace("policyName: guard", "policyName: gaurd"));
    assert!(unbound.contains("Warning[refs/missing-object]") && unbound.contains("`guard`"), "{unbound}");
}

#[test]
fn a_custom_object_without_its_crd_may_have_defaults() {
    let spec = "validations:\n    - expression: has(object.spec.size)\n    - expression: object.spec.size > 1";
    let found =
        check(&bound("widgets", spec, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}"));
    assert!(
        found.contains("Warning[policy/denied]")
            && found.contains("policy.yaml:9 Unchecked")
            && !found.contains("Error"),
        "{found}"
    );
}
