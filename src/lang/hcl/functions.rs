//! The functions of Terraform that names, values and manifests are built with. The result of any other is unknown.

use std::sync::Arc;

use hcl_edit::expr::FuncCall;

use super::eval::{Place, Scope, UNKNOWN, is_unknown, literal, number, pairs};
use super::template::MAX_TEXT_BYTES;
use crate::base::base64;
use crate::base::source::{File, Span, path};
use crate::base::yaml::{self, Layout, Node};

impl Scope<'_> {
    /// None if the result is unknown.
    pub(super) fn call(&self, place: &Place, call: &FuncCall, span: Span) -> Option<Node> {
        let mut arguments: Vec<Node> = call.args.iter().map(|argument| self.value(place, argument)).collect();
        if call.args.expand_final() {
            let last = arguments.pop()?;
            arguments.extend_from_slice(last.as_list()?);
        }
        if let Some(result) = self.functions.and_then(|functions| functions(call.name.name.as_str(), &arguments, span))
        {
            return Some(result);
        }
        match (call.name.name.as_str(), &arguments[..]) {
            ("file", [name]) => self.read(name).map(|file| Node::string(&*file.text, file.whole())),
            ("templatefile", [name, variables]) => self.template_file(&*self.read(name)?, variables),
            ("yamlencode", [tree]) => Some(self.encode(yaml::emit(tree, Layout::Standard), tree, span)),
            ("jsonencode", [tree]) => Some(self.encode(tree.to_go_json(), tree, span)),
            ("yamldecode" | "jsondecode", [text]) => self.decode(text),
            (name, arguments) => of_collections(name, arguments, span).or_else(|| {
                let text = of_strings(name, arguments).filter(|text| text.len() <= MAX_TEXT_BYTES)?;
                Some(Node::string(text, span))
            }),
        }
    }

    fn read(&self, name: &Node) -> Option<Arc<File>> {
        self.files.read(&path::join(self.root, name.as_str()?)).ok()
    }

    fn template_file(&self, file: &File, variables: &Node) -> Option<Node> {
        let template = hcl_edit::parser::parse_template(&file.text).ok()?;
        let names = variables.entries().iter().map(|entry| (entry.key.to_string(), entry.value.clone())).collect();
        Some(self.template(&Place { file, names }, template.iter(), None, file.whole()))
    }

    fn encode(&self, text: String, tree: &Node, span: Span) -> Node {
        let is_known = !is_unknown(tree) && text.len() <= MAX_TEXT_BYTES;
        let text = Node::string(if is_known { &text } else { UNKNOWN }, span);
        self.encoded.borrow_mut().push((text.clone(), tree.clone()));
        text
    }

    fn decode(&self, text: &Node) -> Option<Node> {
        self.decoded(text).or_else(|| {
            let parsed = yaml::parse_embedded(self.files, text);
            parsed.documents.first().filter(|_| parsed.problems.is_empty()).map(yaml::Document::data)
        })
    }
}

fn of_collections(name: &str, arguments: &[Node], span: Span) -> Option<Node> {
    Some(match (name, arguments) {
        ("toset" | "tolist" | "tomap" | "sensitive" | "nonsensitive", [value]) => value.clone(),
        // An attribute that is missing and one that only a plan has look alike, so `try` never falls back.
        ("try", [first, ..]) => first.clone(),
        ("coalesce", _) => arguments.iter().find(|value| !value.is_null() && value.as_str() != Some(""))?.clone(),
        ("lookup", [map, key, rest @ ..]) if !is_unknown(key) => {
            map.as_map()?.get(key.text()).or(rest.first())?.clone()
        }
        ("merge", _) => {
            let mut merged = Node::map(Vec::new(), span);
            for map in arguments.iter().filter(|map| !map.is_null()) {
                for entry in &map.as_map()?.0 {
                    merged.make_map(&[], span).insert(entry.clone());
                }
            }
            merged
        }
        ("concat", _) => {
            let lists: Vec<&[Node]> = arguments.iter().map(Node::as_list).collect::<Option<_>>()?;
            Some(Node::list(lists.concat(), span)).filter(|list| !list.is_huge())?
        }
        ("compact", [list]) => {
            Node::list(list.as_list()?.iter().filter(|item| !item.is_null() && !item.text().is_empty()).cloned(), span)
        }
        ("keys", [map]) => Node::list(pairs(map)?.into_iter().map(|(key, _)| key), span),
        ("values", [map]) => Node::list(pairs(map)?.into_iter().map(|(_, value)| value), span),
        ("length", [collection]) => literal(pairs(collection)?.len(), span),
        ("tonumber", [value]) => literal(number(value)?, span),
        _ => return None,
    })
}

/// A part that is unknown stays as it is. A function that would alter it has an unknown result.
fn of_strings(name: &str, arguments: &[Node]) -> Option<String> {
    let texts: Vec<&str> = arguments.iter().map(Node::text).collect();
    let are_known = arguments.iter().all(|argument| argument.as_scalar().is_some() && !is_unknown(argument));
    Some(match (name, &texts[..]) {
        ("tostring" | "abspath", [text]) if !arguments[0].is_null() => (*text).to_owned(),
        ("lower", [text]) => text.to_lowercase(),
        ("trimspace", [text]) => text.trim().to_owned(),
        ("chomp", [text]) => text.trim_end_matches(['\r', '\n']).to_owned(),
        ("indent", [width, text]) => text.replace('\n', &format!("\n{}", " ".repeat(width.parse::<u8>().ok()?.into()))),
        ("join", [separator, _]) => {
            let items: Vec<&str> = arguments[1].as_list()?.iter().map(Node::text).collect();
            (items.len() * separator.len() <= MAX_TEXT_BYTES).then(|| items.join(separator))?
        }
        ("format", [pattern, values @ ..]) => format(pattern, values)?,
        _ if !are_known => return None,
        ("dirname", [text]) => text.rsplit_once('/').map_or(".", |(directory, _)| directory).to_owned(),
        ("basename", [text]) => text.trim_end_matches('/').rsplit('/').next()?.to_owned(),
        ("upper", [text]) => text.to_uppercase(),
        ("base64encode", [text]) => base64::encode(text),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text).to_owned(),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text).to_owned(),
        // Between slashes, the second argument is a regular expression.
        ("replace", [text, old, new]) if !(old.len() > 1 && old.starts_with('/') && old.ends_with('/')) => {
            (text.matches(old).count() * new.len() <= MAX_TEXT_BYTES).then(|| text.replace(old, new))?
        }
        _ => return None,
    })
}

/// None for any verb but `%s`, `%d`, `%v` and `%%`.
fn format(pattern: &str, values: &[&str]) -> Option<String> {
    let mut values = values.iter();
    let mut text = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '%' => match characters.next()? {
                '%' => text.push('%'),
                's' | 'd' | 'v' => text.push_str(values.next()?),
                _ => return None,
            },
            other => text.push(other),
        }
    }
    Some(text)
}
