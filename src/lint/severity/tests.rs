use crate::analysis::Analysis;
use crate::lint::lint;
use crate::testing::with_project;

/// The severity and rule of each finding, with the config key of each assumption.
fn weighed(project: &str) -> Vec<String> {
    let report = with_project(project, |project| lint(&Analysis::new(project)));
    let lines = report.findings.iter().map(|reported| {
        let keys: Vec<&str> = reported.finding.assumptions.iter().map(|assumption| assumption.key()).collect();
        format!("{} {} {}", reported.finding.severity.name(), reported.rule, keys.join(" ")).trim_end().to_owned()
    });
    lines.collect()
}

/// A Service that lacks its ports, and has a field that no Service has.
fn overlay(directory: &str) -> String {
    format!(
        "#- {directory}/kustomization.yaml\nresources: [a.yaml, b.yaml]\n\
         #- {directory}/a.yaml\n{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{type: NodePort}}}}\n\
         #- {directory}/b.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}, colour: red}}\n"
    )
}

fn chart(template: &str) -> String {
    format!("#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- web/templates/a.yaml\n{template}\n")
}

const A_DEPLOYER: &str = "#- deploy.sh\nkubectl apply -f other.yaml\n#- other.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n";

const FLUX_APPLIES_APP: &str = "#- clusters/prod/app.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
    metadata: {name: app, namespace: flux-system}\n\
    spec: {interval: 1h, prune: true, path: app, sourceRef: {kind: GitRepository, name: flux-system}}\n";

#[test]
fn severity_follows_the_standing() {
    let errors = ["error schema/rejected", "error schema/unknown-field"];
    assert_eq!(weighed(&overlay("app")), errors);
    assert_eq!(weighed(&(overlay("app") + A_DEPLOYER)), ["warning schema/rejected", "error schema/unknown-field"]);
    assert_eq!(weighed(&(overlay("app") + A_DEPLOYER + "#- .seaworthy.yaml\ndeployed: [app]\n")), errors);
    assert_eq!(weighed(&overlay("examples")), ["note schema/rejected", "note schema/unknown-field"]);
}

#[test]
fn a_parent_may_set_the_field_that_a_var_reads() {
    let base = "#- app/kustomization.yaml\nresources: [a.yaml]\n\
        vars: [{name: NS, objref: {apiVersion: v1, kind: ConfigMap, name: a}, fieldref: {fieldpath: metadata.namespace}}]\n\
        #- app/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
    assert_eq!(weighed(base), ["error build/invalid"]);
    assert_eq!(weighed(&format!("{base}{A_DEPLOYER}")), ["warning build/invalid"]);
}

#[test]
fn a_script_that_edits_a_manifest_may_add_what_it_lacks() {
    let manifest = "#- jobs/a.yaml\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: NodePort}}\n---\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, colour: red}\n";
    let with = |script: &str| {
        let mut found = weighed(&format!("{manifest}#- jobs/run.sh\n{script}\n"));
        found.sort();
        found
    };
    let edited = ["error schema/unknown-field", "note schema/rejected"];
    assert_eq!(with("yq '.spec.ports = [{\"port\": 80}]' a.yaml | kubectl apply -f -"), edited);
    assert_eq!(
        with("kubectl create -f a.yaml -o json --dry-run=client |\n  # ports\n  jq \"$EDIT\" |\n  kubectl create -f -"),
        edited
    );
    assert_eq!(with("kubectl apply -f a.yaml"), ["error schema/rejected", "error schema/unknown-field"]);
}

#[test]
fn a_chart_that_nothing_installs_is_held_only_to_a_configured_kubernetes() {
    let project = "#- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '>= 1.30.0-0'}\n\
        #- web/templates/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n\
        #- infra/main.tf\nmodule \"eks\" {\n  source = \"terraform-aws-modules/eks/aws\"\n  cluster_version = \"1.29\"\n}\n";
    assert_eq!(weighed(project), [""; 0]);
    assert_eq!(weighed(&format!("{project}#- .seaworthy.yaml\nkubernetes: '1.29'\n")), ["error build/invalid"]);
}

#[test]
fn a_configured_severity_does_not_raise_what_is_not_deployed() {
    let config = "#- .seaworthy.yaml\nrules: {schema: error}\n";
    assert_eq!(weighed(&(overlay("examples") + config)), ["note schema/rejected", "note schema/unknown-field"]);
    assert_eq!(
        weighed(&(overlay("app") + A_DEPLOYER + config)),
        ["error schema/rejected", "error schema/unknown-field"]
    );
}

