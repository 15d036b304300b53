//! The tables of a README differ from the module or chart beside it.

mod chart;
mod module;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::base::source::{Span, path};
use crate::lang::hcl;
use crate::lang::markdown;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-interface",
    page: include_str!("../../../rules/graph/stale-interface.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let files = &project.workspace.files;
    let modules = hcl::directories(&project.scan.files);
    let compare = |readme: &std::path::PathBuf| {
        let directory = path::parent(readme);
        let mut output = Output::default();
        let is_chart = project.scan.charts.binary_search_by(|chart| chart.as_path().cmp(directory)).is_ok();
        let file = (is_chart || modules.contains_key(directory)).then(|| files.read(readme).ok()).flatten();
        let page = project.pages.parse(&file.filter(|file| file.text.contains('|'))?);
        if let Some(paths) = modules.get(directory) {
            module::compare(project, &page, paths, &mut output);
        } else if let Ok(chart) = project.helm.load(directory, Span::NONE) {
            chart::compare(project, &page, &chart, &mut output);
        }
        Some(output)
    };
    let readmes = project.scan.files.par_iter().filter(|file| markdown::is_readme(file));
    for found in readmes.filter_map(compare).collect::<Vec<_>>() {
        output.findings.extend(found.findings);
        output.unchecked.extend(found.unchecked);
    }
}
