//! Field specs: which field of which kind each transformer changes.
//!
//! Paths are followed as in `api/filters/fieldspec/fieldspec.go` of kustomize 5.8.1.

use std::sync::{Arc, LazyLock};

use smol_str::SmolStr;

use super::order;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::table;
use crate::base::yaml::{Entry, Node, Value};

/// Group, version and kind. An empty part stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gvk {
    pub group: SmolStr,
    pub version: SmolStr,
    pub kind: SmolStr,
}

impl Gvk {
    pub fn read(node: &Node) -> Gvk {
        Gvk {
            group: node["group"].text().into(),
            version: node["version"].text().into(),
            kind: node["kind"].text().into(),
        }
    }

    /// `group/version/Kind`, of which the leading parts may be left out.
    fn from_table(text: &str) -> Gvk {
        let mut parts = text.trim_start_matches('-').rsplit('/').map(SmolStr::new);
        let [kind, version, group] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        Gvk { group, version, kind }
    }

    pub fn selects(&self, group: &str, version: &str, kind: &str) -> bool {
        [(&self.kind, kind), (&self.group, group), (&self.version, version)]
            .iter()
            .all(|(wanted, its)| wanted.is_empty() || wanted == its)
    }

    fn sort_key(&self) -> (i32, String) {
        (order::default_rank(&self.kind), order::sort_text(&self.group, &self.version, &self.kind))
    }
}

#[derive(Clone, Debug)]
pub struct FieldSpec {
    pub gvk: Gvk,
    /// The keys that lead to the field, with slashes between them.
    pub path: SmolStr,
    pub create: bool,
    pub span: Span,
}

/// What a missing field is made as, if its spec allows that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Create {
    Nothing,
    Scalar,
    Map,
}

/// A new node for one that a path leads to, or None to leave it.
pub type Change<'a> = dyn FnMut(&Node) -> Result<Option<Node>, BuildError> + 'a;

impl FieldSpec {
    pub fn new(gvk: Gvk, path: &str, create: bool) -> FieldSpec {
        FieldSpec { gvk, path: path.into(), create, span: Span::NONE }
    }

    pub fn read_all(list: &Node) -> Vec<FieldSpec> {
        list.items().iter().map(FieldSpec::read).collect()
    }

    fn read(item: &Node) -> FieldSpec {
        FieldSpec {
            gvk: Gvk::read(item),
            path: item["path"].text().into(),
            create: item["create"].is_true(),
            span: item.span,
        }
    }

    /// The object with `change` applied to each node on the path, through every list on the way.
    /// None if nothing changed. New fields are taken to be written at `span`.
    pub fn edit(
        &self,
        object: &Node,
        create: Create,
        span: Span,
        change: &mut Change,
    ) -> Result<Option<Node>, BuildError> {
        let create = if self.create { create } else { Create::Nothing };
        self.descend(object, Some(self.path.strip_prefix('/').unwrap_or(&self.path)), create, span, change)
    }

    fn descend(
        &self,
        node: &Node,
        path: Option<&str>,
        create: Create,
        span: Span,
        change: &mut Change,
    ) -> Result<Option<Node>, BuildError> {
        let Some(path) = path else { return change(node) };
        let map = match &node.value {
            Value::Map(map) => map,
            Value::List(_) => {
                return each_child(node, &mut |item| self.descend(item, Some(path), create, span, change));
            }
            Value::Scalar(_) if node.is_null() => return Ok(None),
            Value::Scalar(_) => {
                let message =
                    format!("kustomize follows {} and expects a map or list here, not {}", self.path, node.type_name());
                return Err(BuildErrorKind::Invalid.with(
                    Finding::error(node.span, message)
                        .key("field-spec-mismatch", &[&self.path])
                        .label(self.span, "the path is given here"),
                ));
            }
        };
        let end = path.match_indices('/').map(|(at, _)| at).find(|&at| !path[..at].ends_with('\\'));
        let (step, rest) = end.map_or((path, None), |end| (&path[..end], Some(&path[end + 1..])));
        let (step, is_list) = step.strip_suffix("[]").map_or((step, false), |step| (step, true));
        let key: SmolStr = if step.contains('\\') { step.replace("\\/", "/").into() } else { step.into() };
        if key.is_empty() {
            return Err(BuildErrorKind::Invalid
                .at(self.span, format!("the field path `{}` has an empty step", self.path))
                .key("field-spec-empty-step", &[&self.path]));
        }
        let old = map.entry(&key);
        let made = match old.map(|entry| &entry.value) {
            Some(value) if !value.is_null() => None,
            Some(null) if is_list => Some(Node::list(Vec::new(), null.span)),
            _ if is_list || create == Create::Nothing => None,
            _ if rest.is_some() || create == Create::Map => Some(Node::map(Vec::new(), span)),
            _ => Some(Node::string("", span)),
        };
        let Some(value) = made.as_ref().or(old.map(|entry| &entry.value)) else { return Ok(None) };
        let Some(value) = self.descend(value, rest, create, span, change)?.or(made) else { return Ok(None) };
        let mut changed = node.clone();
        changed.make_map(&[], span).insert(Entry { key, key_span: old.map_or(span, |entry| entry.key_span), value });
        Ok(Some(changed))
    }
}

