//! Starting on a repository that has faults: `init` and the baseline.

use insta::assert_snapshot;

use crate::common::project;
use crate::{NOTHING, findings, pod, read, run, write};

#[test]
fn a_baseline_hides_old_findings_wherever_they_move_and_no_new_one() {
    let directory = project("#- app/kustomization.yaml\nresources:\n  - b.yaml\n  - \"a: é.yaml\"\n");
    let root = directory.path();
    assert_eq!(run(root, "lint").status, 1);
    assert_eq!(run(root, "lint --write-baseline").status, 0);
    let baseline = read(root, "seaworthy.baseline");
    let without_digests: Vec<&str> = baseline.lines().filter(|line| !line.contains("context")).collect();
    assert_snapshot!(without_digests.join("\n"), @r#"
    # Findings that `seaworthy lint` does not report. `seaworthy lint --write-baseline` writes this file.
    version: 2
    findings:
      app/kustomization.yaml:
      - rule: build/missing-file
        key: 'not-found "a: é.yaml"'
      - rule: build/missing-file
        key: not-found b.yaml
    "#);

    write(root, "app/kustomization.yaml", "# moved\nresources:\n- \"a: é.yaml\"\n- b.yaml\n");
    let moved = run(root, "lint");
    assert!(moved.status == 0 && moved.out.contains("0 errors, 0 warnings, 2 in the baseline"), "{}", moved.out);
    assert_eq!(run(root, "lint --no-baseline --format json").findings().len(), 2);

    write(root, "app/kustomization.yaml", "patches:\n  - path: b.yaml\nresources:\n  - b.yaml\n");
    assert_eq!(findings(root), ["app/kustomization.yaml:2 build/missing-file"]);
    assert!(run(root, "lint").out.contains("The baseline holds 1 finding that this run did not find"));
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_run_and_can_be_written_anew() {
    let directory = project(&format!("#- pod.yaml\n{}", pod("web", &["token"])));
    for (text, complaint) in [
        ("version: 3\nfindings: {}\n", "reads format versions 1 and 2"),
        ("version: 1\n<<<<<<< ours\nfindings: {}\n=======\n>>>>>>> theirs\n", "merge-conflict markers"),
        ("", "the key `version` is missing"),
    ] {
        write(directory.path(), "seaworthy.baseline", text);
        let refused = run(directory.path(), "lint");
        assert!(refused.status == 2 && refused.err.contains(complaint), "{}", refused.err);
        assert_eq!(run(directory.path(), "lint --write-baseline").status, 0);
        assert_eq!(findings(directory.path()), NOTHING);
    }
    assert_eq!(run(directory.path(), "lint --write-baseline pod.yaml").status, 2, "a part would drop the rest");
}

#[test]
fn init_lists_what_may_be_external_and_uncommenting_settles_it() {
    let directory = project(&format!("#- app/pod.yaml\n{}", pod("web", &["token", "database"])));
    let root = directory.path();
    assert!(run(root, "init").out.contains("entries to confirm under `external`"));
    let config = read(root, ".seaworthy.yaml");
    assert!(config.contains("# external:\n#   - Secret/shop/database  # for app/pod.yaml\n"), "{config}");
    assert_eq!(findings(root).len(), 2, "nothing is taken for granted");
    write(root, ".seaworthy.yaml", config.replace("# external", "external").replace("#   -", "  -"));
    assert_eq!(findings(root), NOTHING);
}
