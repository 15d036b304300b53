//! What containers do with their pod's ServiceAccount: the commands that they run, and what their images ask.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::container::{Container, image_of};
use super::{Action, Activity, Need, Planner, Run, images, tokens};
use crate::base::diagnostic::Label;
use crate::base::source::{Span, path};
use crate::base::yaml::{Entry, Node};
use crate::kube::pods::Pod;
use crate::lang::shell::{self, Disk, Shell, UNKNOWN, Word, mentions_a_program};
use crate::model::rbac::{Subject, or_unknown};
use crate::model::{Definition, Lookup, Object};

/// Where a container has commands besides its own.
const HANDLERS: [&str; 4] = [
    "lifecycle.*.exec.command",
    "startupProbe.exec.command",
    "livenessProbe.exec.command",
    "readinessProbe.exec.command",
];

const DEFAULT_ACCOUNT: &str = "default";

/// An object whose containers run under a ServiceAccount.
pub(super) struct Runner<'a> {
    pub object: &'a Object,
    pub subject: Subject,
    span: Span,
}

impl<'a> Planner<'a> {
    pub(super) fn workload(&self, object: &'a Object, activity: &mut Activity<'a>) {
        // Without its account's token, a pod reaches the server as someone else, or not at all.
        if let Some(pod) = object.pod().filter(|pod| tokens::switched_off(self.index, object, *pod).is_none()) {
            self.containers(object, pod, activity);
        }
    }

    /// What a workload would do if it had its account's token.
    pub fn without_token(&self, object: &'a Object) -> Vec<Action<'a>> {
        let mut activity = Activity::default();
        if let Some(pod) = object.pod() {
            self.containers(object, pod, &mut activity);
        }
        activity.actions
    }

    /// The commands of each container of a workload whose own or mounted text passes `is_wanted`.
    pub fn runs_of(&self, object: &Object, pod: Pod, is_wanted: fn(&str) -> bool) -> Vec<Run> {
        let mut runs = Vec::new();
        for container in pod.containers() {
            let words: Vec<&str> =
                container["command"].items().iter().chain(container["args"].items()).map(Node::text).collect();
            let mounted = if words.is_empty() { BTreeMap::new() } else { self.mounted(object, pod, container) };
            let command = format!("{} {}", entry_point(container).unwrap_or_default(), words.join(" "));
            if is_wanted(&command) || mounted.values().any(|text| is_wanted(text.text())) {
                runs.push(self.run(object, container, Disk::Mounted(mounted)));
            }
        }
        runs
    }

    fn containers(&self, object: &'a Object, pod: Pod, activity: &mut Activity<'a>) {
        let runner = Runner::of_pod(object, pod);
        for container in pod.containers() {
            self.container(&runner, container, self.mounted(object, pod, container), activity);
        }
    }

    /// Adds what the container's image, flags and commands do.
    pub(super) fn container(
        &self,
        runner: &Runner<'a>,
        container: &Node,
        mounted: BTreeMap<PathBuf, Node>,
        activity: &mut Activity<'a>,
    ) {
        activity.actions.extend(self.implied(runner, container, &mounted));
        let lists =
            HANDLERS.iter().flat_map(|path| container.all(path)).chain([&container["command"], &container["args"]]);
        let texts = lists.flat_map(Node::items);
        // Mounted files and variables can only hold commands for a container that starts something.
        let may_run_one = texts.clone().next().is_some()
            && texts
                .chain(container.all("env.*.value"))
                .chain(mounted.values())
                .any(|text| mentions_a_program(text.text()) || text.text().contains("/serviceaccount"));
        if may_run_one || entry_point(container).is_some() {
            let run = self.run(runner.object, container, Disk::Mounted(mounted));
            let subject = Some((&runner.subject, runner.label()));
            activity.actions.extend(self.actions(&run, subject, Some(runner.object)));
            activity.unchecked.extend(run.unchecked(&runner.subject));
        }
    }

    /// An object in the namespace of `owner`, if the target has exactly one manifest of it.
    fn manifest(&self, kind: &str, owner: &Object, name: &str) -> Option<&'a Object> {
        match self.index.find("", kind, &owner.namespace, name) {
            Lookup::Present(definitions) => match definitions[..] {
                [Definition::Manifest(object)] => Some(object),
                _ => None,
            },
            Lookup::Absent | Lookup::Unknown(_) => None,
        }
    }

