//! Lints each page's examples, so that a page cannot lie.

use super::built_in;
use crate::testing::{rules_broken, split};

/// The fenced blocks under a heading, as one project.
fn example(page: &str, heading: &str) -> String {
    let section = page.split(&format!("\n## {heading}\n")).nth(1).unwrap_or_else(|| panic!("no `## {heading}`"));
    let blocks = section.split("\n## ").next().unwrap().split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap().1).collect()
}

#[test]
fn each_page_shows_its_fault_and_a_fix() {
    // A rule that needs a server or an earlier revision is tested with those.
    for rule in built_in().filter(|rule| rule.name != super::CRASH && !matches!(rule.check, super::Check::WithFlag(_)))
    {
        // The other pages leave out of their objects what is beside the point.
        let rules_broken = |project: &str| -> Vec<String> {
            let counts = |name: &String| rule.family() == "schema" || !name.starts_with("schema/");
            rules_broken(project).into_iter().filter(counts).collect()
        };
        let faulty = example(rule.page, "Example");
        assert_eq!(rules_broken(&faulty), [rule.name], "the example of {}", rule.name);
        let mut files = split(&faulty);
        files.extend(split(&example(rule.page, "Fix")));
        let fixed: String = files.iter().map(|(name, text)| format!("#- {}\n{text}", name.display())).collect();
        assert_eq!(rules_broken(&fixed), [""; 0], "the fix of {}", rule.name);
    }
}

#[test]
fn pages_start_alike_and_rules_are_sorted() {
    for rule in built_in() {
        assert!(rule.page.starts_with(&format!("# {}\n\n", rule.name)), "{}", rule.name);
        assert!(rule.summary().ends_with('.'), "{}", rule.name);
        assert!(["error", "warning", "note"].contains(&rule.severity()), "{}", rule.name);
    }
    assert!(built_in().is_sorted_by_key(|rule| rule.name));
}
