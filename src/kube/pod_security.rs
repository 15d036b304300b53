//! The Pod Security Standards, as policy/check_*.go of k8s.io/pod-security-admission has them for each version.

use super::is_placeholder;
use super::pods::Pod;
use crate::base::source::Span;
use crate::base::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Baseline,
    Restricted,
}

/// One thing that a pod has, or lacks, against a standard.
pub struct Breach<'a> {
    /// The name that the standard has for it, such as "Host Ports".
    pub control: &'static str,
    /// None if it is in the pod's own fields.
    pub container: Option<&'a Node>,
    /// From the container or the pod's spec.
    pub field: String,
    /// Empty if the field is not set.
    pub value: &'a str,
    pub span: Span,
}

const DEFAULT_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
/// Each with the first minor version that allows it.
const SAFE_SYSCTLS: [(&str, u32); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_notsent_lowat", 37),
];
const RESTRICTED_VOLUMES: [&str; 10] = [
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const CONFINED: [&str; 2] = ["RuntimeDefault", "Localhost"];
const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_TYPE: &str = "securityContext.seccompProfile.type";
const ADDED_CAPABILITIES: &str = "securityContext.capabilities.add.*";

impl Level {
    /// None for `privileged`, which allows all.
    pub fn parse(text: &str) -> Option<Level> {
        [Level::Baseline, Level::Restricted].into_iter().find(|level| level.name() == text)
    }

    pub fn name(self) -> &'static str {
        if self == Level::Baseline { "baseline" } else { "restricted" }
    }
}

/// The minor version in `v1.30`. None for `latest`.
pub fn minor_of(version: &str) -> Option<u32> {
    version.strip_prefix("v1.")?.parse().ok()
}

struct Inspector<'a> {
    pod: Pod<'a>,
    minor: u32,
    breaches: Vec<Breach<'a>>,
}

