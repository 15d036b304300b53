//! A repository with a home and a cache of its own, and the objects that tests put in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub struct Project {
    directory: TempDir,
    /// Written as `HOST` in files and in what is printed.
    host: String,
    pub variables: Vec<(&'static str, String)>,
}

impl Project {
    pub fn new(host: &str) -> Project {
        let project = Project { directory: TempDir::new().unwrap(), host: host.to_owned(), variables: Vec::new() };
        project.write(".seaworthy.yaml", "");
        project
    }

    /// One whose only target is the cluster `prod`, of these objects.
    pub fn cluster(host: &str, objects: &[String]) -> Project {
        let project = Project::new(host);
        let sync = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                    metadata: {name: flux-system, namespace: flux-system}\n\
                    spec: {path: ./prod, interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}\n";
        project.write(
            "prod/sync.yaml",
            &format!("{sync}---\n{}", source("GitRepository", "flux-system", "url: 'http://HOST/own'")),
        );
        project.set(objects);
        project
    }

    pub fn set(&self, objects: &[String]) {
        self.write("prod/apps.yaml", &objects.join("---\n"));
    }

    /// The home is `../home`, and the cache `../cache`.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../")
            .map_or(self.directory.path().join("repository").join(name), |it| self.directory.path().join(it))
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.replace("HOST", &self.host)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap().replace(&self.host, "HOST")
    }

    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        fs::read_dir(self.path(name)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    pub fn empty_cache(&self) {
        fs::remove_dir_all(self.path("../cache")).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.path("../home")).env("SEAWORTHY_CACHE", self.path("../cache"));
        command.env("HELM_CONFIG_HOME", self.path("../home/helm")).env("DOCKER_CONFIG", self.path("../home/docker"));
        command.envs(self.variables.clone());
        command
    }

    /// All that seaworthy prints, and its status.
    pub fn run(&self, arguments: &str) -> String {
        let output = self.command(env!("CARGO_BIN_EXE_seaworthy")).args(arguments.split(' ')).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        format!("{out}{err}status {}\n", output.status.code().unwrap()).replace(&self.host, "HOST")
    }

    #[track_caller]
    pub fn expect(&self, arguments: &str, parts: &[&str]) -> String {
        let printed = self.run(arguments);
        for part in parts.iter() {
            assert!(printed.contains(part), "`{arguments}` does not print `{part}`:\n{printed}");
        }
        printed
    }

    /// What the cluster's objects give as their `chart`.
    pub fn rendered(&self) -> Vec<String> {
        let printed = self.expect("render --target prod", &["status 0"]);
        let charts = printed.lines().filter_map(|line| line.strip_prefix("  chart: ")).filter(|it| it.contains('@'));
        charts.map(str::to_owned).collect()
    }
}

pub fn source(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1h, {spec}}}\n"
    )
}

pub fn repository() -> String {
    source("HelmRepository", "charts", "url: 'http://HOST'")
}

pub fn release_of(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1h, {spec}}}\n"
    )
}

/// Of a chart in the HelmRepository `charts`.
pub fn release(name: &str, chart: &str, version: &str) -> String {
    let source = "sourceRef: {kind: HelmRepository, name: charts}";
    release_of(name, &format!("chart: {{spec: {{chart: {chart}, version: '{version}', {source}}}}}"))
}

pub fn layer(name: &str, kind: &str, path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1h, prune: true, path: {path}, sourceRef: {{kind: {kind}, name: {name}}}}}\n"
    )
}

pub fn application(name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec: {{project: default, destination: {{name: in-cluster, namespace: default}}, {source}}}\n"
    )
}

/// An object that [`Project::rendered`] lists as `name@version`.
pub fn marker(name: &str, version: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\ndata:\n  chart: {name}@{version}\n"
    )
}
