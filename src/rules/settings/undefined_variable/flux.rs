//! `${NAME}` under a Flux Kustomization that substitutes variables, but has no source for this one.

use std::cell::LazyCell;

use smol_str::SmolStr;

use super::hook;
use super::prose::Prose;
use crate::base::diagnostic::{Assumption, Finding, Fix, Severity};
use crate::base::typo;
use crate::base::yaml::Spanned;
use crate::deploy::{Substitution, flux::STRICT_FROM};
use crate::model::{Index, Lookup, Object};
use crate::project::{Project, Target};
use crate::rules::Output;
use crate::rules::grouping::group_in_order;

const MAX_OTHER_USES: usize = 3;

type Variable = Spanned<SmolStr>;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let files = &project.workspace.files;
    let hook = LazyCell::new(|| hook::find(target));
    for (position, unit) in target.units.iter().enumerate() {
        let Some(kustomization) = &unit.declared_by else { continue };
        let Some(substitution) = &unit.substitution else { continue };
        // Scripts are read after the cluster is rendered, and may make a source that seemed absent.
        if substitution.undefined.is_empty()
            || substitution.absent_sources.iter().any(|source| may_exist(&target.index, &source.value))
        {
            continue;
        }
        let is_strict = target.platform.is_substitution_strict();
        let by_name_and_file = group_in_order(&substitution.undefined, |&variable| {
            (&variable.value, files.origin(variable.span).span.file)
        });
        let prose = Prose::of(target.index.objects().iter().filter(|object| object.unit == position));
        for mut uses in by_name_and_file {
            if let Some(hook) = *hook
                && typo::clear_match(&uses[0].value, substitution.defined_names()).is_none()
            {
                output.unchecked.push(hook::unchecked(hook, "the variables that a `postBuild` lacks"));
                continue;
            }
            uses.sort_by_cached_key(|variable| prose.covers(files, variable.span));
            let mut finding = finding(kustomization, substitution, &uses, is_strict);
            if prose.covers(files, uses[0].span) {
                finding = in_prose(finding, is_strict);
            }
            let finding = with_advice(finding, kustomization, substitution, &uses[0].value);
            output.add(finding.fix(fix(project, substitution, uses[0])));
        }
    }
}

/// `source` is spelt `Kind/namespace/name`.
fn may_exist(index: &Index, source: &str) -> bool {
    match source.split('/').collect::<Vec<_>>()[..] {
        [kind, namespace, name] => !matches!(index.find("", kind, namespace, name), Lookup::Absent),
        _ => false,
    }
}

fn finding(
    kustomization: &Object,
    substitution: &Substitution,
    uses: &[&Variable],
    is_strict: Option<bool>,
) -> Finding {
    let name = uses[0].value.as_str();
    let severity = if substitution.absent_sources.is_empty() { Severity::Error } else { Severity::Warning };
    let effect = match is_strict {
        Some(true) => "fails the build".to_owned(),
        Some(false) => "becomes empty".to_owned(),
        None => format!("becomes empty, or from Flux {STRICT_FROM} on fails the build"),
    };
    let message = format!("${{{name}}} has no source in {}, so it {effect}", kustomization.title());
    let mut finding = Finding::new(severity, uses[0].span.or(kustomization.span()), message)
        .about(kustomization.subject())
        .key("no-source", &[name])
        .mendable()
        .cause(name)
        .grouped_by(format!("{name} in {}", kustomization.title()))
        .caption("not defined");
    for other in uses.iter().skip(1).take(MAX_OTHER_USES) {
        finding = finding.label(other.span, "used here too");
    }
    for source in &substitution.absent_sources {
        let external = format!("`external: [{}]`", source.value);
        finding.external.push(source.value.to_string());
        finding = finding
            .label(source.span, "this optional source is not in the cluster")
            .note(format!("if that source is made outside this repository, add {external} to .seaworthy.yaml"));
    }
    finding
}

/// A variable that stands only in prose matters only where it fails the build.
fn in_prose(finding: Finding, is_strict: Option<bool>) -> Finding {
    let finding = finding.note("it stands only in a description or a comment");
    match is_strict {
        Some(true) => finding,
        Some(false) => Finding { severity: Severity::Note, ..finding },
        None => finding.assuming(Assumption::FluxVersion(STRICT_FROM.to_string())),
    }
}

fn with_advice(finding: Finding, kustomization: &Object, substitution: &Substitution, name: &str) -> Finding {
    let escape = format!("write `$${{{name}}}` if it is for a shell or the application");
    let nearest = typo::nearest(name, substitution.defined_names());
    match nearest.and_then(|near| Some((near, substitution.definition(near)?.span))) {
        Some((near, span)) => {
            finding.label(span, "has a similar name").help(format!("did you mean `{near}`? Or {escape}"))
        }
        None => finding
            .label(kustomization.spec().span_of("postBuild"), "its variables come from here")
            .help(format!("define it, give it a default with `${{{name}:=…}}`, or {escape}")),
    }
}

fn fix(project: &Project, substitution: &Substitution, used: &Variable) -> Option<Fix> {
    let replacement = typo::clear_match(&used.value, substitution.defined_names())?;
    // A variable that another Kustomization defines is no typo: this one lacks the definition.
    let units = project.targets.iter().flat_map(|target| &target.units);
    let mut all = units.flat_map(|unit| &unit.substitution);
    if !substitution.absent_sources.is_empty() || all.any(|other| other.definition(&used.value).is_some()) {
        return None;
    }
    Fix::guess(used.span, &used.value, Some(replacement))
}
