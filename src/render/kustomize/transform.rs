//! The transformers that set one kind of field: namespace, prefix, suffix, labels, annotations, replicas.

use super::fields::{self, Create, FieldSpec, Gvk, Section, each_child};
use super::layer::Layer;
use super::provenance::Provenance;
use super::resource::{Resource, restring, retext};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::typo;
use crate::base::yaml::{Entry, Node, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Affix {
    Prefix,
    Suffix,
}

impl Layer<'_, '_> {
    /// Runs the kustomization's own transformers in kustomize's order, and then its plugins.
    pub fn transform(&mut self) {
        let kustomization = self.kustomization;
        let specs = self.fields();
        let set = |field: &str| {
            Some(&kustomization.fields[field])
                .filter(|value| value.non_empty().is_some() || value.children().next().is_some())
        };
        self.names.invalidate();
        if let Some(entries) = set("patchesStrategicMerge") {
            self.step("PatchStrategicMergeTransformer", |layer| {
                layer.old_strategic_merges(entries.items(), entries.span)
            });
        }
        for entry in kustomization.list("patches") {
            self.step("PatchTransformer", |layer| layer.patch(entry));
        }
        if let Some(namespace) = set("namespace") {
            self.step("NamespaceTransformer", |layer| {
                layer.namespace(namespace, specs.of(Section::Namespace), &Node::default())
            });
        }
        if let Some(prefix) = set("namePrefix") {
            self.step("PrefixTransformer", |layer| layer.affix(Affix::Prefix, prefix, specs.of(Section::NamePrefix)));
        }
        if let Some(suffix) = set("nameSuffix") {
            self.step("SuffixTransformer", |layer| layer.affix(Affix::Suffix, suffix, specs.of(Section::NameSuffix)));
        }
        for entry in kustomization.list("labels") {
            let Some(specs) = self.note(label_specs(entry, &specs)) else { continue };
            self.step("LabelTransformer", |layer| layer.stamp(&entry["pairs"], &specs));
        }
        if set("labels").or(set("commonLabels")).is_some() {
            self.step("LabelTransformer", |layer| {
                layer.stamp(&kustomization.fields["commonLabels"], specs.of(Section::CommonLabels))
            });
        }
        if let Some(annotations) = set("commonAnnotations") {
            self.step("AnnotationsTransformer", |layer| layer.stamp(annotations, specs.of(Section::CommonAnnotations)));
        }
        self.names.invalidate();
        for entry in kustomization.list("patchesJson6902") {
            self.step("PatchJson6902Transformer", |layer| layer.old_json_patch(entry, "patch"));
        }
        for entry in kustomization.list("replicas") {
            self.step("ReplicaCountTransformer", |layer| layer.replicas(entry, specs.of(Section::Replicas)));
        }
        for entry in kustomization.list("images") {
            self.step("ImageTagTransformer", |layer| layer.image(entry, specs.of(Section::Images)));
        }
        if let Some(entries) = set("replacements") {
            self.step("ReplacementTransformer", |layer| layer.replacements(entries));
        }
        self.run_plugins("transformers");
        self.run_plugins("validators");
    }

    fn step(&mut self, kind: &str, run: impl FnOnce(&mut Self)) {
        run(self);
        self.transformed_by(self.own_provenance(kind));
    }

    pub fn transformed_by(&mut self, by: Option<Provenance>) {
        by.into_iter().for_each(|by| {
            self.gathered.resources.iter_mut().for_each(|resource| resource.provenance.push(by.clone()))
        });
    }

    /// Changes every object, and carries on past those that cannot be changed.
    pub fn each(&mut self, mut change: impl FnMut(&mut Resource) -> Result<(), BuildError>) {
        for resource in &mut self.gathered.resources {
            let before = resource.node.clone();
            self.facts.problems.extend(change(resource).err());
            if !resource.node.is_shared_with(&before) {
                resource.twins.sync(&before, &mut resource.node);
                resource.refresh(self.run.schema.as_deref());
            }
        }
    }

    /// `options` is a NamespaceTransformer's config, or null.
    pub fn namespace(&mut self, namespace: &Node, specs: &[FieldSpec], options: &Node) {
        let subjects = &options["setRoleBindingSubjects"];
        if !matches!(subjects.text(), "" | "defaultOnly" | "allServiceAccounts" | "none") {
            return self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(subjects.span, "expected defaultOnly, allServiceAccounts or none")
                    .key("role-binding-subjects", &[]),
            );
        }
        self.each(|resource| {
            if resource.is_from_chart {
                return Ok(());
            }
            resource.remember_id();
            set_namespace(resource, namespace, specs, options)
        });
        if !options["unsetOnly"].is_true() {
            for gap in self.gathered.unrendered.iter_mut() {
                gap.namespace = namespace.text().into();
            }
        }
        self.drop_duplicates(namespace.span);
    }

    pub fn affix(&mut self, side: Affix, affix: &Node, specs: &[FieldSpec]) {
        self.each(|resource| {
            let first = resource.first_id().clone();
            let is_exempt = matches!(first.kind.as_str(), "CustomResourceDefinition" | "Namespace")
                || (first.kind == "APIService" && first.api_version.starts_with("apiregistration.k8s.io/"));
            for spec in specs.iter().filter(|spec| !is_exempt && first.is(&spec.gvk)) {
                if spec.path == "metadata/name" && affix.non_empty().is_some() {
                    resource.remember_id();
                    if side == Affix::Prefix { &mut resource.prefixes } else { &mut resource.suffixes }
                        .push(affix.text().into());
                }
                resource.edit(spec, Create::Scalar, affix.span, &mut |old| {
                    let parts = [affix.text(), &scalar(old)?.text];
                    Ok(Some(retext(old, &if side == Affix::Prefix { parts } else { [parts[1], parts[0]] }.concat())))
                })?;
            }
            Ok(())
        });
    }

    /// Adds labels or annotations.
    pub fn stamp(&mut self, pairs: &Node, specs: &[FieldSpec]) {
        let mut add = |old: &Node| {
            if old.is_null() {
                return Ok(None);
            }
            let mut new = old.clone();
            let map = new.as_map_mut().ok_or_else(|| {
                BuildErrorKind::Invalid
                    .at(old.span, format!("kustomize adds keys here, and found {}", old.type_name()))
                    .key("keys-need-map", &[])
            })?;
            for pair in pairs.entries() {
                map.insert(Entry { value: restring(&old[pair.key.as_str()], &pair.value), ..pair.clone() });
            }
            Ok(Some(new))
        };
        if !pairs.entries().is_empty() {
            self.each(|resource| {
                let before = resource.node.clone();
                specs.iter().try_for_each(|spec| resource.edit(spec, Create::Map, pairs.span, &mut add))?;
                resource.twins.note(&before, &resource.node, pairs.keys().filter(|_| specs.len() > 1));
                Ok(())
            });
        }
    }

    pub fn replicas(&mut self, entry: &Node, specs: &[FieldSpec]) {
        let name = entry["name"].text();
        let mut found = false;
        let count = entry["count"]
            .as_scalar()
            .filter(|_| !entry["count"].is_null())
            .map_or("0".into(), |count| count.canonical());
        let span = entry["count"].span.or(entry.span);
        self.each(|resource| {
            for spec in specs {
                if resource.ids().any(|id| id.name == name && id.is(&spec.gvk)) {
                    found = true;
                    resource.edit(spec, Create::Scalar, span, &mut |old| {
                        Ok(Some(if scalar(old)?.style.is_quoted() {
                            Node { span, ..retext(old, &count) }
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
                self.gathered.resources.iter().filter(|resource| specs.iter().any(|spec| resource.id.is(&spec.gvk)));
            let finding = Finding::error(
                entry.span_of("name"),
                format!("`replicas` names {name}, and this build has no workload of that name"),
            )
            .key("replicas-without-workload", &[name]);
            self.facts.problems.push(
                BuildErrorKind::Invalid
                    .with(finding.maybe_help(typo::did_you_mean(name, scalable.map(|it| it.id.name.as_str())))),
            );
        }
    }
}

pub fn scalar(node: &Node) -> Result<&Scalar, BuildError> {
    node.as_scalar().ok_or_else(|| {
        BuildErrorKind::Invalid
            .at(node.span, format!("kustomize sets a single value here, and found {}", node.type_name()))
            .key("value-needs-scalar", &[])
    })
}

pub fn set_namespace(
    resource: &mut Resource,
    namespace: &Node,
    specs: &[FieldSpec],
    options: &Node,
) -> Result<(), BuildError> {
    let span = namespace.span;
    let is_binding = matches!(resource.id.kind.as_str(), "RoleBinding" | "ClusterRoleBinding");
    let mut set = |old: &Node| {
        scalar(old)?;
        // Where it is right already, the line that says so is the better one to point at.
        let stays = old.non_empty().is_some() && (options["unsetOnly"].is_true() || old == namespace);
        Ok((!stays).then(|| restring(old, namespace)))
    };
    let field = |path: &str, create: bool| FieldSpec::new(Gvk::default(), path, create);
    if !resource.id.is_cluster_scoped() {
        resource.edit(&field("metadata/namespace", true), Create::Scalar, span, &mut set)?;
    }
    let is_moved = |subject: &Node| match options["setRoleBindingSubjects"].text() {
        "none" => false,
        "allServiceAccounts" => subject["kind"].text() == "ServiceAccount",
        _ => subject["name"].text() == "default",
    };
    if is_binding {
        let mut subject = |subject: &Node| {
            if is_moved(subject) {
                field("namespace", true).edit(subject, Create::Scalar, span, &mut set)
            } else {
                Ok(None)
            }
        };
        resource.edit(&field("subjects", false), Create::Nothing, span, &mut |subjects| {
            each_child(subjects, &mut subject)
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
            resource.edit(spec, Create::Scalar, span, &mut set)?;
        }
    }
    Ok(())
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
