//! The variables of a rule, and `{{ … }}` in its text.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::base::{placeholder, text};
use crate::kube::image::Reference;
use crate::lang::jmespath::{self, Error, Outcome, PLACEHOLDER, boolean, known, list, number, string, unknown};
use crate::model::admission::request::{self, Operation, Request};

/// How many variables one text may have, those that its values bring in too.
const MAX_VARIABLES: usize = 200;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Where the variables are that have no other in them. A backslash before one makes it text.
pub fn variables_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\{\{(?:\{[^{}]*\}|[^{}])*\}\}").expect("the pattern is valid"));
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let found = VARIABLE.find_at(text.as_bytes(), from)?.range();
            let is_escaped = text[..found.start].ends_with('\\');
            from = if is_escaped { found.start + 1 } else { found.end };
            if !is_escaped {
                return Some(found);
            }
        }
    })
}

#[derive(Clone)]
pub struct Context<'a> {
    request: &'a Request<'a>,
    /// The request's object, or the pod in it.
    object: Node,
    /// Set up when they are first needed. Most rules have none.
    variables: OnceCell<Node>,
    /// The names that a test gives values for, which no entry of `context` replaces.
    given: Vec<&'a str>,
    /// How many `foreach` lie around the rule's current part.
    depth: usize,
}

