//! Lists what a rendered object has in each sort of place that a setting can live in.

use super::{ObjectName, Place, Setting, field_path, flags};
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Definition, Environment, Index, Lookup, Object, Text};

/// An object that a contract names. A Secret may be known only by what makes it.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub index: &'a Index,
    pub definition: Definition<'a>,
}

/// What a holder has in one sort of place.
#[derive(Default)]
pub struct Contents {
    pub items: Vec<Item>,
    /// There may be more items, which are only known at run time.
    pub is_open: bool,
    /// The container or object that has the items.
    pub span: Span,
}

/// One key, variable, flag and so on.
pub struct Item {
    pub name: String,
    pub container: Option<String>,
    pub text: Text,
}

/// Why a holder has no container to look in.
pub enum ContainerError {
    NoContainers,
    /// Holds the names of the containers that there are.
    UnknownName(Vec<String>),
}

impl<'a> Holder<'a> {
    /// One for each object that has or had this name.
    pub fn all(index: &'a Index, wanted: &ObjectName) -> Vec<Holder<'a>> {
        let renamed = index.formerly(&wanted.name).filter(|object| object.kind == wanted.kind);
        let mut found: Vec<Definition> =
            index.named(&wanted.kind, &wanted.name).chain(renamed.map(Definition::Manifest)).collect();
        if let Some(namespace) = &wanted.namespace {
            found.retain(|definition| definition.namespace().is_none_or(|own| own.is_empty() || own == namespace));
        }
        found.sort_by_key(|definition| (definition.namespace(), definition.name(), definition.manifest().is_none()));
        found.dedup_by_key(|definition| (definition.namespace(), definition.name()));
        found.into_iter().map(|definition| Holder { index, definition }).collect()
    }

    /// The namespace as the index takes it, which is empty if there is none.
    fn namespace(self) -> &'a str {
        self.definition.namespace().unwrap_or_default()
    }

    pub fn subject(self) -> Subject {
        match self.definition.manifest() {
            Some(object) => object.subject(),
            None => Subject::new(self.definition.kind(), self.namespace(), self.definition.name()),
        }
    }

    /// What the holder has where a setting lives.
    pub fn contents_for(self, setting: &Setting) -> Result<Contents, ContainerError> {
        if setting.place == Place::Field
            && let Some(object) = self.definition.manifest()
        {
            let path = &setting.key.value;
            let fields = field_path::select(&object.node, path).into_iter();
            return Ok(self.with_items(fields.map(|value| self.item(path, value, value.span)).collect()));
        }
        self.contents(setting.place, setting.container_name())
    }

    /// The keys, variables or flags of the holder, in whichever container.
    pub fn items(self, place: Place) -> Vec<Item> {
        self.contents(place, None).unwrap_or_default().items
    }

    /// Whether a variable comes from `envFrom`, and not from `env`.
    pub fn is_inherited(self, variable: &Item) -> bool {
        let containers = self.containers().into_iter();
        let own = containers.filter(|container| container["name"].non_empty() == variable.container.as_deref());
        own.flat_map(|container| container["env"].items()).all(|entry| entry["name"].text() != variable.name)
    }

    fn contents(self, place: Place, container: Option<&str>) -> Result<Contents, ContainerError> {
        if place == Place::Key
            && let Some(keys) = self.keys()
        {
            return Ok(keys);
        }
        let Some(object) = self.definition.manifest() else {
            return Ok(Contents { is_open: true, ..self.with_items(Vec::new()) });
        };
        let mut contents = self.with_items(match place {
            Place::Annotation => self.annotations(object),
            Place::Volume => self.volumes(object),
            Place::Key | Place::Field | Place::Env | Place::Flag | Place::Mount => Vec::new(),
        });
        if place.is_in_a_container() || container.is_some() {
            let containers = self.containers_named(container)?;
            if let [only] = containers[..] {
                contents.span = only.span_of("name");
            }
            for container in containers {
                self.add_container(place, container, &mut contents);
            }
        }
        Ok(contents)
    }

