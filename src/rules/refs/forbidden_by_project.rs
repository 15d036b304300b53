//! An Argo CD Application does something that its AppProject does not permit.

use super::stray_application;
use crate::analysis::app_projects::{self, Forbidden, What};
use crate::analysis::{Analysis, build_options};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::wording;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/forbidden-by-project",
    page: include_str!("../../../rules/refs/forbidden-by-project.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let all = app_projects::forbidden(analysis.project, target);
    let may_inherit = !all.is_empty() && build_options::argo_has_global_projects(analysis.project);
    for forbidden in all {
        let mut finding = finding(&forbidden).about(forbidden.application.subject()).mendable();
        if may_inherit {
            finding.severity = Severity::Note;
            finding = finding.note("a global project may permit it, and seaworthy does not follow `globalProjects`");
            output.unchecked.push(Unchecked {
                what: format!("what {} permits", forbidden.project.title()),
                reason: "Argo CD's `globalProjects` may add to it, and are not followed".to_owned(),
                remedy: "`--notes` shows what the project alone forbids",
                span: forbidden.project.span(),
            });
        }
        output.add(finding);
    }
    stray_application::check(analysis.project, target, output);
}

fn finding(Forbidden { application, project, what }: &Forbidden) -> Finding {
    let spec = application.spec();
    let namespace = spec["destination"]["namespace"].text();
    let of_project = spec.span_of("project");
    let (span, action, list, code, name) = match what {
        What::OwnNamespace => {
            let action = format!("lies in the namespace {}", application.namespace);
            (of_project, action, "sourceNamespaces", "own-namespace", String::new())
        }
        What::Repository(url) => {
            let shown = wording::without_credentials(url.text());
            (url.span, format!("reads {shown}"), "sourceRepos", "repository", shown)
        }
        What::Destination => {
            let destination = &spec["destination"];
            let cluster =
                wording::without_credentials(destination["name"].non_empty().unwrap_or(destination["server"].text()));
            let place =
                if namespace.is_empty() { "no namespace".to_owned() } else { format!("the namespace {namespace}") };
            let action = format!("deploys to {place} of {cluster}");
            (destination.span_of("namespace"), action, "destinations", "destination", namespace.to_owned())
        }
        What::Namespace(object) => {
            let action = format!("applies objects in the namespace {}", object.namespace);
            (of_project, action, "destinations", "namespace", object.namespace.to_string())
        }
        What::Kind(object, list) => {
            (of_project, format!("applies the kind {}", object.kind), *list, "kind", object.kind.to_string())
        }
        What::CreatedNamespace(list) => {
            let action = format!("creates the Namespace {namespace}");
            (spec["syncPolicy"].span_of("syncOptions"), action, *list, "created-namespace", namespace.to_owned())
        }
    };
    let message = format!("{} {action}, which the project {} does not permit", application.title(), project.name);
    let finding = Finding::error(span, message)
        .key(code, &[&name])
        .cause(format!("{code} {name}"))
        .grouped_by(format!("{} {code} {name}", project.name));
    let finding = match project.spec().entry(list) {
        Some(entry) => finding.label(entry.key_span, "this decides it"),
        None => finding.label(project.span(), format!("the project has no `{list}`")),
    };
    let finding = finding.help(format!("change the project's `{list}`, or use another project"));
    let has_empty_list = project.spec()[list].items().is_empty();
    match what {
        What::Namespace(object) | What::Kind(object, _) => {
            finding.label(object.span(), format!("such as {}", object.title()))
        }
        What::OwnNamespace => {
            as_warning(finding, "unless another Argo CD, with such a project, watches that namespace")
        }
        What::CreatedNamespace(_) if spec["syncPolicy"]["managedNamespaceMetadata"].is_null() => {
            as_warning(finding, "the sync fails until someone else has made the namespace")
        }
        What::Repository(_) | What::Destination if has_empty_list => {
            as_warning(finding, "unless a Secret that is made elsewhere gives the project its repositories or clusters")
        }
        _ => finding,
    }
}

fn as_warning(finding: Finding, note: &str) -> Finding {
    Finding { severity: Severity::Warning, ..finding }.note(note)
}
