//! The tables of a README differ from the module or chart beside it.

mod chart;
mod contents;
mod defaults;
mod module;
mod variable;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::docs::{Described, Readme};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-interface",
    page: include_str!("../../../rules/graph/stale-interface.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let outputs: Vec<Output> = analysis.readmes().par_iter().map(|readme| compare(analysis, readme)).collect();
    for of_readme in outputs {
        output.findings.extend(of_readme.findings);
        output.unchecked.extend(of_readme.unchecked);
    }
}

fn compare(analysis: &Analysis, readme: &Readme) -> Output {
    let mut output = Output::default();
    match &readme.describes {
        Described::Module(directory) => module::compare(analysis, &readme.page, directory, &mut output),
        Described::Chart(chart) => chart::compare(analysis, &readme.page, chart, &mut output),
    }
    output
}
