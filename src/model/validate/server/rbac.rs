//! Roles and their bindings.

use super::field::Field;
use super::metadata;
use crate::kube::format::Format;
use crate::model::validate::error::RejectionKind;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role(role: Field, is_namespaced: bool) {
    for rule in role.get("rules").items() {
        rule.get("verbs").required();
        let urls = rule.get("nonResourceURLs");
        if urls.is_empty() {
            let groups = rule.get("apiGroups");
            if groups.is_empty() {
                groups.lacks("is required; the core group is `\"\"`");
            }
            rule.get("resources").required();
        } else if is_namespaced {
            urls.forbid("in a Role: only a ClusterRole can grant them");
        } else if ["apiGroups", "resources", "resourceNames"].iter().any(|key| rule.get(key).is_filled()) {
            urls.forbid("in a rule that names resources");
        }
    }
    if let Some(aggregation) = role.get("aggregationRule").present() {
        for selector in aggregation.get("clusterRoleSelectors").required().items() {
            metadata::selector(selector);
        }
    }
}

pub fn binding(binding: Field, is_namespaced: bool) {
    let role = binding.get("roleRef");
    role.get("apiGroup").one_of(&[GROUP]);
    if !is_namespaced && role.get("kind").is("Role") {
        let name = role.get("name").text().unwrap_or("the role");
        role.get("kind").record(RejectionKind::InvalidValue, "is `Role`, and must be `ClusterRole`", |rejection| {
            rejection.help = Some(format!("bind `{name}` as a ClusterRole; only a RoleBinding can name a Role"));
        });
    }
    role.get("kind").required().one_of(&["ClusterRole", "Role"][..1 + usize::from(is_namespaced)]);
    role.get("name").required().format(Format::PathSegment);
    for subject in binding.get("subjects").items() {
        let name = subject.get("name").required();
        match subject.get("kind").required().one_of(&["ServiceAccount", "User", "Group"]).text() {
            Some("ServiceAccount") => {
                name.format(Format::Subdomain);
                subject.get("apiGroup").forbid("for a ServiceAccount");
                if !is_namespaced {
                    subject.get("namespace").required();
                }
            }
            Some("User" | "Group") => _ = subject.get("apiGroup").one_of(&[GROUP]),
            _ => {}
        }
    }
}
