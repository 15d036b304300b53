//! The transformers that set one kind of field: namespace, prefix, suffix, labels, annotations, replicas.
//!
//! Their order is that of `api/internal/target/kusttarget_configplugin.go` of kustomize 5.8.1.

use super::builder::Builder;
use super::fields::{self, Create, FieldSpec, Gvk, Section, each_child};
use super::images::ImageIndex;
use super::plugins::PluginField;
use super::provenance::Provenance;
use super::resource::{Id, Resource, with_quotes_of, with_text};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::typo;
use crate::base::yaml::{Entry, Node, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Affix {
    Prefix,
    Suffix,
}

impl Builder<'_, '_> {
    /// Runs the kustomization's own transformers in kustomize's order, and then its plugins.
    pub fn transform(&mut self) {
        let kustomization = self.kustomization;
        let specs = self.fields();

        self.names.invalidate();
        if let Some(entries) = kustomization.non_empty("patchesStrategicMerge") {
            self.step("PatchStrategicMergeTransformer", |builder| {
                builder.old_strategic_merges(entries.items(), entries.span)
            });
        }
        for entry in kustomization.list("patches") {
            self.step("PatchTransformer", |builder| builder.patch(entry));
        }
        if let Some(namespace) = kustomization.non_empty("namespace") {
            self.step("NamespaceTransformer", |builder| {
                builder.namespace(namespace, specs.of(Section::Namespace), &Node::default())
            });
        }
        if let Some(prefix) = kustomization.non_empty("namePrefix") {
            self.step("PrefixTransformer", |builder| {
                builder.affix(Affix::Prefix, prefix, specs.of(Section::NamePrefix))
            });
        }
        if let Some(suffix) = kustomization.non_empty("nameSuffix") {
            self.step("SuffixTransformer", |builder| {
                builder.affix(Affix::Suffix, suffix, specs.of(Section::NameSuffix))
            });
        }
        for entry in kustomization.list("labels") {
            let Some(specs) = self.record(label_specs(entry, &specs)) else { continue };
            self.step("LabelTransformer", |builder| builder.add_pairs(&entry["pairs"], &specs));
        }
        if kustomization.non_empty("labels").or(kustomization.non_empty("commonLabels")).is_some() {
            self.step("LabelTransformer", |builder| {
                builder.add_pairs(&kustomization.fields["commonLabels"], specs.of(Section::CommonLabels))
            });
        }
        if let Some(annotations) = kustomization.non_empty("commonAnnotations") {
            self.step("AnnotationsTransformer", |builder| {
                builder.add_pairs(annotations, specs.of(Section::CommonAnnotations))
            });
        }
        self.names.invalidate();
        for entry in kustomization.list("patchesJson6902") {
            self.step("PatchJson6902Transformer", |builder| builder.old_json_patch(entry, "patch"));
        }
        for entry in kustomization.list("replicas") {
            self.step("ReplicaCountTransformer", |builder| builder.replicas(entry, specs.of(Section::Replicas)));
        }
        let mut images = ImageIndex::default();
        for entry in kustomization.list("images") {
            self.step("ImageTagTransformer", |builder| builder.image(entry, specs.of(Section::Images), &mut images));
        }
        if let Some(entries) = kustomization.non_empty("replacements") {
            self.step("ReplacementTransformer", |builder| builder.replacements(entries));
        }
        self.run_plugins(PluginField::Transformers);
        self.run_plugins(PluginField::Validators);
    }

    fn step(&mut self, kind: &str, run: impl FnOnce(&mut Self)) {
        run(self);
        self.transformed_by(self.own_provenance(kind));
    }

    pub fn transformed_by(&mut self, transformer: Option<Provenance>) {
        let Some(transformer) = transformer else { return };
        for resource in &mut self.accumulated.resources {
            resource.provenance.push(transformer.clone());
        }
    }

    /// Changes every object, and carries on past those that cannot be changed.
    pub fn change_each(&mut self, change: impl FnMut(&mut Resource) -> Result<(), BuildError>) {
        self.change_at(0..self.accumulated.resources.len(), change);
    }

    /// Like [`Builder::change_each`], for the objects at these positions.
    pub fn change_at(
        &mut self,
        positions: impl IntoIterator<Item = usize>,
        mut change: impl FnMut(&mut Resource) -> Result<(), BuildError>,
    ) {
        for position in positions {
            let resource = &mut self.accumulated.resources[position];
            let before = resource.node.clone();
            self.facts.problems.extend(change(resource).err());
            if !resource.node.is_shared_with(&before) {
                resource.shared_nodes.sync(&before, &mut resource.node);
                resource.refresh(self.run.schema.as_deref());
                self.names.note(position, &resource.id.name);
            }
        }
    }

    /// `options` is a NamespaceTransformer's config, or null.
    pub fn namespace(&mut self, namespace: &Node, specs: &[FieldSpec], options: &Node) {
        let subjects = &options["setRoleBindingSubjects"];
        if !matches!(subjects.text(), "" | "defaultOnly" | "allServiceAccounts" | "none") {
            let finding = Finding::error(subjects.span, "expected defaultOnly, allServiceAccounts or none");
            return self.report(BuildErrorKind::Invalid, finding.key("role-binding-subjects", &[]));
        }
        self.change_each(|resource| {
            if resource.is_from_chart {
                return Ok(());
            }
            resource.remember_id();
            set_namespace(resource, namespace, specs, options)
        });
        if !options["unsetOnly"].is_true() {
            for source in self.accumulated.unrendered.iter_mut() {
                source.namespace = namespace.text().into();
            }
        }
        self.drop_duplicates(namespace.span);
    }

    pub fn affix(&mut self, side: Affix, affix: &Node, specs: &[FieldSpec]) {
        self.change_each(|resource| {
            let first = resource.first_id().clone();
            if keeps_its_name(&first) {
                return Ok(());
            }
            for spec in specs.iter().filter(|spec| first.is(&spec.gvk)) {
                if spec.path == "metadata/name" && affix.non_empty().is_some() {
                    resource.remember_id();
                    match side {
                        Affix::Prefix => resource.prefixes.push(affix.text().into()),
                        Affix::Suffix => resource.suffixes.push(affix.text().into()),
                    }
                }
                resource.edit(spec, Create::Scalar, affix.span, &mut |old| {
                    let text = match side {
                        Affix::Prefix => format!("{}{}", affix.text(), scalar(old)?.text),
                        Affix::Suffix => format!("{}{}", scalar(old)?.text, affix.text()),
                    };
                    Ok(Some(with_text(old, &text)))
                })?;
            }
            Ok(())
        });
    }

    /// Adds labels or annotations.
    pub fn add_pairs(&mut self, pairs: &Node, specs: &[FieldSpec]) {
        if pairs.entries().is_empty() {
            return;
        }
        self.change_each(|resource| {
            let before = resource.node.clone();
            for spec in specs {
                resource.edit(spec, Create::Map, pairs.span, &mut |old| with_pairs(old, pairs))?;
            }
            if specs.len() > 1 {
                resource.shared_nodes.add_new(&before, &resource.node, pairs.keys());
            }
            Ok(())
        });
    }

    pub fn replicas(&mut self, entry: &Node, specs: &[FieldSpec]) {
        let name = entry["name"].text();
        let mut found = false;
        let count = entry["count"]
            .as_scalar()
            .filter(|_| !entry["count"].is_null())
            .map_or("0".into(), |count| count.canonical());
        let span = entry["count"].span.or(entry.span);
        let namesakes =
            self.names.find(&self.accumulated.resources, Some(name), |it| it.ids().any(|id| id.name == name));
        self.change_at(namesakes, |resource| {
            for spec in specs {
                if resource.ids().any(|id| id.name == name && id.is(&spec.gvk)) {
                    found = true;
                    resource.edit(spec, Create::Scalar, span, &mut |old| {
                        Ok(Some(if scalar(old)?.style.is_quoted() {
                            Node { span, ..with_text(old, &count) }
                        } else {
                            Node::scalar(Scalar::plain(&*count), span)
                        }))
                    })?;
                }
            }
            Ok(())
        });
        if !found && !self.is_partial() {
            let scalable =
                self.accumulated.resources.iter().filter(|resource| specs.iter().any(|spec| resource.id.is(&spec.gvk)));
            let help = typo::did_you_mean(name, scalable.map(|resource| resource.id.name.as_str()));
            let message = format!("`replicas` names {name}, and this build has no workload of that name");
            let finding = Finding::error(entry.span_of("name"), message).key("replicas-without-workload", &[name]);
            self.report(BuildErrorKind::Invalid, finding.maybe_help(help));
        }
    }
}

/// The kinds that get no prefix or suffix, from `api/internal/builtins/PrefixTransformer.go`.
fn keeps_its_name(id: &Id) -> bool {
    matches!(id.kind.as_str(), "CustomResourceDefinition" | "Namespace")
        || (id.kind == "APIService" && id.api_version.starts_with("apiregistration.k8s.io/"))
}

/// The map `old` with the labels or annotations in `pairs`.
fn with_pairs(old: &Node, pairs: &Node) -> Result<Option<Node>, BuildError> {
    if old.is_null() {
        return Ok(None);
    }
    let mut new = old.clone();
    let Some(map) = new.as_map_mut() else {
        let message = format!("kustomize adds keys here, and found {}", old.type_name());
        return Err(BuildErrorKind::Invalid.at(old.span, message).key("keys-need-map", &[]));
    };
    for pair in pairs.entries() {
        map.insert(Entry { value: with_quotes_of(&old[pair.key.as_str()], &pair.value), ..pair.clone() });
    }
    Ok(Some(new))
}

pub fn scalar(node: &Node) -> Result<&Scalar, BuildError> {
    node.as_scalar().ok_or_else(|| {
        BuildErrorKind::Invalid
            .at(node.span, format!("kustomize sets a single value here, and found {}", node.type_name()))
            .key("value-needs-scalar", &[])
    })
}

/// Follows `api/filters/namespace/namespace.go`, which treats an object's own namespace and a
/// binding's subjects apart from the field specs.
pub fn set_namespace(
    resource: &mut Resource,
    namespace: &Node,
    specs: &[FieldSpec],
    options: &Node,
) -> Result<(), BuildError> {
    let span = namespace.span;
    let is_binding = matches!(resource.id.kind.as_str(), "RoleBinding" | "ClusterRoleBinding");
    if !resource.id.is_cluster_scoped() {
        let own = FieldSpec::new(Gvk::default(), "metadata/namespace", true);
        resource.edit(&own, Create::Scalar, span, &mut |old| new_namespace(old, namespace, options))?;
    }
    if is_binding {
        let subjects = FieldSpec::new(Gvk::default(), "subjects", false);
        resource.edit(&subjects, Create::Nothing, span, &mut |subjects| {
            each_child(subjects, &mut |subject| moved_subject(subject, namespace, options))
        })?;
    }
    for spec in specs {
        let is_done = match spec.path.as_str() {
            "metadata/namespace" => true,
            "metadata/name" => resource.id.api_version != "v1",
            "subjects/namespace" => is_binding && spec.gvk.kind.ends_with("RoleBinding"),
            _ => false,
        };
        if !is_done {
            resource.edit(spec, Create::Scalar, span, &mut |old| new_namespace(old, namespace, options))?;
        }
    }
    Ok(())
}

/// None if the field stays as it is.
fn new_namespace(old: &Node, namespace: &Node, options: &Node) -> Result<Option<Node>, BuildError> {
    scalar(old)?;
    // Where the namespace is right already, the line that says so is the better one to point at.
    let stays = old.non_empty().is_some() && (options["unsetOnly"].is_true() || old == namespace);
    Ok((!stays).then(|| with_quotes_of(old, namespace)))
}

/// None if the binding's subject stays as it is.
fn moved_subject(subject: &Node, namespace: &Node, options: &Node) -> Result<Option<Node>, BuildError> {
    let is_moved = match options["setRoleBindingSubjects"].text() {
        "none" => false,
        "allServiceAccounts" => subject["kind"].text() == "ServiceAccount",
        _ => subject["name"].text() == "default",
    };
    if !is_moved {
        return Ok(None);
    }
    let field = FieldSpec::new(Gvk::default(), "namespace", true);
    field.edit(subject, Create::Scalar, namespace.span, &mut |old| new_namespace(old, namespace, options))
}

fn label_specs(entry: &Node, known: &fields::Fields) -> Result<Vec<FieldSpec>, BuildError> {
    let mut specs = FieldSpec::read_all(&entry["fields"]);
    fields::merge(&mut specs, known.of(Section::Labels))?;
    if entry["includeSelectors"].is_true() {
        fields::merge(&mut specs, known.of(Section::CommonLabels))?;
        return Ok(specs);
    }
    if entry["includeTemplates"].is_true() {
        fields::merge(&mut specs, known.of(Section::TemplateLabels))?;
    }
    fields::merge(&mut specs, &[FieldSpec::new(Gvk::default(), "metadata/labels", true)])?;
    Ok(specs)
}
