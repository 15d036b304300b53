//! Holds today's findings against baselines that commit 68f7812 wrote, in `fixtures/baseline-v1`.

use std::fs;
use std::path::Path;

use super::{Baseline, FILE_NAME, load, parse, text};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::File;
use crate::lint::{Fingerprint, Report, lint};
use crate::project::Project;
use crate::testing::with_project;

/// The projects of a fixture by their titles. Each includes its baseline.
fn recorded(fixture: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(format!("fixtures/baseline-v1/{fixture}")).unwrap();
    let sections = text.split("\n=== ").skip(1).map(|section| section.split_once('\n').unwrap());
    sections.map(|(title, project)| (title.to_owned(), format!("{project}\n"))).collect()
}

fn special(title: &str) -> String {
    recorded("special.txt").into_iter().find(|(own, _)| own == title).unwrap().1
}

/// A case of `fixtures/cases` with its baseline, in one string.
fn case(baseline: &Path) -> (String, String) {
    let name = baseline.file_stem().unwrap().to_str().unwrap();
    let root = Path::new("fixtures/cases").join(name).join("repo");
    let mut project = format!("#- {FILE_NAME}\n{}", fs::read_to_string(baseline).unwrap());
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let path = entry.path().strip_prefix(&root).unwrap().display();
        project += &format!("#- {path}\n{}", fs::read_to_string(entry.path()).unwrap());
    }
    (name.to_owned(), project)
}

fn all_projects() -> Vec<(String, String)> {
    let cases = fs::read_dir("fixtures/baseline-v1/cases").unwrap().map(|entry| case(&entry.unwrap().path()));
    let all: Vec<_> = recorded("pages.txt").into_iter().chain(recorded("special.txt")).chain(cases).collect();
    assert!(all.len() > 80);
    all
}

#[derive(Debug, PartialEq, Eq)]
struct Outcome {
    new: usize,
    outdated: usize,
}

const ALL_ACCEPTED: Outcome = Outcome { new: 0, outdated: 0 };
const ONE_IS_DIFFERENT: Outcome = Outcome { new: 1, outdated: 1 };

/// Lints the project, lets `change` alter the findings, and applies the baseline to them.
fn outcome(project: &Project, baseline: &Baseline, change: impl FnOnce(&mut Report)) -> Outcome {
    let mut report = lint(&Analysis::new(project));
    change(&mut report);
    report.keep_new(&project.workspace.files, baseline, &[]);
    Outcome { new: report.findings.len(), outdated: report.left_out.outdated }
}

fn outcome_of(project: &str) -> Outcome {
    with_project(project, |project| outcome(project, &load(&project.workspace.files).unwrap(), |_| {}))
}

/// Runs `test` on each project twice: with its recorded baseline, and with one that is written today.
fn with_each_baseline(mut test: impl FnMut(&str, &Project, &Baseline)) {
    for (title, project) in all_projects() {
        with_project(&project, |project| {
            let files = &project.workspace.files;
            let recorded = load(files).unwrap();
            assert!(matches!(recorded, Baseline::V1(_)) && !recorded.is_empty(), "{title}");
            test(&format!("{title}, version 1"), project, &recorded);
            let written = text(lint(&Analysis::new(project)).fingerprints(files));
            test(&format!("{title}, version 2"), project, &parse(&File::detached(&written)).unwrap());
        });
    }
}

#[test]
fn a_finding_that_has_moved_is_known_only_if_it_still_has_a_label_in_its_file() {
    let project = "#- app/kustomization.yaml\nresources: []\n#- app/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}
#- README.md\n";
    with_project(project, |project| {
        let known = lint(&Analysis::new(project)).fingerprints(&project.workspace.files);
        for (file, expected) in [("app/kustomization.yaml", ALL_ACCEPTED), ("README.md", ONE_IS_DIFFERENT)] {
            let mut moved = known.clone();
            moved[0].file = file.into();
            assert_eq!(outcome(project, &Baseline::V2(moved), |_| {}), expected);
        }
    });
}

fn reword(report: &mut Report) {
    for reported in &mut report.findings {
        reported.finding.message = "reworded".to_owned();
    }
}