    fn with_items(self, items: Vec<Item>) -> Contents {
        Contents { items, is_open: false, span: self.definition.span() }
    }

    fn is_secret(self) -> bool {
        self.definition.kind() == "Secret"
    }

    /// An item that belongs to no container.
    fn item(self, name: &str, value: &Node, span: Span) -> Item {
        let text = Text { value: Some(value.clone()), span, is_secret: self.is_secret() };
        Item { name: name.to_owned(), container: None, text }
    }

    fn keys(self) -> Option<Contents> {
        let keys = self.index.present_keys(self.definition.kind(), self.namespace(), self.definition.name())?;
        let mut items = Vec::new();
        for name in keys.names() {
            let span = if let Lookup::Present(span) = keys.find(name) { span.or(keys.span) } else { keys.span };
            let text = Text { value: keys.value(name), span, is_secret: self.is_secret() };
            items.push(Item { name: name.to_owned(), container: None, text });
        }
        Some(Contents { is_open: keys.open.is_some(), ..self.with_items(items) })
    }

    /// The annotations of the object and of its pod template.
    fn annotations(self, object: &Object) -> Vec<Item> {
        let template = self.index.pod(object).filter(|_| object.kind != "Pod");
        let metadata = std::iter::once(&object.node["metadata"]).chain(template.map(|pod| pod.metadata));
        let entries = metadata.flat_map(|metadata| metadata["annotations"].entries());
        entries.map(|entry| self.item(&entry.key, &entry.value, entry.key_span)).collect()
    }

    /// The volumes of the pod, and the claim templates of a StatefulSet.
    fn volumes(self, object: &Object) -> Vec<Item> {
        let pod = self.index.pod(object);
        let volumes = pod.iter().flat_map(|pod| pod.spec["volumes"].items()).map(|volume| (&volume["name"], volume));
        let claims =
            object.spec()["volumeClaimTemplates"].items().iter().map(|claim| (&claim["metadata"]["name"], claim));
        volumes.chain(claims).map(|(name, volume)| self.item(name.text(), volume, name.span)).collect()
    }

    fn containers(self) -> Vec<&'a Node> {
        let pod = self.definition.manifest().and_then(|object| self.index.pod(object));
        pod.into_iter().flat_map(|pod| pod.containers()).collect()
    }

    /// Without a name, all containers.
    fn containers_named(self, name: Option<&str>) -> Result<Vec<&'a Node>, ContainerError> {
        let all = self.containers();
        if all.is_empty() {
            return Err(ContainerError::NoContainers);
        }
        let Some(name) = name else { return Ok(all) };
        let named: Vec<&Node> = all.iter().copied().filter(|container| container["name"].text() == name).collect();
        if named.is_empty() {
            let names = all.iter().map(|container| container["name"].text().to_owned()).collect();
            return Err(ContainerError::UnknownName(names));
        }
        Ok(named)
    }

    fn add_container(self, place: Place, container: &Node, contents: &mut Contents) {
        let found: Vec<(String, Text)> = match place {
            Place::Env => {
                let environment = Environment::of(self.index, self.namespace(), container);
                contents.is_open |= environment.is_open();
                environment.variables.into_iter().map(|(name, text)| (name.into(), text)).collect()
            }
            Place::Flag => flags::of(container, &Environment::of(self.index, self.namespace(), container)),
            Place::Mount => container["volumeMounts"].items().iter().map(mount).collect(),
            // With a container, a volume counts only if that container mounts it.
            Place::Volume => {
                let mounted = container.all("volumeMounts.*.name");
                contents.items.retain(|volume| mounted.iter().any(|name| name.text() == volume.name));
                return;
            }
            Place::Key | Place::Annotation | Place::Field => return,
        };
        for (name, text) in found {
            contents.items.push(Item { name, container: container["name"].non_empty().map(str::to_owned), text });
        }
    }
}

fn mount(mount: &Node) -> (String, Text) {
    let path = &mount["mountPath"];
    (path.text().to_owned(), Text { value: Some(mount.clone()), span: path.span, is_secret: false })
}
