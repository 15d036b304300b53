//! The labels of a Namespace that the PodSecurity plugin reads, and refuses if it cannot.

use super::field::Field;

const LEVELS: [&str; 3] = ["privileged", "baseline", "restricted"];

pub fn security_labels(labels: Field) {
    for (key, value) in labels.entries() {
        match key.strip_prefix("pod-security.kubernetes.io/") {
            Some("enforce" | "audit" | "warn") => {
                value.strictly_one_of(&LEVELS);
            }
            Some("enforce-version" | "audit-version" | "warn-version") => version(value),
            _ => {}
        }
    }
}

fn version(value: Field) {
    let Some(text) = value.raw() else { return };
    let minor = text.strip_prefix("v1.").filter(|minor| minor.parse::<u32>().is_ok_and(|it| it.to_string() == *minor));
    if text != "latest" && minor.is_none() && !value.passes_as_placeholder(text) {
        value.reject("must be `latest`, or a version such as `v1.34`");
    }
}
