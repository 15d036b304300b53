//! `seaworthy graph` as users run it, and the graphs of Terragrunt and Terraform beside the real programs.

mod common;

use std::fs;

use common::marked::{assert_errors_are_failures, assert_marked};
use common::{fixture, printed, project, seaworthy};

const MODULES: &str = r#"#- main.tf
module "network" {
  source = "./modules/network"
}
module "end" {
  source     = "./modules/end"
  depends_on = [module.network]
}
#- modules/network/main.tf
#- modules/end/main.tf
"#;

#[test]
fn each_format_marks_a_missing_edge() {
    let directory = project("#- .seaworthy.yaml\nversion: 1\n");
    for file in ["apps/orders.yaml", "clusters/prod/sync.yaml", "definitions/queue.yaml", "reports/reports.yaml"] {
        let copy = directory.path().join(file);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(fixture("cases/layer-order/repo").join(file), copy).unwrap();
    }
    for (format, line) in [
        ("text", "  apps\n    MISSING: definitions, for the CRD of Queue\n"),
        ("mermaid", "  definitions -.->|\"missing: the CRD of Queue\"| apps\n"),
        ("dot", ":apps\" [label=\"missing: the CRD of Queue\", style=dashed, color=red];\n"),
    ] {
        let output = printed(seaworthy(directory.path()).args(["graph", "prod", "--format", format]).output().unwrap());
        assert!(output.contains(line), "{output}");
    }
    assert_eq!(seaworthy(directory.path()).args(["graph", "staging"]).output().unwrap().status.code(), Some(2));
}

#[test]
fn write_changes_only_the_bound_block() {
    let page = |block: &str| {
        let text = format!(
            "\u{feff}# Café\n\n- Order:\n\n  <!-- seaworthy: graph modules/** -->\n  ```mermaid\n{block}  ```\n\n```mermaid\ngraph TD\n  a --> b\n```"
        );
        text.replace('\n', "\r\n")
    };
    let fresh =
        |header: &str| format!("  {header}\n    network[\"network\"]\n    end_[\"end\"]\n    network --> end_\n");
    for (old, new) in [("  graph LR\n    network --> gone\n", fresh("graph LR")), ("", fresh("flowchart TD"))] {
        let directory = project(MODULES);
        let readme = directory.path().join("README.md");
        let run = |arguments: &[&str]| seaworthy(directory.path()).args(arguments).output().unwrap();
        fs::write(&readme, page(old)).unwrap();
        assert_eq!(run(&["lint"]).status.code(), Some(1));
        assert_eq!(printed(run(&["graph", "--write"])), "Refreshed 1 diagram in README.md.\n");
        assert_eq!(fs::read_to_string(&readme).unwrap(), page(&new));
        assert_eq!(run(&["lint"]).status.code(), Some(0));
        assert_eq!(printed(run(&["graph", "--write"])), "No bound Mermaid diagram is out of date.\n");
    }
}

#[test]
fn write_keeps_labels_and_a_partial_diagram_stays_partial() {
    let page =
        |binding: &str, body: &str| format!("<!-- seaworthy: graph {binding} -->\n```mermaid\ngraph TD\n{body}```\n");
    let directory = project(MODULES);
    let readme = directory.path().join("README.md");
    let run = |arguments: &[&str]| seaworthy(directory.path()).args(arguments).output().unwrap();

    fs::write(&readme, page("modules/**", "  network[\"Network\"]\n")).unwrap();
    assert_eq!(run(&["lint"]).status.code(), Some(1));
    run(&["graph", "--write"]);
    let written = fs::read_to_string(&readme).unwrap();
    assert!(written.contains("network[\"Network\"]") && written.contains("network --> end_"), "{written}");

    let partial = page("modules/** partial", "  network[\"Network\"]\n");
    fs::write(&readme, &partial).unwrap();
    assert_eq!(run(&["lint"]).status.code(), Some(0));
    run(&["graph", "--write"]);
    assert_eq!(fs::read_to_string(&readme).unwrap(), partial);
}

#[test]
fn stacks_calls_and_pages_are_reported_where_they_are_written() {
    for name in ["graphs/terragrunt.txt", "graphs/modules.txt", "graphs/pages.txt"] {
        assert_marked(name, &["graph/"]);
    }
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn terragrunt_fails_on_the_errors_and_nothing_else() {
    assert_errors_are_failures(
        "graphs/terragrunt.txt",
        "terragrunt run --all --non-interactive --tf-path tofu -- apply",
    );
}

#[test]
#[ignore = "needs tofu"]
fn tofu_fails_on_the_errors_and_nothing_else() {
    assert_errors_are_failures("graphs/modules.txt", "tofu init -backend=false && tofu plan");
}
