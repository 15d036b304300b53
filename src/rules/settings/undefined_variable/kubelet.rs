//! `$(NAME)` in a container's command, arguments or variables, which stays as it is if NAME is not set.

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Quoting};
use crate::base::typo;
use crate::base::yaml::Node;
use crate::model::{Environment, Lookup, Object, variables_in};
use crate::project::{Project, Target};
use crate::rules::Output;

/// In one string. Judging each takes a search of all of it.
const MAX_VARIABLES: usize = 1000;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    for (object, pod) in target.index.pods() {
        for container in pod.containers() {
            let words = [&container["command"], &container["args"]];
            let variables = container["env"].items();
            let words = words.into_iter().flat_map(Node::items);
            if !words.clone().chain(variables.iter().map(|it| &it["value"])).any(|it| it.text().contains("$(")) {
                continue;
            }
            let scope = Scope { files: &project.workspace.files, object, container };
            let mut environment = Environment::inherited(&target.index, &object.namespace, container);
            for (position, variable) in variables.iter().enumerate() {
                scope.check(&variable["value"], &environment, &variables[position + 1..], output);
                environment.set(&target.index, &object.namespace, variable);
            }
            for word in words {
                scope.check(word, &environment, &[], output);
            }
        }
    }
}

struct Scope<'a> {
    files: &'a Files,
    object: &'a Object,
    container: &'a Node,
}

impl Scope<'_> {
    /// `later` are the entries of `env` that come after `text`.
    fn check(&self, text: &Node, environment: &Environment, later: &[Node], output: &mut Output) {
        let mut reported = Vec::new();
        for (name, range) in variables_in(text.text()).take(MAX_VARIABLES) {
            if !matches!(environment.find(name), Lookup::Absent) || is_from_a_service(name) || reported.contains(&name)
            {
                continue;
            }
            let too_late = later.iter().find(|variable| variable["name"].text() == name);
            if (too_late.is_none() && !self.is_meant_as_a_variable(name, text, environment))
                || is_in_a_comment(&text.text()[..range.start])
            {
                continue;
            }
            reported.push(name);
            let quoting = text.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
            let span = self.files.within(text.span, quoting, text.text(), range);
            let user = format!("container {} of {}", self.container["name"].text(), self.object.title());
            let finding = match too_late {
                Some(variable) => Finding::warning(span, format!("{user} uses $({name}) before it is set"))
                    .label(variable.span_of("name"), "set only here")
                    .help(format!("move {name} up: a variable can use only those before it")),
                None => {
                    let names = environment.variables.keys().map(|name| name.as_str());
                    Finding::warning(span, format!("{user} uses $({name}), which it does not set"))
                        .help(format!("add {name} to `env`, or write `$$({name})` if the text is meant"))
                        .maybe_help(typo::did_you_mean(name, names))
                }
            };
            output.add(finding.caption("stays as it is written").cause(name));
        }
    }

    /// `$(hostname)` is a shell's, and `$(params.x)` some other tool's. No command is written in capitals.
    fn is_meant_as_a_variable(&self, name: &str, text: &Node, environment: &Environment) -> bool {
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !name.contains(|c: char| c.is_ascii_lowercase()) {
            // A script may have a function of that name, or write a Makefile.
            let defines =
                ["()", " ()", " =", " :=", " ?="].iter().any(|it| text.text().contains(&format!("{name}{it}")));
            return is_name && !defines;
        }
        let is_shell = |word: &Node| {
            word.text().rsplit('/').next().is_some_and(|program| program.ends_with("sh")) || word.text().contains(' ')
        };
        let mut words = self.container["command"].items().iter().chain(self.container["args"].items());
        is_name
            && !words.any(is_shell)
            && typo::nearest(name, environment.variables.keys().map(|name| name.as_str())).is_some()
    }
}

/// The kubelet adds such variables for each Service in the namespace, and for `kubernetes`.
fn is_from_a_service(name: &str) -> bool {
    name.ends_with("_SERVICE_HOST")
        || name.contains("_SERVICE_PORT")
        || name.starts_with("KUBERNETES_PORT")
        || (name.contains("_PORT_") && ["_TCP", "_UDP"].iter().any(|protocol| name.contains(protocol)))
}

fn is_in_a_comment(before: &str) -> bool {
    before.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('#'))
}
