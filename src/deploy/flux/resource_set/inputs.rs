//! The sets of inputs that a ResourceSet's templates are run with (internal/inputs of the Flux Operator 0.58).

use crate::base::placeholder::UNKNOWN;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::flux::api::OPERATOR_GROUP;
use crate::kube::selector::Selector;
use crate::model::{Index, Object};

pub const PROVIDER: &str = "ResourceSetInputProvider";

/// The operator's own limit.
const MAX_PERMUTATIONS: usize = 10_000;

pub struct Inputs {
    pub sets: Vec<Input>,
    /// Why the cluster has other inputs than these, if it does.
    pub incomplete: Option<(String, Span)>,
}

#[derive(Clone, Default)]
pub struct Input {
    pub values: Node,
    /// A provider adds values that only it knows, such as the name of a branch.
    pub is_open: bool,
}

impl Inputs {
    pub fn of(index: &Index, set: &Object) -> Inputs {
        let spec = set.spec();
        let own =
            spec["inputs"].items().iter().map(|values| Input { values: with_provider(values, set), is_open: false });
        let mut by_provider = vec![(set.name.as_str(), own.collect::<Vec<_>>())];
        let mut incomplete = None;
        let mut providers = Vec::new();
        for entry in spec["inputsFrom"].items() {
            let found = providers_for(index, set, entry);
            if found.is_empty() {
                incomplete = Some(("its provider is not in the repository".to_owned(), entry.span));
                by_provider.push((
                    entry["name"].text(),
                    vec![Input { values: Node::map(Vec::new(), entry.span), is_open: true }],
                ));
            }
            providers.extend(found);
        }
        providers.sort_by_key(|provider| &provider.name);
        providers.dedup_by_key(|provider| &provider.name);
        for provider in providers {
            let source = provider.spec()["type"].text();
            let is_open = source != "Static";
            if is_open {
                incomplete = Some((format!("a provider of the type {source} asks a server for them"), provider.span()));
            }
            let mut values = with_provider(&provider.spec()["defaultValues"], provider);
            values.make_map(&[], provider.span()).set("id", Node::string(UNKNOWN, provider.span()));
            by_provider.push((&provider.name, vec![Input { values, is_open }]));
        }

        let mut sets: Vec<Input> = match spec["inputStrategy"]["name"].text() {
            "Permute" => permute(&by_provider, spec.span),
            _ => by_provider.into_iter().flat_map(|(_, inputs)| inputs).collect(),
        };
        if sets.is_empty() {
            sets.push(Input { values: Node::map(Vec::new(), spec.span), is_open: false });
        }
        Inputs { sets, incomplete }
    }
}

fn providers_for<'a>(index: &'a Index, set: &Object, entry: &Node) -> Vec<&'a Object> {
    let beside = index.of_kind(OPERATOR_GROUP, PROVIDER).filter(|provider| provider.namespace == set.namespace);
    let selector = Selector::from_node(&entry["selector"]);
    let wanted = beside.filter(|provider| match entry["name"].non_empty() {
        Some(name) => provider.name == name,
        None => selector.matches(&provider.node["metadata"]["labels"]),
    });
    wanted.collect()
}

fn with_provider(values: &Node, provider: &Object) -> Node {
    let span = provider.span();
    let fields = [
        ("apiVersion", provider.api_version()),
        ("kind", &provider.kind),
        ("name", &provider.name),
        ("namespace", &provider.namespace),
    ];
    let mut values = values.clone();
    values
        .make_map(&[], span)
        .set("provider", Node::fields(fields.map(|(key, text)| (key, Node::string(text, span))), span));
    values
}

/// One set for each way to take one input of every provider, each under the name of its provider.
fn permute(by_provider: &[(&str, Vec<Input>)], span: Span) -> Vec<Input> {
    let mut sets = vec![Input { values: Node::fields([("id", Node::string(UNKNOWN, span))], span), is_open: false }];
    for (name, inputs) in by_provider.iter().filter(|(_, inputs)| !inputs.is_empty()) {
        let name = name.to_lowercase();
        let words: Vec<&str> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let pairs = sets.iter().flat_map(|set| inputs.iter().map(move |input| (set, input)));
        let combined = pairs.take(MAX_PERMUTATIONS).map(|(set, input)| {
            let mut values = set.values.clone();
            values.make_map(&[], span).set(words.join("_"), input.values.clone());
            Input { values, is_open: set.is_open || input.is_open }
        });
        sets = combined.collect();
    }
    sets
}