    /// The values of ConfigMaps that a container sees as files.
    fn mounted(&self, object: &Object, pod: Pod, container: &Node) -> BTreeMap<PathBuf, Node> {
        let mut mounted = BTreeMap::new();
        for mount in container["volumeMounts"].items() {
            let volumes = pod.spec["volumes"].items().iter().filter(|volume| volume["name"] == mount["name"]);
            for source in volumes
                .flat_map(|volume| [volume.all("configMap"), volume.all("projected.sources.*.configMap")].concat())
            {
                let Some(map) = self.manifest("ConfigMap", object, source["name"].text()) else { continue };
                // kustomize takes a script in UTF-16 for binary data.
                let decoded = map.node["binaryData"].entries().iter().filter_map(|entry| {
                    let file = self.project.workspace.files.of(entry.value.span).filter(|file| file.is_utf16())?;
                    (entry.value.span == file.whole())
                        .then(|| Entry { value: Node::string(&*file.text, file.whole()), ..entry.clone() })
                });
                for entry in map.node["data"].entries().iter().cloned().chain(decoded) {
                    let item = source["items"].items().iter().find(|item| item["key"].text() == entry.key);
                    let name = item
                        .map(|item| item["path"].text())
                        .or(source["items"].items().is_empty().then_some(&entry.key));
                    let Some(rest) = name.and_then(|name| Path::new(name).strip_prefix(mount["subPath"].text()).ok())
                    else {
                        continue;
                    };
                    mounted.insert(
                        path::join(&path::join(Path::new("/"), mount["mountPath"].text()), rest),
                        entry.value.clone(),
                    );
                }
            }
        }
        mounted
    }

    fn run(&self, object: &Object, container: &Node, disk: Disk) -> Run {
        let directory = path::join(Path::new("/"), container["workingDir"].text());
        let mut shell = Shell::new(&self.project.workspace, &disk, Some(directory));
        let (variables, is_complete) = self.environment(object, container);
        if is_complete {
            shell.close_environment();
        }
        // In a pod, the clients take their namespace from this variable if it is set.
        let namespace = variables.get("POD_NAMESPACE").map_or(or_unknown(&object.namespace), |word| &word.text);
        shell.set(shell::OWN_NAMESPACE, Word::new(namespace, Span::NONE));
        for name in ["KUBERNETES_SERVICE_HOST", "KUBERNETES_PORT_443_TCP_ADDR"] {
            shell.set(name, Word::new("kubernetes.default.svc", Span::NONE));
        }
        for (name, value) in variables.iter() {
            shell.set(name, value.clone());
        }

        let word = |node: &Node| Word::new(expand(node.text(), &variables), node.span);
        let mut words: Vec<Word> =
            container["command"].items().iter().chain(container["args"].items()).map(word).collect();
        let span = |words: &[Word]| {
            words.first().zip(words.last()).map_or(Span::NONE, |(first, last)| first.span.to(last.span))
        };
        let own_span = span(&words);
        words.splice(..0, entry_point(container).map(|program| Word::new(program, Span::NONE)));
        shell.run_program(words, own_span);
        for handler in HANDLERS.iter().flat_map(|path| container.all(path)) {
            let words: Vec<Word> = handler.items().iter().map(|node| Word::new(node.text(), node.span)).collect();
            let span = span(&words);
            shell.run_program(words, span);
        }
        let trace = shell.finish();
        Run::new(trace, disk, container["image"].text())
    }

    /// A container's variables, and whether those are all.
    fn environment(&self, object: &Object, container: &Node) -> (BTreeMap<String, Word>, bool) {
        let mut variables = BTreeMap::new();
        let mut is_complete = true;
        for source in container["envFrom"].items() {
            let map = self.manifest("ConfigMap", object, source["configMapRef"]["name"].text());
            is_complete &= map.is_some();
            for entry in map.iter().flat_map(|map| map.node["data"].entries()) {
                let name = format!("{}{}", source["prefix"].text(), entry.key);
                variables.insert(name, Word::new(entry.value.text(), entry.value.span));
            }
        }
        for variable in container["env"].items() {
            let from = &variable["valueFrom"];
            let reference = &variable["valueFrom"]["configMapKeyRef"];
            let map = self.manifest("ConfigMap", object, reference["name"].text());
            let value = match map.and_then(|map| map.node["data"].get(reference["key"].text())) {
                Some(value) => Word::new(value.text(), value.span),
                None if from.is_null() => {
                    Word::new(expand(variable["value"].text(), &variables), variable["value"].span)
                }
                None if from["fieldRef"]["fieldPath"].text() == "metadata.namespace" => {
                    Word::new(or_unknown(&object.namespace), from.span)
                }
                None => Word::unknown(from.span),
            };
            variables.insert(variable["name"].text().to_owned(), value);
        }
        (variables, is_complete)
    }