#[test]
fn what_other_values_could_mend_is_a_warning_until_the_config_gives_the_values() {
    let project = chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.db.name }}}}");
    assert_eq!(weighed(&project), ["warning build/template-error releases"]);
    let config = "#- .seaworthy.yaml\nreleases: [{chart: web, values: [env.yaml]}]\n#- env.yaml\n";
    assert_eq!(weighed(&format!("{project}{config}db: {{name: a}}\n")), [""; 0]);
    assert_eq!(weighed(&format!("{project}{config}{{}}\n")), ["error build/template-error"]);
}

#[test]
fn chart_testing_may_add_to_the_values_in_ci() {
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ required \"set it\" .Values.name }}}}";
    let with = |flags: &str| {
        let values = "#- web/values.yaml\nname: a\n#- web/ci/a-values.yaml\nname: ''\n";
        weighed(&format!("{}{values}#- other/a.txt\n#- check.sh\nct install {flags}\n", chart(template)))
    };
    for flags in ["--helm-extra-set-args '--set name=a'", "--charts other,web --helm-extra-set-args=--set=name=a"] {
        assert_eq!(with(flags), ["warning settings/invalid-value releases"], "{flags}");
    }
    for flags in ["--all", "--charts other --helm-extra-set-args '--set name=a'"] {
        assert_eq!(with(flags), ["error settings/invalid-value"], "{flags}");
    }
}

#[test]
fn values_in_ci_that_no_pipeline_installs_need_not_be_complete() {
    let project = chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ required \"set it\" .Values.name }}}}")
        + "#- web/values.yaml\nname: a\n#- web/ci/a-values.yaml\nname: ''\n";
    let with = |command: &str| weighed(&format!("{project}#- .gitlab-ci.yml\ncheck:\n  script: [{command}]\n"));
    assert_eq!(with("ct lint"), ["warning settings/invalid-value releases"]);
    assert_eq!(with("ct install"), ["error settings/invalid-value"]);
    assert_eq!(weighed(&project), ["error settings/invalid-value"]);
}

#[test]
fn a_chart_that_prints_no_objects_is_not_deployed() {
    assert_eq!(weighed(&chart("replicas: 3")), ["note schema/missing-field"]);
    assert_eq!(weighed(&chart("metadata: {name: a}")), ["error schema/missing-field"]);
}

