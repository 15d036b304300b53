//! A label, an annotation or a value is a typo for a name that Kubernetes or a controller looks for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::annotation_values;
use crate::analysis::Analysis;
use crate::base::config::{KindName, Many};
use crate::base::diagnostic::{Finding, Fix};
use crate::base::source::Span;
use crate::base::yaml::{self, Node};
use crate::base::{placeholder, typo};
use crate::kube::pods::Pod;
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/misspelt-name",
    page: include_str!("../../../rules/refs/misspelt-name.md"),
    check: Check::Target(check),
};

/// The fields of a pod whose values are the keys of a node's labels or taints, apart from those of affinities to pods.
const NODE_KEYS: [&str; 4] = [
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.*.matchExpressions.*.key",
    "affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.*.preference.matchExpressions.*.key",
    "tolerations.*.key",
    "topologySpreadConstraints.*.topologyKey",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    keys: BTreeMap<String, Vec<String>>,
    values: Vec<ValueRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ValueRow {
    from: Many<KindName>,
    at: Many<String>,
    names: BTreeSet<String>,
    #[serde(default)]
    assigns: bool,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/well-known-names.yaml")));

/// The keys of the table, each with its domain.
static KEYS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    TABLE.keys.iter().flat_map(|(domain, names)| names.iter().map(move |name| format!("{domain}/{name}"))).collect()
});

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let refused: FxHashSet<Span> = analysis.violations(target).map(|(_, violation)| violation.span).collect();
    // Most objects have the same few keys.
    let mut meant_keys: FxHashMap<&str, Option<&str>> = FxHashMap::default();
    for object in target.index.objects() {
        let mut report = |written: &str, span: Span, meant: Option<&str>| {
            output.add_all(meant.filter(|_| !refused.contains(&span)).map(|it| finding(object, written, span, it)));
        };
        for (key, span) in keys_of(&target.index, object).into_iter().filter(|(key, _)| key.contains('/')) {
            report(key, span, *meant_keys.entry(key).or_insert_with(|| meant(key, &KEYS)));
        }
        for row in TABLE.values.iter().filter(|row| row.from.iter().any(|it| it.matches(&object.group, &object.kind))) {
            for value in row.at.iter().flat_map(|path| object.node.all(path)) {
                let name = value.text().split('=').next().unwrap_or_default();
                report(name, value.span, meant(name, &row.names));
                report(value.text(), value.span, row.meant_assignment(value.text()).as_deref());
            }
        }
        output.add_all(annotation_values::unknown_in(object));
    }
}

impl ValueRow {
    /// `CreateNamespace=true`, for the name alone, for `CreateNamespace: true` and for `CreateNamespace=True`.
    fn meant_assignment(&self, written: &str) -> Option<String> {
        let (name, value) = written.split_once(['=', ':']).unwrap_or((written, "true"));
        let is_known = self.assigns && self.names.contains(name.trim()) && !placeholder::is_unknown_text(value);
        let meant = is_known.then(|| format!("{}={}", name.trim(), value.trim().to_lowercase()))?;
        (meant != written).then_some(meant)
    }
}

/// The keys of the labels and annotations that an object has, and of those that its pods ask of nodes.
fn keys_of<'a>(index: &Index, object: &'a Object) -> Vec<(&'a str, Span)> {
    let pod = index.pod(object);
    let of_template = pod.filter(|_| !object.is("", "Pod")).map(|pod| pod.metadata);
    let metadata = std::iter::once(&object.node["metadata"]).chain(of_template);
    let maps = metadata.flat_map(|metadata| [&metadata["labels"], &metadata["annotations"]]);
    let entries = maps.chain(pod.map(|pod| &pod.spec["nodeSelector"])).flat_map(Node::entries);
    let values = pod.into_iter().flat_map(node_keys).map(|value| (value.text(), value.span));
    entries.map(|entry| (entry.key.as_str(), entry.key_span)).chain(values).collect()
}

fn node_keys(pod: Pod<'_>) -> impl Iterator<Item = &Node> {
    let of_terms = pod.affinity_terms().map(|term| &term["topologyKey"]);
    NODE_KEYS.iter().flat_map(move |path| pod.spec.all(path)).chain(of_terms)
}

/// The known name that `written` is a typo for. A number makes another name, as in `hostname2`.
fn meant<'a>(written: &str, known: &'a BTreeSet<String>) -> Option<&'a str> {
    if known.contains(written) {
        return None;
    }
    let has_same_digits = |name: &str| name.matches(char::is_numeric).eq(written.matches(char::is_numeric));
    known.iter().map(String::as_str).find(|name| typo::is_typo(written, name) && has_same_digits(name))
}

fn finding(object: &Object, written: &str, span: Span, meant: &str) -> Finding {
    Finding::warning(span.or(object.span()), format!("{} has `{written}`, which is not `{meant}`", object.title()))
        .about(object.subject())
        .key("misspelt", &[written])
        .cause(written)
        .grouped_by(written)
        .caption("nothing looks for this name")
        .help(format!("did you mean `{meant}`?"))
        .fix(Fix::guess(span, written, Some(meant)))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn misspelt(object: &str) -> Vec<String> {
        let found = check(&format!("#- a.yaml\n{object}\n"));
        let lines = found.lines().filter(|line| line.contains("[refs/misspelt-name]"));
        lines.map(|line| line.split('`').nth(1).unwrap().to_owned()).collect()
    }

    fn pod(metadata: &str, spec: &str) -> String {
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, {metadata}}}, \
             spec: {{containers: [{{name: a, image: a}}], {spec}}}}}"
        )
    }

    #[test]
    fn a_key_is_found_in_metadata_and_in_what_a_pod_asks_of_nodes() {
        let term = "[{topologyKey: kubernetes.io/hostame}]";
        let affinity =
            format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {term}}}}}");
        assert_eq!(misspelt(&pod("", &affinity)), ["kubernetes.io/hostame"]);
        assert_eq!(misspelt(&pod("", "nodeSelector: {kubernetes.io/OS: linux}")), ["kubernetes.io/OS"]);
        assert_eq!(
            misspelt(&pod("annotations: {argocd.argoproj.io/sync-option: a}", "")),
            ["argocd.argoproj.io/sync-option"]
        );
        assert_eq!(misspelt(&pod("annotations: {helm.sh/hook-weight: '1', kubernetes.io/os2: a}", "")), [""; 0]);
    }

    #[test]
    fn a_value_is_compared_with_those_of_its_field() {
        let secret = |kind: &str| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, type: {kind}}}");
        assert_eq!(misspelt(&secret("kuernetes.io/tls")), ["kuernetes.io/tls"]);
        assert_eq!(misspelt(&secret("example.com/tls")), [""; 0]);
        let application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a},\n \
                           spec: {syncPolicy: {syncOptions: [CreateNamespaces=true, Replace=true]}}}";
        assert_eq!(misspelt(application), ["CreateNamespaces"]);
        for option in ["Replace", "Replace=True", "Replace: true"] {
            let written = application.replace("CreateNamespaces=true, Replace=true", &format!("'{option}'"));
            assert_eq!(misspelt(&written), [option]);
        }
    }

    #[test]
    fn a_name_that_the_schema_refuses_is_reported_once() {
        let pod = pod("labels: {'helm.sh/hook ': a}", "");
        let found = check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a.yaml\n{pod}\n"));
        assert!(found.contains("[schema/") && !found.contains("misspelt-name"), "{found}");
    }
}
