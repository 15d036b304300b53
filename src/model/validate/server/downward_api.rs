//! References to a pod's own fields and resources, in variables and in volumes.

use super::field::{Field, shown};
use crate::kube::format::Format;
use crate::kube::quantity::Quantity;

pub fn field_of_pod(reference: Field, allowed: &[&str]) {
    let Some(reference) = reference.present() else { return };
    reference.get("apiVersion").one_of(&["v1"]);
    let path = reference.get("fieldPath").required();
    match path.text().and_then(|text| text.strip_suffix("']")?.split_once("['")) {
        Some((map @ ("metadata.labels" | "metadata.annotations"), key)) => {
            let key = if map == "metadata.labels" { key.to_owned() } else { key.to_lowercase() };
            if let Some(fault) = Format::QualifiedName.fault(&key) {
                path.reject(format_args!("has the key {}, and {fault}", shown(&key)));
            }
        }
        // An old name of spec.nodeName.
        _ if path.is("spec.host") && allowed.contains(&"spec.nodeName") => {}
        _ => _ = path.one_of(allowed),
    }
}

pub fn resource_of_container(reference: Field) {
    let Some(reference) = reference.present() else { return };
    let resource = reference.get("resource").required();
    if !resource
        .text()
        .is_some_and(|text| text.starts_with("limits.hugepages-") || text.starts_with("requests.hugepages-"))
    {
        #[rustfmt::skip]
        resource.one_of(&[
            "limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory",
            "requests.ephemeral-storage",
        ]);
    }
    let units: &[&str] = match resource.text() {
        Some(text) if text.ends_with(".cpu") => &["1m", "1"],
        Some(_) => &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"],
        None => return,
    };
    let divisor = reference.get("divisor");
    if divisor.quantity().is_some_and(|given| given.0 != 0 && units.iter().all(|it| Quantity::parse(it) != Some(given)))
    {
        divisor.reject(format_args!("must be one of {}", units.join(", ")));
    }
}
