//! Renders a release in process, and carries on past each template that fails.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::{self, Scope};
use super::failures::Failures;
use super::output::{self, Document};
use super::plan::{Plan, Switches};
use super::settings::{Place, Settings};
use super::{Chart, Dependency, Helm, Interface, MissingApis, Reach, Release, Rendered, schema, unread};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::{Derivation, OtherValue, Piece, Rendering, Span};
use crate::kube::placeholder::{UNKNOWN, is_filled_by_deployer, is_placeholder};
use crate::lang::go::semver::satisfies;
use crate::lang::template::{Cause, Machine, Mark, Text, Usage, Value};

const MAX_RELEASE_NAME: usize = 53;

pub fn render(helm: &Helm, chart: &Chart, release: &Release, rendered: &mut Rendered) {
    rendered.facts.chart = chart.name.clone();
    if let Err(problem) = check_installable(chart, release, rendered).and_then(|()| run(helm, chart, release, rendered))
    {
        rendered.refuse(chart, release, problem);
    }
}

fn check_installable(chart: &Chart, release: &Release, rendered: &mut Rendered) -> Result<(), BuildError> {
    let site = release.site.or(chart.span());
    let is_installed = !release.lenient || !release.site.is_none();
    if chart.is_library() && is_installed {
        return Err(BuildErrorKind::Invalid
            .at(site, format!("{} is a library chart, which cannot be installed", chart.name))
            .key("library-chart", &[&chart.name]));
    }
    let name = release.name();
    // A name that is written in the repository may yet be filled in by a script.
    let is_unknown = is_filled_by_deployer(name) || (is_placeholder(name) && !release.site.is_none());
    if is_installed && !is_unknown && !is_valid_release_name(name) {
        let finding = Finding::error(site, format!("Helm refuses the release name `{name}`"))
            .key("release-name", &[name])
            .help(format!("use at most {MAX_RELEASE_NAME} small letters, digits, `-` and `.`"));
        return Err(BuildErrorKind::Invalid.with(finding));
    }
    check_kube_version(chart, release, rendered)
}

fn is_valid_release_name(name: &str) -> bool {
    name.len() <= MAX_RELEASE_NAME
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte))
        && name.split('.').all(|label| !label.is_empty() && label.trim_matches('-') == label)
}

fn check_kube_version(chart: &Chart, release: &Release, rendered: &mut Rendered) -> Result<(), BuildError> {
    let Some((version, numbers)) = context::kube_version(release) else {
        let message = "the version of Kubernetes must be one such as 1.34.0";
        return Err(BuildErrorKind::Invalid.at(release.site, message).key("malformed-kube-version", &[]));
    };
    let range = chart.metadata.text("KubeVersion");
    let is_known = !release.lenient || release.kube_version.is_some();
    // A version without its patch number stands for the newest of its line as well as the first.
    let newest_patch_fits = release.lenient
        && numbers.get(2).is_none_or(|patch| *patch == 0)
        && satisfies(&format!("{}.99", context::dotted(&numbers[..2])), range);
    if !is_known || range.is_empty() || satisfies(&context::dotted(&numbers), range) || newest_patch_fits {
        return Ok(());
    }
    let stated = chart.metadata.span_of("kubeVersion");
    // A chart that nothing installs need not be meant for the cluster whose version some file gives.
    if release.lenient && release.is_kube_version_inferred && release.site.is_none() {
        rendered.unchecked.push(Unchecked {
            what: format!("the `kubeVersion` of chart {}", chart.name),
            reason: format!("it rules out the repository's Kubernetes {version}, but nothing here installs the chart"),
            remedy: "if it is meant for that cluster, set `kubernetes` in .seaworthy.yaml",
            span: stated,
        });
        return Ok(());
    }
    let message = format!("the chart {} needs Kubernetes {range}, not {version}", chart.name);
    let finding = if release.site.is_none() {
        Finding::error(stated, message)
    } else {
        Finding::error(release.site, message).label(stated, "stated here")
    };
    Err(BuildErrorKind::Invalid.with(finding.key("chart-kube-version", &[&chart.name])))
}

