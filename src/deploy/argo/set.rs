//! Turns an ApplicationSet into its Applications.

use std::path::PathBuf;

use super::api::LIST_THE_CLUSTERS;
use super::application::may_use_its_namespace;
use super::generators::{Generators, Guess, Stop, uses};
use super::templates::Templates;
use super::{api, clusters, glob, unfilled};
use crate::base::diagnostic::{Assumption, BuildError, Severity, Unchecked};
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Entry, Node};
use crate::deploy::applied::Applied;
use crate::deploy::declaration::Declaration;
use crate::deploy::deployer::{Reconciler, Stage};
use crate::deploy::scope::Scope;
use crate::deploy::sources::Source;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::{Index, Object};
use crate::render::helm;

const REMEDY: &str = "pipe `argocd appset generate` into `seaworthy lint -`, or use a list or git generator";

pub struct ApplicationSetController;

impl Reconciler for ApplicationSetController {
    fn declaration<'a>(&self, object: &'a Object) -> Declaration<'a> {
        Declaration { noun: Some("ApplicationSet"), wave: Some(api::wave(object)), ..Declaration::default() }
    }

    fn stage(&self, object: &Object) -> Stage {
        if uses(&object.spec()["generators"], "clusters") { Stage::Fleet } else { Stage::Manifests }
    }

    fn source_paths(&self, object: &Object, _index: &Index) -> Vec<(Source, String)> {
        let mut asked = Vec::new();
        object.spec()["generators"].walk(&mut |node| {
            for pattern in node.all("git.directories.*.path").into_iter().chain(node.all("git.files.*.path")) {
                asked.push((api::describe(&node["git"]), glob::fixed_part(pattern.text()).to_owned()));
            }
        });
        asked
    }

    fn build(&self, scope: &Scope, set: &Object) -> Applied {
        let spec = set.spec();
        let mut applied = Applied::by(set);
        let templates = Templates::new(spec);
        let mut generators = Generators::new(scope, &templates, set);
        for generator in spec["generators"].items() {
            generators.guess = Guess::Nothing;
            let own = generator.all("*.template").into_iter().next().map(without_blanks).unwrap_or_default();
            let template = helm::merge_values(&spec["template"], &own);
            let all = match generators.run(generator) {
                Ok(all) => all,
                Err(stop) => {
                    match stop {
                        Stop::Unavailable { reason, span } => {
                            applied.skip(span, reason, REMEDY, unrendered(set, &template))
                        }
                        Stop::Refused(problem) => {
                            let doubt = doubt(scope, generator, generators.guess, &problem);
                            record(problem, doubt, unrendered(set, &template), &mut applied);
                        }
                    }
                    applied.unit.may_apply.extend(possible_directories(scope, generator, &template));
                    continue;
                }
            };
            let mut made = Vec::new();
            for parameters in all {
                let filled = application(&scope.engines.workspace.files, &templates, set, &template, &parameters);
                match filled.and_then(|it| with_usable_namespace(scope, &templates, it, &parameters, &mut applied)) {
                    Ok(application) => made.push((parameters, application)),
                    Err(problem) => {
                        let doubt = doubt(scope, generator, generators.guess, &problem);
                        record(problem, doubt, unrendered(set, &template), &mut applied);
                    }
                }
            }
            let is_a_guess = match generators.guess {
                Guess::Nothing => false,
                Guess::OnlyLocal => list_other_clusters(generator, &made, &mut applied),
                Guess::StandIn => {
                    drop_unlikely(&scope.engines.workspace.files, &mut made, &mut applied);
                    true
                }
            };
            if is_a_guess {
                applied.unit.assumptions = vec![Assumption::Clusters];
            }
            if generators.guess != Guess::Nothing {
                applied.unit.may_apply.extend(possible_directories(scope, generator, &template));
            }
            applied.objects.extend(made.into_iter().map(|(_, application)| application));
        }
        applied.unit.files = generators.files;
        applied.unit.problems.append(&mut generators.warnings);
        applied
    }
}

fn record(problem: BuildError, doubt: Option<&str>, unrendered: UnrenderedSource, applied: &mut Applied) {
    match doubt {
        Some(reason) => applied.skip(problem.finding.span, reason.to_owned(), LIST_THE_CLUSTERS, unrendered),
        None => applied.fail(problem, UnrenderedSource::broken()),
    }
}

/// Why a real cluster may not meet a problem that a guessed one does.
fn doubt(scope: &Scope, generator: &Node, guess: Guess, problem: &BuildError) -> Option<&'static str> {
    let code = problem.finding.key.as_ref().map(|key| &*key.code);
    let is_about_parameters = matches!(code, Some("application-template" | "unknown-parameter" | "no-value"));
    if guess == Guess::Nothing {
        None
    } else if reads_the_cluster(scope, problem) {
        Some("its template needs a cluster's real labels or annotations")
    } else {
        (is_about_parameters && uses(generator, "merge")).then_some("its merge gives a parameter only to some clusters")
    }
}

/// Whether the template that fails reads a cluster's labels or annotations.
fn reads_the_cluster(scope: &Scope, problem: &BuildError) -> bool {
    let span = problem.finding.span;
    let text_reads_them = |text: &str| text.contains("metadata.labels") || text.contains("metadata.annotations");
    scope.engines.workspace.files.of(span).is_some_and(|file| text_reads_them(file.slice(span)))
        || problem.finding.message.contains("${")
}

