//! `$(NAME)` in a container's command, arguments, variables or mounts, where NAME is not set.

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::base::yaml::Node;
use crate::model::{Environment, Index, Lookup, Object, variables_in};
use crate::project::{Project, Target};
use crate::rules::Output;
use crate::rules::text::span_within;

/// How many variables of one string are checked. Each takes a search of the whole string.
const MAX_VARIABLES: usize = 1000;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    for (workload, pod) in target.index.pods() {
        for node in pod.containers() {
            Container { files: &project.workspace.files, workload, node }.check(&target.index, output);
        }
    }
}

struct Container<'a> {
    files: &'a Files,
    workload: &'a Object,
    node: &'a Node,
}

impl<'a> Container<'a> {
    /// The items of `command` and `args`.
    fn words(&self) -> impl Iterator<Item = &'a Node> {
        self.node["command"].items().iter().chain(self.node["args"].items())
    }

    fn check(&self, index: &Index, output: &mut Output) {
        let variables = self.node["env"].items();
        let values = variables.iter().map(|variable| &variable["value"]);
        let paths = self.node["volumeMounts"].items().iter().map(|mount| &mount["subPathExpr"]);
        if !self.words().chain(values).chain(paths.clone()).any(|string| string.text().contains("$(")) {
            return;
        }
        let namespace = &self.workload.namespace;
        let mut environment = Environment::inherited(index, namespace, self.node);
        for (position, variable) in variables.iter().enumerate() {
            self.check_string(&variable["value"], &environment, &variables[position + 1..], output);
            environment.set(index, namespace, variable);
        }
        for word in self.words() {
            self.check_string(word, &environment, &[], output);
        }
        for path in paths {
            self.check_path(path, &environment, output);
        }
    }

    /// `ExpandContainerVolumeMounts` in pkg/kubelet/container/helpers.go of Kubernetes.
    fn check_path(&self, path: &Node, environment: &Environment, output: &mut Output) {
        for (name, range) in variables_in(path.text()).take(MAX_VARIABLES) {
            if matches!(environment.find(name), Lookup::Absent) && !is_service_variable(name) {
                let finding = self.never_set(name, span_within(self.files, path, range), environment);
                output.add(finding.about(self.workload.subject()).cause(name).caption("the container is not made"));
            }
        }
    }

    /// `later` are the entries of `env` that come after `string`.
    fn check_string(&self, string: &Node, environment: &Environment, later: &[Node], output: &mut Output) {
        let text = string.text();
        let mut reported = Vec::new();
        for (name, range) in variables_in(text).take(MAX_VARIABLES) {
            let may_be_set = match environment.find(name) {
                Lookup::Present(_) => true,
                Lookup::Unknown(_) => misspelt_variable(name, environment).is_none(),
                Lookup::Absent => false,
            };
            if may_be_set || is_service_variable(name) || reported.contains(&name) {
                continue;
            }
            let later_definition = later.iter().find(|variable| variable["name"].text() == name);
            let is_variable = later_definition.is_some() || self.is_meant_as_variable(name, text, environment);
            if !is_variable || ends_in_comment(&text[..range.start]) {
                continue;
            }
            reported.push(name);
            let span = span_within(self.files, string, range);
            let finding = match later_definition {
                Some(definition) => self.set_too_late(name, span, definition),
                None => self.never_set(name, span, environment),
            };
            output.add(finding.about(self.workload.subject()).cause(name).caption("stays as it is written"));
        }
    }

    fn set_too_late(&self, name: &str, span: Span, definition: &Node) -> Finding {
        Finding::warning(span, format!("{} uses $({name}) before it is set", self.title()))
            .key("set-too-late", &[self.name(), name])
            .label(definition.span_of("name"), "set only here")
            .help(format!("move {name} up: a variable can use only those before it"))
    }

    fn never_set(&self, name: &str, span: Span, environment: &Environment) -> Finding {
        Finding::warning(span, format!("{} uses $({name}), which it does not set", self.title()))
            .key("never-set", &[self.name(), name])
            .help(format!("add {name} to `env`, or write `$$({name})` if the text is meant"))
            .maybe_help(typo::did_you_mean(name, environment.variables.keys().map(|known| known.as_str())))
    }

    fn name(&self) -> &str {
        self.node["name"].text()
    }

    fn title(&self) -> String {
        format!("container {} of {}", self.name(), self.workload.title())
    }

    /// `$(hostname)` is a shell's command substitution, and `$(params.x)` some other tool's syntax.
    fn is_meant_as_variable(&self, name: &str, text: &str, environment: &Environment) -> bool {
        if !is_identifier(name) {
            return false;
        }
        // No command is written in capitals.
        if !name.contains(|character: char| character.is_ascii_lowercase()) {
            return !defines_function_or_make_variable(text, name);
        }
        let may_run_shell = self.words().any(|word| word.text().ends_with("sh") || word.text().contains(' '));
        !may_run_shell && typo::nearest(name, environment.variables.keys().map(|known| known.as_str())).is_some()
    }
}

/// The variable that `name` is a typo of. A source with unknown keys hardly has that very typo.
fn misspelt_variable<'a>(name: &str, environment: &'a Environment) -> Option<&'a str> {
    let known = environment.variables.keys().map(|known| known.as_str());
    let meant = typo::clear_match(name, known)?;
    // `APP_URL` and `API_URL` are two words. One wrong letter in a long word rarely makes another.
    let is_in_long_word =
        name.len() == meant.len() && name.split('_').any(|word| word.len() > 4 && !meant.contains(word));
    (is_in_long_word || typo::is_garbled(name, meant)).then_some(meant)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

fn defines_function_or_make_variable(script: &str, name: &str) -> bool {
    ["()", " ()", " =", " :=", " ?="].iter().any(|operator| script.contains(&format!("{name}{operator}")))
}

/// The kubelet adds such variables for each Service in the namespace, and for `kubernetes`.
fn is_service_variable(name: &str) -> bool {
    name.ends_with("_SERVICE_HOST")
        || name.contains("_SERVICE_PORT")
        || name.starts_with("KUBERNETES_PORT")
        || (name.contains("_PORT_") && (name.contains("_TCP") || name.contains("_UDP")))
}

fn ends_in_comment(text: &str) -> bool {
    text.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('#'))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_variables_of_a_mount_must_be_set() {
        let with = |env: &str| {
            let container = format!(
                "{{name: a, image: a, env: [{env}], volumeMounts: [{{name: v, mountPath: /a, subPathExpr: '$(pod)'}}]}}"
            );
            check(&format!(
                "#- a.yaml\n{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{container}]}}}}\n"
            ))
        };
        assert!(with("").contains("uses $(pod), which it does not set"));
        assert_eq!(with("{name: pod, value: a}"), "");
    }
}