#[test]
fn what_no_values_could_mend_stays_an_error() {
    let field = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ncolour: {{ .Values.colour | default \"red\" }}";
    assert_eq!(weighed(&chart(field)), ["error schema/unknown-field"]);
    assert_eq!(weighed(&chart("{{ include \"absent\" . }}")), ["error build/template-error"]);
    assert_eq!(weighed(&chart("{{ if }}")), ["error build/template-error"]);
}

#[test]
fn what_only_the_stand_in_name_breaks_is_a_note() {
    let service = |suffix: &str| {
        let name = format!("{{{{ .Release.Name }}}}{suffix}");
        chart(&format!("apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec: {{ports: [{{port: 80}}]}}"))
    };
    assert!(weighed(&service(&"-a".repeat(28)))[0].starts_with("note schema/rejected releases"));
    assert!(!weighed(&service("_a"))[0].starts_with("note"));
}

#[test]
fn what_rests_on_a_guess_at_a_source_is_a_warning() {
    let project = |repository: &str, config: &str| {
        format!(
            "{}#- .git/config\n[remote \"origin\"]\n\turl = https://example.com/us/fleet\n#- .seaworthy.yaml\n{config}\n\
             #- argo/app.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: a, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: in-cluster, namespace: default}}\n  \
             source: {{repoURL: 'https://example.com/{repository}', path: app}}\n",
            overlay("app")
        )
    };
    let errors = ["error schema/rejected", "error schema/unknown-field"];
    assert_eq!(weighed(&project("us/fleet", "")), errors);
    assert_eq!(weighed(&project("upstream/fleet", "")), errors);
    assert_eq!(
        weighed(&project("them/shop", "")),
        ["warning schema/rejected sources", "warning schema/unknown-field sources"]
    );
    assert_eq!(weighed(&project("them/shop", "sources: {'https://example.com/them/shop': .}")), errors);
}

#[test]
fn a_source_of_another_name_beside_the_own_one_is_another_repository() {
    let application = |name: &str| {
        format!(
            "#- argo/{name}.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: in-cluster, namespace: default}}\n  \
             source: {{repoURL: 'https://example.com/us/{name}', path: app}}\n"
        )
    };
    let found = crate::testing::check(&format!(
        "#- .git/config\n[remote \"origin\"]\n\turl = https://example.com/us/fleet\n\
         #- app/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n{}{}",
        application("fleet"),
        application("private")
    ));
    assert!(found.contains("us/private is not this repository") && !found.contains("[build/applied-twice]"), "{found}");
}

#[test]
fn what_an_edited_manifest_lacks_is_listed_as_unchecked() {
    let found = crate::testing::check_text(
        "#- a.yaml\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}}}\n\
         #- deploy.sh\nyq '.spec.ports = [{\"port\": 80}]' a.yaml | kubectl apply -f -\n",
    );
    assert!(found.contains("what a.yaml lacks: script deploy.sh edits it"), "{found}");
}

#[test]
fn an_entry_point_whose_namespace_is_a_variable_has_a_parent() {
    let lint = |namespace: &str| {
        weighed(&format!(
            "#- catalog/web/sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: web, namespace: '{namespace}'}}\n\
             spec: {{interval: 1h, prune: true, path: catalog/web/app, dependsOn: [{{name: database}}], \
             sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}}}\n\
             #- catalog/web/kustomization.yaml\nresources: [sync.yaml]\n\
             #- catalog/web/app/a.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: web}}}}\n"
        ))
    };
    assert_eq!(lint("flux-system"), ["error graph/unknown-dependency"]);
    assert_eq!(lint("${releaseNamespace}"), ["warning graph/unknown-dependency"]);
}

#[test]
fn a_script_that_only_renders_a_chart_with_its_own_values_installs_nothing() {
    let with = |command: &str| {
        let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Values.name }}'}}";
        weighed(&format!(
            "{}#- web/values.yaml\nname: secretName\n#- check.sh\nhelm {command} -f web/values.yaml\n",
            chart(template)
        ))
    };
    assert_eq!(with("template web").last().unwrap(), "warning schema/rejected releases");
    assert!(with("template web").iter().all(|finding| !finding.starts_with("error")));
    assert!(with("install web ./web").contains(&"error schema/rejected".to_owned()));
}

#[test]
fn a_comment_in_place_of_a_value_asks_for_one() {
    let pod = |image: &str| {
        format!(
            "#- a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - name: a\n    image:{image}\n"
        )
    };
    assert_eq!(weighed(&pod("")), ["error schema/rejected"]);
    assert_eq!(weighed(&pod(" # your image")), ["warning schema/rejected"]);
    assert_eq!(weighed(&(pod(" # your image") + "#- deploy.sh\nkubectl apply -f a.yaml\n")), ["error schema/rejected"]);
}

#[test]
fn only_a_blank_from_the_defaults_excuses_what_an_object_lacks() {
    let lint = |directory: &str| {
        let template = format!(
            "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: a\n    workingDir: {directory}"
        );
        crate::testing::check(&format!(
            "{}#- web/values.yaml\ndirectory: ''\n#- .seaworthy.yaml\nkubernetes: '1.34'\n",
            chart(&template)
        ))
    };
    let spelt_out = lint("\"\"");
    assert!(spelt_out.contains("[schema/rejected]") && spelt_out.contains("image"), "{spelt_out}");
    let printed = lint("{{ .Values.directory | quote }}");
    assert!(printed.contains("Unchecked what the objects of web lack") && !printed.contains("[schema/"), "{printed}");
}

#[test]
fn whoever_uses_a_base_may_add_the_volume_that_it_mounts() {
    let base = |volumes: &str| {
        format!(
            "#- web/kustomization.yaml\nresources: [a.yaml]\n#- web/a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\n\
             spec:\n  volumes: [{volumes}]\n\
             \x20 containers: [{{name: web, image: 'web:1', volumeMounts: [{{name: certs, mountPath: /a}}]}}]\n"
        )
    };
    let example = "#- example/kustomization.yaml\nresources: [../web]\n";
    assert_eq!(weighed(&base("")), ["error schema/rejected"]);
    assert_eq!(weighed(&(base("") + example)), ["warning schema/rejected"]);
    assert_eq!(weighed(&(base("{name: cert, emptyDir: {}}") + example)), ["error schema/rejected"]);
}

