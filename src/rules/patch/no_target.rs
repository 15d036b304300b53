//! A patch, an `images` entry or a replacement selects nothing.

use super::{Use, is_release, uses};
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube;
use crate::render::kustomize::{Edit, EditKind, NearMiss, split_image};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/no-target",
    page: include_str!("../../../rules/patch/no-target.md"),
    check: Check::Project(check),
};

const SHOWN: usize = 3;

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for uses in uses(project) {
        let is_idle = |it: &&Use| it.edit.outcomes.is_empty() && !it.edit.is_partial;
        // A shared edit may rightly match nothing in some builds, unless that stops them.
        let is_fatal = uses[0].edit.kind == EditKind::Merge;
        if !is_fatal && !uses.iter().all(|it| is_idle(&it)) {
            continue;
        }
        let idle: Vec<&Use> = uses.iter().filter(is_idle).collect();
        let Some(telling) =
            idle.iter().min_by_key(|it| it.edit.near_misses.first().map_or(usize::MAX, |miss| miss.excluded_by.len()))
        else {
            continue;
        };
        let finding = if telling.edit.kind == EditKind::Image { image(telling.edit) } else { object(telling) };
        for it in idle.iter() {
            output.add_in(it.target, finding.clone());
        }
    }
}

fn image(edit: &Edit) -> Finding {
    let name = edit.selector["name"].text();
    let images = || edit.near_misses.iter().map(|miss| (split_image(miss.object.text()).0, miss.object.span));
    let finding =
        Finding::warning(edit.span, format!("no container uses the image {name}, so this entry does nothing"));
    let near = images().find(|(other, _)| other.rsplit('/').next() == split_image(name).0.rsplit('/').next());
    let near = near.or_else(|| {
        typo::nearest(name, images().map(|(other, _)| other))
            .and_then(|near| images().find(|(other, _)| *other == near))
    });
    match near {
        Some((other, span)) => finding
            .label(span, "the image here")
            .help(format!("did you mean `{other}`? The name must be the whole image, without its tag")),
        None => finding.help("remove it, or correct its `name`"),
    }
}

/// What a selector says of `part`, and where. A patch without a target selects by its own identity.
fn wanted<'a>(edit: &'a Edit, part: &str) -> (&'a str, Span) {
    let (holder, key) = match (edit.kind, part) {
        (EditKind::Merge, "name" | "namespace") => (&edit.selector["metadata"], part),
        (EditKind::Merge, "group" | "version") => (&edit.selector, "apiVersion"),
        _ => (&edit.selector, part),
    };
    (holder[key].text(), holder.span_of(key).or(edit.span))
}

/// What an object has for `part`.
fn actual(object: &Node, part: &str) -> String {
    let metadata = &object["metadata"];
    match part {
        "kind" => format!("is a {}", object["kind"].text()),
        "name" => format!("is called {}", metadata["name"].text()),
        "namespace" => metadata["namespace"]
            .non_empty()
            .map_or("has no namespace at this point".to_owned(), |namespace| format!("is in namespace {namespace}")),
        "group" | "version" => format!("is {}", object["apiVersion"].text()),
        "labelSelector" => "has other labels".to_owned(),
        _ => "has other annotations".to_owned(),
    }
}

fn object(Use { unit, edit, .. }: &Use) -> Finding {
    let name = wanted(edit, "name").0;
    let names = edit
        .near_misses
        .iter()
        .filter(|miss| miss.excluded_by == ["name"])
        .map(|miss| miss.object["metadata"]["name"].text());
    let near = typo::nearest(name, names.clone());
    // Any object has "only" another kind than a selector that gives nothing else.
    let is_telling = |miss: &&NearMiss| {
        !miss.excluded_by.contains(&"kind")
            || !name.is_empty()
            || miss.object["kind"].text().eq_ignore_ascii_case(wanted(edit, "kind").0)
    };
    let mut misses: Vec<&NearMiss> = edit.near_misses.iter().filter(is_telling).collect();
    misses.sort_by_key(|miss| {
        (
            miss.excluded_by.contains(&"name") || miss.excluded_by.contains(&"kind"),
            Some(miss.object["metadata"]["name"].text()) != near,
        )
    });

    let part = misses.first().map_or(if name.is_empty() { "kind" } else { "name" }, |miss| miss.excluded_by[0]);
    let given = ["kind", "name", "namespace", "group", "version", "labelSelector", "annotationSelector"]
        .into_iter()
        .filter(|part| edit.kind != EditKind::Merge || *part != "group");
    let given: Vec<String> = given
        .filter_map(|part| {
            Some(wanted(edit, part).0).filter(|text| !text.is_empty()).map(|text| format!("{part} {text}"))
        })
        .collect();
    let given = given.join(", ");
    let place = if is_release(unit) { "that the chart renders" } else { "in this build" };
    let (severity, message) = match edit.kind {
        EditKind::Merge => {
            (Severity::Error, format!("no object {place} has this patch's identity ({given}), so the build fails"))
        }
        EditKind::Replacement => (Severity::Warning, format!("this replacement selects nothing {place} ({given})")),
        _ => (Severity::Warning, format!("this patch's target ({given}) matches nothing {place}, so it is skipped")),
    };
    let mut finding = Finding::new(severity, wanted(edit, part).1, message).cause("nothing");
    for NearMiss { object, excluded_by } in misses.iter().take(SHOWN) {
        let mut reasons: Vec<String> = excluded_by.iter().map(|part| actual(object, part)).collect();
        reasons.dedup();
        let why = format!(
            "{} is excluded by {}: it {}",
            kube::title(object),
            excluded_by.join(" and "),
            reasons.join(" and ")
        );
        finding = finding.label(object["metadata"].span_of("name"), why);
    }
    let fix = Fix::guess(finding.span, name, typo::clear_match(name, names).filter(|_| part == "name"));
    finding.fix(fix).help(match (misses.first(), part, near) {
        (_, "name", Some(near)) => format!("did you mean `{near}`?"),
        (_, "namespace", _) if is_release(unit) => "a post-renderer sees the namespace only where the chart writes one; leave it out".to_owned(),
        (_, "namespace", _) => "a patch runs before the `namespace` of its own kustomization is set; give the namespace that the object has here".to_owned(),
        (Some(miss), "group" | "version", _) => format!("the object is {}; correct the {part}", miss.object["apiVersion"].text()),
        _ if misses.iter().any(|miss| miss.object["kind"].text() == "HelmRelease") && wanted(edit, "kind").0 != "HelmRelease" => {
            "what a chart renders is not in this build; move the patch to the HelmRelease's `postRenderers`".to_owned()
        }
        _ => format!("correct the {part}, or remove it"),
    })
}