impl<'a> Context<'a> {
    /// `object` is the request's, or the pod in it.
    pub fn new(request: &'a Request<'a>, object: &Node, policy: &str, rule: &Node) -> Context<'a> {
        let mut context =
            Context { request, object: object.clone(), variables: OnceCell::new(), given: Vec::new(), depth: 0 };
        if let Some(given) = &request.given {
            let of_rule = &given.values[&format!("{policy}/{}", rule["name"].text())];
            for entry in given.values[policy].entries().iter().chain(of_rule.entries()) {
                context.set(&entry.key, entry.value.clone());
                context.given.extend(entry.key.split('.').next());
            }
        }
        context
    }

    fn variables(&self) -> &Node {
        self.variables.get_or_init(|| built_in_variables(self.request, &self.object))
    }

    /// Dots in `name` lead into maps.
    fn set(&mut self, name: &str, value: Node) {
        let keys: Vec<&str> = name.split('.').map(|key| key.trim_matches('"')).collect();
        if let Some((last, parents)) = keys.split_last() {
            let mut variables = self.variables.take().unwrap_or_else(|| built_in_variables(self.request, &self.object));
            variables.make_map(parents, Span::NONE).set(*last, value);
            self.variables = variables.into();
        }
    }

    pub fn query(&self, query: &str) -> Outcome<Node> {
        match query.trim() {
            "@" => Err(Error::Unknown("it uses `{{@}}`, which is not built in")),
            query if placeholder::is_filled_by_deployer(query) => Err(PLACEHOLDER),
            query => jmespath::search(query, self.variables()),
        }
    }

    /// The context inside a `foreach`, for one item of its list.
    pub fn with_element(&self, element: &Node, position: usize) -> Context<'a> {
        let mut inner = Context { depth: self.depth + 1, ..self.clone() };
        for suffix in [String::new(), self.depth.to_string()] {
            inner.set(&format!("element{suffix}"), element.clone());
            inner.set(&format!("elementIndex{suffix}"), number(position as f64));
        }
        inner
    }

    /// The items that a `foreach` goes over.
    pub fn elements(&self, foreach: &Node) -> Outcome<Vec<Node>> {
        match self.query(foreach["list"].text()) {
            Err(Error::NoKey(_)) => Ok(Vec::new()),
            Ok(node) if jmespath::is_unknown(&node) => Err(PLACEHOLDER),
            found => found.map(|node| node.as_list().map_or_else(|| vec![node.clone()], <[Node]>::to_vec)),
        }
    }

    /// Kyverno loads an entry when it is first used. So one that fails is left unset, and fails only what reads it.
    pub fn load(&mut self, entries: &Node) {
        for entry in entries.items() {
            let name = entry["name"].text();
            match self.value_of(entry) {
                _ if self.given.contains(&name) => {}
                Ok(value) => self.set(name, value),
                Err(Error::Unknown(_)) => self.set(name, unknown()),
                Err(_) => {}
            }
        }
    }

    fn value_of(&self, entry: &Node) -> Outcome<Node> {
        let text = |node: &Node| Ok(known(&self.substitute(node)?)?.text().to_owned());
        let (source, data) = if let Some(variable) = entry.get("variable") {
            (
                variable,
                variable.get("value").map_or_else(|| Ok(self.variables().clone()), |value| self.substitute(value)),
            )
        } else if let Some(map) = entry.get("configMap") {
            let namespace =
                Some(text(&map["namespace"])?).filter(|it| !it.is_empty()).unwrap_or_else(|| "default".to_owned());
            let found = request::stored(self.request, "", "configmaps", &namespace, &text(&map["name"])?);
            return Ok(found.ok_or(PLACEHOLDER)?.node.clone());
        } else {
            let call =
                entry.get("apiCall").filter(|call| matches!(call["method"].text(), "" | "GET")).ok_or(PLACEHOLDER)?;
            (call, self.answer(&text(&call["urlPath"])?).ok_or(PLACEHOLDER))
        };
        let value = match source.get("jmesPath") {
            Some(query) => data.and_then(|data| jmespath::search(&text(query)?, &data)),
            None => data,
        };
        match (value, source.get("default")) {
            (Err(Error::Unknown(reason)), _) => Err(Error::Unknown(reason)),
            (Ok(value), _) if !value.is_null() => Ok(value),
            (_, Some(default)) => self.substitute(default),
            (value, None) => value,
        }
    }

    /// What the API server answers to a GET of `path`, as far as the target decides that.
    fn answer(&self, path: &str) -> Option<Node> {
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (group, rest) = match &parts[..] {
            _ if path.contains('?') => return None,
            ["api", _, rest @ ..] => ("", rest),
            ["apis", group, _, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            rest => ("", rest),
        };
        match rest {
            [plural] => {
                let items = request::listed(self.request, group, plural, namespace)?.into_iter().map(stored);
                Some(Node::fields([("items", list(items))], Span::NONE))
            }
            [plural, name] => request::stored(self.request, group, plural, namespace, name).map(stored),
            _ => None,
        }
    }

    /// Fills in the variables in all the keys and strings of `node`.
    pub fn substitute(&self, node: &Node) -> Outcome<Node> {
        match &node.value {
            _ if !may_need_filling(node) => Ok(node.clone()),
            Value::Scalar(_) => self.fill(node.text(), node.span),
            Value::List(items) => {
                Ok(Node::list(items.iter().map(|item| self.substitute(item)).collect::<Outcome<Vec<_>>>()?, node.span))
            }
            Value::Map(map) => {
                let entries = map.0.iter().map(|entry| {
                    let key = Node::string(entry.key.clone(), Span::NONE);
                    let key = known(&self.substitute(&key)?)?.text().into();
                    Ok(Entry { key, key_span: entry.key_span, value: self.substitute(&entry.value)? })
                });
                Ok(Node::map(entries.collect::<Outcome<Vec<_>>>()?, node.span))
            }
        }
    }

    /// A text that is one variable becomes its value, of whatever type.
    fn fill(&self, text: &str, span: Span) -> Outcome<Node> {
        let mut text = text.to_owned();
        for _ in 0..MAX_VARIABLES {
            let Some(found) = variables_in(&text).next() else {
                return Ok(Node::string(text.replace("\\{{", "{{"), span));
            };
            let query = text[found.start + 2..found.end - 2].trim();
            let is_shallow = query.starts_with('-');
            let value = self.query(query.trim_start_matches('-'))?;
            if found.len() == text.len() {
                return Ok(value);
            }
            let printed = value.as_string().map_or_else(|| value.to_go_json(), str::to_owned);
            text.replace_range(found, &if is_shallow { printed.replace("{{", "\\{{") } else { printed });
            if text.len() > MAX_TEXT_BYTES {
                break;
            }
        }
        Err(Error::Unknown("a text has more variables than are followed"))
    }
}

