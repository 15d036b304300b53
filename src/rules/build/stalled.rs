//! A Flux controller refuses one of its own objects, though the API server has taken it.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::deploy::flux::{self, Stall, StallReason};
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "build/stalled", page: include_str!("../../../rules/build/stalled.md"), check: Check::Local(check) };

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for object in target.index.objects() {
        for stall in flux::stalls(object) {
            match &stall.reason {
                StallReason::InvalidExpression(error) if error.is_unsupported => output.unchecked.push(Unchecked {
                    what: format!("an expression of {}", object.title()),
                    reason: error.message.clone(),
                    remedy: "look at the object's status in a cluster",
                    span: stall.node.span,
                }),
                _ => output.add(finding(object, &stall)),
            }
        }
    }
}

fn finding(object: &Object, Stall { node, reason }: &Stall) -> Finding {
    let text = node.text();
    let (code, complaint, help) = match reason {
        StallReason::OciUrlWithoutType => {
            ("oci-url-without-type", "has an oci:// URL, and its `type` is not `oci`".to_owned(), "add `type: oci`")
        }
        StallReason::OciTypeWithoutOciUrl => (
            "oci-type-without-url",
            "has `type: oci`, and no oci:// URL".to_owned(),
            "start the URL with oci://, or remove `type`",
        ),
        StallReason::TagInOciUrl => {
            ("tag-in-url", "has a tag or digest in its URL".to_owned(), "move it to `ref.tag` or `ref.digest`")
        }
        StallReason::GitHubWithoutSecret => (
            "github-without-secret",
            "has `provider: github`, and no `secretRef`".to_owned(),
            "name the Secret of the GitHub App, or remove `provider`",
        ),
        StallReason::SshWithoutSecret => (
            "ssh-without-secret",
            "has an ssh:// URL, and no `secretRef`".to_owned(),
            "name a Secret with `identity` and `known_hosts`, or use https://",
        ),
        StallReason::InvalidUrl => (
            "invalid-url",
            "has a URL that cannot be read".to_owned(),
            "put a slash after the host, where git's short form has a colon",
        ),
        StallReason::InvalidVersionRange => (
            "invalid-range",
            format!("asks for `{text}`, which is no range of versions"),
            "write a range such as `>=1.2.0 <2.0.0` or `1.x`",
        ),
        StallReason::InvalidPattern => (
            "invalid-pattern",
            format!("filters tags by `{text}`, which is no regular expression of Go"),
            "write `.*` for any text; Go has no lookahead",
        ),
        StallReason::InvalidExpression(error) => (
            "invalid-expression",
            format!("has an expression that does not compile: {}", error.message),
            "write it in CEL; a `readyExpr` has the variables `self` and `dep`",
        ),
        StallReason::NotBoolean => (
            "not-boolean",
            "has a `readyExpr` whose type is not bool".to_owned(),
            "make it a comparison; a bare field needs `== true`",
        ),
        StallReason::Repeated(field) => ("repeated", format!("has `{text}` twice in `{field}`"), "remove one of them"),
        StallReason::UnknownAlias => {
            ("unknown-alias", format!("has no source for `{text}`"), "use an `alias` that is listed under `sources`")
        }
        StallReason::RemovedTemplateField { field, successor } => (
            "removed-template-field",
            format!("has a commit template that reads `{field}`, which Flux 2.7 replaced with `{successor}`"),
            "rewrite the template; the new field has other members",
        ),
    };
    let finding = Finding::error(node.span.or(object.span()), format!("{} {complaint}", object.title()))
        .about(object.subject())
        .key(code, &[])
        .cause(code)
        .note("the API server takes the object, and it never becomes ready")
        .help(help);
    let is_a_missing_field = matches!(
        reason,
        StallReason::OciUrlWithoutType | StallReason::GitHubWithoutSecret | StallReason::SshWithoutSecret
    );
    if is_a_missing_field { finding.mendable() } else { finding }
}
