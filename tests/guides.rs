//! Holds the walk-throughs of the manual to what the program prints for their examples.

mod common;

use std::fs;
use std::path::Path;

use common::seaworthy;

#[test]
fn each_guide_shows_what_its_example_gives() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (guide, example) in [("flux", "flux"), ("argo-cd", "argo"), ("charts", "chart")] {
        let text = fs::read_to_string(root.join(format!("docs/guides/{guide}.md"))).unwrap();
        let sessions: Vec<&str> = text.split("```console\n$ seaworthy ").skip(1).collect();
        assert_eq!(sessions.len(), 2, "{guide}");
        for session in sessions {
            let (command, shown) = session.split("```").next().unwrap().split_once('\n').unwrap();
            let output = seaworthy(&root.join("examples").join(example)).args(command.split(' ')).output().unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            for line in shown.lines() {
                assert!(printed.lines().any(|printed| printed == line), "{guide} shows\n{line}\nbut got\n{printed}");
            }
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut broken = Vec::new();
    let files = ignore::Walk::new(root).map(|entry| entry.unwrap().into_path());
    for page in files.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        if page.starts_with(root.join("fixtures")) {
            continue;
        }
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    headings
        .map(|heading| heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
        .any(|slug| slug == anchor)
}
