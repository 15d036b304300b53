//! What becomes of a rule that has a bug.

use super::baseline::Baseline;
use super::{assemble, run};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::rules::{CRASH, Check, Rule, built_in};
use crate::testing::with_project;

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "build/keyless gives no key")]
fn a_finding_without_a_key_fails_any_test_that_meets_it() {
    let check = Check::Project(|_, output| output.add(Finding::error(Span::NONE, "a fault")));
    let rule = Rule { name: "build/keyless", page: "", check };
    with_project("", |project| run::each(vec![rule], &Analysis::new(project)).len());
}

#[test]
fn a_rule_that_panics_in_one_target_is_an_error_and_the_rest_is_checked() {
    const CHECK: Check = Check::Local(|_, target, _| assert_ne!(target.name, "a", "a bug"));
    static FAULTY: Rule = Rule { name: "build/faulty", page: "", check: CHECK };
    let project = "#- .seaworthy.yaml\nrules: {lint: note}\n\
                   #- a/kustomization.yaml\nresources: []\nnamespace: a\n#- b/kustomization.yaml\nresources: [gone.yaml]\n";
    with_project(project, |project| {
        let files = &project.workspace.files;
        let analysis = Analysis::new(project);
        let mut report = assemble::report(&analysis, run::each(built_in().chain([FAULTY]).collect(), &analysis));
        let rules: Vec<&str> = report.findings.iter().map(|reported| reported.rule.as_str()).collect();
        assert_eq!(rules, [CRASH, "build/missing-file"]);

        let known = report.fingerprints(files);
        report.keep_new(files, &Baseline::V2(known.clone()), &known);
        report.keep_touching(project, &[files.root().join("b")]);
        let [crash] = &report.findings[..] else { panic!("{} findings are left", report.findings.len()) };
        assert_eq!(crash.finding.message, "seaworthy crashed while running build/faulty, so that is not checked");
        assert!(crash.finding.help.as_ref().is_some_and(|help| help.contains("please report it")));
        assert_eq!((crash.finding.severity.name(), Vec::from_iter(&crash.targets)), ("error", vec![&"a".to_owned()]));
    });
}
