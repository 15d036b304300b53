//! What a controller refuses in one of its own objects, though the API server has taken it.
//!
//! The sources are kustomize-controller at 186fb3b, helm-controller at 0f61a86, source-controller at 39b711b1,
//! source-watcher at 825fa15, image-automation-controller at d36e2ea, image-reflector-controller at debe2aa, and
//! fluxcd/pkg at e2cfd1a2.

use rustc_hash::FxHashSet;

use super::api::{HELM_GROUP, IMAGE_GROUP, KUSTOMIZE_GROUP, SOURCE_GROUP};
use super::source::GENERATOR_GROUP;
use crate::base::yaml::Node;
use crate::kube::{self, placeholder};
use crate::lang::cel::{self, CompileError, Program, Type};
use crate::lang::go::url::Url;
use crate::lang::go::{regex, semver};
use crate::model::Object;

pub struct Stall<'a> {
    /// The value at fault.
    pub node: &'a Node,
    pub reason: StallReason,
}

pub enum StallReason {
    OciUrlWithoutType,
    OciTypeWithoutOciUrl,
    TagInOciUrl,
    GitHubWithoutSecret,
    SshWithoutSecret,
    InvalidUrl,
    InvalidVersionRange,
    InvalidPattern,
    /// With `is_unsupported`, the expression may be fine.
    InvalidExpression(CompileError),
    NotBoolean,
    /// The list in the field of this name has the entry already.
    Repeated(&'static str),
    UnknownAlias,
    /// A commit's template reads `field`, whose place `successor` has taken.
    RemovedTemplateField {
        field: &'static str,
        successor: &'static str,
    },
}

/// What the controller that serves ImageUpdateAutomation `v1` no longer gives a commit's template.
const REMOVED_TEMPLATE_FIELDS: [(&str, &str); 2] =
    [(".Updated", ".Changed"), (".Changed.ImageResult", ".Changed.FileChanges")];

pub fn stalls(object: &Object) -> Vec<Stall<'_>> {
    let spec = object.spec();
    let mut stalls = Vec::new();
    match (object.group.as_str(), object.kind.as_str()) {
        (KUSTOMIZE_GROUP, "Kustomization") | (HELM_GROUP, "HelmRelease") => {
            stalls.extend(spec.all("dependsOn.*.readyExpr").into_iter().filter_map(of_ready_expression));
            add_health_expressions(spec["healthCheckExprs"].items(), &mut stalls);
            stalls.extend(of_chart_version(&spec["chart"]["spec"]));
        }
        (SOURCE_GROUP, "HelmChart") => stalls.extend(of_chart_version(spec)),
        (SOURCE_GROUP, "HelmRepository") => stalls.extend(of_helm_repository(spec)),
        (SOURCE_GROUP, "OCIRepository") => {
            stalls.extend(of_oci_url(&spec["url"]));
            stalls.extend(of_range(&spec["ref"]["semver"]).filter(|_| spec["ref"]["digest"].non_empty().is_none()));
        }
        (SOURCE_GROUP, "GitRepository") => {
            // `getAuthOpts` in gitrepository_controller.go.
            if spec["provider"].text() == "github" && spec["secretRef"].is_null() {
                stalls.push(Stall { node: &spec["provider"], reason: StallReason::GitHubWithoutSecret });
            }
            stalls.extend(of_git_url(spec));
            let is_overruled = ["commit", "name", "tag"].iter().any(|field| spec["ref"][*field].non_empty().is_some());
            stalls.extend(of_range(&spec["ref"]["semver"]).filter(|_| !is_overruled));
        }
        // `applyPolicy` in imagepolicy_controller.go.
        (IMAGE_GROUP, "ImagePolicy") => {
            stalls.extend(of_range(&spec["policy"]["semver"]["range"]));
            stalls.extend(of_pattern(&spec["filterTags"]["pattern"]));
        }
        (GENERATOR_GROUP, "ArtifactGenerator") => add_generator(spec, &mut stalls),
        _ => {}
    }
    stalls.retain(|stall| !placeholder::is_unknown_source(stall.node.text()));
    if object.kind == "ImageUpdateAutomation" && object.node["apiVersion"].text() == "image.toolkit.fluxcd.io/v1" {
        stalls.extend(of_commit_template(&spec["git"]["commit"]["messageTemplate"]));
    }
    stalls
}

/// `checkRemovedTemplateField` in internal/source/source.go.
fn of_commit_template(node: &Node) -> Option<Stall<'_>> {
    let actions = node.text().split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let mut words =
        actions.filter(|action| !action.contains("/*")).flat_map(|action| action.split([' ', '(', ')', '$']));
    let (field, successor) = words.find_map(|word| {
        let reads = |field: &str| word.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        REMOVED_TEMPLATE_FIELDS.into_iter().find(|(field, _)| reads(field))
    })?;
    Some(Stall { node, reason: StallReason::RemovedTemplateField { field, successor } })
}

