//! An annotation has a value that its controller does not know.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::diagnostic::{Finding, Fix};
use crate::base::yaml::{self, Node};
use crate::base::{placeholder, typo, wording};
use crate::model::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Row {
    key: String,
    #[serde(default)]
    values: Vec<String>,
    format: Option<Format>,
    #[serde(default)]
    list: bool,
    #[serde(default)]
    any_case: bool,
    #[serde(default)]
    as_label: bool,
    otherwise: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Number,
    /// As nginx writes it: `8m`.
    Size,
    Json,
}

static TABLE: LazyLock<Vec<Row>> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/annotation-values.yaml")));

pub fn unknown_in(object: &Object) -> impl Iterator<Item = Finding> {
    let annotations = &object.node["metadata"]["annotations"];
    let labels = &object.node["metadata"]["labels"];
    TABLE.iter().filter_map(move |row| {
        let value = annotations.get(&row.key).or_else(|| labels.get(&row.key).filter(|_| row.as_label))?;
        // The schema judges any other type.
        let text = value.as_string().filter(|text| !text.is_empty() && !placeholder::is_unknown_name(text))?;
        let mut parts =
            text.split(|character| row.list && character == ',').map(|it| if row.list { it.trim() } else { it });
        let unknown = parts.find(|part| !part.is_empty() && !row.knows(part))?;
        Some(finding(object, row, value, unknown))
    })
}

impl Row {
    fn knows(&self, text: &str) -> bool {
        match self.format {
            None => {
                self.values.iter().any(|known| known == text || (self.any_case && known.eq_ignore_ascii_case(text)))
            }
            Some(Format::Number) => text.parse::<i64>().is_ok(),
            Some(Format::Size) => {
                let packed = text.to_ascii_lowercase().replace(' ', "");
                packed.strip_suffix(['b', 'k', 'm', 'g']).unwrap_or(&packed).parse::<u64>().is_ok()
            }
            Some(Format::Json) => serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
        }
    }
}

fn finding(object: &Object, row: &Row, value: &Node, unknown: &str) -> Finding {
    let shown =
        if matches!(row.format, Some(Format::Json)) { "invalid JSON".to_owned() } else { format!("`{unknown}`") };
    let message = format!("{} has {shown} under `{}`, so {}", object.title(), row.key, row.otherwise);
    let finding = Finding::warning(value.span.or(object.span()), message)
        .about(object.subject())
        .key("unknown-value", &[&row.key])
        .cause(unknown)
        .grouped_by(format!("{} {unknown}", row.key));
    match row.format {
        Some(Format::Number) => finding.help("write a whole number, without a unit"),
        Some(Format::Size) => finding.help("write a size such as `8m`, with k, m or g for its unit"),
        Some(Format::Json) => finding.help("write JSON, with double quotes around each key and string"),
        None => {
            let meant = typo::clear_match(unknown, row.values.iter().map(String::as_str));
            let fix = Fix::guess(value.span, unknown, meant.filter(|_| value.text() == unknown));
            finding.help(format!("the values are {}", wording::list(&row.values))).fix(fix)
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn found(metadata: &str) -> String {
        check(&format!("#- a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, {metadata}}}}}\n"))
    }

    #[test]
    fn each_item_of_a_list_must_be_known() {
        assert_eq!(found("annotations: {argocd.argoproj.io/hook: 'PreSync, PostSync'}"), "");
        assert!(found("annotations: {argocd.argoproj.io/hook: 'Sync,Postsync'}").contains("has `Postsync` under"));
    }

    #[test]
    fn a_wave_is_a_whole_number() {
        assert_eq!(found("annotations: {argocd.argoproj.io/sync-wave: '-10'}"), "");
        assert!(found("annotations: {argocd.argoproj.io/sync-wave: '1.5'}").contains("as if it had no wave"));
    }

    #[test]
    fn ingress_controllers_have_their_own_formats() {
        let is_reported = |annotation: &str| found(&format!("annotations: {{{annotation}}}")).contains("misspelt-name");
        assert!(is_reported("nginx.ingress.kubernetes.io/proxy-read-timeout: 60s"));
        assert!(is_reported("nginx.ingress.kubernetes.io/proxy-body-size: 100Mi"));
        assert!(!is_reported("nginx.ingress.kubernetes.io/proxy-body-size: 100M"));
        assert!(is_reported("alb.ingress.kubernetes.io/listen-ports: '[{HTTP: 80}]'"));
        assert!(!is_reported(r#"alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}]'"#));
    }

    #[test]
    fn flux_reads_labels_too_and_in_any_case() {
        assert_eq!(found("labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}"), "");
        assert!(found("labels: {kustomize.toolkit.fluxcd.io/prune: 'false'}").contains("Flux still prunes it"));
    }
}
