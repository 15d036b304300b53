//! `lint --fix`.

use std::fs;

use insta::assert_snapshot;

use crate::common::{self, project};
use crate::{NOTHING, findings, pipeline, read, run, utf16, write};

/// In each case, `«old»new»` marks an edit. Its name says whether that is safe.
#[test]
fn each_fix_makes_its_edit_and_no_other() {
    let cases = common::read("fixes.txt");
    let mut faults = String::new();
    for (name, case) in common::sections(&cases, "## ") {
        let side = |is_fixed: bool| -> String {
            let mut parts = case.split('«');
            let first = parts.next().unwrap().to_owned();
            parts.fold(first, |text, part| {
                let [old, new, rest] = part.splitn(3, '»').collect::<Vec<_>>()[..] else { panic!("{name}") };
                text + if is_fixed { new } else { old } + rest
            })
        };
        let directory = project(&side(false));
        let mut expect = |arguments: &str, is_fixed: bool| {
            let output = run(directory.path(), arguments);
            for (file, expected) in common::sections(&side(is_fixed), "#- ") {
                let actual = read(directory.path(), file);
                if actual != expected {
                    faults +=
                        &format!("{name}: after {arguments}, {file} is\n{actual}\n{}{}\n", output.out, output.err);
                }
            }
        };
        assert_ne!(findings(directory.path()), NOTHING, "{name}");
        expect("lint --fix --unsafe-fixes --dry-run", false);
        expect("lint --fix", name.starts_with("safe:"));
        expect("lint --fix --unsafe-fixes", true);
        let left = findings(directory.path());
        if left.is_empty() == name.contains("left alone:") {
            faults += &format!("{name}: in the end there are {left:?}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

const PODS: &str = "  - apiGroups: [\"\"]\n    resources: [pods]\n";

#[test]
fn a_missing_verb_is_never_added() {
    let directory = project(&pipeline(&format!("{PODS}    verbs: [get]\n"), "kubectl get pods -n a"));
    let role = read(directory.path(), "role.yaml");
    let fixed = run(directory.path(), "lint --fix --unsafe-fixes");
    assert_eq!((fixed.status, read(directory.path(), "role.yaml")), (1, role));
    assert!(fixed.out.contains("add `list` to the verbs"), "{}", fixed.out);
}

#[test]
fn a_fix_that_would_change_rights_is_named_and_the_others_are_made() {
    let directory = project(
        "#- kustomization.yaml\nresources: [admn.yaml, setings.yaml]\n\
         #- settings.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n\
         #- admin.yaml\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: a}\n\
         roleRef: {kind: ClusterRole, name: cluster-admin}\nsubjects: [{kind: User, name: a}]\n",
    );
    assert_eq!(
        run(directory.path(), "lint --fix --unsafe-fixes").err,
        "Left to you in kustomization.yaml, since it would change who may do what: change `admn.yaml` to `admin.yaml`.\n\
         Made 1 fix in 1 file.\n"
    );
    assert_eq!(read(directory.path(), "kustomization.yaml"), "resources: [admn.yaml, settings.yaml]\n");
}

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let encodings: [fn(&str) -> Vec<u8>; 3] =
        [|text| text.replace('\n', "\r\n").into_bytes(), |text| format!("\u{FEFF}{text}").into_bytes(), utf16];
    for encode in encodings {
        let directory = project("");
        write(directory.path(), "kustomization.yaml", encode("# é\nnamspace: shop\nresources: []\n"));
        assert_eq!(run(directory.path(), "lint --fix").status, 0);
        let fixed = fs::read(directory.path().join("kustomization.yaml")).unwrap();
        assert_eq!(fixed, encode("# é\nnamespace: shop\nresources: []\n"));
    }
}

/// The `.git` files are laid out as gitrepository-layout(5) describes.
#[test]
fn other_checkouts_are_left_alone_and_a_worktree_is_no_target() {
    let faulty = "namspace: shop\n";
    let directory = project(
        "#- .git/worktrees/next/HEAD\n#- .git/modules/worktrees/shared/config\n#- clone/.git/config\n\
         #- next/.git\ngitdir: /elsewhere/.git/worktrees/next\n\
         #- worktrees/shared/.git\ngitdir: ../../.git/modules/worktrees/shared\n",
    );
    let others = ["clone", "next", "worktrees/shared"].map(|name| format!("{name}/kustomization.yaml"));
    for name in others.iter().map(String::as_str).chain(["own/kustomization.yaml"]) {
        write(directory.path(), name, faulty);
    }
    let fixed = run(directory.path(), "lint --fix --format json");
    assert_eq!(fixed.err, "Made 1 fix in 1 file.\n");
    assert_eq!(
        fixed.findings(),
        ["clone/kustomization.yaml:1 build/invalid", "worktrees/shared/kustomization.yaml:1 build/invalid"]
    );
    assert_eq!(others.map(|name| read(directory.path(), &name)), [faulty; 3]);
}

#[test]
fn a_dry_run_shows_the_edits_and_no_secret() {
    let directory = project(
        "#- kustomization.yaml\nsecretGenerator:\n  - name: db\n    literals: [password=hunter2-one]\n\
         namspace: shop\n#- other/kustomization.yaml\nsecretGenerator:\n  - name: db\n    literls: [password=hunter2-two]\n",
    );
    let dry = run(directory.path(), "lint --fix --dry-run");
    assert_eq!((dry.status, &*dry.err), (1, "Would make 2 fixes in 2 files.\n"));
    assert_snapshot!(dry.out, @r"
    --- a/kustomization.yaml
    +++ b/kustomization.yaml
    @@ -2,3 +2,3 @@
       - name: db
         literals: [password=***********]
    -namspace: shop
    +namespace: shop
    --- a/other/kustomization.yaml
    +++ b/other/kustomization.yaml
    @@ -1,3 +1,3 @@
     secretGenerator:
       - name: db
    -    literls: [password=***********]
    +    literals: [password=***********]
    ");
    assert_eq!(
        run(directory.path(), "lint --fix --dry-run --format json").json()["findings"][0]["fix"]["safety"],
        "safe"
    );
}

#[cfg(unix)]
#[test]
fn only_what_is_reported_is_fixed_and_the_mode_stays() {
    use std::os::unix::fs::PermissionsExt;
    let faulty = "namspace: shop\n";
    let directory = project(&format!("#- a/kustomization.yaml\n{faulty}"));
    let root = directory.path();
    run(root, "lint --write-baseline");
    for name in ["b", "c"].iter() {
        write(root, &format!("{name}/kustomization.yaml"), faulty);
    }
    fs::set_permissions(root.join("b/kustomization.yaml"), fs::Permissions::from_mode(0o750)).unwrap();
    assert_eq!(run(root, "lint --fix a b").err, "Made 1 fix in 1 file.\n");
    let texts = ["a", "b", "c"].map(|name| read(root, &format!("{name}/kustomization.yaml")));
    assert_eq!(texts, [faulty, "namespace: shop\n", faulty]);
    assert_eq!(fs::metadata(root.join("b/kustomization.yaml")).unwrap().permissions().mode() & 0o777, 0o750);
}
