use crate::analysis::Analysis;
use crate::base::source::Place;
use crate::lint::lint;
use crate::testing::with_project;

/// "file:line rule" of each finding, with its targets if the project has several.
fn found(project: &str) -> Vec<String> {
    with_project(project, |project| {
        let report = lint(&Analysis::new(project));
        let line = |it: &crate::lint::Reported| {
            let Place { file, line, .. } = Place::of(&project.workspace.files, it.finding.span);
            let targets = if report.targets > 1 {
                format!(" in {}", crate::base::wording::list(&it.targets))
            } else {
                String::new()
            };
            let note = if it.finding.severity.name() == "note" { " (note)" } else { "" };
            format!("{file}:{line} {}{note}{targets}", it.rule)
        };
        report.findings.iter().map(line).collect()
    })
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_comment_covers_its_own_line_or_the_next() {
    let with = |resources: &str| found(&format!("#- kustomization.yaml\nresources:\n{resources}"));
    assert_eq!(with("  - a.yaml # seaworthy: ignore[build/missing-file] made later\n"), NOTHING);
    assert_eq!(with("  # seaworthy: ignore[build]\n  # more words\n  - a.yaml\r\n"), NOTHING);
    assert_eq!(
        with("  #seaworthy:ignore[build/*]\n  - a.yaml\n  - b.yaml\n"),
        ["kustomization.yaml:4 build/missing-file"]
    );
    assert_eq!(
        with("  - a.yaml # seaworthy: ignore[build]\n  - b.yaml\n"),
        ["kustomization.yaml:3 build/missing-file"]
    );
    assert_eq!(with("  - 'a # seaworthy: ignore[build]'\n"), ["kustomization.yaml:2 build/missing-file"]);
    assert_eq!(with("  - a.yaml # seaworthy: ignore[build, refs]\n"), ["kustomization.yaml:2 lint/unused-ignore"]);
    for malformed in ["ignore", "ignore[]", "ignore[build", "ignore[missing-file]", "disable[build]"] {
        let expected = ["kustomization.yaml:2 build/missing-file", "kustomization.yaml:2 lint/invalid-ignore"];
        assert_eq!(with(&format!("  - a.yaml # seaworthy: {malformed}\n")), expected, "{malformed}");
    }
    assert_eq!(with("  - a.yaml # seaworthy: ignores nothing here\n"), ["kustomization.yaml:2 build/missing-file"]);
}

#[test]
fn comments_work_in_scripts() {
    let with = |script: &str| {
        found(&format!(
            "#- .seaworthy.yaml\nidentities: [{{subject: ci, runs: [deploy.sh]}}]\n#- rbac.yaml\n\
             {{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: ci}},\n\
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}, subjects: [{{kind: User, name: ci}}]}}\n\
             #- deploy.sh\n{script}"
        ))
    };
    assert_eq!(with("kubectl -n a delete pod b\n"), ["deploy.sh:1 rbac/missing-verb"]);
    assert_eq!(with("# seaworthy: ignore[rbac/missing-verb]\nkubectl -n a \\\n  delete pod b\n"), NOTHING);
    assert_eq!(with("kubectl -n a \\\n  delete pod b # seaworthy: ignore[rbac/missing-verb]\n"), NOTHING);
    assert_eq!(with("kubectl -n a get pod b # seaworthy: ignore[rbac]\n"), ["deploy.sh:1 lint/unused-ignore"]);
}

#[test]
fn comments_work_in_pages_but_not_where_they_show_the_syntax() {
    let with =
        |page: &str| found(&format!("#- main.tf\nterraform {{ required_version = \">= 1.5\" }}\n#- README.md\n{page}"));
    let comment = "<!-- seaworthy: ignore[graph] -->";
    let table = "| Name | Version |\n|---|---|\n| terraform | >= 1.0 |";
    assert_eq!(with(&format!("{table}\n")), ["README.md:3 graph/stale-constraint"]);
    assert_eq!(with(&format!("{comment}\n\n{table}\n")), NOTHING);
    assert_eq!(with(&format!("Needs terraform >= 1.0. {comment}\n")), NOTHING);
    assert_eq!(with(&format!("{comment}\n# Title\n\n{table}\n")).len(), 2);
    assert_eq!(with(&format!("Write `{comment}`, or:\n\n```yaml\n# seaworthy: ignore[RULE]\n```\n")), NOTHING);
}

#[test]
fn comments_work_in_terraform() {
    let with = |comment: &str| {
        found(&format!(
            "#- main.tf\nmodule \"a\" {{\n  source = \"./a\"\n  x = module.b.y\n}}\n\
             module \"b\" {{\n  source = \"./b\"\n  depends_on = [module.a] {comment}\n}}\n\
             #- a/main.tf\nvariable \"x\" {{}}\n#- b/main.tf\noutput \"y\" {{ value = 1 }}\n"
        ))
    };
    assert_eq!(with(""), ["main.tf:7 graph/cycle"]);
    for comment in ["# seaworthy: ignore[graph]", "// seaworthy: ignore[graph]", "/* seaworthy: ignore[graph] */"] {
        assert_eq!(with(comment), NOTHING);
    }
}

const CHART: &str = "\
#- web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- web/values.yaml
secret: token
#- web/templates/pod.yaml
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: web
      image: web
      envFrom:
        COMMENT
        - secretRef: {name: {{ .Values.secret }} }
";

#[test]
fn comments_work_in_templates() {
    assert_eq!(found(&CHART.replace("COMMENT", "")).len(), 1);
    for comment in ["{{- /* seaworthy: ignore[refs/missing-secret] by hand */}}", "# seaworthy: ignore[refs]"] {
        assert_eq!(found(&CHART.replace("COMMENT", comment)), NOTHING, "{comment}");
    }
}

const OVERLAYS: &str = "\
#- base/kustomization.yaml
resources: [pods.yaml]
#- base/pods.yaml
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: a}}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: ab}, spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: zzz}}]}]}}
#- dev/kustomization.yaml
resources: [../base]
namespace: dev
#- prod/kustomization.yaml
resources: [../base]
namespace: prod
";