#[test]
fn values_may_switch_on_a_volume_that_a_chart_mounts() {
    let mounting = |name: &str| {
        weighed(&format!(
            "#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- web/values.yaml\nsecret: ''\n\
             #- web/templates/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n\
             \x20 - name: web\n    image: web:1\n    volumeMounts:\n    - name: {name}\n      mountPath: /a\n\
             {{{{- with .Values.secret }}}}\n  volumes:\n  - name: token\n    secret:\n      secretName: {{{{ . }}}}\n{{{{- end }}}}\n"
        ))
    };
    assert_eq!(mounting("token"), ["warning schema/rejected releases"]);
    assert_eq!(mounting("tokn"), ["error schema/rejected"]);
}

#[test]
fn a_blank_default_does_not_hide_a_misspelt_volume() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, annotations: {note: '{{ .Values.note }}'}}\nspec:\n  \
        volumes: [{name: storage, emptyDir: {}}]\n  containers: [{name: a, image: a, volumeMounts: [{name: storge, mountPath: /a}]}]";
    assert_eq!(weighed(&(chart(pod) + "#- web/values.yaml\nnote: ''\n")), ["error schema/rejected"]);
}

#[test]
fn a_name_in_capitals_is_a_blank_unless_a_controller_applies_it() {
    let scaled = |replicas: &str| {
        format!(
            "#- app/a.yaml\n{{apiVersion: v1, kind: ReplicationController, metadata: {{name: a, namespace: default}}, spec: \
             {{replicas: {replicas}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: a, image: a}}]}}}}}}}}\n"
        )
    };
    assert_eq!(weighed(&scaled("NUM_NODES")), ["note schema/wrong-type"]);
    assert_eq!(weighed(&scaled("many")), ["error schema/wrong-type"]);
    assert_eq!(weighed(&(scaled("NUM_NODES") + FLUX_APPLIES_APP)), ["error schema/wrong-type"]);
}

#[test]
fn a_list_that_is_printed_from_the_defaults_rests_on_them() {
    let quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: a}\nspec:\n  hard:\n";
    let printed = chart(&format!("{quota}    {{{{- toYaml .Values.quota | nindent 4 }}}}"));
    assert_eq!(weighed(&(printed + "#- web/values.yaml\nquota: [pods]\n")), ["warning schema/wrong-type releases"]);
    assert_eq!(weighed(&chart(&format!("{quota}    - pods"))), ["error schema/wrong-type"]);
}

#[test]
fn an_application_may_join_an_argo_cd_whose_projects_are_kept_elsewhere() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a, namespace: argocd}\n\
        spec: {project: shop, destination: {name: in-cluster}, source: {repoURL: 'https://git.example.com/a', path: app}}\n";
    let team = format!(
        "#- team/a.yaml\n{application}#- app/a.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}\n"
    );
    let setup = "#- argocd/project.yaml\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: shop}, spec: {}}\n";
    let own = setup.replace("argocd/project", "team/project").replace("name: shop", "name: mail, namespace: argocd");
    assert_eq!(weighed(&team), ["warning refs/missing-project"]);
    assert_eq!(weighed(&team.replace("project: shop", "project: defult")), ["error refs/missing-project"]);
    assert_eq!(weighed(&(team.clone() + &own)), ["error refs/missing-project"]);
    assert_eq!(weighed(&(team + setup)), ["warning refs/missing-project"]);
}

#[test]
fn annotations_alone_may_be_for_an_object_that_the_platform_provides() {
    let class = |rest: &str| {
        format!("#- a.yaml\napiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {{name: gp3{rest}\n")
    };
    assert_eq!(weighed(&class(", annotations: {a: b}}")), ["warning schema/rejected"]);
    assert_eq!(weighed(&class(", annotations: {a: b}}\nreclaimPolicy: Retain")), ["error schema/rejected"]);
    assert_eq!(weighed(&class("}")), ["error schema/rejected"]);
}

