//! A container's variables, as the kubelet puts them together.

use std::collections::BTreeMap;
use std::ops::Range;

use smol_str::SmolStr;

use super::{Cause, Index, Lookup, Site, title};
use crate::base::source::Span;
use crate::base::yaml::Node;

/// Variables that each hold the one before twice could fill the memory.
const MAX_BYTES: usize = 1 << 16;

/// The value of a variable or a key.
#[derive(Clone, Debug, Default)]
pub struct Text {
    /// None if it is only known at run time.
    pub value: Option<Node>,
    /// Where it is named.
    pub span: Span,
    /// All or part of it comes from a Secret.
    pub is_secret: bool,
}

#[derive(Debug, Default)]
pub struct Environment {
    pub variables: BTreeMap<SmolStr, Text>,
    /// The prefixes of the `envFrom` sources whose keys are not all known, each with the reason.
    open_prefixes: Vec<(SmolStr, Cause)>,
}

impl Environment {
    pub fn of(index: &Index, namespace: &str, container: &Node) -> Environment {
        let mut environment = Environment::inherited(index, namespace, container);
        for variable in container["env"].items() {
            environment.set(index, namespace, variable);
        }
        environment
    }

    /// What `envFrom` gives, which is there before the first entry of `env`.
    pub fn inherited(index: &Index, namespace: &str, container: &Node) -> Environment {
        let mut environment = Environment::default();
        for source in container["envFrom"].items() {
            let (kind, from) =
                source.get("secretRef").map_or(("ConfigMap", &source["configMapRef"]), |it| ("Secret", it));
            let prefix = source["prefix"].text();
            let name = from["name"].text();
            let keys = match index.keys(kind, namespace, name) {
                Lookup::Present(keys) => keys,
                Lookup::Unknown(cause) => {
                    environment.open_prefixes.push((prefix.into(), cause));
                    continue;
                }
                Lookup::Absent => {
                    let site = Site { title: title(kind, namespace, name), span: from["name"].span };
                    environment.open_prefixes.push((prefix.into(), Cause::OpenKeys(site)));
                    continue;
                }
            };
            let has_pattern = keys.known.iter().any(|key| key.value.contains(['$', '{', '*']));
            let cause = keys.why_there_may_be_more().or_else(|| has_pattern.then(|| Cause::OpenKeys(keys.site())));
            environment.open_prefixes.extend(cause.map(|cause| (prefix.into(), cause)));
            for key in &keys.known {
                let text = Text { value: keys.value(&key.value), span: key.span, is_secret: kind == "Secret" };
                environment.variables.insert([prefix, &key.value].into_iter().collect(), text);
            }
        }
        environment
    }

    /// Adds one entry of `env`.
    pub fn set(&mut self, index: &Index, namespace: &str, variable: &Node) {
        let from = &variable["valueFrom"];
        let span = variable.span_of("name");
        let text = match (from.get("secretKeyRef"), from.get("configMapKeyRef")) {
            (Some(selector), _) => {
                Text { value: selected_value(index, "Secret", namespace, selector), span, is_secret: true }
            }
            (_, Some(selector)) => {
                Text { value: selected_value(index, "ConfigMap", namespace, selector), span, is_secret: false }
            }
            _ if from.is_null() => Text { span, ..self.expand(&variable["value"]) },
            _ => Text { span, ..Text::default() },
        };
        self.variables.insert(variable["name"].text().into(), text);
    }

    /// Whether there may be other variables.
    pub fn is_open(&self) -> bool {
        !self.open_prefixes.is_empty()
    }

    pub fn find(&self, name: &str) -> Lookup<&Text> {
        if let Some(text) = self.variables.get(name) {
            return Lookup::Present(text);
        }
        let open = self.open_prefixes.iter().find(|(prefix, _)| name.starts_with(prefix.as_str()));
        open.map_or(Lookup::Absent, |(_, cause)| Lookup::Unknown(cause.clone()))
    }

    /// `written` with each `$(NAME)` filled in.
    pub fn expand(&self, written: &Node) -> Text {
        let source = written.text();
        let mut text = Text { span: written.span, ..Text::default() };
        if !source.contains('$') {
            let value = if written.is_null() { Node::string("", written.span) } else { written.clone() };
            return Text { value: Some(value), ..text };
        }
        let mut expanded = String::new();
        let mut at = 0;
        for (name, range) in variables_in(source) {
            let Lookup::Present(Text { value: Some(value), is_secret, .. }) = self.find(name) else { return text };
            if expanded.len() > MAX_BYTES {
                return text;
            }
            expanded.extend([&source[at..range.start].replace("$$", "$"), value.text()]);
            at = range.end;
            text.is_secret |= *is_secret;
        }
        Text { value: Some(Node::string(expanded + &source[at..].replace("$$", "$"), written.span)), ..text }
    }
}

/// `selector` is a `secretKeyRef` or a `configMapKeyRef`.
fn selected_value(index: &Index, kind: &str, namespace: &str, selector: &Node) -> Option<Node> {
    match index.keys(kind, namespace, selector["name"].text()) {
        Lookup::Present(keys) => keys.value(selector["key"].text()),
        Lookup::Absent | Lookup::Unknown(_) => None,
    }
}

/// Each `$(NAME)` that the kubelet tries to fill in, with its place. `$$` is a `$`.
pub fn variables_in(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find('$')?;
            let rest = &text[start + 1..];
            if let Some(inner) = rest.strip_prefix('(') {
                let name = inner.split_once(')')?.0;
                at = start + name.len() + 3;
                return Some((name, start..at));
            }
            at = start + 1 + usize::from(rest.starts_with('$'));
        }
    })
}
