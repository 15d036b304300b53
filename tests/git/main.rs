//! What needs the real `git`: `diff`, `lint --since` and the GitHub Action's script.

mod action;
#[path = "../common/mod.rs"]
mod common;
mod revisions;
#[expect(dead_code, reason = "the tests of `fetch` use the rest")]
#[path = "../fetch/server.rs"]
mod server;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// `dev` has a fault from the start.
const SHOP: &str = "\
#- base/kustomization.yaml
resources: [settings.yaml, claim.yaml]
#- base/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: fast}
#- base/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
#- dev/kustomization.yaml
resources: [../base]
patches:
  - target: {name: settings}
    patch: '- {op: remove, path: /data/debug}'
#- prod/kustomization.yaml
resources: [../base]
patches:
  - target: {name: settings}
    patch: '- {op: move, from: /data/mode, path: /data/speed}'
";

struct Repository {
    root: PathBuf,
    _directory: TempDir,
}

impl Repository {
    /// With the files as its first commit.
    fn new(files: &str) -> Repository {
        let directory = common::project(files);
        let repository = Repository { root: directory.path().canonicalize().unwrap(), _directory: directory };
        repository.git("init -q -b main");
        repository.commit();
        repository
    }

    fn clone_with(&self, flags: &str) -> Repository {
        let directory = TempDir::new().unwrap();
        let clone = Repository { root: directory.path().canonicalize().unwrap(), _directory: directory };
        clone.git(&format!("clone -q {flags} file://{} .", self.root.display()));
        clone
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn git(&self, arguments: &str) -> String {
        let settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"];
        let mut git = self.command("git");
        let output = git.args(settings.iter().flat_map(|it| ["-c", it])).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self) -> String {
        self.git("add --all");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.root.join(name).parent().unwrap()).unwrap();
        fs::write(self.root.join(name), text).unwrap();
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(name)).unwrap();
        assert!(text.contains(old), "{old}");
        self.write(name, &text.replace(old, new));
    }

    /// Runs seaworthy, which must print each of `parts`. The last line is its status.
    fn expect(&self, arguments: &str, parts: &[&str]) -> String {
        expect(self.command(env!("CARGO_BIN_EXE_seaworthy")).args(arguments.split(' ')).output().unwrap(), parts)
    }
}

fn expect(output: Output, parts: &[&str]) -> String {
    let status = output.status.code().unwrap();
    let text = format!("{}status {status}", String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
    for part in parts.iter() {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    text
}

#[test]
fn without_git_a_revision_is_refused_and_a_snapshot_works() {
    let binding = "#- access/a.yaml\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, \
                   roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: ops}]}\n";
    let directory = common::project(binding);
    let run = |arguments: &str, parts: &[&str]| {
        expect(common::seaworthy(directory.path()).args(arguments.split(' ')).output().unwrap(), parts);
    };
    run("diff main", &["needs the `git` program", "status 2"]);
    run("lint --since main", &["needs the `git` program", "status 2"]);

    run("snapshot --dry-run", &["+ user ops gains * on * (*) cluster-wide", "Would write"]);
    run("snapshot", &["Wrote seaworthy.rights, with 1 subject in 1 target."]);
    run("snapshot", &["up to date"]);
    run("lint", &["status 0"]);
    fs::write(directory.path().join("access/a.yaml"), binding.split_once('\n').unwrap().1.replace("ops", "dev"))
        .unwrap();
    run("lint", &["error[rbac/surface-changed]", "user dev gains", "user ops loses", "status 1"]);
    run("snapshot", &["+ user dev gains", "- user ops loses", "Wrote"]);
    run("lint", &["status 0"]);
}
