//! The rules `test_…` of a `_test.rego`, as `opa test` and `conftest verify` run them.

use std::path::{Path, PathBuf};

use super::{Outcome, Reader, Status};
use crate::base::source::{EntryKind, Files, path};
use crate::lang::rego::{Program, rule_names};
use crate::model::admission::rego_problem;

/// A test sees the modules beside it, and the packages that those import from below the directories that were named.
pub fn run(reader: &mut Reader, suite: &Path, starts: &[PathBuf]) {
    let files = reader.files;
    let Ok(tests) = files.read(suite) else { return };
    let beside = modules_in(files, reader.directory, false);
    let texts: Vec<_> = beside.iter().filter_map(|module| files.read(module).ok()).collect();
    let is_wanted = |text: &str| {
        let package = text.lines().find_map(|line| line.strip_prefix("package ")).unwrap_or("?").trim();
        let is_here = texts
            .iter()
            .any(|it| it.text.lines().any(|line| line.strip_prefix("package ").map(str::trim) == Some(package)));
        !is_here
            && texts
                .iter()
                .any(|it| it.text.contains(&format!("data.{}", package.split('.').next().unwrap_or(package))))
    };
    let roots = starts.iter().filter(|start| suite.starts_with(start)).take(1);
    let further = roots
        .flat_map(|root| modules_in(files, root, true))
        .filter(|module| !path::name(module).ends_with("_test.rego"));
    let further = further.filter_map(|module| files.read(&module).ok()).filter(|module| is_wanted(&module.text));

    let mut program = Program::default();
    let mut package = None;
    let mut added: Vec<String> = Vec::new();
    for module in texts.iter().cloned().chain(further) {
        // Copies of one library lie beside each policy that uses it.
        if added.iter().any(|text| *text == *module.text) {
            continue;
        }
        added.push(module.text.to_string());
        match program.add(&module.text) {
            Ok(name) if module.id == tests.id => package = Some(name),
            Ok(_) => {}
            Err(error) => reader.results.problems.push(rego_problem(&module.text, &error, |range| module.span(range))),
        }
    }
    let Some(package) = package else { return };
    for (name, start) in rule_names(&tests.text).into_iter().filter(|(name, _)| name.starts_with("test_")) {
        let rule = format!("{package}.{name}");
        let status = match program.evaluate(&rule, serde_json::Value::Null) {
            Ok(value) if value == true => Status::Passed,
            Ok(value) if value.is_object() => Status::Unchecked("a test with cases of its own is not run".to_owned()),
            Ok(_) => Status::Failed("it does not hold".to_owned()),
            Err(error) => Status::Unchecked(error.to_string()),
        };
        reader.results.outcomes.push(Outcome { span: tests.span(start..start + name.len()), name: rule, status });
    }
}

fn modules_in(files: &Files, directory: &Path, is_deep: bool) -> Vec<PathBuf> {
    let mut modules = Vec::new();
    for entry in files.list(directory).unwrap_or_default() {
        let name = path::name(&entry.path);
        match entry.kind {
            EntryKind::File if name.ends_with(".rego") => modules.push(entry.path),
            EntryKind::Directory if is_deep && !entry.is_link && name != ".git" => {
                modules.extend(modules_in(files, &entry.path, true))
            }
            _ => {}
        }
    }
    modules
}
