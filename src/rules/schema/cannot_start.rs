//! The API server takes a pod, and the kubelet cannot start one of its containers.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::kube::image::{self, Flaw};
use crate::kube::placeholder;
use crate::kube::pods::Pod;
use crate::kube::quantity::Quantity;
use crate::project::{Target, TargetKind};
use crate::render::kustomize::EditKind;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/cannot-start",
    page: include_str!("../../../rules/schema/cannot-start.md"),
    check: Check::Local(check),
};

/// What build tools take for the name of a program, and replace with its image.
const BUILD_PREFIXES: [&str; 3] = ["ko://", "//", "@"];

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // Outside a cluster, a pipeline or the chart's user may yet set the image.
    let is_final = target.kind == TargetKind::Cluster;
    for (object, pod) in target.index.pods() {
        for container in pod.containers() {
            let title = || format!("container {} of {}", container["name"].text(), object.title());
            let findings = [
                invalid_image(container, is_final, title),
                fractional_memory(container, title),
                forbidden_root(pod, container, title),
            ];
            for finding in findings.into_iter().flatten() {
                output.add(finding.about(object.subject()));
            }
        }
    }
    // An entry for an image in a base that is not available is judged by itself.
    let edits = target.units.iter().flat_map(|unit| &unit.builds).flat_map(|facts| &facts.edits);
    for edit in edits.filter(|edit| edit.kind == EditKind::Image && edit.is_partial && edit.outcomes.is_empty()) {
        let name = &edit.selector["newName"];
        if let Some(flaw) = name.non_empty().and_then(flaw_of_literal) {
            let message = format!("the new name `{}` {}", name.text(), complaint(flaw));
            output.add(Finding::warning(name.span, message).key("new-name", &[name.text()]).note(INVALID_IMAGE));
        }
    }
}

const INVALID_IMAGE: &str = "the kubelet answers InvalidImageName";

fn invalid_image(container: &Node, is_final: bool, title: impl Fn() -> String) -> Option<Finding> {
    let node = &container["image"];
    let text = node.as_str()?;
    let flaw = flaw_of_literal(text)?;
    let is_left_blank = flaw == Flaw::EmptyPart && !text.contains("//");
    if is_left_blank && !is_final {
        return None;
    }
    let severity = if is_final { Severity::Error } else { Severity::Warning };
    let message = format!("the image `{text}` of {} {}", title(), complaint(flaw));
    Some(
        Finding::new(severity, node.span, message)
            .key("image", &[container["name"].text()])
            .cause(text)
            .note(INVALID_IMAGE),
    )
}

/// None for a text that a tool or a person has yet to replace. OpenShift's image triggers replace a blank.
fn flaw_of_literal(text: &str) -> Option<Flaw> {
    let flaw = image::flaw(text)?;
    let is_shouted = |part: &str| part.len() > 1 && part == part.to_uppercase() && part != part.to_lowercase();
    let is_stand_in = placeholder::is_unknown_name(text)
        || text.contains([' ', '%', '{', '(', '*', '#'])
        || !text.contains(|character: char| character.is_ascii_alphanumeric())
        || text.split(['/', ':', '@']).any(is_shouted)
        || BUILD_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    (!is_stand_in).then_some(flaw)
}

fn complaint(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::EmptyPart => "has an empty part",
        Flaw::TwoTags => "has two tags",
        Flaw::UpperCase => "has a capital letter in its path",
        Flaw::Name => "is no name of an image",
        Flaw::Tag => "has a tag that is not up to 128 letters, digits, `_`, `.` and `-`",
        Flaw::Digest => "has an invalid digest",
    }
}

/// `512m` is about half a byte. As a request it only misleads the scheduler.
fn fractional_memory(container: &Node, title: impl Fn() -> String) -> Option<Finding> {
    const KILOBYTE: Quantity = Quantity(1024 * Quantity::ONE.0);
    [("limits", "limit", Severity::Error), ("requests", "request", Severity::Warning)].into_iter().find_map(
        |(field, noun, severity)| {
            let node = &container["resources"][field]["memory"];
            let number = node.text().strip_suffix('m')?;
            // The server itself prints `1.2Gi` as `1288490188800m`.
            Quantity::parse(node.text()).filter(|bytes| bytes.0 > 0 && *bytes < KILOBYTE)?;
            let message = format!("the memory {noun} of {} is `{number}m`, in thousandths of a byte", title());
            let finding = Finding::new(severity, node.span, message).key("memory", &[container["name"].text(), field]);
            Some(finding.cause("memory").help(format!("write `{number}Mi`")))
        },
    )
}

/// `verifyRunAsNonRoot` in pkg/kubelet/kuberuntime/security_context_others.go of Kubernetes 1.34.
fn forbidden_root(pod: Pod, container: &Node, title: impl Fn() -> String) -> Option<Finding> {
    let setting = |field: &str| {
        [&container["securityContext"][field], &pod.spec["securityContext"][field]].into_iter().find(|it| !it.is_null())
    };
    let demand = setting("runAsNonRoot").filter(|node| node.text() == "true")?;
    let user = setting("runAsUser").filter(|node| node.text() == "0")?;
    let finding = Finding::error(user.span, format!("{} runs as user 0, which `runAsNonRoot` forbids", title()));
    Some(
        finding
            .key("root", &[container["name"].text()])
            .cause("root")
            .label(demand.span, "demanded here")
            .note("the kubelet answers CreateContainerConfigError")
            .help("give the container another user, or `runAsNonRoot: false`"),
    )
}
