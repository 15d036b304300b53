//! What containers do with their pod's ServiceAccount: the commands that they run, and what their images ask.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::operands::Operand;
use super::{Action, Planner, Run};
use crate::base::diagnostic::{Label, Unchecked};
use crate::base::source::{Span, path};
use crate::base::yaml::{Entry, Node};
use crate::deploy::scripts::CommandLine;
use crate::deploy::scripts::table;
use crate::kube::pods::{self, Pod};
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

impl<'a> Planner<'a> {
    pub(super) fn workload(&self, object: &'a Object, actions: &mut Vec<Action<'a>>, unchecked: &mut Vec<Unchecked>) {
        let Some(pod) = pods::of(&object.node) else { return };
        let name = pod.service_account().map_or("default", Node::text);
        let subject = Subject::account(&object.namespace, name);
        let label = Label {
            span: pod.service_account().map_or(object.span(), |name| name.span),
            message: format!("{} runs as {subject}", object.title()),
        };
        for container in pod.containers() {
            let mounted = self.mounted(object, pod, container);
            let first = actions.len();
            actions.extend(self.image(object, container, &mounted, &subject, &label));
            let lists =
                HANDLERS.iter().flat_map(|path| container.all(path)).chain([&container["command"], &container["args"]]);
            let texts = lists.flat_map(Node::items);
            // Mounted files and variables can only hold commands for a container that starts something.
            let may_run_one = texts.clone().next().is_some()
                && texts
                    .chain(container.all("env.*.value"))
                    .chain(mounted.values())
                    .any(|text| mentions_a_program(text.text()));
            if may_run_one || entry_point(container).is_some() {
                let run = self.run(object, container, Disk::Mounted(mounted));
                actions.extend(self.actions(&run, Some((&subject, label.clone())), Some(object)));
                unchecked.extend(run.unchecked(&subject));
            }
            if actions.len() > first && !self.has_token(object, pod, name) {
                actions.truncate(first);
            }
        }
    }

    /// Without its account's token, a pod that reaches the server does so as someone else.
    fn has_token(&self, object: &Object, pod: Pod, account: &str) -> bool {
        let of_account = self.manifest("ServiceAccount", object, account).map(|account| &account.node);
        let setting =
            [pod.spec].into_iter().chain(of_account).find_map(|node| node["automountServiceAccountToken"].as_bool());
        setting != Some(false) || !pod.spec.all("volumes.*.projected.sources.*.serviceAccountToken").is_empty()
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

    fn image(
        &self,
        object: &'a Object,
        container: &Node,
        mounted: &BTreeMap<PathBuf, Node>,
        subject: &Subject,
        label: &Label,
    ) -> Option<Action<'a>> {
        let (name, tag) = image_name(container);
        let numbers = |version: &str| -> Vec<u32> {
            version.trim_start_matches('v').split(['.', '-']).map_while(|part| part.parse().ok()).collect()
        };
        let arguments = container["command"].items().iter().chain(container["args"].items());
        let lines = arguments.chain(mounted.values()).flat_map(|text| text.text().lines());
        let has = |start: &String| lines.clone().any(|line| line.trim_start().starts_with(start));
        let rows = table::images().iter().filter(|row| {
            row.images.iter().any(|image| image == name)
                && row.since.as_ref().is_none_or(|since| numbers(tag).len() < 3 || numbers(tag) >= numbers(since))
                && row.with.as_ref().is_none_or(has)
                && !row.unless.iter().any(has)
        });
        let line = CommandLine::default();
        let operand = Operand::default();
        let needs: Vec<_> =
            rows.flat_map(|row| self.situation(&line, &[]).needs(&row.needs, std::slice::from_ref(&operand))).collect();
        (!needs.is_empty()).then(|| Action {
            subject: subject.clone(),
            what: format!("the {name} image"),
            span: container.span_of("image"),
            labels: vec![label.clone()],
            needs,
            excuse: None,
            owner: Some(object),
            unknowns: Vec::new(),
            is_of_image: true,
        })
    }
}

/// The last part of an image's name, and its tag.
fn image_name(container: &Node) -> (&str, &str) {
    let image = container["image"].text().split('@').next().unwrap_or("").rsplit('/').next().unwrap_or("");
    image.split_once(':').unwrap_or((image, ""))
}

/// The program that the image starts with the container's `args`.
fn entry_point(container: &Node) -> Option<&'static str> {
    let first = container["args"].items().first().filter(|_| container["command"].items().is_empty())?.text();
    let (name, _) = image_name(container);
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
