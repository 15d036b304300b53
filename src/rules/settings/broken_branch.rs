//! A chart fails, or prints an invalid object, in a branch that its values do not take.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::chart_review::{BranchFault, Fault, Review, UnknownField};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{Files, Span, path};
use crate::base::{typo, wording};
use crate::model::validate::SchemaError;
use crate::render::helm::{Setting, Toggle};
use crate::rules::{Check, Output, Rule, schema};

pub const RULE: Rule = Rule {
    name: "settings/broken-branch",
    page: include_str!("../../../rules/settings/broken-branch.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let files = &analysis.project.workspace.files;
    let reported = LazyCell::new(|| places_of_violations(analysis));
    for review in analysis.chart_reviews() {
        let findings = review.branches.faults.iter().filter_map(|fault| behind_toggles(&review, fault));
        output.add_all(findings.filter(|finding| !reported.contains(&files.origin(finding.span).span)));
        check_calls(files, &review, output);
        let unknown = review.unknown_fields(files).filter(|field| !reported.contains(&field.span));
        output.add_all(unknown.map(|field| unknown_field(&review, field)));
        list_unchecked(files, &review, output);
    }
}

fn list_unchecked(files: &Files, review: &Review, output: &mut Output) {
    let chart = &review.interface.chart;
    if review.branches.is_cut_short {
        output.unchecked.push(Unchecked {
            what: format!("the toggles of chart {}", chart.name),
            reason: "more of them fail, or need other values, than are traced in one run".to_owned(),
            remedy: "mend the faults that are reported, and switch the rest on in the chart's `ci` directory",
            span: chart.span(),
        });
    }
    if review.spelling.is_cut_short {
        output.unchecked.push(Unchecked {
            what: format!("the helpers of chart {}", chart.name),
            reason: "they are called too often to check the fields of every call".to_owned(),
            remedy: "add values that print them, in the chart's `ci` directory",
            span: chart.span(),
        });
    }
    if let Some(first) = review.unreached_fields.first() {
        let mut templates: Vec<_> = review.unreached_fields.iter().filter_map(|span| files.of(*span)).collect();
        templates.dedup_by_key(|file| file.id);
        let names = wording::list(templates.iter().map(|file| path::name(&file.path)));
        output.unchecked.push(Unchecked {
            what: format!("some branches of chart {}", chart.name),
            reason: format!(
                "no values here print {} of {names}",
                wording::count(review.unreached_fields.len(), "field")
            ),
            remedy: "such fields are checked only against schemas; add values that print them in the chart's `ci` directory",
            span: *first,
        });
    }
    if !review.unrendered_subcharts.is_empty() {
        output.unchecked.push(Unchecked {
            what: format!("some subcharts of chart {}", chart.name),
            reason: format!("no values here switch on {}", wording::list(&review.unrendered_subcharts)),
            remedy: "add values that do, in the chart's `ci` directory or under `releases` in .seaworthy.yaml",
            span: chart.span(),
        });
    }
}

/// Where the rules on schemas point. A branch that some release does take is reported by them.
fn places_of_violations(analysis: &Analysis) -> FxHashSet<Span> {
    let files = &analysis.project.workspace.files;
    let in_use = analysis.project.targets.iter().filter(|target| target.is_in_use());
    let violations = in_use.flat_map(|target| analysis.violations(target));
    let shown = violations.filter(|(_, violation)| violation.severity > Severity::Note);
    shown.map(|(_, violation)| files.origin(violation.span).span).collect()
}

fn behind_toggles(review: &Review, BranchFault { toggles, fault }: &BranchFault) -> Option<Finding> {
    let mut finding = match fault {
        Fault::Failure(finding) => (**finding).clone(),
        Fault::Invalid(invalid) => schema::describe(&invalid.0, &invalid.1)?,
    };
    finding.message = format!("with {}, {}", describe(toggles), finding.message);
    for toggle in toggles {
        finding = finding.label(toggle.span, "the toggle");
    }
    // A chart's templates age together.
    let group = match fault {
        Fault::Invalid(invalid) if matches!(invalid.1.error, SchemaError::RemovedApi(..)) => {
            Some(format!("{} in {}", invalid.0.api_version(), review.interface.chart.path.display()))
        }
        _ => None,
    };
    Some(Finding { severity: Severity::Warning, is_mendable: false, group, ..finding })
}

fn unknown_field(review: &Review, UnknownField { name, span, kind, path, meant }: &UnknownField) -> Finding {
    let chart = &review.interface.chart.name;
    let place = if path.is_empty() { kind.to_string() } else { format!("{path} of {kind}") };
    let message = format!("the chart {chart} may print the unknown field `{name}` in {place}");
    let finding = Finding::warning(*span, message).key("spelled-field", &[chart, kind, path, name]);
    match meant {
        Some(meant) => finding.help(format!("did you mean `{meant}`?")),
        None => finding.help("check its indentation, or remove it"),
    }
}

/// Such as "`a=true,b=c` and a value for `d`". The first part is as `--set` takes it.
fn describe(toggles: &[Toggle]) -> String {
    let mut assignments = Vec::new();
    let mut parts = Vec::new();
    for Toggle { path, setting, .. } in toggles {
        let path = path.join(".");
        match setting {
            Setting::Boolean(is_on) => assignments.push(format!("{path}={is_on}")),
            Setting::Word(word) => assignments.push(format!("{path}={word}")),
            Setting::SomeText | Setting::SomeList | Setting::SomeMap => parts.push(format!("a value for `{path}`")),
        }
    }
    if !assignments.is_empty() {
        parts.insert(0, format!("`{}`", assignments.join(",")));
    }
    parts.join(" and ")
}

/// The calls that fail with any values that reach them.
fn check_calls(files: &Files, review: &Review, output: &mut Output) {
    let interface = &review.interface;
    let chart = &interface.chart.name;
    let is_new = |span: Span| interface.is_reachable(span) && !review.fails_at(span);
    for call in interface.miscounted_calls().filter(|call| is_new(call.span)) {
        let function = &call.function;
        let wanted = wording::count(call.least, "argument");
        let message =
            format!("the chart {chart} fails when it gets here: `{function}` takes {wanted}, and gets {}", call.given);
        // Charts often hold copies of one file of helpers.
        let call_text = files.of(call.span).map(|file| file.slice(call.span).to_owned()).unwrap_or_default();
        output
            .add(Finding::warning(call.span, message).key("argument-count", &[chart, function]).grouped_by(call_text));
    }
    for (name, span) in interface.calls_without_context().filter(|(_, span)| is_new(*span)) {
        let message = format!("the chart {chart} calls `{name}` without a context, so that sees no values");
        output.add(
            Finding::warning(*span, message).key("no-context", &[chart, name]).help("pass `.` or `$` after the name"),
        );
    }
    for (name, span) in interface.undefined_calls().into_iter().filter(|(_, span)| is_new(*span)) {
        let message = format!("the chart {chart} fails when it gets here: no template is called `{name}`");
        let mut defined = Vec::from_iter(interface.defined_names());
        defined.sort_unstable();
        output.add(
            Finding::warning(span, message)
                .key("undefined-template", &[chart, name])
                .maybe_help(typo::did_you_mean(name, defined)),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_text};

    const CHART: &str = "\
#- .seaworthy.yaml
kubernetes: '1.34'
#- web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- web/values.yaml
extra: {enabled: false}
#- web/templates/extra.yaml
{{ if .Values.extra.enabled }}
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
date: {a: b}
{{ end }}
#- prod.yaml
extra: {enabled: true}
";

    #[test]
    fn a_branch_that_fails_hides_no_other() {
        let call = "{{ include \"speed\" . }}\n";
        let chart = CHART
            .replace("extra: {enabled: false}", "extra: {enabled: false}\nfast: false")
            .replace("{{ if .Values.extra.enabled }}", &format!("{call}{{{{ if .Values.extra.enabled }}}}"));
        // One of the other two templates fails first, in whichever order they run.
        let found = check_text(&format!(
            "{chart}#- web/templates/a.yaml\n{call}#- web/templates/z.yaml\n{call}#- web/templates/_speed.tpl\n\
             {{{{ define \"speed\" }}}}{{{{ if .Values.fast }}}}{{{{ include \"nothing\" . }}}}{{{{ end }}}}{{{{ end }}}}\n"
        ));
        assert!(found.contains("with `fast=true`") && found.contains("unknown field `date`"), "{found}");
    }

    #[test]
    fn toggles_that_need_other_values_are_passed_over_up_to_a_limit() {
        let lint = |count: usize| {
            let defaults: String = (0..count).map(|n| format!("\nuse{n}: false")).collect();
            let guards: String = (0..count)
                .map(|n| format!("{{{{ if .Values.use{n} }}}}{{{{ fail \"more\" }}}}{{{{ end }}}}\n"))
                .collect();
            let condition = "{{ if .Values.extra.enabled }}";
            let chart = CHART.replace("{enabled: false}", &format!("{{enabled: false}}{defaults}"));
            check_text(&chart.replace(condition, &format!("{guards}{condition}")))
        };
        let within = lint(12);
        assert!(within.contains("unknown field `date`") && !within.contains("the toggles of chart web"), "{within}");
        assert!(lint(13).contains("unchecked: the toggles of chart web"), "{}", lint(13));
    }

    /// The findings on a chart whose one Pod ends in `spec`.
    fn lint_pod(values: &str, spec: &str) -> String {
        check(&format!(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n\
             #- web/values.yaml\n{values}\n#- web/templates/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\n\
             spec:\n  containers: [{{name: web, image: web}}]\n{spec}\n"
        ))
    }

    #[test]
    fn a_misspelt_field_is_found_behind_a_blank_or_a_word() {
        let with = "{{- with .Values.a }}\n  FIELD:\n{{ toYaml . | indent 4 }}\n{{- end }}";
        let range = "  volumes:\n{{- range .Values.a }}\n  - name: {{ .name }}\n    FIELD: {{ .source }}\n{{- end }}";
        let word = "{{- if eq .Values.a \"many\" }}\n  FIELD: one\n{{- end }}";
        let nested = format!("{{{{- if .Values.up }}}}\n{with}\n{{{{- end }}}}");
        for (values, spec, field, reached) in [
            ("a: {}", with, "nodeSelector", "a value for `a`"),
            ("a: []", with, "tolerations", "a value for `a`"),
            ("a: ''", with, "hostname", "a value for `a`"),
            ("a:", with, "hostname", "a value for `a`"),
            ("# a: web", with, "hostname", "a value for `a`"),
            ("a:", range, "emptyDir", "a value for `a`"),
            ("a: one", word, "hostname", "`a=many`"),
            ("{up: false, a: {}}", &nested, "nodeSelector", "`up=true` and a value for `a`"),
        ] {
            assert!(!lint_pod(values, &spec.replace("FIELD", field)).contains("Warning"), "{values} {spec}");
            let found = lint_pod(values, &spec.replace("FIELD", &field[1..]));
            let start = format!("Warning[settings/broken-branch] with {reached}, Pod");
            assert!(
                found.contains(&start) && found.contains(&format!("`{}`", &field[1..])),
                "{values} {spec}: {found}"
            );
        }
    }

    #[test]
    fn a_misspelt_kind_volume_or_word_is_found_behind_a_toggle() {
        let object = "---\napiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      \
                      restartPolicy: Never\n      volumes: [{name: cache, emptyDir: {}}]\n      containers:\n      \
                      - {name: a, image: a, imagePullPolicy: Always, volumeMounts: [{mountPath: /a, name: cache}]}";
        for values in ["a: false", "a: {}"] {
            let with = |object: &str| lint_pod(values, &format!("{{{{- if .Values.a }}}}\n{object}\n{{{{- end }}}}"));
            assert!(!with(object).contains("broken-branch]"), "{}", with(object));
            for (right, wrong) in [("batch/", "bach/"), ("Job", "Jbo"), ("Always", "Allways"), ("cache}", "cahce}")] {
                let found = with(&object.replace(right, wrong));
                assert!(found.contains("Warning[settings/broken-branch] with"), "{values} {wrong}: {found}");
            }
            // Other values may bring this volume.
            assert!(!with(&object.replace("cache}", "extra}")).contains("broken-branch]"));
        }
    }

    #[test]
    fn a_selector_must_match_its_template_behind_a_toggle() {
        let object = "{{- if .Values.a }}\n---\napiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a}\nspec:\n  \
                      selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: shop}}\n    \
                      spec: {containers: [{name: a, image: a}]}\n{{- end }}";
        assert!(lint_pod("a: false", object).contains("does not match the selector"));
        assert!(!lint_pod("a: false", &object.replace("shop", "web")).contains("broken-branch]"));
    }

    #[test]
    fn what_a_made_up_value_breaks_is_no_fault_and_hides_none() {
        let spec = "{{- if .Values.a }}{{ .Values.a.b.c }}{{ end }}\n\
                    {{- with .Values.b }}\n  securityContext:\n{{ toYaml . | indent 4 }}\n{{- end }}\n\
                    {{- with .Values.c }}\n  priority: {{ . }}\n{{- end }}";
        let values = "{a: {}, b: {}, c: ''}";
        assert!(!lint_pod(values, spec).contains("broken-branch"), "{}", lint_pod(values, spec));
        assert!(lint_pod(values, &spec.replace("priority", "priorty")).contains("unknown field `priorty`"));
    }

    #[test]
    fn an_own_subchart_that_is_never_switched_on_is_unchecked() {
        let lint = |repository: &str, more: &str| {
            check_text(&format!(
                "#- shop/Chart.yaml\n{{apiVersion: v2, name: shop, version: 1.0.0,\n \
                 dependencies: [{{name: db, version: 1.0.0, condition: db.enabled, repository: '{repository}'}}]}}\n\
                 #- shop/values.yaml\ndb: {{enabled: false}}\n#- shop/charts/db/Chart.yaml\n{{apiVersion: v2, name: db, version: 1.0.0}}\n\
                 #- shop/charts/db/templates/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n{more}"
            ))
        };
        let entry = "no values here switch on db";
        assert!(lint("", "").contains(entry) && lint("file://charts/db", "").contains(entry));
        assert!(!lint("https://charts.example.com", "").contains(entry));
        assert!(!lint("", "#- shop/ci/db-values.yaml\ndb: {enabled: true}\n").contains(entry));
    }

    #[test]
    fn a_branch_that_a_release_takes_is_reported_once() {
        assert!(check_text(CHART).contains("[settings/broken-branch]"));
        let found = check_text(&format!("{CHART}#- deploy.sh\nhelm upgrade --install web ./web -f prod.yaml\n"));
        assert!(found.contains("[schema/unknown-field]") && !found.contains("[settings/broken-branch]"), "{found}");
    }
}
