//! Policies as a user writes them.

mod pod_security;

use insta::assert_snapshot;

use super::{Policies, run_examples};
use crate::base::config::Config;
use crate::testing::{check, check_text, rules_broken, workspace};

const WEB: &str = "
#- app/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {tier: front}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1
          resources: {limits: {cpu: 4}}
        - name: proxy
          image: proxy:1
        - name: agent
          image: ${AGENT}
";

/// `policies` are the lines of the list.
fn with(policies: &str, rest: &str) -> String {
    format!("#- .seaworthy.yaml\npolicies: [policies]\n#- policies/own.yaml\npolicies:{policies}\n{rest}")
}

#[test]
fn a_missing_label_is_reported_at_each_object_and_not_where_other_labels_come_from() {
    let policy = "\n  - {id: owner, match: {kinds: Namespace}, expression: \"'owner' in object.metadata.labels\", message: has no owner}";
    let namespaces = "#- apps/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: aa}}
#- apps/b.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: bb}}\n";
    let by_flux = "#- clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}\n";
    let by_kustomize = "#- apps/kustomization.yaml\nresources: [a.yaml, b.yaml]\nlabels: [{pairs: {tier: front}}]\n";
    for applier in [by_flux, by_kustomize] {
        let found = check(&with(policy, &format!("{namespaces}{applier}")));
        assert!(found.contains("apps/a.yaml:1 Error[policy/owner] Namespace aa"), "{found}");
        assert!(found.contains("apps/b.yaml:1 Error[policy/owner] Namespace bb"), "{found}");
    }
}

#[test]
fn built_in_policies_pass_their_own_examples() {
    let workspace = workspace("");
    let mut names = Vec::new();
    for policy in Policies::built_in(&workspace.files) {
        let name = policy.name.clone();
        let examples = policy.node["examples"].clone();
        assert!(policy.summary().ends_with('.') && policy.node["help"].non_empty().is_some(), "{name}");
        assert!(!examples["valid"].items().is_empty() && !examples["invalid"].items().is_empty(), "{name}");
        assert!(!names.contains(&name), "{name}");
        let failures: Vec<_> =
            run_examples(&workspace.files, &Config::default(), policy).into_iter().flatten().collect();
        assert_eq!(failures, []);
        names.push(name);
    }
}

