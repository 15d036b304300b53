//! A run that checks nothing says why, and is no pass.

use crate::common::{self, project};
use crate::{finish, read, run};

const CHART: &str = "#- charts/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n#- charts/web/README.md\n";
const MANIFEST: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";

#[test]
fn each_cause_is_named_in_text_and_in_json() {
    let in_charts = "charts/web/Chart.yaml is in a directory that `charts` or --charts names";
    let empty = "it holds no Kubernetes manifest, kustomization or chart";
    let cases = [
        (format!("{CHART}#- .seaworthy.yaml\ncharts: [charts]\n"), "lint", in_charts),
        (CHART.to_owned(), "lint --charts charts", in_charts),
        (format!("{CHART}#- app/a.yaml\n{MANIFEST}"), "lint --charts charts charts", in_charts),
        (format!("#- a.yaml\n{MANIFEST}#- .seaworthy.yaml\nexclude: '*'\n"), "lint", "a.yaml is hidden by `exclude`"),
        (format!("#- out/a.yaml\n{MANIFEST}#- .gitignore\nout\n"), "lint", "out/a.yaml is hidden by .gitignore"),
        (format!("{CHART}#- data/a.yaml\nkey: value\n"), "lint data", empty),
        (String::new(), "lint", empty),
    ];
    for (files, arguments, reason) in cases {
        let directory = project(&files);
        let text = run(directory.path(), arguments);
        assert_eq!(text.status, 2, "{files}");
        assert!(text.err.starts_with("error: nothing was checked") && text.err.contains(reason), "{}", text.err);
        let json = run(directory.path(), &format!("{arguments} --format json"));
        assert_eq!((json.status, json.json()["unchecked"][0]["reason"].as_str()), (2, Some(reason)));
    }
}

#[test]
fn empty_input_is_no_pass() {
    let directory = project(CHART);
    let result = finish(common::seaworthy(directory.path()).args(["lint", "-"]).stdin(std::process::Stdio::null()));
    assert_eq!(result.status, 2);
    assert!(result.err.contains("standard input: it holds no Kubernetes object"), "{}", result.err);
}

#[test]
fn a_path_that_rules_read_is_checked() {
    let directory =
        project(&format!("{CHART}#- charts/web/values.yaml\n#- docs/a.md\n#- infra/main.tf\n#- deploy.sh\n"));
    for path in ["charts", "charts/web/values.yaml", "docs", "infra", "deploy.sh"] {
        assert_eq!(run(directory.path(), &format!("lint --fail-on unchecked {path}")).status, 0, "{path}");
    }
}

#[test]
fn the_baseline_and_the_snapshot_are_not_emptied() {
    let directory = project(&format!("{CHART}#- seaworthy.baseline\nkept\n#- seaworthy.rights\nkept\n"));
    for (command, file) in [("lint --write-baseline", "seaworthy.baseline"), ("snapshot", "seaworthy.rights")] {
        assert_eq!(run(directory.path(), &format!("{command} --charts charts")).status, 2);
        assert_eq!(read(directory.path(), file), "kept\n");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_terraform_file_belongs_to_the_module() {
    let directory = project(
        "#- shared/name.tf\nvariable \"name\" {}\n#- module/main.tf\nvariable \"size\" {}\n\
         #- module/README.md\n## Inputs\n\n| Name | Required |\n|---|---|\n| `size` | yes |\n| `name` | yes |\n",
    );
    assert_eq!(crate::findings(directory.path()), ["module/README.md:6 graph/stale-interface"]);
    std::os::unix::fs::symlink("../shared/name.tf", directory.path().join("module/name.tf")).unwrap();
    assert_eq!(run(directory.path(), "lint --fail-on warning,unchecked").status, 0);
}
