//! `settings/unread-value`: a Helm value that does nothing.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Safety, Severity};
use crate::base::source::Span;
use crate::base::typo::is_garbled;
use crate::render::helm::{Advice, Facts, Reach, Unread};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/unread-value",
    page: include_str!("../../../rules/settings/unread-value.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let releases = || {
        let units = project.targets.iter().flat_map(|target| target.units.iter().map(move |unit| (target, unit)));
        units.flat_map(|(target, unit)| unit.charts.iter().map(move |facts| (target, facts)))
    };
    if releases().all(|(_, facts)| facts.unread.is_empty()) {
        return;
    }
    // One file or patch may give values to several charts, each of which takes only its part.
    let written = |span: Span| project.workspace.files.origin(span).span;
    let mut readers: FxHashMap<Span, Vec<&str>> = FxHashMap::default();
    for (_, facts) in releases() {
        for key in facts.known.iter() {
            readers.entry(written(*key)).or_default().push(&facts.chart);
        }
    }
    for (target, facts) in releases() {
        for unread in &facts.unread {
            if readers.get(&written(unread.span)).is_none_or(|charts| charts.iter().all(|chart| *chart == facts.chart))
            {
                output.add_in(target, finding(facts, unread).cause(&unread.path));
            }
        }
    }
}

fn finding(Facts { chart, .. }: &Facts, Unread { path, span, reach }: &Unread) -> Finding {
    let Reach::Never(advice) = reach else {
        let message = format!("the chart {chart} knows `{path}`, but does not read it with these values");
        return Finding::new(Severity::Note, *span, message).help("switch on what it belongs to, or remove it");
    };
    let help = match advice {
        Some(Advice::Rename { path: other, .. }) => format!("did you mean `{other}`?"),
        Some(Advice::Move(other)) => format!("the chart has this key at another level: move it to `{other}`"),
        Some(Advice::Unwrap) => "the chart has the keys in it one level up: move them there".to_owned(),
        Some(Advice::Nest) => "a dot in a key does not nest: write one key for each level".to_owned(),
        None => "remove it, or look in the chart's values.yaml for the key that replaces it".to_owned(),
    };
    let finding = Finding::warning(*span, format!("no template of the chart {chart} reads `{path}`"));
    let fix = match advice {
        Some(Advice::Rename { path: other, is_clear: true }) => {
            path.rsplit('.').next().zip(other.rsplit('.').next()).map(|(old, new)| {
                Fix::rename(
                    if is_garbled(old, new) || old.eq_ignore_ascii_case(new) { Safety::Safe } else { Safety::Unsafe },
                    *span,
                    old,
                    new,
                )
            })
        }
        _ => None,
    };
    finding.caption("Helm ignores this in silence").help(help).fix(fix)
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use crate::testing::check;

    #[test]
    fn values_that_two_charts_share_count_if_either_reads_them() {
        assert_snapshot!(check(r#"
#- charts/web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- charts/web/templates/a.yaml
# {{ .Values.port }} {{ if .Values.debug }}{{ .Values.level }}{{ end }}
#- charts/queue/Chart.yaml
{apiVersion: v2, name: queue, version: 1.0.0}
#- charts/queue/templates/a.yaml
# {{ .Values.size }}
#- shared.yaml
port: 80
size: 3
prot: 81
#- kustomization.yaml
helmCharts:
  - {name: web, additionalValuesFiles: [shared.yaml], valuesInline: {level: 1}}
  - {name: queue, additionalValuesFiles: [shared.yaml]}
"#), @r"
    kustomization.yaml:2 Note[settings/unread-value] the chart web knows `level`, but does not read it with these values
      help: switch on what it belongs to, or remove it
    shared.yaml:3 Warning[settings/unread-value] no template of the chart web reads `prot`
      help: did you mean `port`?
    ");
    }
}