/// Lists the clusters besides the local one, if they would get other sources than it. Returns whether they would.
/// `made` are the Applications, each after its parameters.
fn list_other_clusters(generator: &Node, made: &[(Node, Object)], applied: &mut Applied) -> bool {
    let mut names_the_cluster = false;
    for (parameters, application) in made {
        let name = parameters["name"].non_empty().unwrap_or(clusters::LOCAL_NAME);
        for source in api::sources_of(application.spec()) {
            source.walk(&mut |node| names_the_cluster |= node.text().contains(name));
        }
    }
    if names_the_cluster {
        applied.unit.unchecked.push(Unchecked {
            what: format!("{} on other clusters than Argo CD's own", applied.unit.title()),
            reason: "its source depends on the cluster's name".to_owned(),
            remedy: LIST_THE_CLUSTERS,
            span: generator.span,
        });
    }
    names_the_cluster
}

/// One list often names the clusters of several Argo CD instances. So where some Applications have their directories,
/// those of stand-ins without one are taken not to exist.
fn drop_unlikely(files: &Files, made: &mut Vec<(Node, Object)>, applied: &mut Applied) {
    let has_directories = |application: &Object| {
        let mut paths = api::sources_of(application.spec()).iter().filter_map(|source| source["path"].non_empty());
        paths.all(|written| written.contains("${") || files.is_directory(&path::join(files.root(), written)))
    };
    if !made.iter().any(|(_, application)| has_directories(application)) {
        return;
    }
    made.retain(|(parameters, application)| {
        let Some(id) = clusters::stand_in_id(parameters["server"].text()).filter(|_| !has_directories(application))
        else {
            return true;
        };
        // Many sets name one cluster, which is listed once.
        applied.unit.unchecked.push(Unchecked {
            what: format!("cluster {id}"),
            reason: "an ApplicationSet has no directory for it, and Argo CD may not have it".to_owned(),
            remedy: LIST_THE_CLUSTERS,
            span: Span::NONE,
        });
        false
    });
}

/// A generator's own template must spell out the required fields, and leaves most of them empty.
fn without_blanks(template: &Node) -> Node {
    if template.as_map().is_none() {
        return template.clone();
    }
    let kept = template.entries().iter().filter(|entry| entry.value.as_str() != Some("") && !entry.value.is_null());
    Node::map(kept.map(|entry| Entry { value: without_blanks(&entry.value), ..entry.clone() }), template.span)
}

/// What the Applications of a generator that cannot be run could apply.
fn unrendered(set: &Object, template: &Node) -> UnrenderedSource {
    let source_fields = template.all("spec.source.*").into_iter().chain(template.all("spec.sources.*.*"));
    UnrenderedSource::named(source_fields.map(Node::text).chain([set.name.as_str()])).with_values(template)
}

/// The directories of this repository in which the Applications of a generator that cannot be run may lie.
fn possible_directories(scope: &Scope, generator: &Node, template: &Node) -> Vec<PathBuf> {
    let files = &scope.engines.workspace.files;
    let mut starts = Vec::new();
    for written in api::sources_of(&template["spec"]).iter().filter_map(|source| source["path"].non_empty()) {
        match glob::fixed_part(written) {
            // The path starts with a parameter, whose values may stand in the generator.
            "" => generator.walk(&mut |node| starts.extend(node.non_empty().map(glob::fixed_part))),
            fixed => starts.push(fixed),
        }
    }
    let directories = starts.into_iter().filter(|it| !it.is_empty()).map(|start| path::join(files.root(), start));
    directories.filter(|directory| files.is_directory(directory)).collect()
}

fn application(
    files: &Files,
    templates: &Templates,
    set: &Object,
    template: &Node,
    parameters: &Node,
) -> Result<Object, BuildError> {
    let mut node = templates.fill(template, parameters)?;
    let patch = &set.spec()["templatePatch"];
    if patch.non_empty().is_some() {
        let parsed = yaml::parse_embedded(files, &templates.fill(patch, parameters)?);
        if let Some(problem) = parsed.problems.into_iter().next() {
            return Err(problem);
        }
        // A patch cannot change the project (applicationset/controllers/template/patch.go, 3.6).
        let project = node["spec"].entry("project").cloned();
        for document in &parsed.documents {
            node = helm::merge_values(&node, &document.data());
        }
        if let Some(project) = project {
            node.make_map(&["spec"], template.span).insert(project);
        }
    }
    unfilled::check(templates, &node, parameters)?;
    let fields = node.make_map(&[], template.span);
    fields.set("apiVersion", set.node["apiVersion"].clone());
    fields.set("kind", Node::string("Application", set.node["kind"].span));
    // Whatever the template says, an Application lives beside its set.
    let metadata = node.make_map(&["metadata"], template.span);
    metadata.remove("namespace");
    metadata.0.extend(set.node["metadata"].entry("namespace").cloned());
    Ok(Object::new(node, &set.namespace, 0))
}

/// Refuses an Application whose destination's namespace lacks a parameter. One that puts nothing there only gets a warning.
fn with_usable_namespace(
    scope: &Scope,
    templates: &Templates,
    application: Object,
    parameters: &Node,
    applied: &mut Applied,
) -> Result<Object, BuildError> {
    if let Err(mut problem) = unfilled::check_namespace(templates, &application.node, parameters) {
        if may_use_its_namespace(scope, &application) {
            return Err(problem);
        }
        problem.finding.severity = Severity::Warning;
        *problem.finding = problem.finding.note("the sync works as long as each object names a namespace of its own");
        applied.unit.problems.push(problem);
    }
    Ok(application)
}
