use crate::project::{Standing, TargetKind};
use crate::testing::{check, with_project};

const CHART: &str = r#"#- .seaworthy.yaml
kubernetes: "1.34"
#- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- chart/values.yaml
{replicas: 1, tag: "1"}
#- chart/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:{{ .Values.tag }}"}]}
"#;

/// For each installation: its name, and the namespace, name, replicas and image of its Deployment.
fn installed(files: &str) -> Vec<String> {
    with_project(&format!("{CHART}{files}"), |project| {
        let installations = project.targets.iter().filter(|target| target.kind == TargetKind::Installation);
        let described = installations.map(|target| {
            let Some(web) = target.index.objects().first() else { return target.name.clone() };
            let image = web.spec().all("template.spec.containers.*.image")[0].text();
            format!("{} {}/{} {} {image}", target.name, web.namespace, web.name, web.spec()["replicas"].text())
        });
        described.collect()
    })
}

#[test]
fn what_echo_makes_of_two_backslashes_depends_on_the_shell() {
    let with =
        |tag: &str| installed(&format!("#- ship.sh\nhelm install web chart --set tag=$(echo '{tag}')\n")).concat();
    assert!(with("a").ends_with("web:a"));
    assert!(with(r"a\\b").contains("web:${"), "{}", with(r"a\\b"));
}

#[test]
fn an_unknown_word_after_the_chart_holds_flags() {
    let is_listed = |word: &str| {
        check(&format!("{CHART}#- ship.sh\nhelm install web chart {word}\n"))
            .contains("some of its flags are only known")
    };
    assert!(is_listed("$MORE") && is_listed("$(./flags)") && is_listed(r"$(echo '--set a\\.b=c')"));
    assert!(!is_listed("$(echo --wait)"));
}

#[test]
fn values_that_are_not_read_may_replace_an_invalid_default() {
    let with = |flags: &str| {
        let chart = CHART.replace("{replicas: 1,", "{replicas: many,");
        check(&format!("{chart}#- ship.sh\nhelm install web chart {flags}\n")).contains("Error[schema/wrong-type]")
    };
    assert!(with("") && with("-f $VALUES --set replicas=few"));
    assert!(!with("-f $VALUES"));
}

#[test]
fn a_command_that_may_not_run_may_pass_over_a_library_chart() {
    let with = |script: &str| {
        let library = "#- common/Chart.yaml\n{apiVersion: v2, name: common, version: 1.0.0, type: library}\n";
        check(&format!("{library}#- ship.sh\n{script}\n")).contains("is a library chart")
    };
    assert!(with("helm install a ./common --set a=b"));
    assert!(!with("for file in $(find examples); do helm install a ./common -f $file; done"));
}

#[test]
fn a_library_chart_that_is_passed_over_is_listed() {
    for command in ["install", "template"] {
        let found = check(&format!(
            "#- common/Chart.yaml\n{{apiVersion: v2, name: common, version: 1.0.0, type: library}}\n\
             #- ship.sh\nfor file in $(find examples); do helm {command} a ./common -f $file; done\n"
        ));
        assert!(found.contains(&format!("Unchecked `helm {command}` of a library chart")), "{found}");
        assert!(!found.contains("is not in the repository"), "{found}");
    }
}

#[test]
fn a_list_in_braces_is_one_value() {
    for tag in ["{a,b}", "{\"a,b\"}", "'{a,b}'"] {
        let found = installed(&format!("#- ship.sh\nhelm install web chart --set tag={tag}\n"));
        assert_eq!(found, ["ship.sh:web default/web 1 web:[a b]"], "{tag}");
    }
}

#[test]
fn files_are_merged_in_order_and_settings_beat_them_wherever_they_stand() {
    let files = "#- ship.sh\nhelm upgrade --install shop chart --set-string tag=9 --set tag=8 -n prod -f a.yaml --values=b.yaml\n\
        #- a.yaml\n{replicas: 2, tag: a}\n#- b.yaml\nreplicas: 3\n";
    assert_eq!(installed(files), ["ship.sh:shop:b.yaml prod/shop 3 web:9"]);
}

#[test]
fn an_unknown_part_of_a_path_stands_for_each_file_that_fits() {
    let files = "#- bin/deploy\n#!/bin/sh\nhelm upgrade \"$NAME\" ./chart -f env/common.yaml -f \"env/$1.yaml\" -f \"tags/$1.yaml\" --set tag2=$TAG\n\
        #- env/common.yaml\nreplicas: 9\n#- env/prod.yaml\nreplicas: 2\n#- env/qa.yaml\nreplicas: 3\n#- env/example.yaml\n{}\n\
        #- tags/prod.yaml\ntag: p\n#- tags/qa.yaml\ntag: q\n";
    let expected =
        ["bin/deploy:chart:prod.yaml default/chart 2 web:p", "bin/deploy:chart:qa.yaml default/chart 3 web:q"];
    assert_eq!(installed(files), expected);
}

