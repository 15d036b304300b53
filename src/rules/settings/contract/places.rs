//! Lists what a rendered object has in each sort of place that a setting can live in.

use crate::analysis::contract::{ObjectName, Place};
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::model::{Definition, Environment, Index, Lookup, Text};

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
    /// There may be more.
    pub is_open: bool,
    /// The container or object that has them.
    pub span: Span,
}

pub struct Item {
    pub name: String,
    /// Empty for what belongs to no container.
    pub container: String,
    pub text: Text,
}

impl<'a> Holder<'a> {
    /// One for each object that has or had this name.
    pub fn all(index: &'a Index, wanted: &ObjectName) -> Vec<Holder<'a>> {
        let renamed = index.formerly(&wanted.name).filter(|it| it.kind == wanted.kind).map(Definition::Manifest);
        let mut found: Vec<Definition> = index.named(&wanted.kind, &wanted.name).chain(renamed).collect();
        let is_there =
            |its: &str| its.is_empty() || wanted.namespace.as_deref().is_none_or(|namespace| namespace == its);
        found.retain(|it| it.namespace().is_none_or(is_there));
        found.sort_by_key(|it| (it.namespace(), it.name(), it.manifest().is_none()));
        found.dedup_by_key(|it| (it.namespace(), it.name()));
        found.into_iter().map(|definition| Holder { index, definition }).collect()
    }

    pub fn namespace(self) -> &'a str {
        self.definition.namespace().unwrap_or("")
    }

    pub fn subject(self) -> Subject {
        match self.definition.manifest() {
            Some(object) => object.subject(),
            None => Subject::new(self.definition.kind(), self.namespace(), self.definition.name()),
        }
    }

    pub fn title(self) -> String {
        self.subject().to_string()
    }

    /// `field` is the path for [`Place::Field`]. The error is the help for a container that is not there.
    pub fn contents(self, place: Place, container: Option<&str>, field: &str) -> Result<Contents, String> {
        let mut contents = Contents { span: self.definition.span(), ..Contents::default() };
        let mut add =
            |name: &str, text: Text| contents.items.push(Item { name: name.into(), container: String::new(), text });
        let is_secret = self.definition.kind() == "Secret";
        let written = |value: &Node, span: Span| Text { value: Some(value.clone()), span, is_secret };
        if place == Place::Key
            && let Lookup::Present(keys) =
                self.index.keys(self.definition.kind(), self.namespace(), self.definition.name())
        {
            for name in keys.names() {
                let span = if let Lookup::Present(span) = keys.find(name) { span.or(keys.span) } else { keys.span };
                add(name, Text { value: keys.value(name), span, is_secret });
            }
            return Ok(Contents { is_open: keys.open, ..contents });
        }
        let Some(object) = self.definition.manifest() else { return Ok(Contents { is_open: true, ..contents }) };
        let pod = self.index.pod(object);
        match place {
            Place::Field => select(&object.node, field).into_iter().for_each(|it| add(field, written(it, it.span))),
            Place::Annotation => {
                let all = [&object.node["metadata"]]
                    .into_iter()
                    .chain(pod.filter(|_| object.kind != "Pod").map(|it| it.metadata));
                for it in all.flat_map(|it| it["annotations"].entries()) {
                    add(&it.key, written(&it.value, it.key_span));
                }
            }
            Place::Volume => {
                let volumes = pod.iter().flat_map(|pod| pod.spec["volumes"].items()).map(|it| (&it["name"], it));
                let claims =
                    object.spec()["volumeClaimTemplates"].items().iter().map(|it| (&it["metadata"]["name"], it));
                for (name, volume) in volumes.chain(claims) {
                    add(name.text(), written(volume, name.span));
                }
            }
            Place::Key | Place::Env | Place::Flag | Place::Mount => {}
        }
        if place.is_in_a_container() || container.is_some() {
            let all: Vec<&Node> = pod.iter().flat_map(|pod| pod.containers()).collect();
            let chosen: Vec<&&Node> =
                all.iter().filter(|it| container.is_none_or(|name| it["name"].text() == name)).collect();
            let names = || all.iter().map(|it| it["name"].text());
            match (&chosen[..], container) {
                ([], _) if all.is_empty() => {
                    return Err("list a custom kind under `workloads` in .seaworthy.yaml, or use `field`".into());
                }
                ([], Some(name)) => {
                    return Err(typo::did_you_mean(name, names())
                        .unwrap_or_else(|| format!("it has: {}", wording::list(names()))));
                }
                ([only], _) => contents.span = only.span_of("name"),
                _ => {}
            }
            chosen.into_iter().for_each(|container| self.add_container(place, container, &mut contents));
        }
        Ok(contents)
    }

