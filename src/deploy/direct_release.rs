//! A release that a tool installs by calling Helm, as a script, Terraform and skaffold do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::applied::Applied;
use super::engines::Engines;
use super::installation;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::lock::{FetchRequest, Select};
use crate::base::placeholder;
use crate::base::source::{Derivation, File, Quoting, Span, path};
use crate::base::yaml::{Node, Tool};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;
use crate::render::helm::{self, Chart, Release, Role, SetMode};
use crate::render::kustomize::{Kustomization, Strictness, missing};

pub const PLACEHOLDER: &str = placeholder::UNKNOWN;
pub const LIST_THE_RELEASE: &str = "list the chart with its values under `releases` in .seaworthy.yaml";
const UNKNOWN_SHAPE: &str = "the shape of its values is only known at run time";

#[derive(Clone)]
pub enum ChartSource {
    /// A directory or an archive, which need not exist. `written` is its path from `base`.
    Local { base: PathBuf, written: String },
    /// `repository` is a URL or `@name`. For a registry, `name` may be empty.
    Remote { repository: String, name: String, version: String },
}

/// Collects values in the order of their precedence, from the weakest, and then renders the chart.
pub struct DirectRelease<'a> {
    engines: &'a Engines,
    release: Release,
    applied: Applied,
    pub skips_crds: bool,
    pub skips_hooks: bool,
    /// The directory of the kustomization that the chart's output is passed through.
    pub post_renderer: Option<PathBuf>,
}