/// A placeholder is taken to be a value that is allowed.
pub fn breaches(pod: Pod<'_>, level: Level, minor: u32) -> Vec<Breach<'_>> {
    let mut inspector = Inspector { pod, minor, breaches: Vec::new() };
    inspector.baseline();
    if level == Level::Restricted {
        inspector.restricted();
    }
    inspector.breaches
}

impl<'a> Inspector<'a> {
    fn in_pod(&mut self, control: &'static str, path: &str, is_allowed: impl Fn(&str) -> bool) {
        self.check(control, None, path, &is_allowed);
    }

    fn in_containers(&mut self, control: &'static str, path: &str, is_allowed: impl Fn(&str) -> bool) {
        for container in self.pod.containers() {
            self.check(control, Some(container), path, &is_allowed);
        }
    }

    fn in_both(&mut self, control: &'static str, path: &str, is_allowed: impl Fn(&str) -> bool) {
        self.in_pod(control, path, &is_allowed);
        self.in_containers(control, path, &is_allowed);
    }

    /// Judges the values that are set at `path`.
    fn check(
        &mut self,
        control: &'static str,
        container: Option<&'a Node>,
        path: &str,
        is_allowed: &dyn Fn(&str) -> bool,
    ) {
        for node in container.unwrap_or(self.pod.spec).all(path).into_iter().filter(|node| !node.is_null()) {
            let is_repeated = self.breaches.iter().any(|it| std::ptr::eq(it.value, node.text()) && it.field == path);
            if !is_allowed(&node.as_scalar().map(|it| it.canonical()).unwrap_or_default())
                && !is_placeholder(node.text())
                && !is_repeated
            {
                self.breaches.push(Breach {
                    control,
                    container,
                    field: path.to_owned(),
                    value: node.text(),
                    span: node.span,
                });
            }
        }
    }

    /// Each container must have a value at `path`, unless the pod has one.
    fn demand(&mut self, control: &'static str, path: &str, is_met_by_pod: bool, is_met: impl Fn(&[&Node]) -> bool) {
        for container in self.pod.containers().filter(|_| !is_met_by_pod) {
            let values: Vec<&Node> = container.all(path).into_iter().filter(|node| !node.is_null()).collect();
            if !is_met(&values) && !values.iter().any(|node| is_placeholder(node.text())) {
                let span = container
                    .entry("securityContext")
                    .or(container.entry("name"))
                    .map_or(container.span, |it| it.span());
                self.breaches.push(Breach {
                    control,
                    container: Some(container),
                    field: path.to_owned(),
                    value: "",
                    span,
                });
            }
        }
    }

    /// Since 1.35, a pod in a user namespace may be root and see all of /proc.
    fn is_in_user_namespace(&self) -> bool {
        self.minor >= 35 && self.pod.spec["hostUsers"].as_bool() == Some(false)
    }

    fn baseline(&mut self) {
        let minor = self.minor;
        let is_off = |text: &str| text != "true";
        for field in ["hostNetwork", "hostPID", "hostIPC"] {
            self.in_pod("Host Namespaces", field, is_off);
        }
        self.in_both("HostProcess", "securityContext.windowsOptions.hostProcess", is_off);
        self.in_containers("Privileged Containers", "securityContext.privileged", is_off);
        self.in_containers("Capabilities", ADDED_CAPABILITIES, |name| DEFAULT_CAPABILITIES.contains(&name));
        self.in_pod("HostPath Volumes", "volumes.*.hostPath", |_| false);
        self.in_containers("Host Ports", "ports.*.hostPort", |port| port == "0");
        let actions =
            ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.*"].into_iter().filter(|_| minor >= 34);
        for action in actions {
            self.in_containers("Host Probes / Lifecycle Hooks", &format!("{action}.*.host"), str::is_empty);
        }
        self.in_both("AppArmor", "securityContext.appArmorProfile.type", |kind| CONFINED.contains(&kind));
        for entry in
            self.pod.metadata["annotations"].entries().iter().filter(|it| it.key.starts_with(APP_ARMOR_ANNOTATION))
        {
            let value = entry.value.text();
            if !matches!(value, "" | "runtime/default") && !value.starts_with("localhost/") && !is_placeholder(value) {
                let field = entry.key.to_string();
                self.breaches.push(Breach { control: "AppArmor", container: None, field, value, span: entry.span() });
            }
        }
        self.in_both("SELinux", "securityContext.seLinuxOptions.type", |kind| {
            matches!(kind, "" | "container_t" | "container_init_t" | "container_kvm_t")
                || (kind == "container_engine_t" && minor >= 31)
        });
        self.in_both("SELinux", "securityContext.seLinuxOptions.user", str::is_empty);
        self.in_both("SELinux", "securityContext.seLinuxOptions.role", str::is_empty);
        if !self.is_in_user_namespace() {
            self.in_containers("/proc Mount Type", "securityContext.procMount", |kind| kind == "Default");
        }
        self.in_both("Seccomp", SECCOMP_TYPE, |kind| CONFINED.contains(&kind) || minor < 19);
        self.in_pod("Sysctls", "securityContext.sysctls.*.name", |name| {
            SAFE_SYSCTLS.iter().any(|it| it.0 == name && it.1 <= minor)
        });
    }

    fn restricted(&mut self) {
        let spec = self.pod.spec;
        let is_set = |values: &[&Node]| !values.is_empty();
        let sources = spec["volumes"].items().iter().flat_map(Node::entries).filter(|it| !it.value.is_null());
        for source in sources.filter(|source| !RESTRICTED_VOLUMES.contains(&source.key.as_str())) {
            let field = format!("volumes.*.{}", source.key);
            self.breaches.push(Breach {
                control: "Volume Types",
                container: None,
                field,
                value: "set",
                span: source.key_span,
            });
        }
        self.in_containers("/proc Mount Type", "securityContext.procMount", |kind| kind == "Default");
        if !self.is_in_user_namespace() {
            let minor = self.minor;
            let path = "securityContext.runAsNonRoot";
            self.in_both("Running as Non-root", path, |text| text == "true");
            self.demand("Running as Non-root", path, !spec["securityContext"]["runAsNonRoot"].is_null(), is_set);
            self.in_both("Running as Non-root user", "securityContext.runAsUser", |user| user != "0" || minor < 23);
        }
        if self.minor >= 25 && spec["os"]["name"].text() == "windows" {
            return;
        }
        if self.minor >= 8 {
            self.in_containers("Privilege Escalation", "securityContext.allowPrivilegeEscalation", |text| {
                text == "false"
            });
            self.demand("Privilege Escalation", "securityContext.allowPrivilegeEscalation", false, is_set);
        }
        if self.minor >= 19 {
            self.demand("Seccomp", SECCOMP_TYPE, !spec["securityContext"]["seccompProfile"].is_null(), is_set);
        }
        if self.minor >= 22 {
            self.in_containers("Capabilities", ADDED_CAPABILITIES, |name| name == "NET_BIND_SERVICE");
            self.demand("Capabilities", "securityContext.capabilities.drop.*", false, |names| {
                names.iter().any(|it| it.text() == "ALL")
            });
        }
    }
}

/// Such as "container web has `ports.hostPort` 80".
impl std::fmt::Display for Breach<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.container {
            Some(container) => write!(out, "container {}", container["name"].text())?,
            None => out.write_str("the pod")?,
        }
        let field = self.field.trim_start_matches("securityContext.").replace(".*", "");
        match self.value {
            _ if field.starts_with("volumes.") => {
                write!(out, " has a volume of the type `{}`", &field["volumes.".len()..])
            }
            "" if field == "capabilities.drop" => out.write_str(" does not drop ALL capabilities"),
            "" => write!(out, " does not set `{field}`"),
            value => write!(out, " has `{field}` {value}"),
        }
    }
}