/// Whether a variable or, in a key, a placeholder may be anywhere in `node`. What has neither is shared, not copied.
fn may_need_filling(node: &Node) -> bool {
    let is_open = |key: &str| text::contains_short(key, b"{{") || placeholder::is_filled_by_deployer(key);
    text::contains_short(node.text(), b"{{") || node.keys().any(is_open) || node.children().any(may_need_filling)
}

/// An object with what the server adds to its metadata, as far as policies ask for it.
fn stored(object: &crate::model::Object) -> Node {
    let mut node = object.node.clone();
    if !object.namespace.is_empty() {
        node.make_map(&["metadata"], Span::NONE).set("namespace", string(&object.namespace));
    }
    node.make_map(&[], Span::NONE).set("status", unknown());
    node
}

fn built_in_variables(request: &Request, object: &Node) -> Node {
    let user = request.given.as_ref().map(|given| given.user["username"].text());
    let account = user
        .map(|user| user.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':')).unwrap_or_default());
    fields([
        ("request", request_of(request, object)),
        ("images", images_of(object)),
        ("serviceAccountNamespace", account.map_or_else(unknown, |(namespace, _)| string(namespace))),
        ("serviceAccountName", account.map_or_else(unknown, |(_, name)| string(name))),
    ])
}

fn request_of(request: &Request, object: &Node) -> Node {
    let typed = |key, name: &str| {
        fields([("group", string(request.group)), ("version", string(request.version)), (key, string(name))])
    };
    let kind = typed("kind", request.kind);
    let resource = typed("resource", &request.plurals[0]);
    let operation = request.operation();
    let given = |key: &str| request.given.as_ref().map_or_else(unknown, |given| given.user[key].clone());
    let namespace =
        if request.kind == "Namespace" { request.name() } else { request.object()["metadata"]["namespace"].text() };
    fields([
        ("object", object.clone()),
        ("oldObject", if operation == Operation::Create { Node::default() } else { object.clone() }),
        ("operation", string(operation.name())),
        ("name", string(request.name())),
        ("namespace", string(namespace)),
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("dryRun", boolean(false)),
        ("uid", unknown()),
        ("userInfo", request.given.as_ref().map_or_else(unknown, |given| given.user.clone())),
        ("roles", given("roles")),
        ("clusterRoles", given("clusterRoles")),
    ])
}

/// A map whose keys need no copying.
fn fields<const N: usize>(fields: [(&'static str, Node); N]) -> Node {
    Node::fields(fields.map(|(key, value)| (SmolStr::new_static(key), value)), Span::NONE)
}

/// The variable `images`: for each list of containers, the parts of each container's image.
fn images_of(object: &Node) -> Node {
    let spec = crate::kube::pods::of(object).map_or(&object["spec"], |pod| pod.spec);
    let parts_of = |image: &Node| {
        let Some(parts) = Reference::parse(image.text()) else { return unknown() };
        let with_tag = format!("{}/{}:{}", parts.registry, parts.path, parts.tag_or_default());
        let fields = [
            ("registry", parts.registry),
            ("path", parts.path),
            ("name", parts.path.rsplit('/').next().unwrap_or_default()),
            ("tag", parts.tag_or_default()),
            ("digest", parts.digest),
            ("reference", &parts.to_string()),
            ("referenceWithTag", &with_tag),
        ];
        let filled = fields.into_iter().filter(|(_, text)| !text.is_empty());
        Node::fields(filled.map(|(key, text)| (key, Node::string(text, image.span))), image.span)
    };
    let lists = ["containers", "initContainers", "ephemeralContainers"]
        .into_iter()
        .filter(|key| !spec[*key].items().is_empty());
    let by_name = |key: &str| {
        Node::fields(spec[key].items().iter().map(|it| (it["name"].text(), parts_of(&it["image"]))), Span::NONE)
    };
    Node::fields(lists.map(|key| (key, by_name(key))), Span::NONE)
}
