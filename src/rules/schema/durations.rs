//! Durations that the API server stores, and that a controller then cannot read.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::base::config::{KindName, Many};
use crate::base::diagnostic::{Finding, Fix, Safety, Severity};
use crate::base::source::Span;
use crate::base::yaml::{self, Node};
use crate::kube::placeholder;
use crate::lang::go::duration;
use crate::model::{Cause, Object};
use crate::project::Target;
use crate::rules::Output;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    from: Many<KindName>,
    at: Many<String>,
    severity: Severity,
    #[serde(default)]
    seconds: bool,
}

static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/durations.yaml")));

pub fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let refused: FxHashSet<Span> = analysis.violations(target).map(|(_, violation)| violation.span).collect();
    for object in target.index.objects().iter().filter(|object| object.group.contains('.')) {
        for row in TABLE.iter().filter(|row| row.from.iter().any(|it| it.matches(&object.group, &object.kind))) {
            for path in row.at.iter().filter(|path| !refused.contains(&object.node.at_path(path).span)) {
                check_field(object, row, path, output);
            }
        }
    }
}

fn check_field(object: &Object, row: &Row, path: &str, output: &mut Output) {
    let value = object.node.at_path(path);
    // The schema judges any other type.
    let Some(text) = value.as_string().filter(|text| !text.is_empty()) else { return };
    if duration::parse(text).is_some() || (row.seconds && text.parse::<i64>().is_ok()) {
        return;
    }
    if placeholder::is_unknown_name(text) {
        return output.hide(&Cause::Placeholder(text.into()), format!("{path} of {}", object.title()), value.span);
    }
    output.add(finding(object, row.severity, path, value));
}

fn finding(object: &Object, severity: Severity, path: &str, value: &Node) -> Finding {
    let text = value.text();
    let complaint = format!("is `{text}`, and must be a duration such as 1h30m");
    let finding = Finding::new(severity, value.span, format!("{}: {path} {complaint}", object.title()))
        .about(object.subject())
        .key("duration", &[path])
        .cause(complaint)
        .caption("its controller cannot read this");
    match in_hours(text) {
        Some(hours) => {
            let fix = Fix::rename(Safety::Unsafe, value.span, text, &hours);
            finding.help(format!("days are no unit here: write `{hours}`")).fix(fix)
        }
        None => finding.help("the units are h, m, s, ms, us and ns"),
    }
}

fn in_hours(days: &str) -> Option<String> {
    let days: u16 = days.strip_suffix('d')?.parse().ok()?;
    Some(format!("{}h", u32::from(days) * 24))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn found(api_version: &str, kind: &str, spec: &str) -> String {
        let manifest = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {spec}\n");
        check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a.yaml\n{manifest}"))
    }

    #[test]
    fn days_are_no_unit() {
        let with = |value: &str| found("cert-manager.io/v1", "Certificate", &format!("{{duration: '{value}'}}"));
        assert!(with("90d").contains("Error[schema/invalid-value]") && with("90d").contains("write `2160h`"));
        assert!(with("3600").contains("Error[schema/invalid-value]"));
        assert!(!with("2160h0m0s").contains("schema/invalid-value"));
        let later = with("${LIFETIME}");
        assert!(!later.contains("schema/invalid-value") && later.contains("Unchecked the name `${LIFETIME}`"));
    }

    #[test]
    fn an_interval_of_flux_is_reported_once_in_any_version() {
        for version in ["v1beta2", "v1"] {
            let spec = "{url: 'https://example.com', interval: 1d}";
            let found = found(&format!("source.toolkit.fluxcd.io/{version}"), "HelmRepository", spec);
            assert_eq!(found.matches("Error[schema/invalid-value]").count(), 1, "{found}");
        }
    }

    #[test]
    fn argo_cd_also_takes_a_number_of_seconds() {
        let with = |value: &str| {
            let spec = format!("{{syncPolicy: {{retry: {{backoff: {{duration: '{value}'}}}}}}}}");
            found("argoproj.io/v1alpha1", "Application", &spec)
        };
        assert!(with("5min").contains("Warning[schema/invalid-value]"));
        assert!(!with("5").contains("schema/invalid-value"));
    }
}