#[test]
fn a_charts_own_files_fit_no_unknown_name() {
    let files = "#- ship.sh\nhelm install a \"./c$1\" -f \"c$1/$2.yaml\"\n";
    assert_eq!(installed(files), [""; 0]);
    assert_eq!(
        installed(&format!("{files}#- chart/prod.yaml\nreplicas: 2\n")),
        ["ship.sh:a:prod.yaml default/a 2 web:1"]
    );
}

#[test]
fn an_unknown_name_stands_only_for_yaml_and_json() {
    let files = "#- ship.sh\nhelm install a chart -f \"env/$1\"\n#- env/.gitignore\n*.dec\n#- env/README.md\nText\n\
        #- env/prod.yaml\nreplicas: 2\n";
    assert_eq!(installed(files), ["ship.sh:a:prod.yaml default/a 2 web:1"]);
}

#[test]
fn a_file_that_has_a_command_of_its_own_fits_no_other() {
    let files = "#- ship.sh\nhelm install a chart -f env/qa.yaml --set tag=q\nhelm install b chart -f \"env/$1.yaml\"\n\
        #- env/prod.yaml\nreplicas: 2\n#- env/qa.yaml\nreplicas: 3\n";
    assert_eq!(installed(files), ["ship.sh:a:qa.yaml default/a 3 web:q", "ship.sh:b:prod.yaml default/b 2 web:1"]);
}

#[test]
fn a_script_is_followed_from_the_pipeline_that_calls_it() {
    let files = "#- .github/workflows/ship.yml\njobs:\n  ship:\n    strategy: {matrix: {env: [prod]}}\n    steps: [{run: './ship.sh ${{ matrix.env }} $SHA'}]\n\
        #- ship.sh\nhelm install web chart -n \"$1\" -f \"env/$1.yaml\" --set \"tag=$2\"\n#- env/prod.yaml\nreplicas: 2\n#- env/qa.yaml\nreplicas: 3\n";
    let found = installed(files);
    assert!(
        matches!(&found[..], [only] if only.starts_with(".github/workflows/ship.yml:web:prod.yaml prod/web 2 ")),
        "{found:?}"
    );
}

#[test]
fn makefiles_here_documents_and_json_give_values() {
    let make = "#- Makefile\nHELM ?= helm\ndeploy:\n\t$(HELM) upgrade -i web chart --set-json 'replicas=4'\n";
    assert_eq!(installed(make), ["Makefile:web default/web 4 web:1"]);
    let input = "#- ship.sh\nhelm install web chart -f - <<EOF\nreplicas: 5\ntag: $TAG\nEOF\n";
    assert_eq!(installed(input), ["ship.sh:web default/web 5 web:${unknown}"]);
}

#[test]
fn an_unknown_word_may_stand_in_a_list() {
    let files = "#- ship.sh\nhelm install web chart --set \"tag={$A,b}\",replicas=2\n";
    assert_eq!(installed(files), ["ship.sh:web default/web 2 web:[${unknown} b]"]);
}

#[test]
fn a_fault_is_reported_in_the_values_file() {
    let script = "#- ship.sh\nhelm install web chart -f env/live.yaml\n#- env/live.yaml\n";
    for (values, expected) in [("replicas: three", "env/live.yaml:1 Error"), ("a: 1\n b: 2", "env/live.yaml:2 Error")] {
        let found = check(&format!("{CHART}{script}{values}\n"));
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn a_missing_values_file_is_an_error_only_if_nothing_can_have_made_it() {
    let lint = |script: &str| check(&format!("{CHART}#- env/production.yaml\n{{}}\n#- ship.sh\n{script}\n"));
    let found = lint("helm install web chart -f env/productoin.yaml");
    assert!(found.contains("Error") && found.contains("build/missing-file"), "{found}");
    for script in [
        "helm install web chart -f env/secrets.yaml",
        "sops -d --output env/productoin.yaml x\nhelm install web chart -f env/productoin.yaml",
        "helm install web chart $FLAGS",
    ] {
        let found = lint(script);
        assert!(!found.contains("Error") && found.contains("some values of release web"), "{script}: {found}");
    }
}

#[test]
fn a_name_from_a_variable_proves_nothing_in_a_branch_that_may_not_run() {
    let lint =
        |script: &str| check(&format!("{CHART}#- env/production.yaml\n{{}}\n#- ship.sh\nE=productoin\n{script}\n"));
    assert!(lint("helm install web chart -f env/$E.yaml").contains("Error[build/missing-file]"));
    let in_branch =
        |file: &str| lint(&format!("ship() {{ helm install web chart -f {file}; }}\nif [ $A = b ]; then ship; fi"));
    let found = in_branch("env/$E.yaml");
    assert!(!found.contains("Error") && found.contains("some values of release web"), "{found}");
    assert!(in_branch("env/production.yml").contains("Error[build/missing-file]"));
}

#[test]
fn a_release_without_a_namespace_may_go_to_the_one_that_a_template_names() {
    let templates = "#- chart/templates/service.yaml
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
#- chart/templates/ingress.yaml
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop},
 spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}
";
    let lint = |script: &str| check(&format!("{CHART}{templates}#- ship.sh\n{script}\n"));
    for script in ["helm install web chart", "echo the chart is checked by itself"] {
        let found = lint(script);
        assert!(
            !found.contains("refs/missing-service") && found.contains("may or may not be in the namespace"),
            "{found}"
        );
    }
    assert!(lint("helm install web chart -n default").contains("refs/missing-service"));
}