/// [`Node::with_children`] for a change that can fail.
pub fn each_child(node: &Node, change: &mut Change) -> Result<Option<Node>, BuildError> {
    let mut failure = None;
    let changed = node.with_children(|child| {
        change(child).unwrap_or_else(|problem| {
            failure.get_or_insert(problem);
            None
        })
    });
    failure.map_or(Ok(changed), Err)
}

/// Adds the specs that are not there yet. A spec for a wider kind counts as being there already if
/// one for a narrower kind has the same path, which loses it: kustomize does the same.
pub fn merge(specs: &mut Vec<FieldSpec>, more: &[FieldSpec]) -> Result<(), BuildError> {
    for new in more {
        match specs
            .iter()
            .find(|old| old.path == new.path && new.gvk.selects(&old.gvk.group, &old.gvk.version, &old.gvk.kind))
        {
            Some(old) if old.create != new.create => {
                let finding = Finding::error(
                    new.span.or(old.span),
                    format!("two field specs for {} disagree on `create`", new.path),
                )
                .key("field-spec-conflict", &[&new.path]);
                return Err(BuildErrorKind::Invalid
                    .with(finding.help("give both the same `create`; kustomize's own specs count too")));
            }
            Some(_) => {}
            None => specs.push(new.clone()),
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug)]
pub enum Section {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
}

/// In the order of [`Section`].
const SECTIONS: [&str; 10] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "varReference",
    "images",
    "replicas",
];

/// All the field specs that are in force.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    sections: [Vec<FieldSpec>; SECTIONS.len()],
    /// For each kind, the fields that name an object of that kind.
    pub references: Vec<(Gvk, Vec<FieldSpec>)>,
}

impl Fields {
    pub fn builtin() -> &'static Arc<Fields> {
        static BUILTIN: LazyLock<Arc<Fields>> =
            LazyLock::new(|| Arc::new(Fields::from_table(include_str!("../../../rules/tables/kustomize-fields.tsv"))));
        &BUILTIN
    }

    /// From a file that `configurations` names.
    pub fn read(config: &Node) -> Fields {
        let references = config["nameReference"]
            .items()
            .iter()
            .map(|item| (Gvk::read(item), FieldSpec::read_all(&item["fieldSpecs"])))
            .collect();
        Fields { sections: SECTIONS.map(|name| FieldSpec::read_all(&config[name])), references }.sorted()
    }

    pub fn of(&self, section: Section) -> &[FieldSpec] {
        &self.sections[section as usize]
    }

    pub fn add(&mut self, section: Section, spec: FieldSpec) {
        self.sections[section as usize].push(spec);
    }

    pub fn merged(&self, other: &Fields) -> Result<Fields, BuildError> {
        let mut merged = self.clone();
        for (specs, more) in merged.sections.iter_mut().zip(&other.sections) {
            merge(specs, more)?;
        }
        for (kind, more) in &other.references {
            match merged.references.iter_mut().find(|(known, _)| known == kind) {
                Some((_, specs)) => merge(specs, more)?,
                None => merged.references.push((kind.clone(), more.clone())),
            }
        }
        Ok(merged.sorted())
    }

    fn sorted(mut self) -> Fields {
        for specs in self.sections.iter_mut() {
            specs.sort_by_cached_key(|spec| spec.gvk.sort_key());
        }
        self.references.sort_by_cached_key(|(kind, _)| kind.sort_key());
        self
    }

    /// The table's header describes its format.
    fn from_table(table: &'static str) -> Fields {
        let mut fields = Fields::default();
        for [sections, kinds, paths, create] in table::rows(table) {
            let paths = alternatives(paths);
            let mut specs = Vec::new();
            for kind in alternatives(kinds).iter().map(|kind| Gvk::from_table(kind)) {
                for path in &paths {
                    let path = path.replace("POD", pod_spec_path(&kind.kind));
                    specs.push(FieldSpec::new(kind.clone(), &path, !create.is_empty()));
                }
            }
            for section in alternatives(sections) {
                match SECTIONS.iter().position(|name| *name == section) {
                    Some(position) => fields.sections[position].extend_from_slice(&specs),
                    None => fields.add_references(Gvk::from_table(section.trim_start_matches("reference ")), &specs),
                }
            }
        }
        fields
    }

    fn add_references(&mut self, kind: Gvk, specs: &[FieldSpec]) {
        match self.references.last_mut() {
            Some((last, known)) if *last == kind => known.extend_from_slice(specs),
            _ => self.references.push((kind, specs.to_vec())),
        }
    }
}

fn pod_spec_path(kind: &str) -> &'static str {
    match kind {
        "Pod" => "spec",
        "PodTemplate" => "template/spec",
        "CronJob" => "spec/jobTemplate/spec/template/spec",
        _ => "spec/template/spec",
    }
}

/// `a{b,c}` gives `ab` and `ac`.
fn alternatives(text: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![text.to_owned()];
    };
    let endings = alternatives(after);
    choices.split(',').flat_map(|choice| endings.iter().map(move |ending| [before, choice, ending].concat())).collect()
}