    /// Whether a variable comes from `envFrom`, and not from `env`.
    pub fn is_inherited(self, variable: &Item) -> bool {
        let containers =
            self.definition.manifest().and_then(|it| self.index.pod(it)).into_iter().flat_map(|it| it.containers());
        let mut own = containers.filter(|it| it["name"].text() == variable.container).flat_map(|it| it["env"].items());
        own.all(|entry| entry["name"].text() != variable.name)
    }

    fn add_container(self, place: Place, container: &Node, contents: &mut Contents) {
        let environment = || Environment::of(self.index, self.namespace(), container);
        let found: Vec<(String, Text)> = match place {
            Place::Env => {
                let environment = environment();
                contents.is_open |= environment.is_open();
                environment.variables.into_iter().map(|(name, text)| (name.into(), text)).collect()
            }
            Place::Flag => flags(container, &environment()),
            Place::Mount => {
                let mount = |it: &Node| Text { value: Some(it.clone()), span: it["mountPath"].span, is_secret: false };
                container["volumeMounts"].items().iter().map(|it| (it["mountPath"].text().into(), mount(it))).collect()
            }
            // With a container, a volume counts only if that mounts it.
            Place::Volume => {
                let mounted = container.all("volumeMounts.*.name");
                return contents.items.retain(|volume| mounted.iter().any(|name| name.text() == volume.name));
            }
            Place::Key | Place::Annotation | Place::Field => Vec::new(),
        };
        let container = container["name"].text();
        contents.items.extend(found.into_iter().map(|(name, text)| Item { name, container: container.into(), text }));
    }
}

/// `--a=1`, `--a 1`, and a bare `--a`, which is "true". They may stand in a script.
fn flags(container: &Node, environment: &Environment) -> Vec<(String, Text)> {
    let mut words: Vec<(&str, Span, bool)> = Vec::new();
    let mut follows_a_shell = false;
    for word in container["command"].items().iter().chain(container["args"].items()) {
        let text = word.text();
        if follows_a_shell && !text.starts_with('-') {
            // The shell's own `-c` is no flag of the program.
            words.clear();
            words.extend(text.split_whitespace().filter(|it| *it != "\\").map(|it| (it, word.span, true)));
        } else {
            words.push((text, word.span, false));
        }
        follows_a_shell = matches!(text.rsplit('/').next(), Some("sh" | "bash" | "ash" | "dash"))
            || (follows_a_shell && text.starts_with('-'));
    }
    let is_flag = |word: &str| word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic);
    let mut found = Vec::new();
    for (position, &(word, span, is_script)) in words.iter().enumerate().filter(|(_, word)| is_flag(word.0)) {
        let next =
            words.get(position + 1).filter(|next| !is_flag(next.0) && !["--", "&&", "||", "|"].contains(&next.0));
        let (name, value, value_span) = match (word.split_once('='), next) {
            (Some((name, value)), _) => (name, value, span),
            (None, Some(next)) => (word, next.0, next.1),
            (None, None) => (word, "true", span),
        };
        let unquoted =
            ['"', '\''].iter().find_map(|it| value.strip_prefix(*it)?.strip_suffix(*it)).filter(|_| is_script);
        let mut text = environment.expand(&Node::string(unquoted.unwrap_or(value), value_span));
        text.value.take_if(|it| is_script && it.text().contains(['$', '"', '\'', '`', ';']));
        found.push((name.to_owned(), Text { span, ..text }));
    }
    found
}

/// What a path leads to: `spec.ports.0.port`, `spec.ports[name=http].port`, `labels.[a.io/b]`, or a JSON pointer.
pub fn select<'a>(root: &'a Node, path: &str) -> Vec<&'a Node> {
    if path.starts_with('/') {
        return root.pointer(path).into_iter().collect();
    }
    let mut found = vec![root];
    let mut rest = path.trim_start_matches('.');
    while !rest.is_empty() {
        let bracketed = rest.strip_prefix('[').map(|inner| inner.split_once(']').unwrap_or((inner, "")));
        let (step, after) = bracketed.unwrap_or_else(|| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())));
        let follow = |node: &'a Node| -> Vec<&'a Node> {
            match (node.as_list(), step.split_once('=')) {
                _ if step == "*" => node.children().collect(),
                (Some(items), Some((key, value))) => items.iter().filter(|item| item[key].text() == value).collect(),
                (Some(items), None) => step.parse().ok().and_then(|at: usize| items.get(at)).into_iter().collect(),
                (None, _) => node.get(step.trim_matches(['"', '\''])).into_iter().collect(),
            }
        };
        (found, rest) = (found.into_iter().flat_map(follow).collect(), after.trim_start_matches('.'));
    }
    found.retain(|node| !node.is_null());
    found
}