fn run(helm: &Helm, chart: &Chart, release: &Release, rendered: &mut Rendered) -> Result<(), BuildError> {
    let plan = Plan::new(helm, chart, release, Switches::Obey)?;
    if release.lenient {
        list_missing(&plan, release, rendered);
    }
    let values = plan.values()?;
    let accepted = chart.is_library() || release.skips_schema || schema::check(helm, &plan, &values, release, rendered);
    mark_unknown_defaults(helm, chart, &plan, &values);
    let mut machine = Machine::new(&helm.trees, plan.usage.clone());
    let scopes = context::scopes(&plan.root, &values, release, &mut machine.usage);
    rendered.facts.switched_on = scopes.iter().map(|scope| scope.instance.chart.path.clone()).collect();
    let templates = context::templates(&scopes);
    let mut failures = Failures::new(helm, &plan, release, accepted);
    let mut readable = Vec::new();
    for template in &templates {
        if let Some(error) = BuildError::of_withheld(template.file) {
            rendered.problems.push(error);
            continue;
        }
        if template.file.is_utf16() {
            let is_manifest = !template.is_partial() && !template.name.ends_with("NOTES.txt");
            rendered.problems.extend(output::check_utf16_template(&helm.workspace, template.file, is_manifest));
            continue;
        }
        match machine.add(&template.name, template.file) {
            Ok(()) => readable.push(template),
            Err(failure) => failures.unreadable(&template.name, &failure, rendered),
        }
    }
    let mut is_cut_short = readable.len() < templates.len();
    readable.retain(|template| release.trial.as_ref().is_none_or(|files| files.contains(&template.file.id)));
    for template in readable.into_iter().filter(|template| !template.is_partial()) {
        match machine.render(&template.name, template.dot(), release.name()) {
            Ok(_) if template.name.ends_with("NOTES.txt") => {}
            Ok(text) => {
                for part in output::split(&text.text) {
                    let file = helm.workspace.files.derive(
                        [&text.text[part.clone()], "\n"].concat(),
                        Derivation::Rendered(rendering(&text, part, &machine, &plan.settings, release)),
                    );
                    let damage = output::invalid_bytes(&helm.workspace.files, &file);
                    match damage.map_or_else(|| Document::read(&helm.workspace, &template.name, file), Err) {
                        Ok(document) => rendered.documents.extend(document),
                        Err(problem) => failures.bad_output(problem, rendered),
                    }
                }
            }
            Err(failure) => {
                failures.failed(template, &failure, rendered);
                if failure.cause == Cause::Limit {
                    is_cut_short = true;
                    break;
                }
            }
        }
    }
    if release.trial.is_some() {
        return Ok(());
    }
    rendered.documents.extend(scopes.iter().flat_map(crds));
    output::sort(&mut rendered.documents);
    rendered.used_stand_ins = machine.used_stand_ins();
    rendered.facts.read_files = machine.read_files.iter().copied().collect();
    if release.lenient {
        let missing = MissingApis::new(chart, release, &machine.missing_apis, &rendered.documents);
        rendered.facts.missing_apis = missing.map(Arc::new);
    }
    let usage: Usage = machine.usage;
    if release.lenient && !is_cut_short && !chart.is_library() {
        rendered.facts.unread = unread::find(helm, &plan, release, &usage, rendered);
    }
    let never = rendered.facts.unread.iter().filter(|unread| unread.reach != Reach::Dormant);
    let never: FxHashSet<Span> = never.map(|unread| unread.span).collect();
    rendered.facts.known = plan.settings.user_keys().filter(|key| !never.contains(key)).collect();
    Ok(())
}

/// Puts a placeholder where a template prints a value that only the defaults of an unavailable dependency can have.
fn mark_unknown_defaults(helm: &Helm, chart: &Chart, plan: &Plan, values: &Value) {
    let missing: Vec<&str> = plan.root.missing().map(Dependency::key).collect();
    let interface = if missing.is_empty() { None } else { helm.interface(chart) };
    for path in interface.iter().flat_map(Interface::printed_paths) {
        let [dependency, between @ .., last] = path else { continue };
        let holder = std::iter::once(dependency).chain(between).try_fold(values.clone(), |map, key| map.get(key));
        if let Some(dict) = holder.as_ref().and_then(Value::as_dict)
            && missing.contains(&dependency.as_str())
            && dict.get(last).is_none()
        {
            dict.set(last, Value::from(UNKNOWN));
        }
    }
}

fn crds<'a>(scope: &'a Scope) -> impl Iterator<Item = Document> + 'a {
    scope
        .instance
        .chart
        .crds()
        .map(|member| Document::crds(format!("{}/{}", scope.path, member.name), member.file.clone()))
}

fn list_missing(plan: &Plan, release: &Release, rendered: &mut Rendered) {
    for (_, instance) in plan.root.all() {
        for dependency in instance.missing() {
            let what = format!("a dependency of chart {}", plan.root.name);
            let span = if release.foreign { release.site.or(dependency.span) } else { dependency.span };
            rendered.unchecked.push(Unchecked::chart(what, &dependency.name, &dependency.version, span));
            rendered.missing.push(dependency.clone());
            rendered.complete = false;
        }
    }
}

/// Says which template line and which values made each piece of `part` of the output.
fn rendering(text: &Text, part: Range<usize>, machine: &Machine, settings: &Settings, release: &Release) -> Rendering {
    let mut other_values = Vec::new();
    for mark in text.marks_in(part.clone()).filter(|mark| !mark.is_key) {
        let default = Some(mark.source).filter(|source| !settings.is_users(*source));
        for source in default.into_iter().chain(machine.mixtures.of(&mark).iter().copied()) {
            // The first source is the root of all values.
            let value = settings.place(source).value;
            if source.0 > 0 && !value.is_none() {
                other_values.push(OtherValue { start: mark.start, value, is_default: !settings.is_users(source) });
            }
        }
    }
    Rendering {
        pieces: text.marks_in(part).map(|mark| piece(mark, settings)).collect(),
        other_values,
        release: release.site,
        foreign: release.foreign,
    }
}

/// Of the values that were printed, only the user's are worth pointing at.
fn piece(mark: Mark, settings: &Settings) -> Piece {
    let place = if settings.is_users(mark.source) { settings.place(mark.source) } else { Place::default() };
    let value = if mark.is_key { place.key.or(place.value) } else { place.value };
    Piece { start: mark.start, template: mark.template, verbatim: mark.verbatim, value }
}