impl<'a> DirectRelease<'a> {
    /// `site` is where the tool's file names the chart.
    pub fn new(engines: &'a Engines, name: &str, namespace: &str, site: Span) -> DirectRelease<'a> {
        DirectRelease {
            engines,
            release: installation::new_release(engines, name, namespace, site),
            applied: installation::release_unit(name, site),
            skips_crds: false,
            skips_hooks: false,
            post_renderer: None,
        }
    }

    pub fn add_values(&mut self, values: &Node) {
        self.release.values = helm::merge_values(&self.release.values, values);
    }

    pub fn add_values_file(&mut self, file: &File) {
        self.applied.unit.files.push(file.path.clone());
        self.add_read(helm::read_values(&self.engines.workspace, file));
    }

    /// Adds the values file at `written`, which must exist below `base`.
    pub fn add_values_path(&mut self, base: &Path, written: &str, span: Span) {
        let files = &self.engines.workspace.files;
        match files.read(&path::join(base, written)) {
            Ok(file) => self.add_values_file(&file),
            Err(error) => self.fail(missing::problem(files, base, written, span, &error)),
        }
    }

    /// Adds YAML that a tool has put together from what is at `span`. It may hold placeholders.
    pub fn add_values_text(&mut self, text: &str, span: Span) {
        let workspace = &self.engines.workspace;
        let template = workspace.files.of(span).filter(|file| file.whole() == span);
        self.applied.unit.files.extend(template.iter().map(|file| file.path.clone()));
        // Where it starts a line, a placeholder may even end the document without an error.
        if text.lines().any(|line| line.starts_with(PLACEHOLDER) && !line.contains(':')) {
            return self.lack_values(UNKNOWN_SHAPE, span);
        }
        let file = match template.filter(|file| *file.text == *text) {
            Some(file) => file,
            None => workspace.files.derive(text, Derivation::Scalar(span, Quoting::Plain)),
        };
        match helm::read_values(workspace, &file) {
            Err(_) if may_be_mended_by_placeholders(text) => self.lack_values(UNKNOWN_SHAPE, span),
            read => self.add_read(read),
        }
    }

    fn add_read(&mut self, read: Result<Node, BuildError>) {
        match read {
            Ok(values) => self.add_values(&values),
            Err(problem) => self.fail(problem),
        }
    }

    /// Applies assignments as `--set` does.
    pub fn set(&mut self, assignments: &str, mode: SetMode, span: Span) {
        let name = assignments.split('=').next().unwrap_or_default();
        if placeholder::is_placeholder(name) {
            return self.lack_values("the name of a value is only known at run time", span);
        }
        // The brace of a placeholder must not end a list.
        let escaped = match mode {
            SetMode::Literal => assignments.to_owned(),
            SetMode::Typed | SetMode::String => assignments.replace(PLACEHOLDER, &PLACEHOLDER.replace('}', "\\}")),
        };
        if let Err(reason) = helm::set_value(&mut self.release.values, &escaped, mode, span) {
            let problem = BuildErrorKind::InvalidValue.at(span, format!("Helm cannot set this value: {reason}"));
            self.fail(problem.key("invalid-parameter", &[name]));
        }
    }

    /// Sets the value at a dotted path to a tree, as `--set-json` does.
    pub fn set_tree(&mut self, name: &str, tree: Node) {
        let span = tree.span;
        self.add_values(&name.rsplit('.').fold(tree, |inner, key| Node::fields([(key, inner)], span)));
    }

    /// Records a fault in the values. The chart is still rendered with the others.
    pub fn fail(&mut self, problem: BuildError) {
        self.applied.unit.problems.push(problem);
        self.release.partial_values = true;
    }

    /// Records that the release gets more than is known here.
    pub fn lack_values(&mut self, reason: &str, span: Span) {
        self.release.partial_values = true;
        let what = format!("some values of {}", self.applied.unit.title());
        self.applied.unit.unchecked.push(Unchecked { what, reason: reason.to_owned(), remedy: LIST_THE_RELEASE, span });
    }

    pub fn install(mut self, source: &ChartSource) -> Applied {
        let Some(chart) = self.find(source) else { return self.applied };
        let rendered = self.engines.helm.render(&chart, &self.release);
        let mut plain = Vec::new();
        let mut others = Vec::new();
        for manifest in self.applied.add_chart(&chart, &self.release, rendered) {
            match manifest.role {
                Role::Object => plain.push(manifest.node),
                Role::Crd if self.skips_crds => self.applied.unit.definitions.push(manifest.node),
                Role::Hook if self.skips_hooks => {}
                Role::Crd | Role::Hook => others.push(manifest.node),
                Role::Test => {}
            }
        }
        if let Some(directory) = self.post_renderer.take() {
            plain = self.post_render(&directory, plain);
        }
        let objects = plain.into_iter().chain(others).map(|node| Object::new(node, &self.release.namespace, 0));
        self.applied.objects.extend(objects);
        self.applied
    }

    /// None if the chart is not available, which is then recorded.
    fn find(&mut self, source: &ChartSource) -> Option<Arc<Chart>> {
        let engines = self.engines;
        let files = &engines.workspace.files;
        let site = self.release.site;
        let found = match source {
            ChartSource::Local { base, written } => match files.locate(&path::join(base, written)) {
                Ok((real, _)) => engines.helm.load(&real, site),
                Err(error) => Err(missing::problem(files, base, written, site, &error)),
            },
            ChartSource::Remote { repository, name, version } => {
                self.release.foreign = true;
                let select = Select::or_default(Select::Version, version);
                // A name that only someone's own Helm knows would make `fetch` fail for everyone else.
                let request = FetchRequest::chart(repository, name, select).filter(|_| !repository.starts_with('@'));
                let name = source.name();
                match engines.helm.obtain(request, name, version, site).transpose() {
                    Some(found) => found,
                    None => {
                        self.applied.unit.unchecked.push(Unchecked::chart(
                            self.applied.unit.title(),
                            name,
                            version,
                            site,
                        ));
                        self.applied.add_unrendered_release([name], &self.release);
                        return None;
                    }
                }
            }
        };
        found.map_err(|problem| self.applied.fail(problem, UnrenderedSource::broken())).ok()
    }

    /// The renderer saves its input in a file that the kustomization lists, and that is not in the repository.
    fn post_render(&mut self, directory: &Path, input: Vec<Node>) -> Vec<Node> {
        let workspace = &self.engines.workspace;
        let mut kustomization = Kustomization::read(workspace, directory, self.release.site, Strictness::Strict);
        let mut resources: Vec<Node> = kustomization.list("resources").cloned().collect();
        let is_saved_input = |entry: &Node| workspace.files.locate(&directory.join(entry.text())).is_err();
        if let Some(position) = resources.iter().position(is_saved_input) {
            resources.remove(position);
        }
        let span = kustomization.fields.span_of("resources");
        kustomization.fields.make_map(&[], span).set("resources", Node::list(resources, span));
        kustomization.is_broken |= !self.applied.unrendered.is_empty();
        kustomization.is_uncertain = self.release.partial_values;
        let mut build = self.engines.kustomize.build_edited(&kustomization, input);
        let output = std::mem::take(&mut build.objects).into_iter().map(|built| built.node).collect();
        build.unrendered.clear();
        self.applied.add_build(build, None);
        output
    }
}

impl ChartSource {
    /// The chart that Helm's argument `written` and its `--repo` name. None for what can only be a path.
    pub fn remote(written: &str, repository: Option<&str>, version: &str) -> Option<ChartSource> {
        let (repository, name) = match (repository, written.split_once('/')) {
            (Some(url), _) => (url.to_owned(), written),
            _ if written.starts_with("oci://") => (written.to_owned(), ""),
            (None, Some((alias, name)))
                if !alias.is_empty() && !alias.starts_with('.') && !name.contains(['/', '.']) =>
            {
                (format!("@{alias}"), name)
            }
            _ => return None,
        };
        Some(ChartSource::Remote { repository, name: name.to_owned(), version: version.to_owned() })
    }

    /// The last part of the chart's path or address, which is usually the chart's name.
    pub fn name(&self) -> &str {
        match self {
            ChartSource::Local { base, written } => {
                let last = written.rsplit('/').find(|part| !part.is_empty() && *part != ".");
                last.unwrap_or(path::name(base))
            }
            ChartSource::Remote { repository: address, name, .. } if name.is_empty() => {
                address.trim_end_matches('/').rsplit('/').next().unwrap_or(address)
            }
            ChartSource::Remote { name, .. } => name,
        }
    }
}

/// Whether text that is no YAML may become YAML once its placeholders are filled in. That holds if one stands for
/// whole lines, or if the text parses with a plain word in the place of each.
fn may_be_mended_by_placeholders(text: &str) -> bool {
    if text.lines().any(|line| line.trim_start().starts_with("${")) {
        return true;
    }
    let parts = text.split("${").enumerate().map(|(position, part)| match part.split_once('}') {
        Some((_, rest)) if position > 0 => format!("x{rest}"),
        _ => part.to_owned(),
    });
    text.contains("${") && Tool::HelmValues.parse(&File::detached(&parts.collect::<String>())).problems.is_empty()
}
