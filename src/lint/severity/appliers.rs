//! Lowers a finding where whatever applies the file may change it first, or only tests with it.

use std::path::Path;

use super::{Weigher, object_of, sed};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{Files, path};
use crate::base::{directories, placeholder};
use crate::deploy::{self, flux};
use crate::kube::unrendered::Sought;
use crate::lang::shell::Format;
use crate::model::{Definition, Object};
use crate::project::{Reason, Standing, Target, TargetKind};

impl Weigher<'_> {
    /// Gives an entry if the finding is kept back by a guess about a script.
    pub(super) fn lower_by_applier(&self, target: &Target, finding: &mut Finding) -> Option<Unchecked> {
        let unchecked = self.lower_if_edited(target, finding);
        self.lower_if_mendable(target, finding);
        let of_test = self.lower_if_test_input(target, finding);
        self.lower_if_loaded(target, finding);
        self.lower_if_templated_value(target, finding);
        unchecked.or(of_test)
    }

    /// A script that edits a plain manifest before it applies it may add what that lacks, or replace what is wrong.
    fn lower_if_edited(&self, target: &Target, finding: &mut Finding) -> Option<Unchecked> {
        if finding.severity != Severity::Error || target.kind != TargetKind::Manifests {
            return None;
        }
        let files = &self.project.workspace.files;
        let file = files.of(finding.span)?;
        let (script, command) = self.project.edited.get(&file.path)?;
        let line = &file.text[file.line_at(finding.span.start as usize)];
        let (what, change) = if finding.is_mendable {
            (format!("what {} lacks", files.display(&file.path)), "may add that")
        } else if sed::patterns_near(files, *command).iter().any(|pattern| line.contains(pattern)) {
            (format!("the blanks in {}", files.display(&file.path)), "fills those in")
        } else {
            return None;
        };
        finding.severity = Severity::Note;
        finding.notes.push(format!("{script} edits this file before it applies it"));
        Some(Unchecked {
            what,
            reason: format!("{script} edits it before it applies it, and {change}"),
            remedy: "`--notes` shows its faults; pipe the edited manifest into `seaworthy lint -` to check it",
            span: file.span(0..0),
        })
    }

    /// A test that only renders a chart gives it dummy values. A file called `test` may also be an environment's.
    fn lower_if_test_input(&self, target: &Target, finding: &mut Finding) -> Option<Unchecked> {
        if !matches!(target.evidence.reason, Reason::RenderedBy(_)) {
            return None;
        }
        let files = &self.project.workspace.files;
        let origin = files.origin(finding.span);
        let file = files.of(origin.span)?;
        let shown = files.display(&file.path);
        let ceiling = match Format::of(&file.path) {
            Some(_) if directories::is_for_tests(&shown) => Severity::Note,
            None if origin.template.is_some() && directories::is_for_tests(path::name(&file.path)) => Severity::Warning,
            _ => return None,
        };
        if finding.severity <= ceiling {
            return None;
        }
        finding.severity = ceiling;
        finding.notes.push(format!("{shown} seems to serve a test, and nothing here applies what it renders"));
        (ceiling == Severity::Note).then(|| Unchecked {
            what: format!("the values that {shown} gives to charts"),
            reason: "it seems to be a test, so faults in them are only notes".to_owned(),
            remedy: "`--notes` shows them; list what is really installed under `releases` in .seaworthy.yaml",
            span: file.span(0..0),
        })
    }

    /// A value that is itself a template depends on other values, which whoever installs a standalone release may set.
    fn lower_if_templated_value(&self, target: &Target, finding: &mut Finding) {
        if finding.severity != Severity::Error || finding.subject.is_none() || target.standing() != Standing::Standalone
        {
            return;
        }
        let files = &self.project.workspace.files;
        let origin = files.origin(finding.span);
        let written = files.of(origin.span).filter(|_| origin.template.is_some());
        if written.is_some_and(|file| file.slice(origin.span).contains(".Values.")) {
            finding.severity = Severity::Warning;
            finding.notes.push("this is made from other values, which whoever installs the chart may set".to_owned());
        }
    }

    /// A program that loads a plain manifest may change any part of an object. It cannot mend broken YAML.
    fn lower_if_loaded(&self, target: &Target, finding: &mut Finding) {
        if finding.severity != Severity::Error || finding.subject.is_none() || target.kind != TargetKind::Manifests {
            return;
        }
        let files = &self.project.workspace.files;
        let Some(file) = files.of(finding.span) else { return };
        let evidence = target.evidence_by_file.get(&file.path);
        if evidence.is_some_and(|evidence| evidence.reason == Reason::NothingAppliesIt)
            && let Some(program) = self.analysis.program_that_loads(&file.path)
        {
            finding.severity = Severity::Warning;
            finding.notes.push(format!(
                "{} loads this file, and may change it; `deployed` in .seaworthy.yaml settles that",
                files.display(program)
            ));
        }
    }

    /// Flux and kubectl merge a manifest into the object that is there, so it may hold only the fields that it sets.
    pub(super) fn lower_if_partial(&self, target: &Target, finding: &mut Finding) {
        if finding.severity != Severity::Error || !finding.is_mendable {
            return;
        }
        let Some(object) = object_of(target, finding) else { return };
        let applier = target.units[object.unit].declared_by.as_ref();
        let file = self.project.workspace.files.of(object.span());
        let note = if applier.is_some_and(flux::is_flux_kustomization) && may_come_from_elsewhere(target, object) {
            "a chart or the cluster may make this object, and Flux then only adds to it"
        } else if applier.is_none() && file.is_some_and(|file| is_named_patch(&file.path)) {
            "the file is called a patch, and `kubectl apply` only adds to an object that exists"
        } else {
            return;
        };
        finding.severity = Severity::Warning;
        finding.notes.push(note.to_owned());
    }

    /// Whoever applies a standalone unit may add what it lacks. In a repository with no deployer, it is taken as it is.
    fn lower_if_mendable(&self, target: &Target, finding: &mut Finding) {
        if finding.severity != Severity::Error || target.standing() != Standing::Standalone {
            return;
        }
        if let Some(text) = placeholder_at(&self.project.workspace.files, finding) {
            finding.severity = Severity::Note;
            finding.notes.push(format!("nothing here applies this, and whatever does has to replace `{text}`"));
            return;
        }
        if finding.is_mendable && is_left_to_fill_in(&self.project.workspace.files, finding) {
            finding.severity = Severity::Warning;
            finding.notes.push("nothing here applies this, and the comment may ask to fill it in first".to_owned());
            return;
        }
        // A team's HelmRelease is applied by a fleet elsewhere, which may patch it.
        let is_for_a_deployer = object_of(target, finding).is_some_and(deploy::is_deployer_api);
        let may_have_a_parent = self.has_deployer
            || is_for_a_deployer
            || target.kind == TargetKind::Installation
            || target.evidence.reason == Reason::OnlySamplesIncludeIt;
        // A chart is completed by its values, which are weighed as an assumption.
        if finding.is_mendable && may_have_a_parent && target.kind != TargetKind::Chart {
            finding.severity = Severity::Warning;
            finding.notes.push(
                "nothing here applies this, and whatever does may supply what it lacks; \
                 `deployed` in .seaworthy.yaml settles that"
                    .to_owned(),
            );
        }
    }
}

