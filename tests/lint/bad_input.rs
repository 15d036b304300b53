//! Input that is broken or hostile gives an error, and the other files are still checked.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::common::{project, seaworthy};
use crate::{NOTHING, Run, finish, write};

const OBJECT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
const CONFLICT: &str = "<<<<<<< ours\ndata: {}\n=======\ndata: {a: b}\n>>>>>>> theirs\n";
const OTHER: &str = "#- .seaworthy.yaml\n#- other/kustomization.yaml\nresources: [gone.yaml]\n";
const CHART: &str = "#- bad/Chart.yaml\n{apiVersion: v2, name: bad, version: 1.0.0}\n";

/// On Linux, with 2 GiB of address space.
fn capped(directory: &Path, arguments: &str) -> Run {
    if !cfg!(target_os = "linux") {
        return finish(seaworthy(directory).args(arguments.split(' ')));
    }
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", "ulimit -v 2097152 && exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_seaworthy")]);
    finish(shell.args(arguments.split(' ')).current_dir(directory))
}

fn assert_refused(directory: &Path, words: &str) {
    let run = capped(directory, "lint --format json");
    let report = run.json();
    let (bad, other): (Vec<_>, Vec<_>) =
        report["findings"].as_array().unwrap().iter().partition(|it| it["file"].as_str().unwrap().starts_with("bad"));
    let is_right =
        matches!(bad[..], [one] if one["severity"] == "error" && one["message"].as_str().unwrap().contains(words));
    assert!(run.status == 1 && is_right && other.len() == 1 && run.err.is_empty(), "{words}: {}{}", run.out, run.err);
}

fn refuses(files: &str, name: &str, content: impl AsRef<[u8]>, words: &str) {
    let directory = project(&format!("{OTHER}{files}"));
    write(directory.path(), name, content);
    assert_refused(directory.path(), words);
}

fn laughs() -> String {
    let level = |at: usize| format!("a{at}: &a{at} [{}]\n", vec![format!("*a{}", at - 1); 9].join(","));
    format!("a0: &a0 [x]\n{}", (1..12).map(level).collect::<String>())
}

#[test]
fn yaml_that_is_endless_or_damaged_is_refused_wherever_it_stands() {
    let cases: [(Vec<u8>, &str); 7] = [
        (laughs().into(), "aliases expand"),
        (format!("data: {}", "[".repeat(100_000)).into(), "nested more than"),
        (format!("data: {}", "{".repeat(100_000)).into(), "nested more than"),
        (format!("data:\n{}a", "- ".repeat(100_000)).into(), "nested more than"),
        ("data: &a {b: *a}".into(), "no finished anchor"),
        (CONFLICT.into(), "merge-conflict markers"),
        (b"data: {a: \"caf\xE9 ${B}\"}".into(), "not valid UTF-8"),
    ];
    for (text, words) in cases {
        let object = [OBJECT.as_bytes(), &text].concat();
        refuses("", "bad/a.yaml", &object, words);
        refuses("#- bad/kustomization.yaml\nresources: [a.yaml]\n", "bad/a.yaml", &object, words);
        refuses("", "bad/kustomization.yaml", &text, words);
        refuses(CHART, "bad/values.yaml", &text, words);
        if !text.starts_with(b"data: {{") {
            refuses(CHART, "bad/templates/a.yaml", &object, words);
        }
    }
}

#[test]
fn a_damaged_manifest_is_still_known_for_one() {
    let json = |rest: &[u8]| [b"{\n \"apiVersion\": \"v1\",\n \"kind\": \"ConfigMap\",\n", rest].concat();
    refuses("", "bad/a.json", json(CONFLICT.as_bytes()), "merge-conflict markers");
    refuses("", "bad/a.json", json(b"\"data\": {\"a\": \"\xFF\"}}"), "not valid UTF-8");
    refuses("", "bad/a.json", json(format!("\"data\": {}", "[".repeat(9000)).as_bytes()), "nested more than");
    refuses("", "bad/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}", "invalid YAML");
    refuses("", "bad/a.yaml", [b"# \xFF\0\n", OBJECT.as_bytes()].concat(), "not valid UTF-8");
    refuses("", "bad/a.yaml", &crate::utf16(OBJECT)[2..], "control characters");

    let other = "#- a.json\n// settings\n{\"schema\": {\"apiVersion\": \"v1\", \"kind\": \"x\"},,}\n#- b.json\n{\"a\": {\"apiVersion\": 1, \"kind\": [}";
    assert_eq!(crate::findings(project(other).path()), NOTHING);
}

