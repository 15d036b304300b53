//! What a pod asks of its node, and no node gives.

use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::kube::placeholder;
use crate::kube::pods::Pod;
use crate::model::Object;

/// The kubelet sets these labels to Go's names for its platform. Each name is given with other spellings of it. Any other
/// value is left alone, since people switch a DaemonSet off with one that no node has.
const PLATFORMS: [(&str, &str, &[&str]); 5] = [
    ("kubernetes.io/arch", "amd64", &["x86_64", "x86-64", "x64", "linux/amd64"]),
    ("kubernetes.io/arch", "arm64", &["aarch64", "arm64v8", "armv8", "linux/arm64"]),
    ("kubernetes.io/arch", "arm", &["armhf", "armv7", "armv7l", "arm32"]),
    ("kubernetes.io/os", "linux", &["ubuntu", "debian"]),
    ("kubernetes.io/os", "windows", &["win"]),
];

/// The starts of the kernel parameters that a pod can have of its own: staging/src/k8s.io/component-helpers/node/util/sysctl
/// of Kubernetes. `NewAllowlist` in pkg/kubelet/sysctl/allowlist.go lets no flag allow another.
const NAMESPACED_SYSCTLS: [&str; 7] =
    ["net.", "kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.", "kernel.domainname", "user."];

pub fn unknown_platforms(object: &Object, pod: Pod) -> impl Iterator<Item = Finding> {
    PLATFORMS.into_iter().filter_map(move |(label, name, spellings)| {
        let value = pod.spec["nodeSelector"].get(label).filter(|value| value.text() != name)?;
        let text = value.text();
        spellings.iter().chain([&name]).find(|spelling| spelling.eq_ignore_ascii_case(text))?;
        let message = format!("{} asks for a node whose `{label}` is `{text}`, which none has", object.title());
        let finding = Finding::error(value.span, message).key("platform", &[label]).cause(text);
        Some(finding.help(format!("write `{name}`")).fix(Fix::rename(Safety::Unsafe, value.span, text, name)))
    })
}

pub fn sysctls_of_the_node(object: &Object, pod: Pod) -> impl Iterator<Item = Finding> {
    pod.spec["securityContext"]["sysctls"].items().iter().filter_map(move |sysctl| {
        let name = sysctl["name"].non_empty().filter(|name| !placeholder::is_unknown_name(name))?;
        let dotted = name.replace('/', ".");
        if NAMESPACED_SYSCTLS.iter().any(|start| dotted.starts_with(start)) {
            return None;
        }
        let message = format!("{} sets `{name}`, which holds for a whole node", object.title());
        let finding = Finding::error(sysctl["name"].span, message).key("sysctl", &[name]).cause(name);
        Some(
            finding
                .note("the kubelet answers SysctlForbidden")
                .help("set it on the node, or in a privileged init container"),
        )
    })
}
