//! Runs the Action's script as a runner would: with the variables of `action.yml`, and GitHub's environment files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::server::{Server, chart_with};
use crate::{Repository, SHOP, expect};

const ACTION: &str = include_str!("../../action.yml");

struct Job {
    checkout: Repository,
    temporary: TempDir,
    event: Vec<(&'static str, String)>,
}

impl Job {
    /// A pull request that makes `change`, checked out as actions/checkout does it: the trial merge, and no history.
    fn pull_request(origin: &Repository, change: impl Fn(&Repository)) -> Job {
        origin.git("checkout -q -b work");
        change(origin);
        origin.commit();
        origin.git("checkout -q main");
        origin.write("later/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: later}}");
        origin.commit();
        origin.git("checkout -q -b merge");
        origin.git("merge -q --no-ff -m merge work");
        let event = [
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_BASE_REF", "main"),
            ("GITHUB_SHA", &origin.git("rev-parse HEAD")),
        ];
        let event = event.map(|(name, value)| (name, value.to_owned())).into();
        Job { checkout: origin.clone_with("--depth=1"), temporary: TempDir::new().unwrap(), event }
    }

    /// Runs the step with this id. It must print each of `parts`.
    fn step(&self, id: &str, inputs: &[(&str, &str)], parts: &[&str]) -> String {
        let step = ACTION.split(&format!("- id: {id}\n")).nth(1).unwrap().split("\n\n").next().unwrap();
        let script = step.lines().find_map(|line| line.trim().strip_prefix("run: ")).unwrap();
        let mut bash = self.checkout.command("bash");
        for (variable, rest) in step.lines().filter_map(|line| line.trim().split_once(": ${{ inputs.")) {
            let name = rest.trim_end_matches(" }}");
            let default = ACTION.split(&format!("\n  {name}:\n")).nth(1).unwrap().split("default: ").nth(1).unwrap();
            let default = default.lines().next().unwrap().trim_matches('"');
            let default = if name == "binary" { env!("CARGO_BIN_EXE_seaworthy") } else { default };
            bash.env(variable, inputs.iter().find(|input| input.0 == name).map_or(default, |input| input.1));
        }
        for name in ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_PATH"] {
            fs::write(self.temporary.path().join(name), "").unwrap();
            bash.env(name, self.temporary.path().join(name));
        }
        bash.envs([("GITHUB_ACTIONS", "true"), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_RUN_ID", "7")]);
        bash.envs([("RUNNER_TEMP", self.temporary.path()), ("GITHUB_WORKSPACE", &self.checkout.root)]);
        bash.env("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")).envs(self.event.clone());
        expect(bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).output().unwrap(), parts)
    }

    fn file(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.temporary.path().join(name)).unwrap()
    }

    fn outputs(&self) -> BTreeMap<String, String> {
        let text = self.file("GITHUB_OUTPUT");
        text.lines()
            .map(|line| line.split_once('=').unwrap())
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }
}

#[test]
fn inputs_reach_the_shell_only_through_the_environment_and_actions_are_pinned() {
    assert!(
        ACTION
            .lines()
            .filter(|line| line.contains("run:"))
            .all(|line| line.ends_with(|c: char| c.is_alphabetic()) && !line.contains("${{"))
    );
    for text in [ACTION, include_str!("../../.github/workflows/release.yml")] {
        let pins: Vec<&str> =
            text.lines().filter_map(|line| line.split_once("uses: ")?.1.split(['@', ' ']).nth(1)).collect();
        assert!(!pins.is_empty() && pins.iter().all(|pin| pin.len() == 40), "{pins:?}");
    }
}

#[test]
#[ignore = "needs git and bash"]
fn a_pull_request_gets_its_own_faults_its_diff_and_sarif() {
    let origin = Repository::new(&format!("#- k8s/.seaworthy.yaml\n{}", SHOP.replace("#- ", "#- k8s/")));
    let job = Job::pull_request(&origin, |it| it.edit("k8s/base/settings.yaml", "mode:", "pace:"));
    let inputs = [("path", "k8s"), ("sarif", "out/$(touch evaluated) a.sarif")];
    let log = job.step("check", &inputs, &["::error ", "file=k8s/prod/kustomization.yaml,line=4", "status 1"]);
    assert!(!log.contains("dev/kustomization.yaml"), "{log}");
    let outputs = job.outputs();
    let summary = job.file("GITHUB_STEP_SUMMARY");
    assert_eq!([&outputs["status"], &outputs["base"]], ["1", &origin.git("rev-parse main")]);
    assert!(summary.contains("data.pace: fast") && summary.ends_with(&job.file(&outputs["diff-file"])), "{summary}");
    let sarif: serde_json::Value = serde_json::from_str(&job.file(&outputs["sarif-file"])).unwrap();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 2);
    assert_eq!(job.checkout.git("status --porcelain -uall"), "?? \"out/$(touch evaluated) a.sarif\"");
}

