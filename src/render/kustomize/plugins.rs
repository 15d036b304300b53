//! `generators`, `transformers` and `validators`. kustomize's built-in plugins are run. Any other
//! is a program, which is never run.

use super::fields::{Create, FieldSpec, Gvk};
use super::layer::Layer;
use super::provenance::Provenance;
use super::resource::{Resource, retext};
use super::select::Selector;
use super::shape::{PLUGIN, Strictness};
use super::transform::{Affix, scalar, set_namespace};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::path;
use crate::base::typo;
use crate::base::yaml::{self, Node, Tool};
use crate::kube::unrendered::UnrenderedSource;

const GENERATORS: &[&str] =
    &["ConfigMapGenerator", "SecretGenerator", "HelmChartInflationGenerator", "IAMPolicyGenerator"];
#[rustfmt::skip]
const TRANSFORMERS: &[&str] = &[
    "AnnotationsTransformer", "HashTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
    "PatchJson6902Transformer", "PatchStrategicMergeTransformer", "PatchTransformer", "PrefixSuffixTransformer",
    "PrefixTransformer", "SuffixTransformer", "ReplacementTransformer", "ReplicaCountTransformer", "ValueAddTransformer",
];

impl Layer<'_, '_> {
    pub fn run_plugins(&mut self, field: &str) {
        for config in self.plugin_configs(field) {
            let node = &config.node;
            let kind = config.id.kind.as_str();
            let known = if field == "generators" { GENERATORS } else { TRANSFORMERS };
            if config.id.api_version != "builtin" {
                self.skip_plugin(node, field == "generators");
            } else if known.contains(&kind) {
                let file = match config.provenance.first() {
                    Some(Provenance::File(file)) => Some(file.clone()),
                    _ => self.kustomization.file.clone().filter(|_| self.run.tracks_provenance),
                };
                let by = file.map(|file| Provenance::Plugin {
                    file,
                    kind: kind.to_owned(),
                    metadata: node["metadata"].clone(),
                });
                let mut settings = PLUGIN.read(node, kind, Strictness::Lenient, &mut self.facts.problems);
                if field == "generators" {
                    self.builtin_generator(kind, settings, node, by);
                    continue;
                }
                // A patch's options are not a generator's.
                settings.make_map(&[], node.span).set("options", node["options"].clone());
                let before: Vec<Node> = self
                    .gathered
                    .resources
                    .iter()
                    .filter(|_| field == "validators")
                    .map(|it| it.node.clone())
                    .collect();
                self.builtin_transformer(kind, &settings);
                if field != "validators" {
                    self.transformed_by(by);
                } else if !before.iter().eq(self.gathered.resources.iter().map(|resource| &resource.node)) {
                    self.facts.problems.push(
                        BuildErrorKind::Invalid
                            .at(config.span(), "a validator must not change any object")
                            .key("validator-changes-object", &[]),
                    );
                }
            } else {
                let finding =
                    Finding::error(node.span_of("kind"), format!("{kind} is not one of kustomize's built-in {field}"))
                        .key("unknown-plugin", &[kind, field]);
                self.facts.problems.push(
                    BuildErrorKind::Invalid.with(finding.maybe_help(typo::did_you_mean(kind, known.iter().copied()))),
                );
            }
        }
    }

    /// Each entry is a config itself, a file, or a directory that is built to give configs.
    fn plugin_configs(&mut self, field: &str) -> Vec<Resource> {
        let (inline, paths): (Vec<&Node>, Vec<&Node>) = self
            .kustomization
            .list(field)
            .partition(|entry| entry.text().contains('\n') || entry.text().starts_with('{'));
        if inline.is_empty() && paths.is_empty() {
            return Vec::new();
        }
        let objects = std::mem::take(&mut self.gathered);
        for entry in inline {
            let workspace = &self.run.engine.workspace;
            let file = yaml::embedded_file(&workspace.files, entry);
            let configs = self.resources_in(&workspace.parse_as(&file, Tool::Kustomize));
            self.gathered.resources.extend(configs);
        }
        self.gather(paths.into_iter());
        let configs = std::mem::replace(&mut self.gathered, objects);
        self.gathered.facts.extend(configs.facts);
        self.gathered.unrendered.extend(configs.unrendered);
        configs.resources
    }

    fn skip_plugin(&mut self, config: &Node, is_generator: bool) {
        let mut gap = UnrenderedSource::named([config["metadata"]["name"].text()]).with_values(config);
        // A plugin such as ksops reads the files that its config names, and makes what is in them.
        for entry in gap.names.clone() {
            let Ok(file) = self.run.engine.workspace.files.read(&path::join(&self.facts.directory, entry.as_str()))
            else {
                continue;
            };
            gap.names.extend(UnrenderedSource::mentioned_in(&file.text).names);
            self.facts.files.push(file.path.clone());
        }
        if !is_generator {
            self.doubt();
        }
        self.gathered.unrendered.push(if is_generator { gap } else { UnrenderedSource::default() });
        self.facts.unchecked.push(Unchecked {
            what: format!("plugin {}", super::subject_of(config)),
            reason: "it is a program, and seaworthy runs none".to_owned(),
            remedy: "pipe the real build into `seaworthy lint -` to check its output",
            span: config.span_of("kind"),
        });
    }

