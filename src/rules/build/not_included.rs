//! A manifest or an app's directory lies beside others that a kustomization lists, and nothing
//! includes it.

use crate::analysis::{Analysis, orphans};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::path;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/not-included",
    page: include_str!("../../../rules/build/not-included.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let files = &analysis.project.workspace.files;
    for orphan in orphans::find(analysis.project) {
        let shown = files.display(orphan.path);
        let name = path::name(orphan.path);
        let mut finding = Finding::warning(orphan.span, format!("nothing includes {shown}, so it is never deployed"))
            .key("never-deployed", &[&shown])
            .label(orphan.resources_span, "not listed here")
            .help(format!("list {name} in the kustomization, as a comment if it is switched off, or delete it"));
        if let Some(purpose) = orphan.purpose {
            finding.severity = Severity::Note;
            finding.notes.push(purpose);
        } else if let Some(used) = orphan.moved_to {
            let help =
                format!("the build uses {}; delete this file if it is left over from a move", files.display(used));
            finding = finding.help(help).grouped_by(files.display(path::parent(used)));
        }
        output.add_in(orphan.target, finding);
    }
    output.unchecked.extend(analysis.project.targets.iter().filter_map(applied_by_hand));
}

/// Files that no kustomization includes get only the checks that need no other object, also where someone may apply them.
fn applied_by_hand(target: &Target) -> Option<Unchecked> {
    let first = target.index.objects().first().filter(|_| target.may_be_deployed() && !target.is_in_use())?;
    Some(Unchecked {
        what: format!("what the objects of {} refer to", target.name),
        reason: "they may be applied by hand, and nothing shows with which others".to_owned(),
        remedy: "include them in a kustomization, or list them under `exclude` in .seaworthy.yaml",
        span: first.span(),
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_stray_file_that_may_be_applied_by_hand_is_listed() {
        let within = |directory: &str| {
            check(&format!(
                "#- {directory}/kustomization.yaml\nresources: [a.yaml]\n\
                 #- {directory}/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n\
                 #- {directory}/extra.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}}}\n"
            ))
        };
        assert!(within("bootstrap").contains("Unchecked what the objects of bootstrap (stray files) refer to"));
        assert!(!within("web").contains("Unchecked"));
    }

    #[test]
    fn a_file_from_another_directory_hides_none_that_is_left_out() {
        let found = check(
            "#- web/kustomization.yaml\nresources: [../shared/a.yaml]\n\
             #- shared/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n\
             #- web/extra.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n",
        );
        assert!(found.contains("nothing includes web/extra.yaml"), "{found}");
    }

    #[test]
    fn a_script_may_add_a_file_to_the_kustomization() {
        let with_command = |command: &str| {
            check(&format!(
                "#- config/web/kustomization.yaml\nresources: [a.yaml]\n\
                 #- config/web/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n\
                 #- config/web/extra.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}}}\n\
                 #- Makefile\nall:\n\t{command}\n"
            ))
        };
        assert!(with_command("cat extra.yaml").contains("[build/not-included]"));
        assert!(
            !with_command("cd config/web && kustomize edit add resource extra.yaml").contains("[build/not-included]")
        );
    }
}