fn is_named_patch(file: &Path) -> bool {
    path::name(file).split(['-', '_', '.']).any(|word| word == "patch")
}

fn may_come_from_elsewhere(target: &Target, object: &Object) -> bool {
    let Object { group, kind, namespace, name, .. } = object;
    let index = &target.index;
    let is_of_a_release = |other: &Object| !target.units[other.unit].charts.is_empty() && other.unit != object.unit;
    let definitions = index.present(group, kind, namespace, name).unwrap_or_default();
    let sought = Sought::new(namespace, name);
    index.is_there_already(object)
        || definitions.into_iter().filter_map(Definition::manifest).any(is_of_a_release)
        || index.unrendered_near(&sought).iter().any(|source| {
            !source.is_broken && source.namespace == *namespace && source.could_create_a(group, kind, &sought)
        })
}

/// Whether the finding points at a key with a comment in place of its value, as in `image: # your image`.
fn is_left_to_fill_in(files: &Files, finding: &Finding) -> bool {
    let Some(file) = files.of(finding.span).filter(|file| file.derivation.is_none()) else { return false };
    let line = &file.text[file.line_at(finding.span.start as usize)];
    line.split_once(": ").is_some_and(|(_, value)| value.trim_start().starts_with('#'))
        && file.slice(finding.span).ends_with(':')
}

/// The blank in the name of the finding's object, if that is what the finding points at.
fn placeholder_at(files: &Files, finding: &Finding) -> Option<String> {
    let subject = finding.subject.as_ref()?;
    let blank =
        std::iter::once(&subject.name).chain(&subject.namespace).find_map(|it| placeholder::to_replace_by_hand(it))?;
    files.of(finding.span)?.slice(finding.span).contains(blank).then(|| blank.to_owned())
}