    fn builtin_generator(&mut self, kind: &str, mut settings: Node, config: &Node, by: Option<Provenance>) {
        match kind {
            "HelmChartInflationGenerator" => self.inflate(&settings, &settings, by),
            "IAMPolicyGenerator" => {
                let account = &config["kubernetesService"];
                let google = &config["serviceAccount"];
                if config["cloud"].text() != "gke" {
                    return self.facts.problems.push(
                        BuildErrorKind::Invalid
                            .at(config.span_of("cloud"), "the only `cloud` is gke")
                            .key("unknown-cloud", &[]),
                    );
                }
                let text = |text: &str| Node::string(text, config.span);
                let mut node = Node::fields(
                    [("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", account.clone())],
                    config.span,
                );
                let address =
                    format!("{}@{}.iam.gserviceaccount.com", google["name"].text(), google["projectId"].text());
                node.make_map(&["metadata", "annotations"], config.span)
                    .set("iam.gke.io/gcp-service-account", text(&address));
                self.absorb(
                    Resource { provenance: by.into_iter().collect(), ..Resource::new(node, None) },
                    &Node::default(),
                );
            }
            _ => {
                for entry in ["name", "namespace"].into_iter().filter_map(|field| config["metadata"].entry(field)) {
                    if settings[entry.key.as_str()].non_empty().is_none() {
                        settings.make_map(&[], config.span).insert(entry.clone());
                    }
                }
                self.generator(kind.trim_end_matches("Generator"), &settings, &Node::default(), by);
            }
        }
    }

    fn builtin_transformer(&mut self, kind: &str, settings: &Node) {
        let specs = FieldSpec::read_all(&settings["fieldSpecs"]);
        self.names.invalidate();
        match kind {
            "AnnotationsTransformer" => self.stamp(&settings["annotations"], &specs),
            "LabelTransformer" => self.stamp(&settings["labels"], &specs),
            "HashTransformer" => self.add_hashes(),
            "ImageTagTransformer" => self.image(&settings["imageTag"], &specs),
            "NamespaceTransformer" if settings["metadata"]["namespace"].non_empty().is_none() => {}
            "NamespaceTransformer" => self.namespace(&settings["metadata"]["namespace"], &specs, settings),
            "PatchTransformer" => self.patch(settings),
            "PatchJson6902Transformer" => self.old_json_patch(settings, "jsonOp"),
            "PatchStrategicMergeTransformer" => {
                let inline = settings.get("patches").filter(|patches| patches.non_empty().is_some());
                self.old_strategic_merges(
                    &settings["paths"].items().iter().chain(inline).cloned().collect::<Vec<_>>(),
                    settings.span,
                );
            }
            "ReplacementTransformer" => self.replacements(&settings["replacements"]),
            "ReplicaCountTransformer" => self.replicas(&settings["replica"], &specs),
            "ValueAddTransformer" => {
                let added = self.add_value(settings);
                self.note(added);
            }
            _ if settings["fieldSpecs"].is_null() => self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(settings.span_of("kind"), format!("a {kind} needs `fieldSpecs`"))
                    .key("no-field-specs", &[kind]),
            ),
            _ => {
                for (side, field, name) in [(Affix::Prefix, "prefix", "Prefix"), (Affix::Suffix, "suffix", "Suffix")] {
                    if kind.contains(name) {
                        self.affix(side, &settings[field], &specs);
                    }
                }
            }
        }
    }

    /// Puts a value, by default the directory's name, into a field or into the path that a field holds.
    fn add_value(&mut self, settings: &Node) -> Result<(), BuildError> {
        let given = Some(settings["value"].text().trim()).filter(|value| !value.is_empty());
        let value = Node::string(given.unwrap_or(path::name(&self.facts.directory)), settings.span_of("value"));
        let stored = settings
            .get("targetFilePath")
            .and_then(|path| self.settings(path, &PLUGIN, Strictness::Lenient))
            .unwrap_or_default();
        let targets = [settings["targets"].items(), stored["targets"].items()].concat();
        if targets.is_empty() || targets.iter().any(|target| target["fieldPath"].non_empty().is_none()) {
            return Err(BuildErrorKind::Invalid
                .at(settings.span_of("targets"), "a ValueAddTransformer needs targets, each with a `fieldPath`")
                .key("value-add-targets", &[]));
        }
        for target in &targets {
            let selector =
                Selector::read(&target["selector"]).map_err(|finding| BuildErrorKind::Invalid.with(*finding))?;
            let spec = FieldSpec::new(Gvk::default(), target["fieldPath"].text(), true);
            let position =
                target["filePathPosition"].text().parse::<usize>().ok().and_then(|position| position.checked_sub(1));
            let mut insert = |old: &Node| {
                let (Some(position), text) = (position, scalar(old)?.text.as_str()) else {
                    return Ok(Some(retext(old, value.text())));
                };
                let mut parts: Vec<&str> = text.split('/').filter(|part| !part.is_empty()).collect();
                let root = if text.starts_with('/') { "/" } else { "" };
                parts.insert(position.min(parts.len()), value.text());
                Ok(Some(retext(old, &format!("{root}{}", parts.join("/")))))
            };
            self.each(|resource| match spec.path.as_str() {
                _ if !selector.matches(resource) => Ok(()),
                "metadata/namespace" => set_namespace(resource, &value, &[], &Node::default()),
                _ => resource.edit(&spec, Create::Scalar, value.span, &mut insert),
            });
        }
        Ok(())
    }
}
