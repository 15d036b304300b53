//! A SealedSecret is deployed under another name or namespace than it was sealed for.
//!
//! The two are a part of what is encrypted (`EncryptionLabel` in pkg/apis/sealedsecrets/v1alpha1/sealedsecret_expansion.go
//! of sealed-secrets 86671a8).

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::kube::is_literal_name;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/moved-sealed-secret",
    page: include_str!("../../../rules/refs/moved-sealed-secret.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for sealed in target.index.of_kind("bitnami.com", "SealedSecret") {
        let Some(written) = analysis.as_written(sealed).filter(|_| !has_scope(sealed, "cluster-wide")) else {
            continue;
        };
        let renamed = moved(sealed, &written, "name", &sealed.name).filter(|_| !has_scope(sealed, "namespace-wide"));
        output.add_all(moved(sealed, &written, "namespace", &sealed.namespace).or(renamed));
    }
}

fn has_scope(sealed: &Object, scope: &str) -> bool {
    sealed.node["metadata"]["annotations"][&format!("sealedsecrets.bitnami.com/{scope}")].text() == "true"
}

fn moved(sealed: &Object, written: &Node, field: &str, deployed: &str) -> Option<Finding> {
    let stated = &written["metadata"][field];
    // kubeseal repeats the two in the template, where kustomize leaves them alone.
    let repeated = written["spec"]["template"]["metadata"][field].text();
    let is_patched = sealed.spec()["encryptedData"] != written["spec"]["encryptedData"];
    if !is_literal_name(stated.text())
        || !is_literal_name(deployed)
        || stated.text() == deployed
        || repeated == deployed
        || is_patched
    {
        return None;
    }
    let severity = if repeated == stated.text() { Severity::Error } else { Severity::Warning };
    let message = format!("{} was sealed for the {field} {}, so it cannot be opened", sealed.title(), stated.text());
    let finding = Finding::new(severity, stated.span, message)
        .about(sealed.subject())
        .key("moved", &[field])
        .label(sealed.node["metadata"].span_of(field), format!("this makes it {deployed}"))
        .help("seal it for where it is deployed, or with a wider `--scope`");
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn lint(transformer: &str, annotations: &str) -> String {
        check(&format!(
            "#- a/kustomization.yaml\n{transformer}\nresources: [a.yaml]\n#- a/a.yaml\napiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n\
             metadata: {{name: a, namespace: shop, annotations: {{{annotations}}}}}\n\
             spec: {{encryptedData: {{a: AgB}}, template: {{metadata: {{name: a, namespace: shop}}}}}}\n"
        ))
    }

    #[test]
    fn the_scope_says_what_may_change() {
        for (transformer, scope, is_broken) in [
            ("namespace: shop", "", false),
            ("namespace: other", "", true),
            ("namePrefix: b-", "", true),
            ("namePrefix: b-", "namespace-wide", false),
            ("namespace: other", "namespace-wide", true),
            ("namespace: other", "cluster-wide", false),
        ] {
            let found = lint(transformer, &format!("sealedsecrets.bitnami.com/{scope}: 'true'"));
            assert_eq!(found.contains("Error[refs/moved-sealed-secret]"), is_broken, "{transformer} {scope}: {found}");
        }
    }
}
