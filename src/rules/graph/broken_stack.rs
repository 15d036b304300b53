//! A Terragrunt unit or a Terramate stack names a dependency, a file or an output that is not there.

use std::path::Path;

use crate::analysis::Analysis;
use crate::analysis::stacks::{Fault, Stacks};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{Span, path};
use crate::base::{typo, wording};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/broken-stack",
    page: include_str!("../../../rules/graph/broken-stack.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let stacks = analysis.stacks();
    for (directory, span, fault) in &stacks.faults {
        let finding = finding(stacks, directory, *span, fault);
        output.add(Finding { severity: finding.severity.min(analysis.highest_severity_in(directory)), ..finding });
    }
    output.unchecked.extend(stacks.blind_spots.iter().map(|(span, reason)| Unchecked {
        what: "the order of stacks".to_owned(),
        reason: reason.clone(),
        remedy: "check it with `terragrunt hcl validate` or `terramate list --run-order`",
        span: *span,
    }));
    let units: Vec<Span> = stacks.stacks.iter().filter(|stack| stack.is_terragrunt).map(|stack| stack.span).collect();
    output.unchecked.extend(units.first().map(|span| Unchecked {
        what: "Terragrunt".to_owned(),
        reason: format!("the inputs of {} are not given to their modules, so what they install is not known", wording::count(units.len(), "unit")),
        remedy: "list the charts that it installs under `releases` in .seaworthy.yaml, and other objects under `external`",
        span: *span,
    }));
}

fn finding(stacks: &Stacks, directory: &Path, span: Span, fault: &Fault) -> Finding {
    let nearest = |name: &str, known: &[String]| typo::did_you_mean(name, known.iter().map(String::as_str));
    match fault {
        Fault::NoStack { written, place, is_ignored } => {
            let (severity, consequence) = match is_ignored {
                true => (Severity::Warning, "so nothing is waited for"),
                false => (Severity::Error, "so Terragrunt refuses to run"),
            };
            Finding::new(severity, span, format!("the dependency `{written}` leads to no stack, {consequence}"))
                .key("no-stack", &[written])
                .maybe_help(meant_stack(stacks, directory, place).map(|meant| format!("did you mean `{meant}`?")))
        }
        Fault::NoTag(filter) => {
            Finding::warning(span, format!("no stack has the tags `{filter}`, so nothing is waited for"))
                .key("no-tag", &[filter])
        }
        Fault::NoFile(name) => Finding::error(span, format!("Terragrunt does not find {name}")).key("no-file", &[name]),
        Fault::NoDependency { name, known } => Finding::error(span, format!("this unit has no dependency `{name}`"))
            .key("no-dependency", &[name])
            .help("add a `dependency` block for it")
            .maybe_help(nearest(name, known)),
        Fault::NoOutput { dependency, name, known, is_guess } => {
            let severity = if *is_guess { Severity::Warning } else { Severity::Error };
            Finding::new(severity, span, format!("the module of the dependency `{dependency}` has no output `{name}`"))
                .key("no-output", &[dependency, name])
                .note("`mock_outputs` stands in only until the dependency has been applied")
                .maybe_help(nearest(name, known))
        }
        Fault::MisspeltInput { name, meant } => {
            Finding::warning(span, format!("the module has no variable `{name}`, so this input does nothing"))
                .key("misspelt-input", &[name])
                .help(format!("did you mean `{meant}`?"))
        }
    }
}

/// The path from `directory` to the stack that `place` was probably meant to be.
fn meant_stack(stacks: &Stacks, directory: &Path, place: &Path) -> Option<String> {
    let others = stacks.stacks.iter().map(|stack| stack.directory.as_path()).filter(|other| *other != directory);
    let mut siblings = others.filter(|other| other.parent() == place.parent());
    let name = typo::nearest(path::name(place), siblings.clone().map(path::name))?;
    Some(path::relative(directory, siblings.find(|other| path::name(other) == name)?))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_unit_that_reads_values_is_a_template() {
        let with =
            |line: &str| check(&format!("#- web/terragrunt.hcl\n{line}\nterraform {{\n  source = \"../gone\"\n}}\n"));
        for line in ["inputs = { name = values.name }", "locals {\n  name = \"${values.name}-a\"\n}"] {
            assert!(with(line).contains("is taken for a template") && !with(line).contains("Error"), "{}", with(line));
        }
        assert!(with("# Set real values. See values.example").contains("Error[graph/broken-stack]"));
    }

    #[test]
    fn a_unit_that_a_stack_copies_is_not_checked_where_it_lies() {
        let unit = "#- catalog/units/web/terragrunt.hcl\nterraform {\n  source = \"../../modules/web\"\n}\n";
        let with = |source: &str| {
            check(&format!(
                "{unit}#- terragrunt.stack.hcl\nunit \"web\" {{\n  source = \"{source}\"\n  path = \"live/web\"\n}}\n"
            ))
        };
        let copied = with("./catalog/units/web");
        assert!(!copied.contains("[graph/broken-stack]") && copied.contains("is taken for a template"), "{copied}");
        assert!(with("./catalog/units/other").contains("Error[graph/broken-stack]"));
    }
}
