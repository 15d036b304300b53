//! What the steps of Tekton's tasks and Argo's workflows do, under the ServiceAccount that a run names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::pods::Runner;
use super::{Activity, Planner};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;
use crate::base::yaml::{Node, Scalar};
use crate::lang::shell::{UNKNOWN, mentions_a_program};
use crate::model::Object;

/// The values of a step's placeholders, by what stands between their brackets.
type Parameters = BTreeMap<String, String>;

/// A container that a workflow starts.
struct Step<'a> {
    /// The Task or the template that holds it.
    holder: &'a Node,
    container: Node,
    /// None if no run names one.
    account: Option<&'a Node>,
}

impl<'a> Planner<'a> {
    pub(super) fn workflows(&self, activity: &mut Activity<'a>) {
        let mut followed: FxHashSet<Span> = FxHashSet::default();
        let mut definitions = Vec::new();
        for object in
            self.index.objects().iter().filter(|object| object.group.ends_with("tekton.dev") || is_argo(object))
        {
            for step in if is_argo(object) { self.argo_steps(object) } else { self.tekton_steps(object) } {
                let Some(account) = step.account.filter(|name| !name.text().contains(['$', '{'])) else {
                    definitions.push((object, step));
                    continue;
                };
                followed.insert(step.holder.span);
                let runner = Runner::new(object, account.text(), account.span);
                self.container(&runner, &step.container, BTreeMap::new(), activity);
            }
        }
        definitions.retain(|(_, step)| has_commands(&step.container) && followed.insert(step.holder.span));
        definitions.dedup_by_key(|(object, _)| object.span());
        activity.unchecked.extend(definitions.into_iter().map(|(object, _)| Unchecked {
            what: format!("commands of {}", object.title()),
            reason: "no run in the target names its ServiceAccount".to_owned(),
            remedy: "spell the commands out under `commands` in the config's `identities`",
            span: object.span(),
        }));
    }

    /// The `spec` of the definition that a reference names, in the owner's namespace or in none.
    fn definition(&self, owner: &Object, kind: &str, name: &Node) -> Option<&'a Node> {
        let all = self.index.named(kind, name.non_empty()?).filter_map(|definition| definition.manifest());
        let mut near = all.filter(|found| found.namespace == owner.namespace || kind.starts_with("Cluster"));
        near.next().map(Object::spec)
    }

    fn tekton_steps(&self, object: &'a Object) -> Vec<Step<'a>> {
        let context = ["context.taskRun.namespace", "context.pipelineRun.namespace"].map(str::to_owned);
        let known: Parameters = context.into_iter().map(|name| (name, namespace_of(object))).collect();
        let mut steps = Vec::new();
        for run in std::iter::once(&object.node).chain(object.spec()["resourcetemplates"].items()) {
            let spec = &run["spec"];
            let account = spec.get("serviceAccountName").or(spec["taskRunTemplate"].get("serviceAccountName"));
            match run["kind"].text() {
                "Task" | "ClusterTask" => steps.extend(task_steps(spec, &known, None)),
                "TaskRun" => steps.extend(self.called_task(object, spec, &known, account)),
                "PipelineRun" => {
                    let named = || self.definition(object, "Pipeline", &spec["pipelineRef"]["name"]);
                    let Some(pipeline) = spec.get("pipelineSpec").or_else(named) else { continue };
                    let known = with_parameters(&known, pipeline, spec);
                    for task in pipeline["tasks"].items().iter().chain(pipeline["finally"].items()) {
                        let mut own = spec["taskRunSpecs"].items().iter();
                        let own = own.find(|own| own["pipelineTaskName"] == task["name"]);
                        let own =
                            own.and_then(|own| own.get("serviceAccountName").or(own.get("taskServiceAccountName")));
                        steps.extend(self.called_task(object, task, &known, own.or(account)));
                    }
                }
                _ => {}
            }
        }
        steps
    }

    /// `call` is a TaskRun's spec, or an item of a pipeline's tasks.
    fn called_task(
        &self,
        owner: &Object,
        call: &'a Node,
        known: &Parameters,
        account: Option<&'a Node>,
    ) -> Vec<Step<'a>> {
        let reference = &call["taskRef"];
        let named = || self.definition(owner, reference["kind"].non_empty().unwrap_or("Task"), &reference["name"]);
        let Some(task) = call.get("taskSpec").or_else(named) else { return Vec::new() };
        task_steps(task, &with_parameters(known, task, call), account)
    }

    fn argo_steps(&self, object: &'a Object) -> Vec<Step<'a>> {
        let spec = object.spec().get("workflowSpec").unwrap_or(object.spec());
        let reference = &spec["workflowTemplateRef"];
        let kind = if reference["clusterScope"].is_true() { "ClusterWorkflowTemplate" } else { "WorkflowTemplate" };
        let base = self.definition(object, kind, &reference["name"]).unwrap_or(spec);
        let known = Parameters::from([("workflow.namespace".to_owned(), namespace_of(object))]);
        let mut steps = Vec::new();
        for template in base["templates"].items() {
            let account = [template, spec, base].into_iter().find_map(|node| node.get("serviceAccountName"));
            let members = template.all("containerSet.containers.*").into_iter().cloned();
            let containers = template.get("container").cloned().into_iter().chain(members);
            let script = template.get("script").map(|script| with_script(script, &script["source"]));
            for container in containers.chain(script).chain(resource_step(&template["resource"])) {
                steps.push(Step { holder: template, container: filled(&container, &known), account });
            }
        }
        steps
    }
}

