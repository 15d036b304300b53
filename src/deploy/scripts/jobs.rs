//! Finds the objects that the commands in a pod create.

use super::creations::{self, may_create};
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::lang::shell::{self, Shell, UNKNOWN, Word};
use crate::model::{Environment, Index, Object, RuntimeObject};

/// What the containers of a workload create with their own commands, and with the scripts that they mount.
pub fn created_by_pod(workspace: &Workspace, index: &Index, object: &Object, pod: Pod) -> Vec<RuntimeObject> {
    let mut scripts: Vec<Node> = Vec::new();
    for name in pod.spec.all("volumes.*.configMap.name") {
        if let Some(keys) = index.present_keys("ConfigMap", &object.namespace, name.text()) {
            let values = keys.manifest.into_iter().flat_map(|manifest| manifest.node["data"].children());
            scripts.extend(values.filter(|value| may_create(value.text())).cloned());
        }
    }
    let mut created = Vec::new();
    for container in pod.containers() {
        let command: Vec<&str> = command_of(container).map(Node::text).collect();
        if scripts.is_empty() && !may_create(&command.join(" ")) {
            continue;
        }
        created.extend(creations::of_run(workspace, |shell| {
            run_container(shell, index, object, container);
            for script in &scripts {
                shell.run_string(script);
            }
        }));
    }
    created
}

fn command_of(container: &Node) -> impl Iterator<Item = &Node> {
    container["command"].items().iter().chain(container["args"].items())
}

fn run_container(shell: &mut Shell, index: &Index, object: &Object, container: &Node) {
    let environment = Environment::of(index, &object.namespace, container);
    let namespace = if object.namespace.is_empty() { UNKNOWN } else { &object.namespace };
    shell.set(shell::OWN_NAMESPACE, Word::new(namespace, Span::NONE));
    for (name, text) in environment.variables.iter().filter(|(_, text)| !text.is_secret) {
        if let Some(value) = &text.value {
            shell.set(name, Word::new(value.text(), value.span));
        }
    }
    let mut words = Vec::new();
    for node in command_of(container) {
        let expanded = environment.expand(node);
        let value = expanded.value.as_ref().filter(|_| !expanded.is_secret).unwrap_or(node);
        words.push(Word::new(value.text(), node.span));
    }
    // The image's entry point is kubectl.
    if words.first().is_some_and(|first| first.text == "create") {
        words.insert(0, Word::new("kubectl", Span::NONE));
    }
    shell.run_program(words, container.span);
}