#[test]
fn helm_template_deploys_only_through_kubectl() {
    for (rest, expected) in
        [("| kubectl apply -f -", Some(Standing::Deployed)), ("> out", Some(Standing::Standalone)), ("|| true", None)]
    {
        let project = format!("{CHART}#- ship.sh\nset -e\nhelm template web chart --set replicas=2 {rest}\n");
        let standing = with_project(&project, |project| project.target("ship.sh:web").map(|target| target.standing()));
        assert_eq!(standing, expected, "{rest}");
    }
}

#[test]
fn someone_elses_chart_is_asked_of_the_repository_that_the_script_adds() {
    let script = "#- ship.sh\nhelm repo add jet https://charts.example.com\nhelm install certs jet/certs --version 1.2.3 --set a=b\n";
    assert!(check(script).contains("chart certs 1.2.3 is not available offline"));
    let wanted = with_project(script, |project| format!("{:?}", project.workspace.fetched));
    assert!(wanted.contains("https://charts.example.com"), "{wanted}");
}

#[test]
fn a_post_renderer_that_runs_kustomize_is_applied() {
    let files = "#- ship.sh\nhelm install web chart --post-renderer ./post/render.sh\n\
        #- post/render.sh\ncd \"$(dirname \"$0\")\"\ncat > all.yaml\nkustomize build .\n\
        #- post/kustomization.yaml\nresources: [all.yaml]\nreplicas: [{name: web, count: 7}]\n";
    assert_eq!(installed(files), ["ship.sh:web default/web 7 web:1"]);
    assert_eq!(check(&format!("{CHART}{files}")), "");
}

#[test]
fn values_beside_a_chart_are_rendered_unless_a_deployer_names_them() {
    let beside = "#- chart/values-common.yaml\ntag: c\n#- chart/values-prod.yaml\nreplicas: three\n#- chart/values/qa.yaml\n{}\n\
        #- chart/values.example.yaml\n{}\n";
    let names = |files: &str| {
        with_project(&format!("{CHART}{files}"), |it| it.targets.iter().map(|it| it.name.clone()).collect::<Vec<_>>())
    };
    assert_eq!(names(beside), ["chart", "chart:values-prod.yaml", "chart:values/qa.yaml"]);
    let script = "#- ship.sh\nhelm install web chart -f chart/values-prod.yaml\n";
    assert_eq!(names(&format!("{beside}{script}")), ["ship.sh:web:values-prod.yaml", "chart:values/qa.yaml"]);
    let found = check(&format!("{CHART}{beside}"));
    assert!(found.starts_with("chart/values-prod.yaml:1 Error") && found.lines().count() == 1, "{found}");
}

#[test]
fn values_that_nothing_pairs_with_a_chart_are_listed() {
    let found = check(&format!("{CHART}#- cloud/values.cloud.yaml\nreplicas: 2\n"));
    assert!(found.contains("cloud/values.cloud.yaml") && found.contains("nothing pairs"), "{found}");
}

#[test]
fn a_file_beside_a_chart_counts_less_if_its_name_or_its_keys_do_not_fit() {
    let found = check(&format!("{CHART}#- chart/values-large.yaml\nreplicas: many\n"));
    assert!(found.starts_with("chart/values-large.yaml:1 Warning"), "{found}");
    let found = check(&format!("{CHART}#- chart/grafana-values.yaml\n{{dashboards: [], admin: a, tag: 1}}\n"));
    assert!(found.contains("nothing pairs") && found.lines().count() == 1, "{found}");
}

#[test]
fn values_that_are_not_read_may_mend_what_an_action_prints_and_nothing_else() {
    let found = crate::testing::check(
        "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- deploy.sh\nhelm install web ./web -f \"$VALUES\"\n\
         #- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n#- web/templates/policy.yaml\n\
         apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: web}\nspec:\n  podSelector: {}\n  egress:\n\
         \x20 - to:\n    - ipBlock:\n        cidr: {{ .Values.dns }}/32\n    - ipBlock:\n        cidr: 10.0.0.0/99\n",
    );
    let errors: Vec<&str> = found.lines().filter(|line| line.contains(" Error[")).collect();
    assert!(matches!(errors[..], [only] if only.contains("10.0.0.0/99")), "{found}");
}