fn is_argo(object: &Object) -> bool {
    object.kind.contains("Workflow") && object.group == "argoproj.io"
}

fn namespace_of(object: &Object) -> String {
    crate::model::rbac::or_unknown(&object.namespace).to_owned()
}

fn has_commands(container: &Node) -> bool {
    container["command"].items().iter().chain(container["args"].items()).any(|word| mentions_a_program(word.text()))
}

fn task_steps<'a>(task: &'a Node, known: &Parameters, account: Option<&'a Node>) -> Vec<Step<'a>> {
    let steps = task["steps"].items().iter().map(|step| match step.get("script") {
        Some(script) => with_script(step, script),
        None => step.clone(),
    });
    steps.map(|container| Step { holder: task, container: filled(&container, known), account }).collect()
}

/// Adds the parameters that `definition` declares, with the values that `call` gives.
fn with_parameters(known: &Parameters, definition: &Node, call: &Node) -> Parameters {
    let mut parameters = known.clone();
    let defaults = definition["params"].items().iter().map(|parameter| (parameter, "default"));
    for (parameter, field) in defaults.chain(call["params"].items().iter().map(|parameter| (parameter, "value"))) {
        let name = format!("params.{}", parameter["name"].text());
        match parameter[field].as_str() {
            Some(text) => drop(parameters.insert(name, fill(text, known))),
            None if field == "value" => drop(parameters.remove(&name)),
            None => {}
        }
    }
    parameters
}

/// The step as a container that gives its script to a shell. A script for another interpreter runs nothing known.
fn with_script(step: &Node, script: &Node) -> Node {
    let first_line = script.text().lines().next().and_then(|line| line.strip_prefix("#!"));
    let interpreter = first_line.or(step["command"].items().first().map(Node::text)).unwrap_or("sh");
    let is_shell = interpreter.split([' ', '/']).any(|word| word.ends_with("sh"));
    let words = ["sh", "-c"].map(|word| Node::string(word, Span::NONE)).into_iter().chain([script.clone()]);
    let mut container = step.clone();
    let fields = container.make_map(&[], step.span);
    fields.set("command", Node::list(words.filter(|_| is_shell), script.span));
    fields.remove("args");
    container
}

/// Argo runs a `resource` template as `kubectl ACTION -f MANIFEST`.
fn resource_step(resource: &Node) -> Option<Node> {
    let action = resource["action"].non_empty().filter(|action| *action != "patch")?;
    let script =
        format!("kubectl {action} -f - <<'END-OF-MANIFEST'\n{}\nEND-OF-MANIFEST", resource["manifest"].as_str()?);
    Some(with_script(&Node::default(), &Node::string(script, resource["action"].span)))
}

fn filled(container: &Node, known: &Parameters) -> Node {
    let mut change = |node: &Node, scalar: &Scalar| {
        let has_placeholder = scalar.text.contains("$(") || scalar.text.contains("{{");
        has_placeholder
            .then(|| Node::scalar(Scalar { text: fill(&scalar.text, known).into(), ..scalar.clone() }, node.span))
    };
    container.rewrite(&mut change).unwrap_or_else(|| container.clone())
}

fn fill(text: &str, known: &Parameters) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let tekton = r"\$\(((?:params|inputs|context|workspaces|results|steps?|tasks|tt)[.\[][^()]*)\)";
        let argo = r"\{\{ *((?:inputs|workflow|steps|tasks|item|pod|=)[^{}]*?) *\}\}";
        Regex::new(&format!("{tekton}|{argo}")).expect("the pattern is valid")
    });
    let replaced = PLACEHOLDER.replace_all(text, |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map(|name| name.as_str().trim_start_matches("inputs."));
        name.and_then(|name| known.get(name)).map_or(UNKNOWN, String::as_str)
    });
    replaced.into_owned()
}