#[test]
fn an_annotation_covers_its_object_in_the_targets_that_have_it() {
    let with = |rules: &str| {
        let patch = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, annotations: {{seaworthy/ignore: \"{rules}\"}}}}}}"
        );
        found(&format!("{OVERLAYS}patches:\n  - patch: |\n      {patch}\n"))
    };
    let rest = ["base/pods.yaml:1 refs/missing-secret in dev", "base/pods.yaml:3 refs/missing-secret in dev, prod"];
    assert_eq!(with("refs/missing-secret"), rest);
    assert_eq!(with("rbac, refs")[2..], ["prod/kustomization.yaml:5 lint/unused-ignore in "]);
    assert_eq!(with("refs, rbca")[2..], ["prod/kustomization.yaml:5 lint/invalid-ignore in "]);
}

#[test]
fn an_entry_must_fit_with_each_of_its_keys() {
    let with = |config: &str| found(&format!("{OVERLAYS}#- .seaworthy.yaml\n{config}\n"));
    assert_eq!(with("ignore: [{rule: refs/missing-secret, reason: by hand}]"), NOTHING);
    assert_eq!(with("ignore: [{path: [base/**, other]}]"), NOTHING);
    assert_eq!(
        with("ignore: [{object: Pod/a}, {object: Pod/prod/*}]"),
        ["base/pods.yaml:3 refs/missing-secret in dev"]
    );
    for entry in ["{rule: refs, path: dev}", "{rule: rbac, path: base}", "{path: base, object: Job/a}"] {
        let all = with(&format!("ignore: [{entry}]"));
        assert_eq!((all.len(), &*all[0]), (3, ".seaworthy.yaml:1 lint/unused-ignore in "), "{entry}");
    }
    assert_eq!(with("ignore: [{reason: all}]")[0], ".seaworthy.yaml:1 lint/invalid-ignore in ");
    assert_eq!(with("ignore: [{rule: refs}]\nrules: {refs: off}"), NOTHING);
}

fn release(chart: &str, metadata: &str, config: &str) -> String {
    let templates = CHART.replace("#- web", "#- vendor/web").replace("COMMENT", "# seaworthy: ignore[rbac]");
    format!(
        "{templates}#- .seaworthy.yaml\ncharts: [vendor]\n{config}\n#- clusters/prod/sync.yaml\n\
         {{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {{name: flux-system, namespace: flux-system}}}}\n---\n\
         {{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: apps, namespace: flux-system}},\n \
         spec: {{interval: 1m, prune: true, path: apps, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n#- apps/web.yaml\n\
         {{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {{name: all, namespace: flux-system}},\n \
         spec: {{url: 'https://charts.example.com'}}}}\n---\n\
         {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: shop, namespace: flux-system{metadata}}},\n \
         spec: {{interval: 1m, chart: {{spec: {{chart: {chart}, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: all}}}}}}}}}}\n"
    )
}

#[test]
fn a_chart_of_someone_else_is_covered_by_its_release_its_objects_or_its_path() {
    assert_eq!(found(&release("web", "", "")), ["apps/web.yaml:5 refs/missing-secret"]);
    assert_eq!(found(&release("web", ", annotations: {seaworthy/ignore: refs}", "")), NOTHING);
    for entry in ["object: HelmRelease/shop", "object: Pod/flux-system/web", "path: vendor/web", "path: apps"] {
        assert_eq!(found(&release("web", "", &format!("ignore: [{{{entry}}}]"))), NOTHING, "{entry}");
    }
}

#[test]
fn what_covers_an_unchecked_chart_may_still_be_needed() {
    let all = found(&release("other", ", annotations: {seaworthy/ignore: refs}", "ignore: [{object: Pod/web}]"));
    assert_eq!(all, [".seaworthy.yaml:2 lint/unused-ignore (note)", "apps/web.yaml:4 lint/unused-ignore (note)"]);
}
