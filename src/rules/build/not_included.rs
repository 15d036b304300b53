//! A manifest or an app's directory lies beside others that a kustomization lists, and nothing
//! includes it.

use crate::analysis::{Analysis, orphans};
use crate::base::diagnostic::Finding;
use crate::base::source::path;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/not-included",
    page: include_str!("../../../rules/build/not-included.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for orphan in orphans::find(analysis.project) {
        let shown = analysis.project.workspace.files.display(orphan.path);
        let name = path::name(orphan.path);
        let finding = Finding::warning(orphan.span, format!("nothing includes {shown}, so it is never deployed"))
            .key("never-deployed", &[&shown])
            .label(orphan.resources_span, "not listed here")
            .help(format!("list {name} in the kustomization, as a comment if it is switched off, or delete it"));
        output.add_in(orphan.target, finding);
    }
}
