//! Something reads a key that its ConfigMap or Secret does not have.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::{is_placeholder, pods::Pod};
use crate::model::{self, Index, Keys, Lookup, Object, Reference};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/missing-key",
    page: include_str!("../../../rules/settings/missing-key.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for (object, reference) in index.references().filter(|(_, reference)| !reference.keys.is_empty()) {
        let namespace = namespace_of(index, reference);
        let Lookup::Present(keys) = index.keys(&reference.to.kind, namespace, &reference.name.value) else { continue };
        for key in reference.keys.iter().filter(|key| keys.find(&key.value) == Lookup::Absent) {
            let holder = title(&reference.to.kind, namespace, &reference.name.value, &keys);
            let message = format!("{} reads the key `{}`, which {holder} does not have", object.title(), key.value);
            let finding = Finding::error(key.span, message).caption("no such key").cause(key.value.as_str());
            output.add(with_keys(finding, &keys, &key.value));
        }
    }
    for (object, pod) in index.pods() {
        let mounts = pod.containers().flat_map(|container| container["volumeMounts"].items());
        for finding in mounts.filter_map(|mount| sub_path(index, object, pod, mount)) {
            output.add(finding);
        }
    }
}

/// A controller that looks in its own namespace must mean the only object of that name.
fn namespace_of<'a>(index: &'a Index, reference: &'a Reference) -> &'a str {
    if reference.namespace.is_empty() && reference.is_shared {
        let namesakes = index.namesakes("", &reference.to.kind, &reference.name.value);
        let first = namesakes.first().and_then(|found| found.namespace());
        return first.filter(|_| namesakes.iter().all(|found| found.namespace() == first)).unwrap_or("");
    }
    &reference.namespace
}

fn title(kind: &str, namespace: &str, name: &str, keys: &Keys) -> String {
    if keys.source.is("", kind) { keys.source.title() } else { model::title(kind, namespace, name) }
}

fn with_keys(finding: Finding, keys: &Keys, key: &str) -> Finding {
    let is_made = !matches!(keys.source.kind.as_str(), "ConfigMap" | "Secret");
    let maker = if is_made { format!("{} makes it, and it ", keys.source.title()) } else { String::new() };
    let help = typo::did_you_mean(key, keys.names()).unwrap_or_else(|| "add the key, or use one that is there".into());
    let fix = Fix::guess(finding.span, key, typo::clear_match(key, keys.names()));
    finding.label(keys.span, format!("{maker}{}", keys.summary())).help(help).fix(fix)
}

/// The kubelet makes a directory for a `subPath` that is not in the volume.
fn sub_path(index: &Index, object: &Object, pod: Pod, mount: &Node) -> Option<Finding> {
    let path = mount["subPath"].non_empty().filter(|path| !is_placeholder(path))?;
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let volume = pod.spec["volumes"].items().iter().find(|volume| volume["name"] == mount["name"])?;
    let holders = volume.get("projected").map_or(std::slice::from_ref(volume), |it| it["sources"].items());
    let mut files = Vec::<String>::new();
    let mut labels = Vec::new();
    for holder in holders {
        let (kind, source) = match (holder.get("configMap"), holder.get("secret")) {
            (Some(source), _) => ("ConfigMap", source),
            (_, Some(source)) => ("Secret", source),
            _ => return None,
        };
        let items = source.all("items.*.path");
        if !items.is_empty() {
            labels.push((source.span_of("items"), format!("has: {}", wording::list(items.iter().map(|it| it.text())))));
            files.extend(items.iter().map(|item| item.text().trim_start_matches("./").to_owned()));
            continue;
        }
        let name = source["secretName"].non_empty().unwrap_or(source["name"].text());
        let Lookup::Present(keys) = index.keys(kind, &object.namespace, name) else { return None };
        if keys.find(path) != Lookup::Absent {
            return None;
        }
        labels.push((keys.span, format!("{} {}", title(kind, &object.namespace, name, &keys), keys.summary())));
        files.extend(keys.names().into_iter().map(str::to_owned));
    }
    let is_there = |file: &String| is_placeholder(file) || std::path::Path::new(file).starts_with(path);
    if labels.is_empty() || matches!(path, "." | "..data") || files.iter().any(is_there) {
        return None;
    }
    let volume = volume["name"].text();
    let message = format!("{} mounts `{path}` from volume {volume}, which has no such key", object.title());
    let finding = Finding::warning(mount["subPath"].span, message)
        .caption("no such key")
        .note("the container gets an empty folder in place of the file")
        .help("name one of the volume's keys")
        .maybe_help(typo::did_you_mean(path, files.iter().map(String::as_str)))
        .fix(Fix::guess(mount["subPath"].span, path, typo::clear_match(path, files.iter().map(String::as_str))))
        .cause(path);
    Some(labels.into_iter().fold(finding, |finding, (span, label)| finding.label(span, label)))
}