    /// What the container's image and flags ask for. All that the image asks is one action.
    fn implied(&self, runner: &Runner<'a>, container: &Node, mounted: &BTreeMap<PathBuf, Node>) -> Vec<Action<'a>> {
        let (image, tag) = image_of(container);
        // One image may hold several programs, and its tag is then the version only of the one that it is named after.
        let command = container["command"].items().first().map_or("", Node::text);
        let program = last_part(command);
        let (image, tag) = match images::is_known(program) && !images::is_known(image) {
            true if image.contains(program) => (program, tag),
            true => (program, ""),
            false => (image, tag),
        };
        let arguments = container["command"].items().iter().chain(container["args"].items());
        // An image that is told to run a tool or a mounted script is not running its own program.
        if runs_only_tools(container)
            || mounted.contains_key(Path::new(command))
            || !images::may_imply(image, arguments.clone().map(Node::text))
        {
            return Vec::new();
        }
        let (variables, is_complete) = self.environment(runner.object, container);
        let view = Container {
            image,
            tag,
            namespace: &runner.object.namespace,
            words: arguments.map(|node| Word::new(expand(node.text(), &variables), node.span)).collect(),
            variables: &variables,
            has_open_environment: !is_complete,
            mounted: mounted.values().collect(),
        };
        let mut actions = Vec::new();
        let mut of_image = Vec::new();
        for implied in images::implied(&view) {
            match implied.flag {
                Some(flag) => actions.push(runner.action(format!("`{}`", flag.name), flag.span, implied.needs)),
                None => of_image.extend(implied.needs),
            }
        }
        if !of_image.is_empty() {
            let what = format!("the {} image", last_part(image));
            actions.push(Action { is_of_image: true, ..runner.action(what, container.span_of("image"), of_image) });
        }
        actions
    }
}

impl<'a> Runner<'a> {
    /// `span` is where `object` names its account.
    pub(super) fn new(object: &'a Object, account: &str, span: Span) -> Runner<'a> {
        Runner { object, subject: Subject::account(&object.namespace, account), span }
    }

    pub(super) fn of_pod(object: &'a Object, pod: Pod) -> Runner<'a> {
        match pod.service_account() {
            Some(name) => Runner::new(object, name.text(), name.span),
            None => Runner::new(object, DEFAULT_ACCOUNT, object.span()),
        }
    }

    fn label(&self) -> Label {
        Label { span: self.span, message: format!("{} runs as {}", self.object.title(), self.subject) }
    }

    pub(super) fn action(&self, what: String, span: Span, needs: Vec<Need>) -> Action<'a> {
        let action = Action::new(self.subject.clone(), what, span, needs);
        Action { labels: vec![self.label()], owner: Some(self.object), ..action }
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the container's command, or each command that it gives a shell, only waits or prepares files.
fn runs_only_tools(container: &Node) -> bool {
    const TOOLS: [&str; 8] = ["chmod", "chown", "cp", "echo", "install-conf", "mkdir", "sleep", "true"];
    let is_tool = |program: &str| TOOLS.contains(&last_part(program));
    let words = container["command"].items().iter().chain(container["args"].items());
    match words.map(Node::text).take(3).collect::<Vec<_>>()[..] {
        _ if container["command"].items().is_empty() => false,
        [shell, "-c", script] if matches!(last_part(shell), "sh" | "bash") => {
            script.split([';', '&', '|', '\n']).filter_map(|command| command.split_whitespace().next()).all(is_tool)
        }
        [program, ..] => is_tool(program),
        [] => false,
    }
}

/// The program that the image starts with the container's `args`.
fn entry_point(container: &Node) -> Option<&'static str> {
    let first = container["args"].items().first().filter(|_| container["command"].items().is_empty())?.text();
    let name = last_part(image_of(container).0);
    let program = shell::PROGRAMS.into_iter().find(|program| name.trim_end_matches("-cli") == *program)?;
    (!first.starts_with('/') && !matches!(first, "sh" | "bash") && first != program).then_some(program)
}

/// Fills in `$(NAME)` as the kubelet does. A name that is not set stays, for a shell to run.
fn expand(text: &str, variables: &BTreeMap<String, Word>) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
        let (value, after) = match reference.and_then(|(name, after)| Some((variables.get(name)?, after))) {
            Some((value, after)) => (if expanded.len() < 1 << 20 { value.text.as_str() } else { UNKNOWN }, after),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        expanded.push_str(value);
        rest = after;
    }
    expanded + rest
}