#[test]
fn huge_input_is_refused_and_a_large_definition_is_not() {
    refuses("", "bad/a.yaml", format!("{OBJECT}data:\n  a: {}", "x".repeat(17 << 20)), "longer than 16 MiB");
    refuses("", "bad/a.yaml", format!("{OBJECT}data: [{}]", "a,".repeat(2_100_000)), "more than 2 million");
    let directory = project(OTHER);
    write(directory.path(), "bad/a.yaml", OBJECT);
    fs::File::options().write(true).open(directory.path().join("bad/a.yaml")).unwrap().set_len(3 << 30).unwrap();
    assert_refused(directory.path(), "larger than 256 MiB");

    let field = |at: usize| format!("          f{at}: {{type: string, description: {}}}\n", "word ".repeat(100));
    let definition = |at: usize| {
        format!(
            "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: a{at}s.example.com}}\n\
             spec:\n  group: example.com\n  scope: Cluster\n  names: {{kind: A{at}, plural: a{at}s}}\n  versions:\n  \
             - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        properties:\n{}",
            (0..1000).map(field).collect::<String>()
        )
    };
    let directory = project("#- app/a.yaml\n{apiVersion: example.com/v1, kind: A19, metadata: {name: a}, f999: 1}\n");
    write(directory.path(), "app/definitions.yaml", (0..20).map(definition).collect::<String>());
    assert!(fs::metadata(directory.path().join("app/definitions.yaml")).unwrap().len() > 10_000_000);
    assert_eq!(capped(directory.path(), "lint --format json").findings(), ["app/a.yaml:1 schema/wrong-type"]);
}

#[test]
fn templates_and_kustomizations_that_never_end_are_stopped() {
    for (template, words) in [
        (r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#, "levels deep"),
        (r#"{{ tpl "{{ tpl .a . }}" (dict "a" "{{ tpl .a . }}") }}"#, "levels deep"),
        ("{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}", "does not finish"),
        (r#"{{ $s := "a" }}{{ range until 100 }}{{ $s = print $s $s }}{{ end }}"#, "does not finish"),
        (r#"{{ repeat 2000000000 "aaaa" }}"#, "more than 64 MiB"),
        (r#"{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ toYaml $d }}"#, "holds itself"),
        (&"{{ if 1 }}".repeat(10_000), "nested more than"),
    ] {
        refuses(CHART, "bad/templates/a.yaml", template, words);
    }
    refuses("", "bad/kustomization.yaml", "resources: [.]", "include each other");
    refuses(
        "#- bad/b/kustomization.yaml\nresources: [../a]\n",
        "bad/a/kustomization.yaml",
        "resources: [../b]",
        "include each other",
    );
}

#[test]
fn an_archive_bomb_is_not_unpacked() {
    let gzip = |bytes: &[u8]| {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    };
    let zeros = gzip(&vec![0; 1 << 20]);
    let mut archive = Vec::new();
    // A gzip stream may have many members, so one that is packed once makes 3 GiB.
    for number in 0..750 {
        let mut header = tar::Header::new_gnu();
        header.set_path(format!("sub/{number}")).unwrap();
        header.set_size(4 << 20);
        header.set_cksum();
        archive.extend([gzip(header.as_bytes()), zeros.repeat(4)].concat());
        if archive.len() > 4 << 20 {
            break;
        }
    }
    refuses(CHART, "bad/charts/sub-1.0.0.tgz", archive, "unpacks to more than 100 MiB");
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_an_error() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    for (name, closed) in
        [("bad/a.yaml", "bad/a.yaml"), ("bad/a.json", "bad"), ("bad/kustomization.yaml", "bad/kustomization.yaml")]
    {
        let directory = project(OTHER);
        let root = directory.path();
        let program = directory.path().join("program");
        let set_mode = |path: &Path, mode: u32| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        write(root, name, OBJECT);
        let mut command = seaworthy(root);
        // Nothing is closed to root, so the program runs as nobody, from a place that nobody can reach.
        if fs::metadata(root).unwrap().uid() == 0 {
            let built = env!("CARGO_BIN_EXE_seaworthy");
            fs::hard_link(built, &program).or_else(|_| fs::copy(built, &program).map(drop)).unwrap();
            set_mode(root, 0o755);
            command = std::process::Command::new(&program);
            command.current_dir(root).uid(65534);
        }
        set_mode(&root.join(closed), 0);
        let run = finish(command.args(["lint", "--format", "json"]));
        set_mode(&root.join(closed), 0o755);
        assert!(run.status == 1 && run.findings().len() == 2 && run.out.contains("cannot be read"), "{}", run.out);
    }
}
