//! cert-manager refuses a Certificate, or its issuer has no way to prove its names.
//!
//! This follows internal/apis/certmanager/validation/certificate.go of cert-manager, at 2d0d7f7.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::lang::go::duration;
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unissued-certificate",
    page: include_str!("../../../rules/traffic/unissued-certificate.md"),
    check: Check::Target(check),
};

const GROUP: &str = "cert-manager.io";
const NAME_FIELDS: [&str; 7] =
    ["commonName", "dnsNames", "emailAddresses", "ipAddresses", "literalSubject", "otherNames", "uris"];
const DEFAULT_DURATION: &str = "2160h";
/// The least value of each field.
const LEAST: [(&str, &str); 2] = [("duration", "1h"), ("renewBefore", "5m")];

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let certificates = target.index.of_kind(GROUP, "Certificate");
    for certificate in certificates.filter(|it| it.api_version() == "cert-manager.io/v1") {
        let findings = [without_names(certificate), wrong_lifetime(certificate), wildcard(&target.index, certificate)];
        output.add_all(findings.into_iter().flatten().map(|finding| finding.about(certificate.subject())));
    }
}

fn without_names(certificate: &Object) -> Option<Finding> {
    let spec = certificate.spec();
    let has_name =
        NAME_FIELDS.iter().any(|field| spec[*field].non_empty().is_some() || !spec[*field].items().is_empty());
    (spec.as_map().is_some() && !has_name).then(|| {
        Finding::error(
            certificate.span(),
            format!("{} is for no name, which cert-manager refuses", certificate.title()),
        )
        .key("no-name", &[])
        .help("add `dnsNames` or `commonName`")
        .mendable()
    })
}

fn wrong_lifetime(certificate: &Object) -> Option<Finding> {
    let spec = certificate.spec();
    let refused = |field: &str, demand: String| {
        let message = format!("{} has `{field}: {}`, and it must be {demand}", certificate.title(), spec[field].text());
        Finding::error(spec[field].span, message).key("lifetime", &[field]).cause(field)
    };
    for (field, least) in LEAST {
        if duration::parse(spec[field].text()).is_some_and(|length| Some(length) < duration::parse(least)) {
            return Some(refused(field, format!("at least {least}")));
        }
    }
    let lifetime = spec["duration"].non_empty().unwrap_or(DEFAULT_DURATION);
    let is_too_early = duration::parse(spec["renewBefore"].text())? >= duration::parse(lifetime)?;
    is_too_early.then(|| refused("renewBefore", format!("less than the duration, {lifetime}")))
}

/// Let's Encrypt offers only a DNS challenge for a wildcard, for which pkg/controller/acmeorders/util.go then finds no solver.
fn wildcard(index: &Index, certificate: &Object) -> Option<Finding> {
    let name = certificate.spec()["dnsNames"].items().iter().find(|name| name.text().starts_with("*."))?;
    let issuer = issuer_of(index, certificate)?;
    let solvers = issuer.spec()["acme"]["solvers"].items();
    let may_use_dns = |solver: &Node| solver.get("dns01").is_some() || is_placeholder(solver.text());
    if solvers.is_empty() || solvers.iter().any(may_use_dns) {
        return None;
    }
    let message =
        format!("{} is for `{}`, and {} has no `dns01` solver", certificate.title(), name.text(), issuer.title());
    let finding = Finding::warning(name.span, message)
        .key("wildcard", &[name.text()])
        .caption("a wildcard cannot be proved over HTTP")
        .label(solvers[0].span, "its solvers")
        .help("add a `dns01` solver, or list each name");
    Some(finding.mendable())
}

fn issuer_of<'a>(index: &'a Index, certificate: &Object) -> Option<&'a Object> {
    let reference = &certificate.spec()["issuerRef"];
    let kind = reference["kind"].non_empty().unwrap_or("Issuer");
    let namespace = if kind == "Issuer" { certificate.namespace.as_str() } else { "" };
    let group = reference["group"].non_empty().unwrap_or(GROUP);
    index.only_manifest(group, kind, namespace, reference["name"].text())
}
