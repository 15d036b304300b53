use crate::project::TargetKind;
use crate::testing::{check, with_project};

const CHART: &str = r#"#- .seaworthy.yaml
kubernetes: "1.34"
#- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- chart/values.yaml
{a: SET_AT_DEPLOY, b: SET_AT_DEPLOY}
#- chart/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data:
  a: {{ .Values.a }}
  b: {{ .Values.b }}
"#;

/// For each object of an installation: the target, the object and its data.
fn installed(files: &str) -> Vec<String> {
    with_project(&format!("{CHART}{files}"), |project| {
        let mut lines = Vec::new();
        for target in project.targets.iter().filter(|target| target.kind == TargetKind::Installation) {
            for object in target.index.objects() {
                let data: Vec<&str> = object.node["data"].children().map(|value| value.text()).collect();
                lines.push(format!("{} {}/{} {}", target.name, object.namespace, object.name, data.join(" ")));
            }
        }
        lines
    })
}

fn release(body: &str) -> String {
    format!(
        "#- infra/main.tf\nresource \"helm_release\" \"web\" {{\n name = \"web\"\n chart = \"${{path.module}}/../chart\"\n{body}\n}}\n"
    )
}

#[test]
fn values_come_from_files_templates_trees_and_settings() {
    let files = "#- infra/a.yaml\n{a: file, b: file}\n#- infra/b.tftpl\nb: ${host}\n";
    for (body, expected) in [
        (r#"values = [file("a.yaml"), templatefile("${path.module}/b.tftpl", { host = "x" })]"#, "file x"),
        (r#"values = [yamlencode({ a = "tree", b = aws_s3_bucket.x.id })]"#, "tree ${unknown}"),
        ("values = [file(\"a.yaml\")]\nset {\nname = \"a\"\nvalue = \"block\"\n}", "block file"),
        (r#"set = [{ name = "a", value = "x" }, { name = "b", value = "z" }]"#, "x z"),
        (
            "dynamic \"set\" {\nfor_each = { a = \"p\", b = \"q\" }\ncontent {\nname = set.key\nvalue = set.value\n}\n}",
            "p q",
        ),
    ] {
        assert_eq!(installed(&(release(body) + files)), [format!("infra default/web {expected}")], "{body}");
    }
}

#[test]
fn each_call_and_each_file_of_variables_is_an_installation() {
    let module =
        release("namespace = var.team\nset = [{ name = \"a\", value = var.env }, { name = \"b\", value = \"b\" }]");
    let variables = "#- infra/terraform.tfvars\nteam = \"shop\"\n#- infra/envs/qa.tfvars\nenv = \"qa\"\n";
    assert_eq!(installed(&format!("{module}{variables}")), ["infra:envs/qa.tfvars shop/web qa b"]);
    let caller = "#- live/main.tf\nmodule \"web\" {\nsource = \"../infra\"\nfor_each = toset([\"eu\", \"us\"])\nteam = \"t-${each.key}\"\nenv = \"live\"\n}\n";
    let expected = ["live:module.web t-eu/web live b", "live:module.web (2) t-us/web live b"];
    assert_eq!(installed(&format!("{module}{caller}")), expected);
}

#[test]
fn a_fault_is_reported_where_the_value_is_written() {
    let template = r#"values = [templatefile("b.tftpl", { host = aws_lb.x.name })]"#;
    for (body, files, expected) in [
        (template, "#- infra/b.tftpl\na: ${host}\n b: c\n", "infra/b.tftpl:2 Error"),
        (r#"values = [file("a.yaml")]"#, "#- infra/a.yaml\na: x\nb: 1\n", "infra/a.yaml:2 Error"),
        ("values = [yamlencode({\na = \"x\"\nb = true\n})]", "", "infra/main.tf:6 Error"),
    ] {
        let found = check(&format!("{CHART}{}{files}", release(body)));
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn what_only_a_plan_knows_is_listed() {
    for (body, files) in [
        ("values = [data.http.x.body]", ""),
        ("values = [<<-END\n    a: x\n${aws_lb.x.more}\n    b: y\nEND\n]", ""),
        (
            r#"values = [templatefile("b.tftpl", { on = aws_lb.x.on })]"#,
            "#- infra/b.tftpl\na: x\n%{ if on }\nb: y\n%{ endif }\n",
        ),
    ] {
        let found = check(&format!("{CHART}{}{files}", release(body)));
        assert!(found.contains("some values of release web") && !found.contains("Error"), "{found}");
    }
}

#[test]
fn remote_modules_that_get_a_cluster_are_listed() {
    let is_listed = |provider: &str, source: &str| {
        let module =
            format!("#- live/main.tf\nprovider \"{provider}\" {{}}\nmodule \"a\" {{\n  source = \"{source}\"\n}}\n");
        check(&format!("{module}#- local/main.tf\n"))
            .contains("live/main.tf:3 Unchecked what Terraform module live installs")
    };
    assert!(is_listed("helm", "example/addons/cloud") && is_listed("kubernetes", "git::https://example.com/a.git"));
    assert!(!is_listed("aws", "example/network/cloud") && !is_listed("helm", "../local"));
}

#[test]
fn manifests_are_checked_as_objects() {
    let tree = "{ apiVersion = \"v1\", kind = \"ConfigMap\", metadata = { name = \"a\", labels = null }, dta = {} }";
    for resource in [
        format!("\"kubernetes_manifest\" \"a\" {{\nmanifest = {tree}"),
        format!("\"kubectl_manifest\" \"a\" {{\nyaml_body = yamlencode({tree})"),
    ] {
        let found = check(&format!("#- .seaworthy.yaml\nkubernetes: \"1.34\"\n#- main.tf\nresource {resource}\n}}\n"));
        assert!(found.starts_with("main.tf:2 Error") && found.contains("`dta`"), "{found}");
    }
}

#[test]
fn a_forced_server_side_apply_may_be_a_patch() {
    let manifest = "yamlencode({ apiVersion = \"apps/v1\", kind = \"DaemonSet\", metadata = { name = \"a\" } })";
    let resource = format!(
        "resource \"kubectl_manifest\" \"a\" {{\nserver_side_apply = true\nforce_conflicts = true\nyaml_body = {manifest}\n}}\n"
    );
    let found = check(&format!("#- .seaworthy.yaml\nkubernetes: \"1.34\"\n#- main.tf\n{resource}"));
    assert!(found.starts_with("main.tf:3 Unchecked kubectl_manifest.a") && found.lines().count() == 1, "{found}");
}

#[test]
fn the_provider_of_argo_cd_makes_projects_and_its_applications_are_listed() {
    let with_project_named = |name: &str| {
        check(&format!(
            "#- infra/main.tf\nresource \"argocd_project\" \"a\" {{\n metadata {{\n name = \"{name}\"\n }}\n}}
resource \"argocd_application\" \"root\" {{\n}}
#- argocd/web.yaml
{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: web, namespace: argocd}}, spec: {{project: shop,
 destination: {{server: 'https://kubernetes.default.svc', namespace: default}}, source: {{repoURL: 'https://git.example.com/a.git', path: web}}}}}}
#- web/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n"
        ))
    };
    let found = with_project_named("shop");
    assert!(!found.contains("[refs/missing-project]") && found.contains("Terraform's Argo CD applications"), "{found}");
    assert!(with_project_named("mail").contains("[refs/missing-project]"));
}
