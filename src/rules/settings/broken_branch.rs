//! A chart fails, or prints an invalid object, in a branch that its values do not take.

use crate::analysis::Analysis;
use crate::analysis::chart_review::{BranchFault, Fault, Review};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Span;
use crate::base::{typo, wording};
use crate::model::validate::SchemaError;
use crate::rules::{Check, Output, Rule, schema};

pub const RULE: Rule = Rule {
    name: "settings/broken-branch",
    page: include_str!("../../../rules/settings/broken-branch.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for review in analysis.chart_reviews() {
        output.add_all(review.faults.iter().filter_map(|fault| behind_toggles(&review, fault)));
        check_calls(&review, output);
        if review.is_cut_short {
            let chart = &review.interface.chart;
            output.unchecked.push(Unchecked {
                what: format!("the toggles of chart {}", chart.name),
                reason: "it has more faults behind them than are traced in one run".to_owned(),
                remedy: "mend the faults that are reported",
                span: chart.span(),
            });
        }
    }
}

fn behind_toggles(review: &Review, BranchFault { toggles, fault }: &BranchFault) -> Option<Finding> {
    let mut finding = match fault {
        Fault::Failure(finding) => (**finding).clone(),
        Fault::Invalid(invalid) => schema::describe(&invalid.0, &invalid.1)?,
    };
    let settings: Vec<String> = toggles.iter().map(|it| format!("{}={}", it.path.join("."), it.value)).collect();
    finding.message = format!("with `{}`, {}", settings.join(","), finding.message);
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

/// The calls that fail with any values that reach them.
fn check_calls(review: &Review, output: &mut Output) {
    let interface = &review.interface;
    let chart = &interface.chart.name;
    let is_new = |span: Span| interface.is_reachable(span) && !review.fails_at(span);
    for call in interface.miscounted_calls().filter(|call| is_new(call.span)) {
        let function = &call.function;
        let wanted = wording::count(call.least, "argument");
        let message =
            format!("the chart {chart} fails when it gets here: `{function}` takes {wanted}, and gets {}", call.given);
        output.add(Finding::warning(call.span, message).key("argument-count", &[chart, function]));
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
