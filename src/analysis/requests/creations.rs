//! Finds the objects that scripts and Jobs create with kubectl, flux and helm.

use std::path::PathBuf;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::line::Line;
use super::reader::{Reader, Setting};
use super::{Planner, Run};
use crate::base::config::{self, KindName};
use crate::base::source::{File, Span};
use crate::base::yaml::{Node, Spanned};
use crate::kube::{self, kinds, pods::Pod};
use crate::lang::shell::{self, Disk, Format, Shell, Stream, UNKNOWN, Word};
use crate::model::{Environment, Index, Lookup, Object, RuntimeObject};
use crate::project::Project;
use crate::project::samples::is_sample;

/// A longer script is a generated installer with whole releases in it, and no bootstrap.
const MAX_SCRIPT_BYTES: usize = 256 << 10;

/// Following a script costs far more than searching it.
fn may_create(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = "secret|configmap|cm|namespace|ns|service|svc|sa|source";
        let create = format!(r"(create|patch)[\s\\]+(-[!-~]+\s+([!-~]+\s+)?)*({kinds})");
        let pattern = format!("(?-u){create}|create-namespace|-f[ =]- *<<|<<[ -~]*-f[ =]-");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    text.len() <= MAX_SCRIPT_BYTES && PATTERN.is_match(text)
}

/// What the repository's scripts, pipelines and task files create, by file. Each is read by itself:
/// following every script that a pipeline calls would take longer than all the rest of a lint.
pub fn of_scripts(project: &Project, places: &[PathBuf]) -> Vec<(PathBuf, Vec<RuntimeObject>)> {
    let files = &project.workspace.files;
    let index = Index::default();
    let run = |body: &dyn Fn(&mut Shell)| {
        let disk = Disk::Mounted(Default::default());
        let mut shell = Shell::new(&project.workspace, &disk, None);
        body(&mut shell);
        let trace = shell.finish();
        Planner::new(project, &index).creations(&Run::new(trace, disk, ""))
    };
    let of_file = |place: &PathBuf| {
        let shown = files.display(place).to_lowercase();
        let is_script = Format::of(place).is_some();
        let is_just = shown.ends_with("justfile") || shown.ends_with(".just");
        let is_task = shown.contains("task") && (shown.ends_with(".yaml") || shown.ends_with(".yml"));
        let is_wanted = (is_script || is_just || is_task) && !is_sample(&shown);
        let file = is_wanted.then(|| files.read(place).ok())?.filter(|file| may_create(&file.text))?;
        if is_script {
            return Some((
                place.clone(),
                run(&|shell| {
                    shell.abridge(&file, may_create);
                    shell.run_file(&file)
                }),
            ));
        }
        let commands = if is_just { recipe_lines(&file) } else { task_commands(project, &file) };
        let commands = || commands.iter().filter(|command| may_create(command.text()));
        Some((place.clone(), run(&|shell| commands().for_each(|command| shell.run_string(command)))))
    };
    let mut all: Vec<_> = places.par_iter().filter_map(of_file).collect();
    let spelt_out = project.config.identities.iter().flat_map(|identity| &identity.commands);
    let of_command = |command| (files.root().join(config::FILE_NAME), run(&|shell| shell.run_string(command)));
    all.extend(spelt_out.filter(|command| may_create(command.text())).map(of_command));
    all
}

/// just runs each line by itself. Its `{{variables}}` stay placeholders, as do Task's.
fn recipe_lines(file: &File) -> Vec<Node> {
    let line = |line: &str| Node::string(line.trim_start_matches([' ', '\t', '@', '-']), file.span(0..0));
    file.text.replace("\\\n", " ").lines().map(line).collect()
}

fn task_commands(project: &Project, file: &File) -> Vec<Node> {
    let parsed = project.workspace.parse(file);
    let mut commands = Vec::new();
    for it in parsed.documents.iter() {
        it.root["tasks"].walk(&mut |node| commands.push(node.clone()));
    }
    commands
}

