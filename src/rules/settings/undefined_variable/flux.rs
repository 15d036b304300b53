//! `${NAME}` under a Flux Kustomization that substitutes variables, but has no source for this one.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::typo;
use crate::base::yaml::Spanned;
use crate::deploy::flux::{FluxVersion, Substitution};
use crate::model::{Lookup, Object};
use crate::project::{Project, Target};
use crate::rules::Output;

const MAX_OTHER_USES: usize = 3;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let files = &project.workspace.files;
    for unit in &target.units {
        let (Some(layer), Some(substitution)) = (&unit.declared_by, &unit.substitution) else { continue };
        // Scripts are read after the cluster is rendered, and may make a source that seemed absent.
        let is_made = |source: &Spanned<String>| match source.value.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] => !matches!(target.index.find("", kind, namespace, name), Lookup::Absent),
            _ => false,
        };
        if substitution.undefined.is_empty() || substitution.absent_sources.iter().any(is_made) {
            continue;
        }
        let is_strict = FluxVersion::of(&project.config, &target.index).is_strict();
        // One finding for each variable in each file.
        let mut groups = Vec::<Vec<&Spanned<SmolStr>>>::new();
        let mut positions = FxHashMap::default();
        for variable in &substitution.undefined {
            let key = (&variable.value, files.origin(variable.span).span.file);
            let position = *positions.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push(variable);
        }
        for uses in &groups {
            output.add(finding(layer, substitution, uses, is_strict).fix(fix(project, substitution, uses[0])));
        }
    }
}

/// A variable that any Kustomization defines is no typo: this one lacks the definition.
fn fix(project: &Project, substitution: &Substitution, used: &Spanned<SmolStr>) -> Option<Fix> {
    let clear = typo::clear_match(&used.value, substitution.defined.iter().map(|variable| variable.value.as_str()))?;
    let units = project.targets.iter().flat_map(|target| &target.units);
    let mut defined = units.flat_map(|unit| &unit.substitution).flat_map(|other| &other.defined);
    let is_nowhere = substitution.absent_sources.is_empty() && !defined.any(|variable| variable.value == used.value);
    Fix::guess(used.span, &used.value, is_nowhere.then_some(clear))
}

fn finding(layer: &Object, substitution: &Substitution, uses: &[&Spanned<SmolStr>], is_strict: bool) -> Finding {
    let name = uses[0].value.as_str();
    let absent = &substitution.absent_sources;
    let severity = if absent.is_empty() { Severity::Error } else { Severity::Warning };
    let effect = if is_strict { "fails the build" } else { "becomes empty" };
    let message = format!("${{{name}}} has no source in {}, so it {effect}", layer.title());
    let escape = format!("write `$${{{name}}}` if it is for a shell or the application");
    let mut finding = Finding::new(severity, uses[0].span.or(layer.span()), message).caption("not defined").cause(name);
    for other in uses.iter().skip(1).take(MAX_OTHER_USES) {
        finding = finding.label(other.span, "used here too");
    }
    for source in absent {
        let external = format!("`external: [{}]`", source.value);
        finding.external.push(source.value.to_string());
        finding = finding
            .label(source.span, "this optional source is not in the cluster")
            .note(format!("if that source is made outside this repository, add {external} to .seaworthy.yaml"));
    }
    let nearest = typo::nearest(name, substitution.defined.iter().map(|variable| variable.value.as_str()));
    match substitution.defined.iter().find(|variable| Some(variable.value.as_str()) == nearest) {
        Some(near) => {
            finding.label(near.span, "has a similar name").help(format!("did you mean `{}`? Or {escape}", near.value))
        }
        None => finding
            .label(layer.spec().span_of("postBuild"), "its variables come from here")
            .help(format!("define it, give it a default with `${{{name}:=…}}`, or {escape}")),
    }
}
