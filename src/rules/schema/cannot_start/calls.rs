//! A command or a probe that cannot work.

use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::kube::placeholder;
use crate::kube::pods::{PROBES, Pod};

/// No shell splits a command, so its first item is the name of a file, spaces and all.
pub fn unsplit_commands(container: &Node, title: impl Fn() -> String) -> Vec<Finding> {
    let own = ("command", &container["command"], Severity::Error);
    let of_probes = PROBES.map(|probe| (probe, &container[probe]["exec"]["command"], Severity::Warning));
    let mut findings = Vec::new();
    for (field, command, severity) in [own].into_iter().chain(of_probes) {
        let Some(program) = command.items().first().filter(|program| has_arguments(program.text())) else { continue };
        let message = format!("the {field} of {} has a program and its arguments in one item", title());
        let finding = Finding::new(severity, program.span, message)
            .key("unsplit-command", &[container["name"].text(), field])
            .cause("unsplit-command")
            .caption("all this is taken for the name of a file")
            .help("make each word an item, or put `sh` and `-c` before it");
        findings.push(finding);
    }
    findings
}

fn has_arguments(text: &str) -> bool {
    let mut words = text.split_ascii_whitespace();
    let Some(first) = words.next() else { return false };
    let rest: Vec<&str> = words.collect();
    // As in `/opt/My App/start`, or on Windows.
    let goes_on = rest.last().is_some_and(|last| last.contains('/') && last.starts_with(char::is_alphanumeric));
    let is_one_path =
        text.contains('\\') && first.contains(':') || (first.contains('/') && goes_on && !text.contains(" -"));
    // A template or a person may put a list there.
    !rest.is_empty() && !is_one_path && !placeholder::is_unknown_text(first) && !first.starts_with('<')
}

/// The kubelet makes the call itself, from its node: `NewRequestForHTTPGetAction` in pkg/probe/http/request.go.
pub fn probes_of_the_node(pod: Pod, container: &Node, title: impl Fn() -> String) -> Vec<Finding> {
    let mut findings = Vec::new();
    for probe in PROBES.into_iter().filter(|_| matches!(pod.spec["hostNetwork"].text(), "" | "false")) {
        let hosts = ["httpGet", "tcpSocket"].map(|handler| &container[probe][handler]["host"]);
        for host in hosts.into_iter().filter(|host| matches!(host.text(), "localhost" | "127.0.0.1" | "::1")) {
            let message =
                format!("the {probe} of {} calls {}, which is the node and not the pod", title(), host.text());
            let finding = Finding::warning(host.span, message).key("probe-host", &[container["name"].text(), probe]);
            findings.push(finding.cause("probe-host").help("remove `host`, or probe with `exec`"));
        }
    }
    findings
}
