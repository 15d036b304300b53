//! A call of a local Terraform module does not fit that module's variables or outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::terraform::block_header;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::source::{Files, Place, ReadError, path};
use crate::base::yaml::Node;
use crate::base::{submodules, typo, walk};
use crate::lang::hcl::{Block, Module, Reference};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/module-call",
    page: include_str!("../../../rules/graph/module-call.md"),
    check: Check::Project(check),
};

/// The arguments of a call that are not variables of its module.
const META_ARGUMENTS: [&str; 7] = ["source", "version", "count", "for_each", "providers", "depends_on", "lifecycle"];

struct Call {
    /// None for a module that is remote, or cannot be read.
    callee: Option<Arc<Module>>,
    /// With `for_each`, the key of an instance comes before the output.
    has_keys: bool,
}

fn check(analysis: &Analysis, output: &mut Output) {
    let directories: BTreeSet<&Path> = analysis.calling_modules().chain(analysis.deploying_modules()).collect();
    let findings: Vec<Finding> = directories.par_iter().flat_map_iter(|it| check_module(analysis, it)).collect();
    output.add_all(findings);
}

fn check_module(analysis: &Analysis, directory: &Path) -> Vec<Finding> {
    let files = &analysis.project.workspace.files;
    let Some(module) = analysis.module(directory).filter(|module| module.unreadable.is_empty()) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let mut callees: BTreeMap<&str, Call> = BTreeMap::new();
    for call in module.blocks("module", &[]) {
        let Some(name) = call.labels.first() else { continue };
        let source = call.body["source"].text();
        let is_local = (source.starts_with("./") || source.starts_with("../")) && !source.contains("${");
        let place = path::join(directory, source);
        let callee = match files.locate(&place) {
            Ok((real, _)) if is_local => whole_module(analysis, &real),
            Err(ReadError::NotFound) if is_local && !may_be_made_later(analysis, &place) => {
                findings.push(missing_source(analysis, name, &call.body["source"], &place));
                None
            }
            _ => None,
        };
        findings.extend(callee.iter().flat_map(|callee| check_arguments(analysis, name, call, callee)));
        callees.insert(name, Call { callee, has_keys: call.body.get("for_each").is_some() });
    }
    // These blocks name modules that are gone.
    let blocks = module.blocks.iter().filter(|block| !matches!(block.kind.as_str(), "moved" | "removed" | "import"));
    findings.extend(blocks.flat_map(|block| block.references("module")).filter_map(|read| check_read(&read, &callees)));
    findings.extend(misspelt_variables(&module));
    let ceiling = analysis.highest_severity_in(directory);
    findings.into_iter().map(|finding| Finding { severity: finding.severity.min(ceiling), ..finding }).collect()
}

fn missing_source(analysis: &Analysis, name: &str, source: &Node, place: &Path) -> Finding {
    let files = &analysis.project.workspace.files;
    let message = format!("the source of module {name}, {}, does not exist", source.text());
    let finding = Finding::error(source.span, message)
        .key("no-source", &[name, source.text()])
        .maybe_help(similar_directory(files, place));
    match files.of(source.span).and_then(|file| analysis.script_that_names(&file.path)) {
        Some(script) => Finding { severity: Severity::Warning, ..finding }
            .note(format!("{} names this file, and may copy it to where the path is right", files.display(script))),
        None => finding,
    }
}

/// Terragrunt may generate more variables than a module declares, so only a typo counts.
fn misspelt_variables(module: &Module) -> Vec<Finding> {
    let declared: BTreeSet<&str> =
        module.blocks("variable", &[]).filter_map(|block| Some(block.labels.first()?.as_str())).collect();
    let reads = module.blocks.iter().flat_map(|block| block.references("var"));
    let findings = reads.filter_map(|read| {
        let name = read.names.first().filter(|name| !declared.contains(name.as_str()))?;
        let meant = typo::only_typo(name, declared.iter().copied())?;
        let finding =
            Finding::warning(read.span, format!("this module reads the variable `{name}`, which is not declared"));
        Some(finding.key("undeclared-variable", &[name]).help(format!("did you mean `{meant}`?")))
    });
    findings.collect()
}

/// None if a file of the module cannot be read, or is not among the project's.
fn whole_module(analysis: &Analysis, directory: &Path) -> Option<Arc<Module>> {
    analysis.module(directory).filter(|module| module.unreadable.is_empty())
}

/// A name that differs only in case works on macOS and Windows, and so goes unnoticed there.
fn similar_directory(files: &Files, place: &Path) -> Option<String> {
    let siblings = files.list(path::parent(place)).ok()?;
    typo::did_you_mean(path::name(place), siblings.iter().map(|entry| path::name(&entry.path)))
}

/// Git ignores it, or it lies in a submodule that is not checked out.
fn may_be_made_later(analysis: &Analysis, place: &Path) -> bool {
    let files = &analysis.project.workspace.files;
    walk::is_ignored(files, &place.join("main.tf")) || submodules::absent_around(files, place).is_some()
}

