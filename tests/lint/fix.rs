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
        let folder = project(&side(false));
        let mut expect = |arguments: &str, is_fixed: bool| {
            let output = run(folder.path(), arguments);
            for (file, expected) in common::sections(&side(is_fixed), "#- ") {
                let actual = read(folder.path(), file);
                if actual != expected {
                    faults +=
                        &format!("{name}: after {arguments}, {file} is\n{actual}\n{}{}\n", output.out, output.err);
                }
            }
        };
        assert_ne!(findings(folder.path()), NOTHING, "{name}");
        expect("lint --fix --unsafe-fixes --dry-run", false);
        expect("lint --fix", name.starts_with("safe:"));
        expect("lint --fix --unsafe-fixes", true);
        let left = findings(folder.path());
        if left.is_empty() == name.contains("left alone:") {
            faults += &format!("{name}: in the end there are {left:?}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

const PODS: &str = "  - apiGroups: [\"\"]\n    resources: [pods]\n";

#[test]
fn a_verb_is_added_in_the_style_of_its_list() {
    let fixed = |rules: &str, script: &str| {
        let folder = project(&pipeline(rules, script));
        assert_eq!(run(folder.path(), "lint --fix").status, 1, "rights widen only when asked");
        assert_eq!(run(folder.path(), "lint --fix --unsafe-fixes").status, 0, "{rules}");
        read(folder.path(), "role.yaml").split_once("rules:\n").unwrap().1.replace(PODS, "")
    };
    let list = "kubectl get pods -n a";
    assert_eq!(fixed(&format!("{PODS}    verbs: ['get'] # reads\n"), list), "    verbs: ['get', 'list'] # reads\n");
    assert_eq!(fixed(&format!("{PODS}    verbs:\n    - get # one"), list), "    verbs:\n    - get # one\n    - list");
    assert_eq!(
        fixed(&format!("{PODS}    verbs: [get]\n"), &format!("{list}\n{list}\nkubectl delete pod a -n a --wait=false")),
        "    verbs: [get, list, delete]\n"
    );
    // The alias would pass the verb on to Secrets.
    let shared =
        format!("{PODS}    verbs: &read [get]\n  - {{apiGroups: [\"\"], resources: [secrets], verbs: *read}}\n");
    assert!(fixed(&shared, list).ends_with("*read}\n  - {apiGroups: [\"\"], resources: [pods], verbs: [list]}\n"));
}

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let (old, new) = (format!("{PODS}    verbs:\n      - get # é\n"), "# é\n      - list\n");
    let encodings: [fn(&str) -> Vec<u8>; 3] =
        [|text| text.replace('\n', "\r\n").into_bytes(), |text| format!("\u{FEFF}{text}").into_bytes(), utf16];
    for encode in encodings {
        let folder = project(&pipeline(&old, "kubectl get pods -n a"));
        let role = read(folder.path(), "role.yaml");
        write(folder.path(), "role.yaml", encode(&role));
        assert_eq!(run(folder.path(), "lint --fix --unsafe-fixes").status, 0);
        assert_eq!(fs::read(folder.path().join("role.yaml")).unwrap(), encode(&role.replace("# é\n", new)));
    }
}

#[test]
fn a_dry_run_shows_the_edits_and_no_secret() {
    let folder = project(
        "#- kustomization.yaml\nsecretGenerator:\n  - name: db\n    literals: [password=hunter2-one]\n\
         namspace: shop\n#- other/kustomization.yaml\nsecretGenerator:\n  - name: db\n    literls: [password=hunter2-two]\n",
    );
    let dry = run(folder.path(), "lint --fix --dry-run");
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
    assert_eq!(run(folder.path(), "lint --fix --dry-run --format json").json()["findings"][0]["fix"]["safety"], "safe");
}

#[cfg(unix)]
#[test]
fn only_what_is_reported_is_fixed_and_the_mode_stays() {
    use std::os::unix::fs::PermissionsExt;
    let faulty = "namspace: shop\n";
    let folder = project(&format!("#- a/kustomization.yaml\n{faulty}"));
    let root = folder.path();
    run(root, "lint --write-baseline");
    ["b", "c"].iter().for_each(|name| write(root, &format!("{name}/kustomization.yaml"), faulty));
    fs::set_permissions(root.join("b/kustomization.yaml"), fs::Permissions::from_mode(0o750)).unwrap();
    assert_eq!(run(root, "lint --fix a b").err, "Made 1 fix in 1 file.\n");
    let texts = ["a", "b", "c"].map(|name| read(root, &format!("{name}/kustomization.yaml")));
    assert_eq!(texts, [faulty, "namespace: shop\n", faulty]);
    assert_eq!(fs::metadata(root.join("b/kustomization.yaml")).unwrap().permissions().mode() & 0o777, 0o750);
}