#[test]
fn a_root_may_depend_on_what_is_applied_with_it_by_hand() {
    let cluster = |root: &str| {
        let unit = |name: &str, source: &str, spec: &str| {
            format!(
                "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
                 spec: {{interval: 1h, prune: true, sourceRef: {{kind: GitRepository, name: {source}}}, {spec}}}\n"
            )
        };
        let units = unit(root, "flux-system", "path: flux, dependsOn: [{name: first}]")
            + &unit("first", "other", "path: elsewhere")
            + "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: other, namespace: flux-system}\n\
               spec: {interval: 1h, url: 'https://git.example.com/other'}\n";
        weighed(&format!("#- flux/a.yaml\n{units}"))
    };
    assert_eq!(cluster("cluster"), [""; 0]);
    assert_eq!(cluster("flux-system"), ["error graph/cycle"]);
}

#[test]
fn a_volume_may_be_added_to_a_manifest_that_nothing_applies() {
    let pod = |volumes: &str| {
        format!(
            "#- parts/a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  volumes: [{volumes}]\n  \
             containers: [{{name: a, image: a, volumeMounts: [{{name: settings, mountPath: /a}}]}}]\n"
        )
    };
    assert_eq!(weighed(&pod("")), ["error schema/rejected"]);
    assert_eq!(weighed(&(pod("") + A_DEPLOYER)), ["warning schema/rejected"]);
    assert_eq!(weighed(&(pod("{name: setings, emptyDir: {}}") + A_DEPLOYER)), ["error schema/rejected"]);
}

#[test]
fn flux_drops_labels_where_kubectl_fails() {
    let object = "#- app/a.yaml\napiVersion: v1\nkind: Namespace\nmetadata: {name: a, labels: {watched: true}}\n";
    assert_eq!(weighed(object), ["error schema/wrong-type"]);
    assert_eq!(weighed(&format!("{object}{FLUX_APPLIES_APP}")), ["warning schema/wrong-type"]);
}

#[test]
fn a_block_of_text_that_a_value_fills_rests_on_the_defaults() {
    let secret = |block: &str| {
        let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ntype: kubernetes.io/dockerconfigjson";
        weighed(
            &(chart(&format!("{head}\nstringData:\n  .dockerconfigjson: {block}")) + "#- web/values.yaml\nlogin: ''\n"),
        )
    };
    assert_eq!(secret(">-\n    {{ .Values.login }}"), ["warning schema/rejected releases"]);
    assert_eq!(secret("|\n    {{ .Values.login }}"), ["warning schema/rejected releases"]);
    assert_eq!(secret("|\n    nothing\n# {{ .Values.login }}"), ["error schema/rejected"]);
}

#[test]
fn a_fault_in_a_manifest_that_a_program_loads_is_a_warning() {
    let with = |more: &str| {
        let manifest = "#- api/manifests/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, colour: red}\n";
        weighed(&format!("{manifest}{more}"))
    };
    let loader = "#- api/create.js\nconst map = yaml.load(read(`${__dirname}/manifests/a.yaml`));\n";
    for program in
        [loader, "#- api/manifests/embed.go\n//go:embed a.yaml\nvar text string // é\nyaml.Unmarshal(text)\n"]
    {
        assert_eq!(with(program), ["warning schema/unknown-field"], "{program}");
    }
    for more in [
        String::new(),
        loader.replace("create.js", "create.test.js"),
        loader.replace("/manifests/", "/others/"),
        loader.replace("yaml.load", "apply"),
        format!("{loader}#- deploy.sh\nkubectl apply -f api/manifests/a.yaml\n"),
        format!("{loader}#- .seaworthy.yaml\ndeployed: [api]\n"),
    ] {
        assert_eq!(with(&more), ["error schema/unknown-field"], "{more}");
    }
}

#[test]
fn the_dummy_values_of_a_test_that_only_renders_are_no_error() {
    let with = |field: &str, more: &str| {
        let template =
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\n{field}: {{{{ .Values.fixed }}}}");
        weighed(&format!("{}#- web/values.yaml\nfixed: true\n{more}", chart(&template)))
    };
    let script = |name: &str, command: &str| format!("#- {name}\nhelm {command} web web --set fixed=maybe\n");
    assert_eq!(with("immutable", &script("ci/test.sh", "template")), ["note schema/wrong-type"]);
    assert_eq!(with("immutable", &script("ci/render.sh", "template")), ["error schema/wrong-type"]);
    assert_eq!(with("immutable", &script("ci/test.sh", "install")), ["error schema/wrong-type"]);
    assert_eq!(with("imutable", &script("ci/test.sh", "template")), ["error schema/unknown-field"]);

    let file = |name: &str| format!("#- {name}\nfixed: maybe\n#- render.sh\nhelm template web web -f {name}\n");
    assert_eq!(with("immutable", &file("test-secrets.yaml")), ["warning schema/wrong-type"]);
    assert_eq!(with("immutable", &file("prod.yaml")), ["error schema/wrong-type"]);
}