/// `evalReadyExpr` demands the type `bool`. A field's type is not known to the compiler, so a bare field fails too.
fn of_ready_expression(node: &Node) -> Option<Stall<'_>> {
    let text = node.non_empty()?.trim();
    let is_bare_field = text.contains('.') && text.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
    let reason = match Program::compile(text, &["self", "dep"]) {
        // Flux has CEL's encoders, which the API server lacks.
        Err(error) if text.contains("base64.") => {
            StallReason::InvalidExpression(CompileError { is_unsupported: true, ..error })
        }
        Err(error) => StallReason::InvalidExpression(error),
        Ok(program) if is_bare_field || !matches!(program.result, Type::Bool | Type::Dyn) => StallReason::NotBoolean,
        Ok(_) => return None,
    };
    Some(Stall { node, reason })
}

/// `NewStatusReader` in runtime/cel/status_reader.go, which only parses the expressions.
fn add_health_expressions<'a>(checks: &'a [Node], stalls: &mut Vec<Stall<'a>>) {
    let mut seen = FxHashSet::default();
    for check in checks {
        if !seen.insert((kube::group(check), check["kind"].text())) {
            let node = check.get("kind").unwrap_or(check);
            stalls.push(Stall { node, reason: StallReason::Repeated("healthCheckExprs") });
        }
        for node in ["current", "inProgress", "failed"].map(|field| &check[field]) {
            if let Some(Err(error)) = node.non_empty().map(cel::check_syntax) {
                stalls.push(Stall { node, reason: StallReason::InvalidExpression(error) });
            }
        }
    }
}

/// A chart repository's index is first searched for the very text, so anything like a number may be a version there. A
/// text with an operator is none. Nor is a word such as `latest`, which `IndexFromBytes` in chart_repository.go drops.
fn of_chart_version(spec: &Node) -> Option<Stall<'_>> {
    let text = spec["version"].text();
    let is_no_tag = text.contains(['<', '>', '=', '^', '~']) || semver::is_a_word(text);
    of_range(&spec["version"]).filter(|_| is_no_tag && spec["sourceRef"]["kind"].text() == "HelmRepository")
}

fn of_range(node: &Node) -> Option<Stall<'_>> {
    semver::Range::parse(node.non_empty()?)
        .is_none()
        .then_some(Stall { node, reason: StallReason::InvalidVersionRange })
}

fn of_pattern(node: &Node) -> Option<Stall<'_>> {
    regex::compile(node.non_empty()?).is_none().then_some(Stall { node, reason: StallReason::InvalidPattern })
}

/// `reconcileSource` in helmrepository_controller.go, and `buildFromHelmRepository` in helmchart_controller.go.
fn of_helm_repository(spec: &Node) -> Option<Stall<'_>> {
    let url = &spec["url"];
    let reason = match spec["type"].text() {
        "" | "default" if url.text().starts_with("oci://") => StallReason::OciUrlWithoutType,
        "oci" if url.text().starts_with("http") => StallReason::OciTypeWithoutOciUrl,
        _ => return None,
    };
    Some(Stall { node: url, reason })
}

/// `reconcileSource` in gitrepository_controller.go, and `Validate` in git/options.go of fluxcd/pkg.
fn of_git_url(spec: &Node) -> Option<Stall<'_>> {
    let node = &spec["url"];
    let text = node.non_empty().filter(|text| text.starts_with("ssh://") && !placeholder::is_unknown_text(text))?;
    let reason = if Url::parse(text).is_none() {
        StallReason::InvalidUrl
    } else {
        spec["secretRef"].is_null().then_some(StallReason::SshWithoutSecret)?
    };
    Some(Stall { node, reason })
}

/// `parseRepository` in ocirepository_controller.go.
fn of_oci_url(node: &Node) -> Option<Stall<'_>> {
    let (_, repository) = node.text().strip_prefix("oci://")?.split_once('/')?;
    repository.contains(':').then_some(Stall { node, reason: StallReason::TagInOciUrl })
}

/// `validateSpec` in artifactgenerator_validation.go, and `applyCopyOperation` in builder.go.
fn add_generator<'a>(spec: &'a Node, stalls: &mut Vec<Stall<'a>>) {
    for (field, path) in [("sources", "sources.*.alias"), ("artifacts", "artifacts.*.name")] {
        let mut seen = FxHashSet::default();
        for node in spec.all(path).into_iter().filter(|node| !seen.insert(node.text())) {
            stalls.push(Stall { node, reason: StallReason::Repeated(field) });
        }
    }
    let aliases = spec.all("sources.*.alias");
    for node in ["artifacts.*.revision", "artifacts.*.copy.*.from"].into_iter().flat_map(|path| spec.all(path)) {
        let alias = node.text().strip_prefix('@').and_then(|rest| rest.split('/').next());
        if alias.is_some_and(|alias| aliases.iter().all(|known| known.text() != alias)) {
            stalls.push(Stall { node, reason: StallReason::UnknownAlias });
        }
    }
}