impl Planner<'_> {
    /// What a pod's commands create, and the scripts that it mounts.
    pub fn created_by(&self, object: &Object, pod: Pod) -> Vec<RuntimeObject> {
        let mut scripts: Vec<Node> = Vec::new();
        for name in pod.spec.all("volumes.*.configMap.name") {
            if let Lookup::Present(keys) = self.index.keys("ConfigMap", &object.namespace, name.text()) {
                let values = keys.source.node["data"].children();
                scripts.extend(values.filter(|value| may_create(value.text())).cloned());
            }
        }
        let mut made = Vec::new();
        for container in pod.containers() {
            let written: Vec<&Node> = container["command"].items().iter().chain(container["args"].items()).collect();
            if scripts.is_empty() && !may_create(&written.iter().map(|it| it.text()).collect::<Vec<_>>().join(" ")) {
                continue;
            }
            let environment = Environment::of(self.index, &object.namespace, container);
            let disk = Disk::Mounted(Default::default());
            let mut shell = Shell::new(&self.project.workspace, &disk, None);
            let own = if object.namespace.is_empty() { UNKNOWN } else { &object.namespace };
            shell.set(shell::OWN_NAMESPACE, Word::new(own, Span::NONE));
            for (name, text) in environment.variables.iter().filter(|(_, text)| !text.is_secret) {
                for value in text.value.iter() {
                    shell.set(name, Word::new(value.text(), value.span));
                }
            }
            let word = |node: &&Node| {
                let expanded = environment.expand(node);
                Word::new(expanded.value.as_ref().filter(|_| !expanded.is_secret).unwrap_or(node).text(), node.span)
            };
            let mut words: Vec<Word> = written.iter().map(word).collect();
            if words.first().is_some_and(|first| first.text == "create") {
                words.insert(0, Word::new("kubectl", Span::NONE));
            }
            shell.run_program(words, container.span);
            for script in scripts.iter() {
                shell.run_string(script);
            }
            let trace = shell.finish();
            made.extend(self.creations(&Run::new(trace, disk, "")));
        }
        made
    }

    fn creations(&self, run: &Run) -> Vec<RuntimeObject> {
        let mut made = Vec::new();
        for invocation in &run.trace.invocations {
            let project = self.project;
            let index = self.index;
            let resources = self.resources();
            let reader =
                Reader::new(Setting { project, index, resources, disk: &run.disk, has_helm_3: false }, invocation);
            let line = &reader.line;
            let namespace = reader.namespace.as_deref().unwrap_or(UNKNOWN);
            let words: Vec<&str> =
                line.command.split(' ').chain(line.positional.iter().map(|it| it.text.as_str())).collect();
            let mut add = |kind: &str, namespace: &str, name: &str, keys: Option<Vec<String>>| {
                let [namespace, name] = [namespace, name].map(|text| text.replace(UNKNOWN, "*"));
                made.extend(RuntimeObject::outside(
                    KindName::of(kind),
                    &namespace,
                    Spanned { value: name.into(), span: invocation.span },
                    keys,
                ));
            };
            match words[..] {
                ["kubectl", "create", "secret", sort, name, ..] => add("Secret", namespace, name, keys(sort, line)),
                ["kubectl", "create", "configmap" | "cm", name, ..] => {
                    add("ConfigMap", namespace, name, keys("", line))
                }
                ["kubectl", "create", "namespace" | "ns", name, ..] => add("Namespace", "", name, None),
                ["kubectl", "create", "serviceaccount" | "sa", name, ..] => {
                    add("ServiceAccount", namespace, name, None)
                }
                ["kubectl", "create", "service" | "svc", _, name, ..] => add("Service", namespace, name, None),
                ["kubectl", "patch", "secret", name, ..] | ["flux", "create", "secret", _, name, ..] => {
                    add("Secret", namespace, name, None)
                }
                ["kubectl", "patch", "configmap" | "cm", name, ..] => add("ConfigMap", namespace, name, None),
                ["flux", "create", "source", sort, name, ..] => {
                    let kinds = [
                        ("git", "GitRepository"),
                        ("oci", "OCIRepository"),
                        ("helm", "HelmRepository"),
                        ("bucket", "Bucket"),
                    ];
                    for (_, kind) in kinds.iter().filter(|(word, _)| *word == sort) {
                        add(&format!("{kind}.source.toolkit.fluxcd.io"), namespace, name, None);
                    }
                }
                ["helm", ..] if line.has("create-namespace") => add("Namespace", "", namespace, None),
                // Files belong to a target of their own, so only what the script spells out counts.
                ["kubectl", "apply" | "create"] if matches!(invocation.input, Stream::Text(_)) => {
                    for operand in reader.in_stream(&invocation.input) {
                        let (Some(node), Some(name)) = (&operand.node, &operand.name) else { continue };
                        let kind = format!("{}.{}", node["kind"].text(), kube::group(node));
                        let is_namespaced = !kinds::is_cluster_wide(kube::group(node), node["kind"].text());
                        add(&kind, operand.namespace.as_deref().filter(|_| is_namespaced).unwrap_or(""), name, None);
                    }
                }
                _ => {}
            }
        }
        made
    }
}

/// None if they are not all known.
fn keys(sort: &str, line: &Line) -> Option<Vec<String>> {
    match sort {
        "tls" => return Some(vec!["tls.crt".to_owned(), "tls.key".to_owned()]),
        "docker-registry" => return Some(vec![".dockerconfigjson".to_owned()]),
        _ if line.has_unknown_flags || line.has("from-env-file") => return None,
        _ => {}
    }
    let key = |word: &Word| match word.text.split_once('=') {
        Some((key, _)) => Some(key.to_owned()),
        // A file gives its name, and a directory the names of its files.
        None => word.text.rsplit('/').next().filter(|name| name.trim_matches('.').contains('.')).map(str::to_owned),
    };
    let keys: Vec<String> = line.all("from-literal").chain(line.all("from-file")).map(key).collect::<Option<_>>()?;
    (!keys.is_empty() && keys.iter().all(|key| !key.contains(UNKNOWN))).then_some(keys)
}
