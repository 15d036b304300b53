//! Collects a unit's objects from builds, charts and files.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::unit::Unit;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{File, Span, path};
use crate::base::submodules;
use crate::base::workspace::Workspace;
use crate::base::yaml::{Dialect, Tool};
use crate::base::{crash, wording};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::{Index, Object, Unrendered};
use crate::render::helm::{self, Chart, Release, Rendered};
use crate::render::kustomize::{self, Build};
use crate::render::manifest;

/// A unit with what it applies, before that joins a target.
#[derive(Debug, Default)]
pub struct Applied {
    pub unit: Unit,
    pub objects: Vec<Object>,
    pub unrendered: Vec<UnrenderedSource>,
    /// Whether it is a release whose namespace the repository does not tell.
    pub has_stand_in_namespace: bool,
}

impl Applied {
    /// Stands for the target at `path`, whose rendering panicked.
    pub fn crashed(workspace: &Workspace, path: &Path) -> Applied {
        let mut applied = Applied::default();
        let place = workspace.files.add(path.into(), Vec::new());
        let task = format!("rendering {}", workspace.files.display(path));
        applied.unit.directories.push(path.into());
        applied.fail(crash::problem(place.whole(), &task), UnrenderedSource::broken());
        applied
    }

    /// The empty unit that `object` declares.
    pub fn by(object: &Object) -> Applied {
        Applied { unit: Unit { declared_by: Some(object.clone()), ..Unit::default() }, ..Applied::default() }
    }

    /// Becomes the next of a target's `units`, and puts its objects into that target's `index`.
    pub fn join(mut self, index: &mut Index, units: &mut Vec<Unit>) {
        self.list_absent_submodules();
        self.list_lfs_pointers();
        self.list_encrypted_files();
        index.has_stand_in_namespace |= self.has_stand_in_namespace;
        for object in self.objects {
            index.add(Object { unit: units.len(), ..object });
        }
        for source in self.unrendered {
            let entry = Arc::new(entry_for(&self.unit, &source));
            index.add_unrendered(Unrendered { source, entry });
        }
        units.push(self.unit);
    }

    fn list_absent_submodules(&mut self) {
        for problem in std::mem::take(&mut self.unit.problems) {
            let Some(submodule) = problem.absent_submodule() else {
                self.unit.problems.push(problem);
                continue;
            };
            let span = problem.finding.span;
            self.unit.unchecked.push(Unchecked {
                what: format!("the submodule {submodule}"),
                reason: "it is not checked out".to_owned(),
                remedy: submodules::CHECK_OUT,
                span,
            });
            self.unrendered.push(UnrenderedSource::broken().at(span));
        }
    }

    /// Whoever deploys may have fetched them. Such a file could hold any object.
    fn list_lfs_pointers(&mut self) {
        let pointers: Vec<BuildError> = self.unit.problems.extract_if(.., |it| it.is_of_lfs_pointer()).collect();
        let Some(span) = pointers.first().map(|problem| problem.finding.span) else { return };
        self.unit.unchecked.push(Unchecked {
            what: "files in Git LFS".to_owned(),
            reason: "the checkout has only pointers to them".to_owned(),
            remedy: "run `git lfs pull` first",
            span,
        });
        self.unrendered.push(UnrenderedSource::broken().at(span));
    }

    /// Whoever deploys has the key, so a locked file is no fault.
    fn list_encrypted_files(&mut self) {
        let encrypted = self.unit.problems.extract_if(.., |problem| problem.fault == BuildErrorKind::Withheld);
        let spans: Vec<Span> = encrypted.map(|problem| problem.finding.span).collect();
        let Some(&span) = spans.first() else { return };
        let count = wording::count(spans.iter().collect::<FxHashSet<_>>().len(), "file");
        self.unit.unchecked.push(Unchecked {
            what: "files under git-crypt".to_owned(),
            reason: format!("the checkout is locked, so {count} cannot be read"),
            remedy: "run `git-crypt unlock` first",
            span,
        });
        self.unrendered.push(UnrenderedSource { is_encrypted: true, site: span, ..UnrenderedSource::default() });
    }

