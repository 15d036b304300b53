//! Holds the evaluator to what `tofu console` prints.

use std::io::Write;
use std::process::{Command, Stdio};

use super::{Module, Scope, UNKNOWN};
use crate::base::yaml::Node;
use crate::testing::{self, assert_same_lines, check_recording};

const RECORDING: &str = "fixtures/terraform/expressions.txt";

const FILES: &str = r#"#- main.tf
variable "env" { default = "prod" }
variable "apps" { default = { web = { port = 80 }, api = { port = 8080 } } }
locals {
  name = "${var.env}-shop"
  text = <<-EOT
    a: ${local.name}
    %{ for name, app in var.apps ~}
    ${name}: ${app.port}
    %{ endfor ~}
    b: 1
    %{ if true }
    c: 2
    %{ endif }
    EOT
}
#- values.tftpl
hosts:
%{ for host in hosts ~}
  - ${host}
%{ endfor ~}
%{~ if tls }
tls: on
%{~ else ~}

tls: $${off}
%{ endif }
"#;

const EXPRESSIONS: &[&str] = &[
    r#"[local.name, local.text, var.apps["web"].port, path.module, "${var.apps.api.port}"]"#,
    r#"[1 + 2 * 3, 7 / 2, 7 % 4, -1, !true, 2 > 1 && "a" != "b", var.env == "prod" ? 3 : 1, "1" == 1]"#,
    r#"[[for name, app in var.apps : "${name}:${app.port}" if app.port > 0], {for i, x in ["a"] : x => i}]"#,
    r#"templatefile("${path.module}/values.tftpl", { hosts = ["a", "b"], tls = true })"#,
    r#"templatefile("values.tftpl", { hosts = [], tls = false })"#,
    r#"["a ${~ "b" ~} c", "%{ if true } x %{~ endif } y", file("values.tftpl") != "", length([1, 2])]"#,
    r#"[merge({ a = 1, b = { c = 1 } }, null, { b = { d = 2 } }), merge([{ a = 1 }, { b = 2 }]...), concat([1], [2])]"#,
    r#"[lookup(var.apps, "db", "none"), keys(var.apps), values({ b = 1, a = 2 }), compact(["a", ""]), coalesce("", "b")]"#,
    r#"[format("%s-%d%%", "a", 2), join(",", ["a", 1]), upper("a"), lower("B"), replace("a.b", ".", "-"), tostring(1)]"#,
    r#"[indent(2, "a\nb"), trimspace(" a\n"), chomp("a\n"), trimprefix("ab", "a"), trimsuffix("ab", "b"), base64encode("a")]"#,
    r#"[yamldecode(yamlencode({ a = [1, "2", true] })), yamldecode("a: [b]"), jsonencode({ b = "<", a = 1 }), tonumber("2")]"#,
];

/// The `value` of each output of a module.
fn evaluate(project: &str) -> Vec<Node> {
    let workspace = testing::workspace(project);
    let root = workspace.files.root();
    let module = Module::read(&workspace.files, &[&root.join("main.tf")]);
    let scope = Scope::new(&workspace.files, &module, root, root, Node::default());
    module.blocks("output", &[]).map(|block| scope.instances(block)[0]["value"].clone()).collect()
}

#[test]
fn expressions_have_the_values_that_opentofu_gives() {
    let outputs: String = EXPRESSIONS.iter().map(|it| format!("output \"o\" {{ value = {it} }}\n")).collect();
    let values = evaluate(&FILES.replace("#- main.tf\n", &format!("#- main.tf\n{outputs}")));
    let lines: String = values.iter().map(|value| value.to_go_json() + "\n").collect();
    assert_same_lines(&std::fs::read_to_string(RECORDING).unwrap(), &lines);
}

#[test]
#[ignore = "needs tofu"]
fn the_recording_is_what_opentofu_gives() {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in testing::split(FILES) {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let mut lines = String::new();
    for expression in EXPRESSIONS {
        let mut console = Command::new("tofu");
        console.arg("console").current_dir(directory.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut console = console.spawn().unwrap();
        writeln!(console.stdin.take().unwrap(), "base64encode(jsonencode({expression}))").unwrap();
        let printed = String::from_utf8(console.wait_with_output().unwrap().stdout).unwrap();
        let json = crate::base::base64::decode(printed.trim().trim_matches('"')).unwrap();
        lines += &(String::from_utf8(json).unwrap() + "\n");
    }
    check_recording(RECORDING, &lines);
}

#[test]
fn what_only_a_plan_knows_is_unknown_and_so_are_cycles_and_floods() {
    let mut module =
        "#- main.tf\nvariable \"tag\" { default = \"\" }\nlocals {\n a = local.b\n b = local.a\n t0 = \"xx\"\n"
            .to_owned();
    for level in 1..40 {
        module += &format!(" t{level} = \"${{local.t{0}}}${{local.t{0}}}\"\n", level - 1);
    }
    module += "}\n";
    for expression in ["aws_iam_role.web.arn", "var.tag", "local.a", "upper(\"a${data.x.y.z}\")", "local.t20"] {
        let values = evaluate(&format!("{module}output \"o\" {{ value = {expression} }}\n"));
        assert_eq!(values[0].text(), UNKNOWN, "{expression}");
    }
}