fn check_arguments(analysis: &Analysis, name: &str, call: &Block, callee: &Module) -> Vec<Finding> {
    let files = &analysis.project.workspace.files;
    let variables = callee.blocks("variable", &[]).filter_map(|block| Some((block.labels.first()?.as_str(), block)));
    // An override file can change an argument, but a required one must stand in the call itself.
    let is_given = |name: &str| call.body.get(name).is_some() && !call.added_by_overrides.iter().any(|key| key == name);
    let mut unset: BTreeMap<&str, &Block> = variables.clone().filter(|(name, _)| !is_given(name)).collect();
    let mut findings = Vec::new();
    for argument in call.body.entries().iter().filter(|argument| !META_ARGUMENTS.contains(&argument.key.as_str())) {
        if variables.clone().any(|(name, _)| argument.key == name) {
            continue;
        }
        let meant = typo::nearest(&argument.key, unset.keys().copied());
        let finding = Finding::error(argument.key_span, format!("module {name} has no variable `{}`", argument.key))
            .key("unknown-argument", &[name, &argument.key])
            .help("remove the argument, or declare the variable")
            .maybe_help(meant.map(|meant| format!("did you mean `{meant}`?")))
            .fix(Fix::guess(argument.key_span, &argument.key, typo::only_typo(&argument.key, unset.keys().copied())));
        findings.push(finding);
        // A renamed variable is one fault.
        unset.retain(|name, _| Some(*name) != meant);
    }
    for (variable, block) in unset.into_iter().filter(|(_, block)| block.body.get("default").is_none()) {
        let header = block_header(files, call);
        let finding = Finding::error(header, format!("module {name} needs the argument `{variable}`"))
            .key("missing-argument", &[name, variable])
            .label(block_header(files, block), "it has no default")
            .grouped_by(format!("{name} in {}", Place::of(files, header).file));
        findings.push(finding);
    }
    findings
}

fn check_read(read: &Reference, callees: &BTreeMap<&str, Call>) -> Option<Finding> {
    let name = read.names.first().filter(|_| read.indexed_after != Some(0))?;
    let Some(call) = callees.get(name.as_str()) else {
        let finding =
            Finding::error(read.span, format!("this module calls no module {name}")).key("unknown-call", &[name]);
        return Some(finding.maybe_help(typo::did_you_mean(name, callees.keys().copied())));
    };
    let callee = call.callee.as_ref()?;
    let position = if call.has_keys && read.indexed_after != Some(1) { 2 } else { 1 };
    let output = read.names.get(position).filter(|output| callee.blocks("output", &[output]).next().is_none())?;
    let known = callee.blocks("output", &[]).filter_map(|block| block.labels.first()).map(String::as_str);
    let finding = match read.is_tried {
        true => {
            Finding::warning(read.span, format!("module {name} has no output `{output}`, so `try` always falls back"))
        }
        false => Finding::error(read.span, format!("module {name} has no output `{output}`")),
    };
    Some(finding.key("unknown-output", &[name, output]).maybe_help(typo::did_you_mean(output, known)))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_typo_of_a_variable_in_a_call_is_reported() {
        let lint = |name: &str| {
            check(&format!(
                "#- live/main.tf\nvariable \"region\" {{}}\nmodule \"a\" {{\n  source = \"../a\"\n  place = var.{name}\n}}\n\
                 #- a/main.tf\nvariable \"place\" {{}}\n"
            ))
        };
        assert!(lint("regoin").contains("`regoin`, which is not declared\n  help: did you mean `region`?"));
        assert_eq!(lint("region") + &lint("generated"), "");
    }

    #[test]
    fn a_script_may_copy_a_file_to_where_its_source_is_right() {
        let project = "#- templates/state/main.tf\nmodule \"a\" {\n  source = \"../modules/a\"\n}\n";
        let lint = |command: &str| check(&format!("{project}#- Makefile\ninit:\n\t{command}\n"));
        assert!(lint("sed s/A/b/ <templates/state/main.tf >live/main.tf").contains("Warning[graph/module-call]"));
        assert!(lint("terraform -chdir=templates/state init").contains("Error[graph/module-call]"));
    }

    #[test]
    fn a_typo_of_a_variable_in_a_release_is_reported() {
        let found = check(
            "#- main.tf\nvariable \"region\" {}\nresource \"helm_release\" \"a\" {\n  name = \"a\"\n  \
             set {\n    name = \"region\"\n    value = \"in-${var.regoin}\"\n  }\n}\n",
        );
        assert!(
            found.contains("main.tf:6 Warning[graph/module-call] this module reads the variable `regoin`"),
            "{found}"
        );
    }

    #[test]
    fn a_source_that_differs_in_case_is_named() {
        let found = check(
            "#- live/main.tf\nmodule \"lb\" {\n  source = \"../modules/metallb\"\n}\n#- modules/metalLB/main.tf\nlocals {}\n",
        );
        assert!(found.contains("does not exist\n  help: did you mean `metalLB`?"), "{found}");
    }
}
