//! The API server takes a pod, and the pod cannot start.

mod calls;
mod image;
mod node;
mod resources;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/cannot-start",
    page: include_str!("../../../../rules/schema/cannot-start.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // Outside a cluster, a pipeline or the chart's user may yet set the image.
    let is_final = target.kind == TargetKind::Cluster;
    for (object, pod) in target.index.pods() {
        let mut findings: Vec<Finding> = node::unknown_platforms(object, pod).collect();
        findings.extend(node::sysctls_of_the_node(object, pod));
        for container in pod.containers() {
            let title = || format!("container {} of {}", container["name"].text(), object.title());
            findings.extend(image::invalid(container, is_final, title));
            findings.extend(resources::tiny_memory(container, title));
            findings.extend(resources::vast_cpu(container, title));
            findings.extend(forbidden_root(pod, container, title));
            findings.extend(calls::unsplit_commands(container, title));
            findings.extend(calls::probes_of_the_node(pod, container, title));
        }
        output.add_all(findings.into_iter().map(|finding| finding.about(object.subject())));
    }
    image::check_entries(target, output);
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