#[test]
fn a_test_whose_values_give_only_notes_is_listed_as_unchecked() {
    let lint = |value: &str| {
        let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nimmutable: {{ .Values.fixed }}";
        let script = format!("#- ci/test.sh\nhelm template web web --set fixed={value}\n");
        crate::testing::check(&format!("{}#- web/values.yaml\nfixed: true\n{script}", chart(template)))
    };
    let entry = "Unchecked the values that ci/test.sh gives to charts";
    assert!(lint("maybe").contains(entry), "{}", lint("maybe"));
    assert!(!lint("false").contains(entry));
}

#[test]
fn flux_may_apply_only_a_part_of_what_a_chart_makes() {
    let lint = |name: &str| {
        crate::testing::check(&format!(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- clusters/prod/sync.yaml
{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: apps, namespace: flux-system}},
 spec: {{path: apps, interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
#- apps/a.yaml
{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: portal, namespace: default}},
 spec: {{interval: 1m, chart: {{spec: {{chart: portal, sourceRef: {{kind: HelmRepository, name: a}}}}}}}}}}\n---
{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: default}},
 spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{priority: 1}}}}}}}}\n"
        ))
    };
    let found = lint("portal-server");
    assert!(found.contains("Warning[schema/rejected]") && !found.contains("Error[schema/"), "{found}");
    assert!(lint("billing").contains("Error[schema/rejected]"));
}

#[test]
fn kubectl_may_apply_a_patch_as_a_manifest() {
    let applied = |file: &str| {
        weighed(&format!(
            "#- deploy.sh\nkubectl apply -f k8s/{file}\n#- k8s/{file}
{{apiVersion: v1, kind: Pod, metadata: {{name: web}}, spec: {{containers: [{{name: a}}]}}}}\n"
        ))
    };
    assert_eq!(applied("web-patch.yaml"), ["warning schema/rejected"]);
    assert_eq!(applied("dispatcher.yaml"), ["error schema/rejected"]);
}

#[test]
fn a_missing_env_file_is_one_finding_however_many_of_its_keys_are_read() {
    let reading = |source: &str| {
        weighed(&format!(
            "#- app/kustomization.yaml
configMapGenerator: [{{name: login, {source}}}]
vars: [{{name: HOST, objref: {{apiVersion: v1, kind: ConfigMap, name: login}}, fieldref: {{fieldPath: data.HOST}}}}]
replacements:
  - source: {{kind: ConfigMap, fieldPath: data.TOKEN}}
    targets: [{{select: {{kind: ConfigMap}}, fieldPaths: [metadata.name]}}]\n"
        ))
    };
    assert_eq!(reading("envs: [login.env]"), ["error build/missing-file"]);
    assert_eq!(reading("literals: [a=b]"), ["error build/invalid", "error build/invalid"]);
}

#[test]
fn a_value_that_is_made_from_other_values_may_get_them_later() {
    let named = |name: &str| {
        let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ tpl .Values.name . }}";
        weighed(&format!(
            "{}#- web/values.yaml\nname: a\nzone: ''\n#- web/ci/a-values.yaml\nname: {name}\n",
            chart(map)
        ))
    };
    assert!(
        named("a.{{ .Values.zone }}").contains(&"warning schema/rejected".to_owned()),
        "{:?}",
        named("a.{{ .Values.zone }}")
    );
    assert!(named("a.").contains(&"error schema/rejected".to_owned()));
}

#[test]
fn whatever_applies_a_skeleton_may_fill_in_an_empty_map() {
    let with = |size: &str| {
        weighed(&format!(
            "{A_DEPLOYER}#- base/kustomization.yaml\nresources: [a.yaml]\n\
             #- base/a.yaml\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: a}}\n\
             spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}\n"
        ))
    };
    assert_eq!(with("{}"), ["warning schema/wrong-type"]);
    assert_eq!(with("{size: 1Gi}"), ["error schema/wrong-type"]);
}
