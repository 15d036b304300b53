//! A quantity whose unit is left out, or is that of another resource.

use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;

/// No program starts in less, and no one who means mebibytes writes more.
const LEAST_MEMORY: Quantity = Quantity((128 << 10) * Quantity::ONE.0);
/// No node has so many cores.
const MOST_CPU: Quantity = Quantity(100_000 * Quantity::ONE.0);

/// `512m` is about half a byte, and `512` is 512 bytes. As a request it only misleads the scheduler.
pub fn tiny_memory(container: &Node, title: impl Fn() -> String) -> Option<Finding> {
    let mut fields = [("limits", "limit", Severity::Error), ("requests", "request", Severity::Warning)].into_iter();
    fields.find_map(|(field, noun, severity)| {
        let node = &container["resources"][field]["memory"];
        let text = node.text();
        // The server itself prints `1.2Gi` as `1288490188800m`.
        Quantity::parse(text).filter(|bytes| bytes.0 > 0 && *bytes < LEAST_MEMORY)?;
        let (number, unit) = match text.strip_suffix('m') {
            Some(number) => (number, "thousandths of a byte"),
            // A request of one byte is a way to ask for nothing, where leaving it out would give it the limit.
            None if text.parse::<u32>().is_ok_and(|bytes| bytes > 1 || field == "limits") => (text, "bytes"),
            None => return None,
        };
        let message = format!("the memory {noun} of {} is `{text}`, in {unit}", title());
        let finding = Finding::new(severity, node.span, message).key("memory", &[container["name"].text(), field]);
        Some(finding.cause("memory").help(format!("write `{number}Mi`")))
    })
}

/// `100Mi` is a hundred million cores. A container without a request asks for its limit.
pub fn vast_cpu(container: &Node, title: impl Fn() -> String) -> Option<Finding> {
    let resources = &container["resources"];
    let node = resources["requests"].get("cpu").unwrap_or(&resources["limits"]["cpu"]);
    Quantity::parse(node.text()).filter(|cores| *cores > MOST_CPU)?;
    let number = node.text().trim_end_matches(char::is_alphabetic);
    let finding = Finding::error(node.span, format!("{} asks for `{}` cores, which no node has", title(), node.text()));
    Some(
        finding
            .key("cpu", &[container["name"].text()])
            .cause("cpu")
            .help(format!("write `{number}m` for thousandths of a core")),
    )
}
