//! What makes a generator of an ApplicationSet fail, after which the set makes no Application at all.
//!
//! Each function names its file in applicationset/generators of Argo CD 3.6.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::placeholder::is_placeholder;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{Kind, Node};

pub fn refuse(finding: Finding) -> BuildError {
    BuildErrorKind::Invalid.with(finding.note("Argo CD makes no Application while a generator fails"))
}

/// `GenerateParams` in list.go.
pub fn check_element(element: &Node, is_go_template: bool) -> Result<(), BuildError> {
    if element.as_map().is_none() && !element.is_null() && !is_placeholder(element.text()) {
        let message = format!("this element is {}, and must be a map", element.type_name());
        return Err(refuse(Finding::error(element.span, message).key("element-not-a-map", &[])));
    }
    let own = element.entries().iter().filter(|entry| entry.key != "values");
    let mut parameters = own.chain(element["values"].entries());
    let Some(entry) = parameters.find(|entry| !is_go_template && !is_string(&entry.value)) else { return Ok(()) };
    let message = format!("`{}` is {}, and a list generator takes only strings", entry.key, entry.value.type_name());
    let help = if entry.value.as_scalar().is_some() { "quote it, or set" } else { "set" };
    let finding = Finding::error(entry.span(), message).key("element-not-a-string", &[&entry.key]);
    Err(refuse(finding.help(format!("{help} `goTemplate: true`"))))
}

/// Whoever applies the set may drop a null.
fn is_string(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| matches!(scalar.kind, Kind::Str | Kind::Timestamp | Kind::Null))
}

/// `GenerateParams` and `getParams` in matrix.go and merge.go. `depth` counts the matrices and merges around it.
pub fn check_combination(kind: &str, spec: &Node, span: Span, depth: usize) -> Result<(), BuildError> {
    let children = spec["generators"].items();
    let crowded = children.iter().find(|child| kinds_of(child).count() != 1);
    let finding = if depth > 1 {
        let message = format!("this {kind} lies inside two others, and Argo CD nests them only once");
        Finding::error(span, message).key("generators-too-deep", &[kind])
    } else if children.len() < 2 || (kind == "matrix" && children.len() > 2) {
        let needed = if kind == "matrix" { "exactly" } else { "at least" };
        let message =
            format!("this {kind} has {}, and needs {needed} two", wording::count(children.len(), "generator"));
        Finding::error(span, message).key("generator-count", &[kind])
    } else if let Some(child) = crowded {
        let message = format!("this item of a {kind} must hold exactly one generator");
        Finding::error(child.span, message).key("not-one-generator", &[kind])
    } else if kind == "merge" && spec["mergeKeys"].items().is_empty() {
        Finding::error(span, "this merge has no `mergeKeys`").key("no-merge-keys", &[])
    } else {
        return Ok(());
    };
    Err(refuse(finding))
}

/// The kinds of generator in one item of `generators`.
pub fn kinds_of(item: &Node) -> impl Iterator<Item = &str> {
    const KINDS: [&str; 9] = [
        "list",
        "clusters",
        "git",
        "matrix",
        "merge",
        "scmProvider",
        "pullRequest",
        "clusterDecisionResource",
        "plugin",
    ];
    item.keys().filter(|key| KINDS.contains(key))
}

/// `CombineStringMaps` in ../utils/map.go, which a matrix without Go templates calls. Both maps are flat.
pub fn check_clash(first: &Node, second: &Node) -> Result<(), BuildError> {
    for entry in second.entries() {
        let earlier = &first[entry.key.as_str()];
        // Older releases lack parameters that are mostly empty, such as a cluster's `project`.
        let are_known = [earlier, &entry.value].iter().all(|it| it.non_empty().is_some_and(|it| !is_placeholder(it)));
        if are_known && earlier.text() != entry.value.text() {
            let message = format!("both generators of this matrix give `{}`, with different values", entry.key);
            let finding = Finding::error(entry.value.span, message).key("matrix-key-clash", &[&entry.key]);
            let help = "rename one of them, or give a git generator a `pathParamPrefix`";
            return Err(refuse(finding.label(earlier.span, "the first gives this").help(help)));
        }
    }
    Ok(())
}

/// `getParamSetsByMergeKey` in merge.go, for the parameters of one generator. A key that is missing counts as null.
pub fn check_merge_keys(keys: &[Node], all: &[Node]) -> Result<(), BuildError> {
    let mut seen: FxHashMap<Vec<String>, Span> = FxHashMap::default();
    for parameters in all {
        let values: Vec<&Node> = keys.iter().map(|key| &parameters[key.text()]).collect();
        if values.iter().any(|value| is_placeholder(value.text())) {
            continue;
        }
        let Some(earlier) = seen.insert(values.iter().map(|it| it.to_go_json()).collect(), parameters.span) else {
            continue;
        };
        let names = wording::list(keys.iter().map(|key| format!("`{}`", key.text())));
        let message = format!("one generator of this merge gives the same {names} twice");
        let mut finding = Finding::error(parameters.span.or(keys[0].span), message)
            .key("repeated-merge-key", &[])
            .label(earlier, "first here")
            .label(keys[0].span, "the merge keys");
        if values.iter().all(|value| value.is_null()) {
            finding = finding.note("neither has such a parameter. With Go templates, a merge key cannot be nested");
        }
        return Err(refuse(finding));
    }
    Ok(())
}
