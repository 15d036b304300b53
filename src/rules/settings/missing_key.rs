//! Something reads a key that its ConfigMap or Secret does not have.

use std::path::Path;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::base::{typo, wording};
use crate::kube::pods::Pod;
use crate::kube::{is_placeholder, kinds};
use crate::lang::shell::Format;
use crate::model::rbac::{Request, Rights, Subject};
use crate::model::{self, Cause, Index, Keys, Lookup, Object, Reference, Site};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/missing-key",
    page: include_str!("../../../rules/settings/missing-key.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for (reader, reference) in index.references().filter(|(_, reference)| !reference.keys.is_empty()) {
        check_reference(analysis.project, index, reader, reference, output);
    }
    for (workload, pod) in index.pods() {
        for mount in pod.containers().flat_map(|container| container["volumeMounts"].items()) {
            let finding = check_sub_path(index, workload, pod, mount, output);
            output.add_all(finding);
        }
    }
}

fn check_reference(project: &Project, index: &Index, reader: &Object, reference: &Reference, output: &mut Output) {
    let kind = &reference.to.kind;
    let name = &reference.name.value;
    let namespace = controller_namespace(index, reference).unwrap_or(&reference.namespace);
    let Some(keys) = index.present_keys(kind, namespace, name) else { return };
    for key in &reference.keys {
        let wanted = key.value.as_str();
        let holder = holder_title(kind, namespace, name, &keys);
        let lookup = match keys.find(wanted) {
            // A typo of a key that is there stays a finding.
            Lookup::Absent if typo::clear_match(wanted, keys.names()).is_none() => {
                let cause = added_by_workload(index, reader, kind, namespace, name)
                    .or_else(|| given_by_other_setup(project, &keys, kind, name, wanted));
                cause.map_or(Lookup::Absent, Lookup::Unknown)
            }
            lookup => lookup,
        };
        let severity = match lookup {
            Lookup::Present(_) => continue,
            Lookup::Absent => Severity::Error,
            // Controllers often fill an empty Secret, and seldom an empty ConfigMap.
            Lookup::Unknown(Cause::NoKeys(_)) if kind == "ConfigMap" && keys.manifest.is_some() => Severity::Warning,
            Lookup::Unknown(cause) => {
                output.hide(&cause, format!("key `{wanted}` of {holder}"), key.span);
                continue;
            }
        };
        let message = format!("{} reads the key `{wanted}`, which {holder} does not have", reader.title());
        let finding = Finding::new(severity, key.span, message)
            .about(reader.subject())
            .key("missing-key", &[wanted, &holder])
            .mendable()
            .cause(wanted)
            .caption("no such key")
            .label(keys.span, describe_keys(&keys))
            .help("add the key, or use one that is there")
            .maybe_help(typo::did_you_mean(wanted, keys.names()))
            .fix(Fix::guess(key.span, wanted, typo::clear_match(wanted, keys.names())));
        output.add(finding);
    }
}

/// A workload whose arguments name a ConfigMap or Secret, and whose account may change that, may add keys. The reader
/// itself cannot start without them.
fn added_by_workload(index: &Index, reader: &Object, kind: &str, namespace: &str, name: &str) -> Option<Cause> {
    let workload = index.workload_that_names(namespace, name).filter(|workload| !std::ptr::eq(*workload, reader))?;
    let account = index.pod(workload)?.service_account()?;
    let rights = Rights::of(index, &Subject::account(&workload.namespace, account.text()));
    let resource = kinds::find("", kind)?.plural;
    let may = |verb: &str| {
        rights.allows(&Request {
            namespace: Some(namespace.into()),
            group: "".into(),
            resource: resource.into(),
            name: Some(name.into()),
            verb: verb.into(),
        })
    };
    (may("update") || may("patch")).then(|| Cause::OpenKeys(Site::of(workload)))
}

/// Where a script makes an object, and another target has a manifest of it with the key, either may be what is used.
fn given_by_other_setup(project: &Project, keys: &Keys, kind: &str, name: &str, wanted: &str) -> Option<Cause> {
    let files = &project.workspace.files;
    let maker = files.of(files.origin(keys.span).span)?;
    if keys.manifest.is_some() || Format::of(&maker.path).is_none() {
        return None;
    }
    let has_key =
        |object: &&Object| ["data", "stringData"].iter().any(|field| object.node[*field].get(wanted).is_some());
    let targets =
        project.targets.iter().filter(|target| target.may_be_deployed() && target.kind != TargetKind::Cluster);
    let mut namesakes = targets.flat_map(|target| target.index.manifests_named(name)).filter(|it| it.kind == kind);
    namesakes.find(has_key).map(|object| Cause::OtherEntryPoint(Site::of(object)))
}