#[test]
fn a_finding_points_at_the_field() {
    let policies = "
  - id: registry
    each: containers
    expression: item.image.startsWith('example.com/')
    message: container {{ item.name }} runs {{ item.image }}
    help: copy the image
  - {id: team, severity: warning, expression: has(object.metadata.labels.team), message: no team}
  - {id: replicas, expression: 'object.spec.replicas > 1 || has(object.x)', field: spec.replicas, message: one}
  - id: cpu
    each: containers
    expression: quantity(item.?resources.limits.cpu.orValue('1')).isLessThan(quantity('2'))
    message: too much
  - {id: unguarded, expression: object.spec.strategy.type == 'Recreate', message: it rolls}";
    assert_snapshot!(check(&with(policies, WEB)), @"
    app/web.yaml:6 Warning[policy/team] Deployment shop/web: no team
    app/web.yaml:7 Error[policy/unguarded] Deployment shop/web: it rolls (no such key: strategy)
    app/web.yaml:8 Error[policy/replicas] Deployment shop/web: one
    app/web.yaml:16 Error[policy/cpu] Deployment shop/web: too much
    app/web.yaml:18 Error[policy/registry] Deployment shop/web: container proxy runs proxy:1
      help: copy the image
    ");
}

#[test]
fn a_finding_follows_a_patch() {
    let overlay = "
#- app/kustomization.yaml
resources: [web.yaml]
#- prod/kustomization.yaml
resources: [../app]
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/replicas
        value: 30
";
    let policy =
        "\n  - {id: replicas, expression: object.spec.replicas < 10, message: 'it has {{ object.spec.replicas }}'}";
    assert_snapshot!(check(&with(policy, &format!("{WEB}{overlay}"))), @"prod/kustomization.yaml:6 Error[policy/replicas] Deployment shop/web: it has 30");
}

#[test]
fn match_and_exclude_choose_objects() {
    let is_chosen = |choice: &str| {
        let found = check(&with(&format!("\n  - {{id: a, expression: 'false', message: m, {choice}}}"), WEB));
        assert!(!found.contains("policy/invalid"), "{found}");
        found.contains("policy/a")
    };
    let chosen = [
        "match: {kinds: Deployment, namespaces: ['sh*'], names: web, labels: 'tier=front,!old', targets: app}",
        "match: {kinds: [Job, Deployment.apps], workloads: true}, exclude: [{names: web, namespaces: other}]",
        "when: target == 'app' && !fromChart && namespaceObject == null",
    ];
    let passed_over = [
        "match: {kinds: Deployment.example.com}",
        "match: {workloads: false}",
        "match: {labels: tier=back}",
        "match: {targets: prod}",
        "exclude: [{names: other}, {namespaces: shop}]",
        "when: \"containers[2].image == 'a'\"",
    ];
    for choice in chosen.iter() {
        assert!(is_chosen(choice), "{choice}");
    }
    for choice in passed_over.iter() {
        assert!(!is_chosen(choice), "{choice}");
    }
}

#[test]
fn lookups_are_present_absent_or_unknown() {
    let others = "
#- app/others.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: shop}, data: {most: '3'}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, namespace: shop}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
";
    let answer = |expression: &str| {
        let policy = |id, not| {
            format!("\n  - {{id: {id}, match: {{workloads: true}}, message: m, expression: \"{not}({expression})\"}}")
        };
        let project = with(&(policy("holds", "!") + &policy("fails", "")), &format!("{WEB}{others}"));
        let found = check(&project.replace("[policies]", "[policies]\nexternal: [Secret/shop/outside]"));
        (found.contains("policy/holds"), found.contains("policy/fails"))
    };
    let yes = (true, false);
    let no = (false, true);
    let unknown = (false, false);
    assert_eq!(answer("lookup('ConfigMap', 'limits').data.most.orValue('') == '3'"), yes);
    assert_eq!(answer("lookup('ConfigMap', 'other', 'limits').hasValue()"), no);
    assert_eq!(answer("lookup('Secret', 'outside').hasValue()"), unknown);
    assert_eq!(answer("objects('PodDisruptionBudget').exists(it, selects(it.spec.selector, pod.metadata.labels))"), no);
    assert_eq!(
        answer("objects('Deployment.apps', 'shop').size() == 1 && selects({'app': 'web'}, pod.metadata.labels)"),
        yes
    );
}

#[test]
fn a_broken_policy_is_an_error_at_its_line_and_the_rest_still_runs() {
    let policies = "
  - id: syntax
    message: m
    expression: |
      has(object.spec) &&
        object.spec.replicas = 1
  - {id: message, expression: 'true', message: 'a {{ objct.kind }}'}
  - {id: typo, expresion: 'true', message: m}
  - {id: no-item, expression: item.a, message: m}
  - {id: number, expression: size(object), message: m}
  - {id: Bad id, expression: 'true', message: m}
  - {id: fine, match: {kinds: [Deployment, Statefulset]}, expression: 'false', message: m}
  - {id: fine, expression: 'true', message: m}
  - {id: selector, match: {labels: 'a: b'}, expression: 'true', message: m}
  - id: costly
    expression: lists.range(2000).all(a, lists.range(2000).all(b, true))
    message: m
#- policies/other.yaml
id: alone";
    let project = with(policies, WEB).replace("[policies]", "[policies, reliabilty, 'rules/*.yaml', ../outside]");
    assert_snapshot!(check(&project), @"
    .seaworthy.yaml:1 Error[policy/invalid] `reliabilty` does not exist
      help: did you mean `reliability`?
    .seaworthy.yaml:1 Error[policy/invalid] `rules/*.yaml` does not exist
      help: name a file, a directory or a pack: gitops, least-privilege, pod-security-baseline, pod-security-restricted, reliability
    .seaworthy.yaml:1 Error[policy/invalid] `../outside` does not exist
      help: name a file, a directory or a pack: gitops, least-privilege, pod-security-baseline, pod-security-restricted, reliability
    app/web.yaml:4 Error[policy/fine] Deployment shop/web: m
    policies/other.yaml:1 Error[policy/invalid] this is not a file of policies
      help: it must have a `policies` key with a list of them
    policies/own.yaml:6 Error[policy/invalid] the expression does not compile: `=` is not an operator; did you mean `==`?
    policies/own.yaml:7 Error[policy/invalid] the expression does not compile: `objct` is not defined; did you mean `object`?
    policies/own.yaml:8 Error[policy/invalid] unknown key `expresion`
      help: did you mean `expression`?
    policies/own.yaml:9 Error[policy/invalid] the expression does not compile: `item` is not defined
    policies/own.yaml:10 Error[policy/invalid] the expression does not compile: it must give bool, and gives int
    policies/own.yaml:11 Error[policy/invalid] the id `Bad id` must be letters and digits with dashes between them, such as team-label
    policies/own.yaml:12 Warning[policy/invalid] there is no kind `Statefulset`, so this matches nothing
      help: did you mean `StatefulSet`?
    policies/own.yaml:13 Error[policy/invalid] policy/fine is defined twice
    policies/own.yaml:14 Error[policy/invalid] `a: b` is not a valid selector
      help: write it as for kubectl: `app=web,!legacy`
    policies/own.yaml:16 Unchecked policy/costly on Deployment shop/web: it exceeds the cost limit
    ");
}

#[test]
fn the_config_chooses_packs_levels_and_objects() {
    let rules = |config: &str| {
        let found = check(&format!("#- .seaworthy.yaml\n{config}\n{WEB}"));
        let names = found.lines().filter_map(|line| line.split(' ').nth(1).filter(|it| it.contains("[policy/")));
        let names: std::collections::BTreeSet<&str> = names.filter(|it| !it.starts_with("Note")).collect();
        Vec::from_iter(names).join(" ")
    };
    let own = "#- own.yaml\npolicies: [{id: missing-requests, expression: 'true', message: m}]";
    let configs = [
        "rules: {policy: error}",
        "policies: [reliability]",
        "{policies: [reliability], rules: {policy/missing-requests: off, policy/missing-memory-limit: error}}",
        "rules: {policy/missing-seccomp: warning}",
        "policies: [{use: reliability, severity: note}, {use: pod-security-restricted, exclude: [{namespaces: shop}]}]",
        &format!("policies: [reliability, own.yaml]\n{own}"),
    ];
    assert_snapshot!(configs.map(|config| format!("[{}]\n", rules(config))).concat(), @"
    []
    [Warning[policy/missing-readiness-probe] Warning[policy/missing-requests]]
    [Error[policy/missing-memory-limit] Warning[policy/missing-readiness-probe]]
    [Warning[policy/missing-seccomp]]
    []
    [Warning[policy/missing-readiness-probe]]
    ");
}

#[test]
fn a_namespace_chooses_its_own_level() {
    let count = |labels: &str| {
        let labels = labels.replace('~', "pod-security.kubernetes.io/");
        let namespace = format!(
            "#- app/ns.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{{labels}}}}}}}"
        );
        let web = WEB.replace("      containers:", "      hostPID: true\n      containers:");
        let found = check(&format!("#- .seaworthy.yaml\npolicies: [pod-security-restricted]\n{web}{namespace}"));
        ["host-namespaces", "run-as-non-root"].iter().filter(|rule| found.contains(**rule)).count()
    };
    let labels = [
        "",
        "~enforce: privileged",
        "~enforce: baseline",
        "~enforce: privileged, ~warn: restricted",
        "~warn: privileged",
    ];
    assert_eq!(labels.map(count), [2, 0, 1, 2, 2]);
}

#[test]
fn no_message_shows_the_value_of_a_secret() {
    let policies = "
  - id: direct
    match: {kinds: Secret}
    each: object.stringData.map(key, object.stringData[key])
    expression: size(item) > 20
    message: '{{ object.metadata.name }} has {{ item }} in {{ object }}'
  - {id: as-key, match: {kinds: Secret}, expression: 'object[object.stringData.password]', message: m}
  - id: looked-up
    match: {workloads: true}
    expression: 'false'
    message: \"{{ lookup('Secret', 'db').value().stringData }} {{ objects('Secret') }}\"";
    let secret = "#- app/db.yaml\napiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData:\n  password: hunter2\n";
    let text = check_text(&with(policies, &format!("{WEB}{secret}")));
    assert!(
        text.matches("error[policy/").count() == 3 && text.contains("db has …") && !text.contains("hunter2"),
        "{text}"
    );
}

#[test]
fn a_policy_is_suppressed_like_any_rule() {
    let policy = "\n  - {id: replicas, expression: object.spec.replicas > 1, message: one}";
    let broken = |names: &str| {
        rules_broken(&with(policy, &WEB.replace("replicas: 1", &format!("replicas: 1 # seaworthy: ignore[{names}]"))))
    };
    assert_eq!(broken("policy/replica"), ["lint/invalid-ignore", "policy/replicas"]);
    // The second is switched off, so nothing says that it is not needed.
    assert_eq!(broken("policy/replicas, policy/privileged"), [""; 0]);
}

#[test]
fn the_docs_have_working_examples_and_map_kube_linter_to_rules_that_exist() {
    let page = std::fs::read_to_string("docs/policies.md").unwrap();
    let [config, file] = [1, 2].map(|block| page.split("```yaml\n").nth(block).unwrap().split("```").next().unwrap());
    let workspace = workspace(&format!("#- .seaworthy.yaml\n{config}#- policies/images.yaml\n{file}"));
    let files = &workspace.files;
    let config = Config::load(&workspace.files).unwrap();
    assert_eq!(Policies::load(files, &config).problems, []);
    let catalog = Policies::catalog(files, &config);
    let rules = crate::rules::with_policies(&catalog);
    let own = Policies::catalog(files, &config).into_iter().filter(|policy| policy.pack.is_none());
    assert_eq!(
        own.flat_map(|policy| run_examples(files, &config, policy)).collect::<Vec<_>>(),
        [None, None, None, None]
    );

    let rows = page.split("## From kube-linter").nth(1).unwrap().lines().filter(|line| line.starts_with("| `"));
    assert_eq!(rows.clone().count(), 31);
    for cells in rows.map(|row| row.split('|').map(str::trim).collect::<Vec<_>>()) {
        let exists = |name: &str| rules.iter().any(|rule| rule.name == name.trim_matches('`'));
        assert!(if cells[2] == "none" { !cells[3].is_empty() } else { cells[2].split(", ").all(exists) }, "{cells:?}");
    }
}