#[test]
#[ignore = "needs git and bash"]
fn old_faults_pass_and_the_inputs_decide_the_rest() {
    let origin = Repository::new(SHOP);
    let mut job = Job::pull_request(&origin, |it| it.edit("base/claim.yaml", "name: data", "name: files"));
    job.step("check", &[("fetch", "false")], &["status 0"]);
    assert!(job.file("GITHUB_STEP_SUMMARY").contains("removed-claim"));
    job.step("check", &[("diff-fail-on", "hazard"), ("diff", "false")], &["::error title=seaworthy::", "status 1"]);
    assert!(!job.file("GITHUB_STEP_SUMMARY").contains("removed-claim"));
    job.step("check", &[("base", "none")], &["file=dev/kustomization.yaml", "status 1"]);
    job.step("check", &[("base", "work")], &["status 0"]);
    job.step("check", &[("base", "absent")], &["cannot get the base revision", "status 2"]);
    job.step("check", &[("path", "a\n::warning::b")], &["there is no folder a%0A::warning::b", "status 2"]);
    job.step("check", &[("fail-on", "warnin")], &["status 2"]);

    // The branch itself is checked out, so what `main` has done since is not its change.
    job.checkout = origin.clone_with("--depth=1 --branch=work");
    job.step("check", &[], &["status 0"]);
    assert_eq!(job.outputs()["base"], origin.git("rev-parse main~"));

    job.event = vec![("GITHUB_EVENT_NAME", "push".to_owned())];
    job.step("check", &[], &["file=dev/kustomization.yaml", "status 1"]);
    assert!(!job.outputs().contains_key("diff-file"));
}

#[test]
#[ignore = "needs git and bash"]
fn the_plan_has_each_output_that_the_cache_steps_use() {
    let job = Job::pull_request(&Repository::new(SHOP), |it| it.write("seaworthy.lock", "version: 1\n"));
    job.step("plan", &[("binary", "")], &["status 0"]);
    let outputs = job.outputs();
    for name in ACTION.split("steps.plan.outputs.").skip(1).map(|rest| rest.split(' ').next().unwrap()) {
        assert!(!outputs[name].is_empty(), "{name}");
    }
    assert_eq!(outputs["build-key"].strip_prefix("seaworthy-build-Linux-X64-").map(str::len), Some(40));
    assert_eq!(job.file("GITHUB_PATH"), format!("{}/bin\n", outputs["build-folder"]));
}

#[test]
#[ignore = "needs git and bash"]
fn a_merge_group_has_a_base() {
    let origin = Repository::new(SHOP);
    let mut job = Job::pull_request(&origin, |it| it.edit("base/settings.yaml", "fast", "slow"));
    let base = origin.git("rev-parse main");
    job.event = vec![("GITHUB_EVENT_NAME", "merge_group".to_owned()), ("MERGE_GROUP_BASE", base.clone())];
    job.step("check", &[], &["status 0"]);
    assert_eq!(job.outputs()["base"], base);
}

#[test]
#[ignore = "needs git and bash"]
fn a_bot_s_bump_is_checked_by_default() {
    let server = Server::start();
    let claim = |class: &str| {
        format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, \
             spec: {{storageClassName: {class}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}"
        )
    };
    let version = |version, class| chart_with("shop", version, &[("top/templates/claim.yaml", &claim(class))]);
    server.publish(&[version("1.0.0", "slow"), version("1.1.0", "slow"), version("2.0.0", "fast")]);
    let files = format!(
        "#- apps/shop.yaml\n\
         {{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: slow}}, provisioner: example.com/disks}}\n---\n\
         {{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {{name: charts}}, spec: {{url: 'http://{}'}}}}\n---\n\
         {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: shop}}, \
         spec: {{interval: 1h, chart: {{spec: {{chart: shop, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: charts}}}}}}}}}}\n",
        server.host
    );
    let origins = [(); 4].map(|()| Repository::new(&files));
    let mut unused = origins.iter();
    let mut bump =
        |version: &str| Job::pull_request(unused.next().unwrap(), |it| it.edit("apps/shop.yaml", "1.0.0", version));

    let job = bump("1.1.0");
    job.step("check", &[], &["0 unchecked", "status 0"]);
    let summary = job.file("GITHUB_STEP_SUMMARY");
    assert!(summary.contains("chart shop 1.0.0 -> 1.1.0") && summary.contains("shop@1.0.0 -> shop@1.1.0"), "{summary}");
    assert_eq!(job.checkout.git("status --porcelain"), "");
    // With the cache of that run, nothing is downloaded, and so nothing is saved again.
    let key = job.outputs()["sources-key"].clone();
    server.requests();
    job.step("check", &[], &["status 0"]);
    assert_eq!((server.requests().len(), &job.outputs()["sources-key"]), (0, &key));

    bump("9.9.9").step("check", &[], &["::error ", "build/missing-version", "status 1"]);
    bump("2.0.0").step("check", &[], &["::error ", "schema/refused-update", "status 1"]);
    bump("9.9.9").step("check", &[("fetch", "false")], &["1 unchecked", "status 0"]);
}
