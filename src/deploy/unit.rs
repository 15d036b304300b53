//! One thing that applies objects, and what came to light while it was rendered.

use std::path::PathBuf;
use std::sync::Arc;

use super::DirectoryScan;
use super::flux::Substitution;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{Flow, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;
use crate::render::helm::{self, Chart, Release, Rendered};
use crate::render::kustomize::{self, Build};
use crate::render::manifest;

/// An entry point, a Flux Kustomization, a HelmRelease or an Argo CD Application.
#[derive(Debug, Default)]
pub struct Unit {
    /// The object that asks for it. None for an entry point, which someone applies by hand.
    pub declared_by: Option<Object>,
    pub problems: Vec<BuildError>,
    pub unchecked: Vec<Unchecked>,
    /// Of every kustomization that it builds. For a HelmRelease, these are its post-renderers.
    pub builds: Vec<Arc<kustomize::Facts>>,
    pub charts: Vec<helm::Facts>,
    /// What a chart keeps in `crds/`, where that is not among the objects.
    pub definitions: Vec<Node>,
    /// Only for a Flux Kustomization that substitutes variables.
    pub substitution: Option<Substitution>,
    /// What SOPS has encrypted and a Flux Kustomization applies without decrypting.
    pub undecrypted: Vec<Span>,
    /// The real paths of the files and charts that it reads.
    pub files: Vec<PathBuf>,
    /// The real paths of the directories that it takes as a whole.
    pub directories: Vec<PathBuf>,
    /// The directories in which it takes whatever has the right extension.
    pub scans: Vec<DirectoryScan>,
    /// The directories that it hands to a plugin. They are deployed, but can be checked only by themselves.
    pub delegated: Vec<PathBuf>,
    /// The values of a chart whose origin is the text that names them: a `targetPath`, a parameter's `name`.
    pub labelled_values: Vec<Flow>,
}

impl Unit {
    /// What it is known by from one revision to the next.
    pub fn title(&self) -> String {
        self.declared_by.as_ref().map_or("the entry point".to_owned(), Object::title)
    }

    /// The problems after which its objects may be missing or wrong.
    pub fn failures(&self) -> impl Iterator<Item = &BuildError> {
        self.problems.iter().filter(|problem| problem.fault != BuildErrorKind::Restricted)
    }

    /// Whether a field of its objects can have been filled from another field, a variable or a chart's value.
    pub fn copies_values(&self) -> bool {
        let is_replacement = |edit: &kustomize::Edit| edit.kind == kustomize::EditKind::Replacement;
        self.substitution.is_some()
            || !self.charts.is_empty()
            || self.builds.iter().any(|build| !build.copies.is_empty() || build.edits.iter().any(is_replacement))
    }

    pub fn is_complete(&self) -> bool {
        self.unchecked.is_empty() && self.failures().next().is_none()
    }
}

/// A unit with what it applies, before that joins a target.
#[derive(Debug, Default)]
pub struct Applied {
    pub unit: Unit,
    pub objects: Vec<Object>,
    pub unrendered: Vec<UnrenderedSource>,
}

impl Applied {
    /// Stands for the target at `path`, whose rendering panicked.
    pub fn crashed(workspace: &Workspace, path: &std::path::Path) -> Applied {
        let mut applied = Applied::default();
        let place = workspace.files.add(path.into(), Vec::new());
        let task = format!("rendering {}", workspace.files.display(path));
        applied.unit.directories.push(path.into());
        applied.fail(crate::base::crash::problem(place.whole(), &task), UnrenderedSource::broken());
        applied
    }

    pub fn by(object: &Object) -> Applied {
        Applied { unit: Unit { declared_by: Some(object.clone()), ..Unit::default() }, ..Applied::default() }
    }

    /// `namespace` is for the objects that name none, or "".
    pub fn add_build(&mut self, build: Build, namespace: &str) {
        for facts in &build.facts {
            self.unit.problems.extend(facts.problems.iter().cloned());
            self.unit.unchecked.extend(facts.unchecked.iter().cloned());
            self.unit.charts.extend(facts.charts.iter().cloned());
            self.unit.files.extend(facts.files.iter().cloned());
            self.unit.directories.extend(Some(facts.directory.clone()).filter(|directory| directory.is_absolute()));
        }
        self.unit.builds.extend(build.facts);
        let object = |built: kustomize::Built| Object {
            former_names: built.former_names,
            ..Object::new(built.node, namespace, 0)
        };
        self.objects.extend(build.objects.into_iter().map(object));
        let place = |gap: UnrenderedSource| {
            if gap.is_broken && gap.namespace.is_empty() {
                UnrenderedSource { namespace: namespace.into(), ..gap }
            } else {
                gap
            }
        };
        self.unrendered.extend(build.unrendered.into_iter().map(place));
    }

    /// Takes all but the manifests, which the caller has to sort.
    pub fn add_chart(&mut self, chart: &Chart, release: &Release, rendered: Rendered) -> Vec<helm::Manifest> {
        if !rendered.complete || release.partial_values {
            let dependencies = rendered.missing.iter().map(|dependency| dependency.name.as_str());
            let gap = UnrenderedSource::named([&*chart.name, &release.name].into_iter().chain(dependencies))
                .with_values(&release.values);
            self.unrendered.push(UnrenderedSource { namespace: release.namespace.as_str().into(), ..gap });
        }
        self.unit.files.push(chart.path.clone());
        self.unit.problems.extend(rendered.problems);
        self.unit.unchecked.extend(rendered.unchecked);
        self.unit.charts.push(rendered.facts);
        rendered.manifests
    }

    /// Adds the objects of a file as kubectl reads them.
    pub fn add_file(&mut self, workspace: &Workspace, file: &std::path::Path, namespace: &str) {
        self.unit.files.push(file.into());
        match workspace.files.read(file) {
            Ok(file) => self.add_text(workspace, &file, namespace),
            Err(error) => {
                let place = workspace.files.add(file.into(), Vec::new());
                self.unit
                    .problems
                    .push(BuildErrorKind::MissingFile.at(place.whole(), format!("{} {error}", path::name(file))));
                self.unrendered.push(UnrenderedSource::broken());
            }
        }
    }

    pub fn add_text(&mut self, workspace: &Workspace, file: &crate::base::source::File, namespace: &str) {
        let parsed = workspace.parse_as(file, crate::base::yaml::Tool::Kubectl);
        self.unit.problems.extend(parsed.problems.iter().cloned());
        self.unrendered.extend((!parsed.problems.is_empty()).then(|| UnrenderedSource::mentioned_in(&file.text)));
        for document in &parsed.documents {
            let root = document.read(crate::base::yaml::Dialect::Kubectl, &mut self.unit.problems);
            self.unit.problems.extend(manifest::refusal(&root).map(|finding| BuildErrorKind::Invalid.with(finding)));
            self.objects
                .extend(manifest::objects_in(&root).into_iter().map(|node| Object::new(node.clone(), namespace, 0)));
        }
    }

    /// Records that the unit's own input is not available.
    pub fn skip(&mut self, span: Span, reason: String, remedy: &'static str, gap: UnrenderedSource) {
        let what = self.unit.declared_by.as_ref().map(Object::title).unwrap_or_default();
        self.unit.unchecked.push(Unchecked { what, reason, remedy, span });
        self.unrendered.push(gap);
    }

    /// Records that the unit cannot be rendered at all.
    pub fn fail(&mut self, problem: BuildError, gap: UnrenderedSource) {
        self.unit.problems.push(problem);
        self.unrendered.push(gap);
    }
}