/// For a reference that a controller resolves in its own namespace, the only namespace with an
/// object of that name.
fn controller_namespace<'a>(index: &'a Index, reference: &'a Reference) -> Option<&'a str> {
    if !reference.namespace.is_empty() || !reference.is_shared {
        return None;
    }
    let namesakes = index.namesakes("", &reference.to.kind, &reference.name.value);
    let namespace = namesakes.first()?.namespace()?;
    namesakes.iter().all(|namesake| namesake.namespace() == Some(namespace)).then_some(namespace)
}

/// A manifest's own title has no generator's hash in it.
fn holder_title(kind: &str, namespace: &str, name: &str, keys: &Keys) -> String {
    keys.manifest.map_or_else(|| model::title(kind, namespace, name), Object::title)
}

fn describe_keys(keys: &Keys) -> String {
    match keys.manifest {
        Some(_) => keys.summary(),
        None => format!("{} makes it, and it {}", keys.maker, keys.summary()),
    }
}

/// The files that one ConfigMap or Secret puts into a volume.
struct Projection {
    files: Vec<String>,
    span: Span,
    label: String,
}

/// The kubelet makes a directory for a `subPath` that is not in the volume.
fn check_sub_path(index: &Index, workload: &Object, pod: Pod, mount: &Node, output: &mut Output) -> Option<Finding> {
    let sub_path = &mount["subPath"];
    let path = sub_path.non_empty().filter(|path| !is_placeholder(path))?;
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let volume = pod.spec["volumes"].items().iter().find(|volume| volume["name"] == mount["name"])?;
    let sources =
        volume.get("projected").map_or(std::slice::from_ref(volume), |projected| projected["sources"].items());
    let projections: Vec<Projection> = sources
        .iter()
        .map(|source| projection(index, &workload.namespace, source, path, output))
        .collect::<Option<_>>()?;
    let files = projections.iter().flat_map(|projection| &projection.files).map(String::as_str);
    let exists = matches!(path, "." | "..data")
        || files.clone().any(|file| is_placeholder(file) || Path::new(file).starts_with(path));
    if projections.is_empty() || exists {
        return None;
    }
    let volume = volume["name"].text();
    let message = format!("{} mounts `{path}` from volume {volume}, which has no such key", workload.title());
    let mut finding = Finding::warning(sub_path.span, message)
        .about(workload.subject())
        .key("missing-sub-path", &[path, volume])
        .cause(path)
        .caption("no such key")
        .note("the container gets an empty directory in place of the file")
        .help("name one of the volume's keys")
        .maybe_help(typo::did_you_mean(path, files.clone()))
        .fix(Fix::guess(sub_path.span, path, typo::clear_match(path, files)));
    for projection in projections {
        finding = finding.label(projection.span, projection.label);
    }
    Some(finding)
}

/// None if the volume source's files are not all known, or if it may have the key `wanted`.
fn projection(
    index: &Index,
    namespace: &str,
    volume_source: &Node,
    wanted: &str,
    output: &mut Output,
) -> Option<Projection> {
    let (kind, source) = match volume_source.get("configMap") {
        Some(source) => ("ConfigMap", source),
        None => ("Secret", volume_source.get("secret")?),
    };
    let paths: Vec<&str> = source.all("items.*.path").into_iter().map(Node::text).collect();
    if !paths.is_empty() {
        return Some(Projection {
            files: paths.iter().map(|path| path.trim_start_matches("./").to_owned()).collect(),
            span: source.span_of("items"),
            label: format!("has: {}", wording::list(&paths)),
        });
    }
    let name = source["secretName"].non_empty().unwrap_or(source["name"].text());
    let keys = index.present_keys(kind, namespace, name)?;
    match keys.find(wanted) {
        Lookup::Present(_) => return None,
        Lookup::Absent => {}
        Lookup::Unknown(cause) => {
            output.hide(
                &cause,
                format!("key `{wanted}` of {}", holder_title(kind, namespace, name, &keys)),
                source.span,
            );
            return None;
        }
    }
    Some(Projection {
        files: keys.names().into_iter().map(str::to_owned).collect(),
        span: keys.span,
        label: format!("{} {}", holder_title(kind, namespace, name, &keys), keys.summary()),
    })
}