#[test]
fn a_baseline_accepts_its_findings_however_they_are_worded() {
    let mut failed = Vec::new();
    with_each_baseline(|title, project, baseline| {
        let outcome = outcome(project, baseline, reword);
        if outcome != ALL_ACCEPTED {
            failed.push(format!("{title}: {outcome:?}"));
        }
    });
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn a_baseline_accepts_no_second_fault_like_a_known_one() {
    with_each_baseline(|title, project, baseline| {
        let mut repeats = lint(&Analysis::new(project)).findings;
        let expected = Outcome { new: repeats.len(), outdated: 0 };
        assert_eq!(outcome(project, baseline, |report| report.findings.append(&mut repeats)), expected, "{title}");
    });
}

/// Copies of a finding that each differ in one part of its subject or key, with that part's old text.
fn variants(finding: &Finding) -> Vec<(String, Finding)> {
    let mut variants = Vec::new();
    if let Some(subject) = &finding.subject {
        let mut variant = finding.clone();
        variant.subject.as_mut().unwrap().name = format!("{}-2", subject.name).into();
        variants.push((subject.to_string(), variant));
    }
    for (position, name) in finding.key.iter().flat_map(|key| &key.names).enumerate() {
        let mut variant = finding.clone();
        variant.key.as_mut().unwrap().names[position] = format!("{name}-2").into();
        variants.push((name.to_string(), variant));
    }
    variants
}

#[test]
fn a_baseline_accepts_no_other_code_subject_or_name() {
    with_each_baseline(|title, project, baseline| {
        let findings = lint(&Analysis::new(project)).findings;
        for (index, reported) in findings.iter().enumerate() {
            let with = |variant: Finding| {
                outcome(project, baseline, |report| {
                    report.findings[index].finding = variant;
                    report.findings[index].unmasked = None;
                })
            };
            assert_eq!(with(reported.finding.clone().key("another-code", &[])), ONE_IS_DIFFERENT, "{title}");
            for (part, variant) in variants(&reported.finding) {
                // An entry of version 1 knows only what its message names.
                let is_recorded = match baseline {
                    Baseline::V1(entries) => entries.iter().all(|entry| entry.names(&part)),
                    Baseline::V2(_) => true,
                };
                if is_recorded {
                    assert_eq!(with(variant), ONE_IS_DIFFERENT, "{title}: {part}");
                }
            }
        }
    });
}

#[test]
fn an_entry_of_version_1_follows_its_finding_and_no_other() {
    let project = special("a missing Secret");
    let edited = |old: &str, new: &str| outcome_of(&project.replacen(old, new, 1));
    assert_eq!(edited("spec:\n", "# moved\n\nspec:\n"), ALL_ACCEPTED);
    assert_eq!(edited("{name: token}", "{name: token, optional: false}"), ALL_ACCEPTED);
    assert_eq!(edited("#- app/pod.yaml", "#- app/renamed.yaml"), ALL_ACCEPTED);
    assert_eq!(edited("{name: token}", "{name: token-2}"), ONE_IS_DIFFERENT);
    assert_eq!(edited("{name: web,", "{name: api,"), ONE_IS_DIFFERENT);
    assert_eq!(edited("secretRef", "configMapRef"), ONE_IS_DIFFERENT);
}

#[test]
fn a_mask_in_an_entry_of_version_1_does_not_accept_another_name() {
    let project = special("a mask inside a name and in the sentence");
    assert!(project.contains("default/***-db"));
    assert_eq!(outcome_of(&project.replace("production-db", "staging-db")), ONE_IS_DIFFERENT);
}

#[test]
fn the_context_of_version_1_is_that_of_the_unmasked_line() {
    // In a renamed file, only the context can tell that these are the same findings.
    let project = special("two findings on lines with secret values");
    assert_eq!(outcome_of(&project.replace("#- app/secret.yaml", "#- app/renamed.yaml")), ALL_ACCEPTED);
}

#[test]
fn any_text_survives_writing_and_reading() {
    let long = "long name ".repeat(30);
    let odd = ["1e3", "007", "off", "~", "", "a: b #c", "'\"", "é\u{85}\u{202E}\n---\n", "*a", " a ", &long];
    let mut fingerprints: Vec<Fingerprint> = odd
        .map(|text| Fingerprint {
            file: text.to_owned(),
            rule: "a/b".to_owned(),
            subject: Some(text.to_owned()),
            key: text.to_owned(),
            context: text.to_owned(),
        })
        .into();
    let Baseline::V2(read) = parse(&File::detached(&text(fingerprints.clone()))).unwrap() else { panic!("version 1") };
    fingerprints.sort();
    assert_eq!(read, fingerprints);
}
