//! The standing that each kind of evidence gives.

use crate::testing::with_project;

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";

fn manifests(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("#- {path}\n{MAP}")).collect()
}

fn overlays(directories: &[&str]) -> String {
    directories
        .iter()
        .map(|it| format!("#- {it}/kustomization.yaml\nresources: [a.yaml]\n#- {it}/a.yaml\n{MAP}"))
        .collect()
}

/// A Flux Kustomization in the file `file` that applies `path`.
fn flux(file: &str, name: &str, path: &str) -> String {
    format!(
        "#- {file}\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    )
}

/// The standing and the reason of the best use of `path`.
fn why(project: &str, path: &str) -> String {
    with_project(project, |project| {
        let files = &project.workspace.files;
        let uses = crate::project::usage::uses(files, &project.targets, &files.root().join(path));
        let evidence = uses.first().unwrap_or_else(|| panic!("no target reads {path}")).evidence;
        format!("{}: {}", evidence.standing().name(), evidence.reason)
    })
}

#[track_caller]
fn assert_why(project: &str, expected: &[(&str, &str)]) {
    for (path, start) in expected {
        let actual = why(project, path);
        assert!(actual.starts_with(start), "{path} is {actual}");
    }
}

#[test]
fn a_name_marks_samples_and_archives() {
    let project = manifests(&[
        "k8s/a.yaml",
        "k8s/a.example.yaml",
        "examples/a.yaml",
        "hack/a.yaml",
        "k8s/.attic/a.yaml",
        "k8s/zz_fixture_web.yaml",
    ]) + &overlays(&["web", "web.bak", "go/test/integration"]);
    assert_why(
        &project,
        &[
            ("k8s/a.yaml", "standalone"),
            ("k8s/a.example.yaml", "not deployed: the name `a.example.yaml` is for tests"),
            ("k8s/zz_fixture_web.yaml", "not deployed: the name `zz_fixture_web.yaml` is for tests"),
            ("examples", "not deployed: the name `examples`"),
            ("hack", "not deployed: the name `hack`"),
            ("k8s/.attic", "not deployed: the name `.attic` is for what is no longer deployed"),
            ("web", "standalone"),
            ("web.bak", "not deployed"),
            ("go/test/integration", "not deployed: the name `test`"),
        ],
    );
}

#[test]
fn a_name_marks_patches_and_directories_to_copy() {
    let project = manifests(&["local/patches/apps/a.yaml", "local/os-patches/a.yaml"])
        + &overlays(&["sites/SITE_NAME/web", "regions/US_EAST"]);
    assert_why(
        &project,
        &[
            ("local/patches/apps/a.yaml", "not deployed: it is a patch"),
            ("local/os-patches/a.yaml", "standalone"),
            ("sites/SITE_NAME/web", "not deployed: someone has to replace `SITE_NAME`"),
            ("regions/US_EAST", "standalone"),
        ],
    );
}

#[test]
fn a_template_of_ytt_is_not_deployed() {
    let project = format!(
        "#- k8s/a.yaml\n#@ load(\"@ytt:data\", \"data\")\n---\n{MAP}#- k8s/b.yaml\n#@owner: the platform team\n{MAP}"
    );
    assert_why(
        &project,
        &[("k8s/a.yaml", "not deployed: it is a template that ytt fills in"), ("k8s/b.yaml", "standalone")],
    );
}

#[test]
fn an_environment_or_an_app_may_be_called_test_or_docs() {
    let project =
        overlays(&["overlays/test", "sites/docs", "sites/blog"]) + &manifests(&["k8s/e2e/a.yaml", "k8s/prod/a.yaml"]);
    assert_why(&project, &[("overlays/test", "standalone"), ("sites/docs", "standalone"), ("k8s/e2e", "standalone")]);
}

#[test]
fn a_name_never_outranks_a_deployer() {
    let project = flux("clusters/prod/a.yaml", "a", "examples/live")
        + &flux("clusters/prod/b.yaml", "b", "attic/kept")
        + &flux("tests/ci/sync.yaml", "flux-system", "tests/ci")
        + "#- deploy.sh\nkubectl apply -n web \\\n  -f \"$ROOT/hack/job.yaml\"\n# kubectl apply -f hack/other.yaml\n"
        + &overlays(&["examples/live", "attic/kept"])
        + &manifests(&["hack/job.yaml", "hack/other.yaml"]);
    assert_why(
        &project,
        &[
            ("examples/live", "deployed"),
            ("attic/kept", "deployed"),
            ("tests/ci", "deployed: it is the entry point of a cluster that syncs it"),
            ("hack/job.yaml", "deployed: script deploy.sh applies it"),
            ("hack/other.yaml", "not deployed"),
        ],
    );
}

#[test]
fn the_tool_that_names_a_file_says_what_it_is() {
    let project = manifests(&[
        "checks/a/install.yaml",
        "checks/a/expected.yaml",
        "kuttl/a/01-assert.yaml",
        "gator/bad.yaml",
        "gator/constraint.yaml",
        "roles/web/templates/a.yaml",
        "infra/a.yaml",
    ]) + &overlays(&["config/olm"])
        + "#- checks/a/chainsaw-test.yaml\napiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\n\
           spec: {steps: [{try: [{assert: {file: expected.yaml}}]}]}\n\
           #- gator/suite.yaml\napiVersion: test.gatekeeper.sh/v1alpha1\nkind: Suite\n\
           tests: [{constraint: constraint.yaml, cases: [{object: bad.yaml}]}]\n\
           #- roles/web/tasks/main.yaml\n- ansible.builtin.template: {src: a.yaml, dest: /tmp/a.yaml}\n\
           #- infra/main.tf\nresource \"kubernetes_config_map\" \"a\" {\n  data = templatefile(\"${path.module}/a.yaml\", {})\n}\n\
           #- Makefile\nbundle:\n\t$(KUSTOMIZE) build config/olm | $(OPERATOR_SDK) generate bundle\n";
    assert_why(
        &project,
        &[
            ("checks/a/install.yaml", "not deployed: it belongs to a test of Chainsaw"),
            ("checks/a/expected.yaml", "not deployed: Chainsaw only compares"),
            ("kuttl/a/01-assert.yaml", "not deployed: KUTTL only compares"),
            ("gator/bad.yaml", "not deployed: it belongs to a test of gator"),
            ("gator/constraint.yaml", "standalone"),
            ("roles/web/templates/a.yaml", "not deployed: it is a template that Ansible"),
            ("infra/a.yaml", "not deployed: it is a template that Terraform"),
            ("config/olm", "not deployed: it is the input of an operator's OLM bundle"),
        ],
    );
}

#[test]
fn a_name_in_capitals_shows_that_a_directory_of_templates_is_one() {
    let project = |name: &str| {
        overlays(&["_template/prod"])
            + &format!("#- _template/a.yaml\napiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n")
    };
    assert_why(&project("SERVICE_NAME"), &[("_template/prod", "not deployed")]);
    assert_why(&project("web"), &[("_template/prod", "standalone")]);
}

#[test]
fn a_blank_in_a_name_makes_a_template_and_a_mistake_does_not() {
    let named =
        |file: &str, name: &str| format!("#- k8s/{file}\n{}", MAP.replace("name: a", &format!("name: '{name}'")));
    let project = named("a.yaml", "shell-NODENAME")
        + &named("b.yaml", "x-((TEAM))")
        + &named("c.yaml", "API_v2")
        + &named("d.yaml", "SET BY US")
        + &named("e.yaml", "My app");
    assert_why(
        &project,
        &[
            ("k8s/a.yaml", "not deployed: someone has to replace `NODENAME`"),
            ("k8s/b.yaml", "not deployed: someone has to replace `((TEAM))`"),
            ("k8s/c.yaml", "standalone"),
            ("k8s/d.yaml", "not deployed: someone has to replace `SET BY US`"),
            ("k8s/e.yaml", "standalone"),
        ],
    );
}

#[test]
fn a_cluster_leaves_out_the_neighbours_of_what_it_takes() {
    let project = flux("clusters/prod/a.yaml", "a", "k8s/apps/web/prod")
        + &flux("clusters/prod/b.yaml", "b", "k8s/core")
        + &overlays(&[
            "k8s/apps/web/prod",
            "k8s/apps/web/dev",
            "k8s/apps/db/prod",
            "k8s/core",
            "k8s/bootstrap",
            "other",
        ])
        + &manifests(&["k8s/manual/a.yaml"]);
    let left_out = "not deployed: cluster prod deploys its neighbours";
    assert_why(
        &project,
        &[
            ("k8s/apps/web/dev", left_out),
            ("k8s/apps/db/prod", left_out),
            ("k8s/bootstrap", "standalone"),
            ("k8s/manual", "standalone"),
            ("other", "standalone"),
        ],
    );
}

#[test]
fn an_example_does_not_stand_in_for_what_it_uses() {
    let project = overlays(&["deploy/base", "apps/web"])
        + "#- examples/small/kustomization.yaml\nresources: [../../deploy/base]\n"
        + &flux("examples/flux/a.yaml", "a", "apps/web");
    assert_why(
        &project,
        &[
            ("examples/small", "not deployed"),
            ("examples/flux", "not deployed"),
            ("deploy/base", "standalone: only examples, tests or bundles include it"),
            ("apps/web", "standalone: nothing here applies it"),
        ],
    );
}

#[test]
fn the_config_overrules_the_evidence_and_its_longer_pattern_wins() {
    let project = overlays(&["examples/live", "examples/live/old", "scratchpad"])
        + "#- .seaworthy.yaml\ndeployed: [examples/live/**]\nnotDeployed: [scratchpad, examples/live/old/**]\n";
    assert_why(
        &project,
        &[
            ("examples/live/a.yaml", "deployed: the config"),
            ("examples/live/old", "not deployed: the config"),
            ("scratchpad", "not deployed: the config"),
        ],
    );
}

#[test]
fn a_copied_cluster_does_not_hide_the_one_that_it_still_points_at() {
    let project = flux("clusters/prod/01/sync.yaml", "flux-system", "clusters/prod/01")
        + "#- clusters/prod/01/kustomization.yaml\nresources: [sync.yaml]\n"
        + &flux("clusters/prod/02/sync.yaml", "flux-system", "clusters/prod/01")
        + "#- clusters/prod/02/kustomization.yaml\nresources: [sync.yaml]\n";
    let names = with_project(&project, |project| project.targets.iter().map(|it| it.name.clone()).collect::<Vec<_>>());
    assert_eq!(names, ["01", "02"]);
}

#[test]
fn a_file_anywhere_in_the_patches_of_a_kustomization_is_stray() {
    let project = overlays(&["web"]) + &manifests(&["web/db-patches/db/set.yaml"]);
    assert_why(
        &project,
        &[("web/db-patches/db/set.yaml", "not deployed: it lies beside a kustomization that does not use it")],
    );
}

#[test]
fn a_patch_is_no_entry_point() {
    let project = flux("base/unit.yaml", "a", "apps")
        + "#- base/kustomization.yaml\nresources: [unit.yaml]\n"
        + &flux("north/unit.yaml", "a", "apps")
        + "#- north/kustomization.yaml\nresources: [../base]\npatches: [{path: unit.yaml}]\n"
        + &overlays(&["apps"]);
    let names = with_project(&project, |project| project.targets.iter().map(|it| it.name.clone()).collect::<Vec<_>>());
    assert_eq!(names, ["north"]);
}

#[test]
fn a_chart_with_a_blank_for_a_name_among_templates_is_scaffolding() {
    let project = "#- template/CHART_NAME/Chart.yaml\nname: %%CHART_NAME%%\n";
    assert_why(project, &[("template/CHART_NAME", "not deployed: someone has to replace `CHART_NAME` first")]);
}

#[test]
fn a_chart_whose_version_a_generator_fills_in_is_a_template() {
    let project = "#- build/web/Chart.yaml\napiVersion: v2\nname: web\nversion: {{ .Version }}\n";
    assert_why(project, &[("build/web", "not deployed: it is a template")]);
}

#[test]
fn what_cue_keeps_of_its_dependencies_is_not_deployed() {
    assert_why(&manifests(&["cue.mod/gen/web/a.yaml"]), &[("cue.mod/gen/web/a.yaml", "not deployed")]);
}

#[test]
fn only_in_capitals_does_the_word_template_end_a_blank() {
    let project = overlays(&["APP-TEMPLATE", "app-template"]);
    assert_why(&project, &[("APP-TEMPLATE", "not deployed: someone has to replace"), ("app-template", "standalone")]);
}

#[test]
fn a_script_that_applies_a_kustomization_does_not_apply_the_files_beside_it() {
    let script = "#- deploy.sh\nkustomize build config | kubectl apply -f -\n";
    let project = format!("{script}{}{}", overlays(&["config"]), manifests(&["config/manager_patch.yaml"]));
    assert_why(&project, &[("config/a.yaml", "deployed"), ("config/manager_patch.yaml", "not deployed")]);
}

#[test]
fn a_test_script_does_not_deploy_its_own_data() {
    let script = "#- hack/e2e-test.sh\nkubectl apply -k test/e2e/config\nkubectl apply -k envs/test\n";
    let project = format!("{script}{}", overlays(&["test/e2e/config", "envs/test"]));
    assert_why(&project, &[("test/e2e/config/a.yaml", "not deployed"), ("envs/test/a.yaml", "deployed")]);
}

#[test]
fn a_part_that_its_parent_comments_out_and_that_does_not_build_alone_is_not_deployed() {
    let parent = "#- config/default/kustomization.yaml\nresources:\n- ../manager\n#- ../webhook\n# - ../metrics\n";
    let parent = parent.replace("\n#- ../", "\n #- ../");
    let broken = "#- config/webhook/kustomization.yaml\nresources: [generated.yaml]\n";
    let project = format!("{parent}{broken}{}", overlays(&["config/manager", "config/metrics"]));
    assert_why(
        &project,
        &[("config/webhook/kustomization.yaml", "not deployed"), ("config/metrics/a.yaml", "standalone")],
    );
}

#[test]
fn a_name_that_ends_in_tests_is_for_tests() {
    let project = manifests(&["e2e-tests/a.yaml", "contests/a.yaml"]);
    assert_why(&project, &[("e2e-tests/a.yaml", "not deployed"), ("contests/a.yaml", "standalone")]);
}

#[test]
fn what_a_script_copies_beside_a_kustomization_is_not_missing() {
    let found = crate::testing::check(
        "#- config/kustomization.yaml\nresources: [role.yaml, operator.yaml, absent.yaml]\n#- tools/generate.sh\n\
         target=\"../config\"\nmv part-00 \"$target/role.yaml\"\ncp -f ../deploy/operator.yaml ../config\n\
         kubectl kustomize ../config\n",
    );
    assert_eq!(found.matches("writes it before the build").count(), 2, "{found}");
    assert!(found.contains("absent.yaml does not exist"), "{found}");
}

/// An Argo CD Application in the file `file`. `source` has the fields beside its `repoURL`.
fn application(file: &str, name: &str, source: &str) -> String {
    format!(
        "#- {file}\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec: {{project: default, destination: {{name: in-cluster}}, source: {{repoURL: 'https://git.example.com/a', {source}}}}}\n"
    )
}

#[test]
fn a_filter_deploys_only_what_it_picks() {
    let project = application("root.yaml", "root", "path: ., directory: {recurse: true, include: '**/app.yaml'}")
        + &application("web/app.yaml", "web", "path: web/live")
        + &application("db.yaml", "db", "path: db, directory: {exclude: b.yaml}")
        + &overlays(&["web/live", "web/next", "tools/probe"])
        + &manifests(&["jobs/a.yaml", "db/a.yaml", "db/b.yaml"]);
    assert_why(
        &project,
        &[
            ("web/live", "deployed"),
            ("web/next", "not deployed"),
            ("tools/probe", "standalone"),
            ("jobs/a.yaml", "standalone"),
            ("db/a.yaml", "deployed"),
            ("db/b.yaml", "not deployed"),
        ],
    );
}

#[test]
fn an_application_that_its_list_leaves_out_starts_no_cluster() {
    let list = "#- apps/kustomization.yaml\nresources: [web.yaml]\n".to_owned()
        + &application("apps/web.yaml", "web", "path: web")
        + &overlays(&["web", "db"]);
    let switched_off = application("apps/db.yaml", "db", "path: db");
    assert_why(&(list.clone() + &switched_off), &[("apps/web.yaml", "deployed"), ("apps/db.yaml", "not deployed")]);
    let root = application("apps/root.yaml", "root", "path: apps");
    assert_why(&(list + &root), &[("apps/web.yaml", "deployed"), ("apps/root.yaml", "deployed")]);
}

#[test]
fn old_releases_are_not_deployed() {
    let project =
        manifests(&["olm/1.0/a.v1.0.clusterserviceversion.yaml", "olm/1.0/a.yaml", "old-docs/a.yaml", "older/a.yaml"]);
    assert_why(
        &project,
        &[
            ("olm/1.0/a.yaml", "not deployed: it is the input of an operator's OLM bundle"),
            ("old-docs", "not deployed: the name `old-docs`"),
            ("older", "standalone"),
        ],
    );
}

#[test]
fn a_kustomization_whose_resources_are_commented_out_is_switched_off() {
    let off = "#resources:\n#  - a.yaml\n";
    let project = format!(
        "#- off/kustomization.yaml\n{off}#- blank/kustomization.yaml\n# To do\n\
         #- parent/kustomization.yaml\nresources: [child]\n#- parent/child/kustomization.yaml\n{off}"
    );
    let reasons = [("off", "not deployed: all that it lists"), ("blank", "standalone"), ("parent", "standalone")];
    assert_why(&project, &reasons);
}

#[test]
fn legacy_is_an_archive_unless_it_is_one_of_several_apps() {
    let project = overlays(&["legacy/web", "apps/legacy", "deferred/web", "parked/web"]);
    assert_why(&project, &[("deferred/web", "not deployed: the name `deferred`"), ("parked/web", "not deployed")]);
    assert_why(&project, &[("legacy/web", "not deployed: the name `legacy`"), ("apps/legacy", "standalone")]);
}

#[test]
fn a_dump_has_objects_that_a_controller_has_made() {
    let exported = |file: &str, owners: &str| {
        format!(
            "#- k8s/{file}\n{{apiVersion: v1, kind: Pod, metadata: {{name: a, uid: u, ownerReferences: [{owners}]}}, status: {{}}}}\n"
        )
    };
    let project = exported("all.yaml", "{kind: Job, name: a, controller: true}") + &exported("own.yaml", "");
    assert_why(&project, &[("k8s/all.yaml", "not deployed: it is a dump"), ("k8s/own.yaml", "standalone")]);
}

#[test]
fn the_output_of_a_chart_is_not_deployed_where_it_lies_beside_the_chart() {
    let with = |path: &str, more: &str| {
        let output =
            "---\n# Source: web/templates/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}\n";
        let chart = "#- charts/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n";
        crate::testing::check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n{chart}#- {path}\n{output}{more}"))
    };
    assert!(!with("charts/web/out.yaml", "").contains("Error["));
    assert!(with("charts/web/out.yaml", "#- deploy.sh\nkubectl apply -f charts/web/out.yaml\n").contains("Error["));
    assert!(with("k8s/web.yaml", "").contains("Error["));
}

#[test]
fn a_bundle_does_not_stand_in_for_the_operator_that_it_includes() {
    let project = overlays(&["config/default", "config/cr-examples"])
        + "#- config/olm/kustomization.yaml\nresources: [../default, ../scorecard]\n\
           #- config/scorecard/kustomization.yaml\nresources: [a.yaml]\n#- config/scorecard/a.yaml\n\
           {apiVersion: scorecard.operatorframework.io/v1alpha3, kind: Configuration, metadata: {name: a}}\n\
           #- Makefile\nbundle:\n\tkustomize build config/olm | operator-sdk generate bundle\n";
    assert_why(
        &project,
        &[
            ("config/default", "standalone: only examples, tests or bundles include it"),
            ("config/scorecard", "not deployed: it is the input of an operator's OLM bundle"),
            ("config/cr-examples", "not deployed: the name `cr-examples`"),
        ],
    );
    for overlay in ["$${OVERLAY-config/default}", "$${OVERLAY:-config/default}"] {
        let applied = format!("{project}deploy:\n\tkustomize build {overlay} | kubectl apply -f -\n");
        assert_why(&applied, &[("config/default", "deployed")]);
    }
}

#[test]
fn a_template_does_not_take_the_place_of_the_helmfile_that_it_nests() {
    let project = "#- helmfile.tpl/helmfile.yaml\nhelmfiles: [../helmfile.d/a.yaml]\n\
        #- helmfile.d/a.yaml\nreleases: [{name: a, chart: other/a}]\n";
    assert_why(project, &[("helmfile.d/a.yaml", "deployed")]);
}

#[test]
fn a_blank_that_breaks_the_yaml_marks_a_template() {
    let overlay = |directory: &str, more: &str, manifest: &str| {
        format!("#- {directory}/kustomization.yaml\nresources: [a.yaml]\n{more}#- {directory}/a.yaml\n{manifest}")
    };
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
    let project = overlay("named", "namespace: {{ .name }}-ns\n", MAP)
        + &overlay("lines", "", &format!("{head}  <MORE_FIELDS>\n  namespace: a\n"))
        + &overlay("alert", "", &format!("{head}data:\n  summary: {{{{ $labels.job }}}} is down\n"))
        + "#- chart/Chart.yaml\n{apiVersion: v2, name: a, version: 1.0.0}\n#- chart/values.yaml\na: b\n<MORE_VALUES>\nc: d\n";
    assert_why(
        &project,
        &[
            ("named", "not deployed: it is a template"),
            ("lines", "not deployed: someone has to replace `<MORE_FIELDS>`"),
            ("chart", "not deployed: someone has to replace `<MORE_VALUES>`"),
            ("alert", "standalone"),
        ],
    );
}

#[test]
fn a_subchart_outside_the_charts_directory_is_judged_only_with_its_parent() {
    let project = "#- mesh/Chart.yaml\n{apiVersion: v2, name: mesh, version: 1.0.0,\n\
          dependencies: [{name: proxy, version: 1.0.0, repository: 'file://parts/proxy'}]}\n\
        #- mesh/templates/_names.tpl\n{{ define \"name\" }}proxy{{ end }}\n\
        #- mesh/parts/proxy/Chart.yaml\n{apiVersion: v2, name: proxy, version: 1.0.0}\n\
        #- mesh/parts/proxy/templates/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ include \"name\" . }}\n";
    let has_error = |project: &str| crate::testing::check(project).contains("Error[build/template-error]");
    assert!(!has_error(project));
    assert!(has_error(&project.replace("include \"name\"", "include \"nmae\"")));
}

#[test]
fn a_chart_inside_a_library_chart_tests_that() {
    let with = |kind: &str| {
        let project = format!(
            "#- common/Chart.yaml\n{{apiVersion: v2, name: common, version: 1.0.0, type: {kind}}}\n\
             #- common/probe/Chart.yaml\n{{apiVersion: v2, name: probe, version: 1.0.0}}\n#- common/probe/templates/a.yaml\n{MAP}"
        );
        why(&project, "common/probe")
    };
    assert_eq!(with("library"), "not deployed: it belongs to a test of a library chart");
    assert!(with("application").starts_with("standalone"));
}

#[test]
fn a_file_that_is_commented_out_and_a_chart_with_a_blank_name_are_not_deployed() {
    let project = "#- list/kustomization.yaml\nresources: []\n# - apps/data/db.yaml\n".to_owned()
        + &application("list/apps/data/db.yaml", "db", "path: db")
        + &overlays(&["db"])
        + "#- starter/Chart.yaml\n{apiVersion: v2, name: __name__, version: 1.0.0}\n";
    assert_why(
        &project,
        &[
            ("list/apps/data/db.yaml", "not deployed: the kustomization list has it commented out"),
            ("starter", "not deployed: someone has to replace `__name__`"),
        ],
    );
}

#[test]
fn the_modules_that_go_vendors_are_not_deployed() {
    let project = "#- vendor/example.com/pod.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
    assert_why(project, &[("vendor/example.com/pod.yaml", "standalone")]);
    assert_why(
        &format!("{project}#- vendor/modules.txt\n"),
        &[("vendor/example.com/pod.yaml", "not deployed: the name `vendor`")],
    );
}

#[test]
fn a_chart_does_not_use_the_tests_beside_its_templates() {
    let project = "#- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n".to_owned()
        + &manifests(&["web/templates/a.yaml", "web/test/a.yaml"]);
    assert_why(&project, &[("web/templates/a.yaml", "standalone"), ("web/test/a.yaml", "not deployed")]);
}

#[test]
fn the_config_of_a_tool_is_held_to_no_rule_for_objects() {
    let lint = |api: &str| {
        crate::testing::rules_broken(&format!(
            "#- k8s/a.yaml\napiVersion: {api}\nkind: Area\nmetadata: {{name: a/b}}\n"
        ))
    };
    assert_eq!(lint("acme.io/v1"), ["schema/rejected"]);
    for api in ["tanka.dev/v1alpha1", "audit.k8s.io/v1"] {
        assert!(lint(api).is_empty(), "{api}");
    }
}

#[test]
fn a_subchart_stays_one_while_its_dependency_is_commented_out() {
    let project = |listed: &str| {
        format!(
            "#- shop/Chart.yaml\napiVersion: v2\nname: shop\nversion: 1.0.0\n# repository: file://vendor/{listed}\n\
             #- shop/vendor/web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n"
        )
    };
    let is_ruled_out = |listed: &str| {
        with_project(&project(listed), |project| {
            project.targets.iter().any(|target| target.name == "shop/vendor/web" && !target.may_be_deployed())
        })
    };
    assert!(is_ruled_out("web") && !is_ruled_out("web-2"));
}

#[test]
fn ci_values_that_many_charts_refuse_are_only_for_helm_lint() {
    let errors = |names: &[&str]| {
        let chart = |name| {
            format!(
                "#- {name}/Chart.yaml\n{{apiVersion: v2, name: {name}, version: 1.0.0}}\n#- {name}/ci/test-values.yaml\n\
                 size: 1\n#- {name}/templates/a.yaml\n# {{{{ .Values.size }}}} {{{{ required \"a zone\" .Values.zone }}}}\n"
            )
        };
        crate::testing::check(&names.iter().map(chart).collect::<String>()).matches("Error[").count()
    };
    assert_eq!(errors(&["a", "b"]), 2);
    assert_eq!(errors(&["a", "b", "c"]), 0);
}

#[test]
fn controller_gen_fills_in_the_crds_that_it_patches() {
    let makefile = "#- Makefile\ncrds:\n\t$(GEN) schemapatch:manifests=\"$(ROOT)/api/base\" output:dir=api/full\n";
    let project = manifests(&["api/base/a.yaml", "api/full/a.yaml"]) + makefile;
    assert_why(
        &project,
        &[("api/base", "not deployed: it is a template that controller-gen"), ("api/full", "standalone")],
    );
}

#[test]
fn a_directory_with_the_sources_of_tests_is_no_environment() {
    let project = manifests(&["tests/a.yaml", "dev/a.yaml"]);
    assert_why(&project, &[("tests", "standalone")]);
    assert_why(&format!("{project}#- tests/suite/a_test.go\n"), &[("tests", "not deployed: the name `tests`")]);
}