    /// `default_namespace` is for the objects that name none.
    pub fn add_build(&mut self, build: Build, default_namespace: Option<&str>) {
        let namespace = default_namespace.unwrap_or_default();
        for facts in &build.facts {
            self.unit.problems.extend(facts.problems.iter().cloned());
            self.unit.unchecked.extend(facts.unchecked.iter().cloned());
            self.unit.charts.extend(facts.charts.iter().cloned());
            self.unit.files.extend(facts.files.iter().cloned());
            // A post-renderer is built in no directory.
            if facts.directory.is_absolute() {
                self.unit.directories.push(facts.directory.clone());
            }
        }
        self.unit.builds.extend(build.facts);
        for built in build.objects {
            self.objects.push(Object { former_names: built.former_names, ..Object::new(built.node, namespace, 0) });
        }
        for mut source in build.unrendered {
            if source.is_broken && source.namespace.is_empty() {
                source.namespace = namespace.into();
            }
            self.unrendered.push(source);
        }
    }

    /// Takes all of a rendered chart but its manifests, which the caller has to sort by their roles.
    pub fn add_chart(&mut self, chart: &Chart, release: &Release, rendered: Rendered) -> Vec<helm::Manifest> {
        if !rendered.complete || release.partial_values {
            let dependencies = rendered.missing.iter().map(|dependency| dependency.name.as_str());
            let failed = rendered.failed_charts.iter().map(String::as_str);
            self.add_unrendered_release(std::iter::once(&*chart.name).chain(dependencies).chain(failed), release);
        }
        self.unit.files.push(chart.path.clone());
        self.unit.problems.extend(rendered.problems);
        self.unit.unchecked.extend(rendered.unchecked);
        self.unit.charts.push(rendered.facts);
        rendered.manifests
    }

    /// Records that a release of these charts may make more objects than are known.
    pub fn add_unrendered_release<'a>(&mut self, charts: impl IntoIterator<Item = &'a str>, release: &'a Release) {
        let source = UnrenderedSource::release(&release.name, charts).with_values(&release.values).at(release.site);
        self.unrendered.push(UnrenderedSource { namespace: release.namespace.as_str().into(), ..source });
    }

    /// Adds the objects of a file as kubectl reads them.
    pub fn add_file(&mut self, workspace: &Workspace, file: &Path, default_namespace: Option<&str>) {
        self.unit.files.push(file.into());
        match workspace.files.read(file) {
            Ok(file) => self.add_text(workspace, &file, default_namespace),
            Err(error) => {
                let place = workspace.files.add(file.into(), Vec::new());
                let finding = kustomize::missing::unreadable(path::name(file), place.whole(), &error);
                self.fail(BuildErrorKind::MissingFile.with(finding), UnrenderedSource::broken());
            }
        }
    }

    pub fn add_text(&mut self, workspace: &Workspace, file: &File, default_namespace: Option<&str>) {
        let parsed = workspace.parse_as(file, Tool::Kubectl);
        if !parsed.problems.is_empty() {
            self.unit.problems.extend(parsed.problems.iter().cloned());
            self.unrendered.push(UnrenderedSource::mentioned_in(&file.text));
        }
        for document in &parsed.documents {
            let root = document.read(Dialect::Kubectl, &mut self.unit.problems);
            if let Some(finding) = manifest::refusal(&root) {
                self.unit.problems.push(BuildErrorKind::Invalid.with(finding));
            }
            for node in manifest::objects_in(&root) {
                self.objects.push(Object::new(node, default_namespace.unwrap_or_default(), 0));
            }
        }
    }

    /// Records that the unit's own input is not available.
    pub fn skip(&mut self, span: Span, reason: String, remedy: &'static str, unrendered: UnrenderedSource) {
        let what = self.unit.title();
        tracing::debug!("{what} is not rendered: {reason}");
        self.unit.unchecked.push(Unchecked { what, reason, remedy, span });
        self.unrendered.push(unrendered.at(span));
    }

    /// Records that the unit cannot be rendered at all.
    pub fn fail(&mut self, problem: BuildError, unrendered: UnrenderedSource) {
        self.unit.problems.push(problem);
        self.unrendered.push(unrendered);
    }
}

/// The unchecked entry that accounts for what `source` may make: one that the unit has already, if there is one.
fn entry_for(unit: &Unit, source: &UnrenderedSource) -> Unchecked {
    if let Some(own) = unit.unchecked.iter().find(|entry| entry.span == source.site) {
        return own.clone();
    }
    let (reason, remedy, span) = match (unit.failures().next(), unit.unchecked.first()) {
        (None, Some(entry)) => return entry.clone(),
        (Some(failure), _) => {
            ("it cannot be rendered in full", "mend what stops the build at this line", failure.finding.span)
        }
        (None, None) => (
            "a part of its input is not known",
            "keep its values and bases in the repository, or list what it makes under `external` in .seaworthy.yaml",
            source.site.or(unit.site().unwrap_or_default()),
        ),
    };
    Unchecked { what: unit.title(), reason: reason.to_owned(), remedy, span }
}
