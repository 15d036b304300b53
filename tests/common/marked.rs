//! Fixtures that say what must be reported. Each case follows a `## name` line, and a line with a
//! fault ends in `# <- SEVERITY RULE: words`, where the finding must have those words.

use serde_json::Value;

/// Lints each case of a fixture. `rules` are the starts of the names of the rules that count.
pub fn assert_marked(fixture: &str, rules: &[&str]) {
    assert_cases_marked(&super::read(fixture), rules);
}

pub fn assert_cases_marked(cases: &str, rules: &[&str]) {
    let mut faults = String::new();
    for (name, case) in super::sections(cases, "## ") {
        let directory = super::project(&case);
        let output = super::seaworthy(directory.path()).args(["lint", "--format", "json", "--notes"]).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{name}: {errors}"));
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        let counts = |rule: String| rule.starts_with("build/invalid") || rules.iter().any(|it| rule.starts_with(it));
        let findings = report["findings"].as_array().unwrap().iter().filter(|it| counts(text(&it["rule"])));
        let describe = |it: &Value| {
            let [file, severity, rule, message, help] =
                ["file", "severity", "rule", "message", "help"].map(|field| text(&it[field]));
            format!("{file}:{} {severity} {rule}: {message}; {help}; {}", it["line"], it["labels"])
        };
        let mut found: Vec<String> = findings.map(describe).collect();
        for (file, content) in super::sections(&case, "#- ") {
            for (number, line) in (1..).zip(content.lines()) {
                for mark in line.split("# <- ").skip(1) {
                    let (what, words) = mark.trim().split_once(": ").unwrap_or((mark.trim(), ""));
                    let start = format!("{file}:{number} {what}:");
                    match found.iter().position(|it| it.starts_with(&start) && it.contains(words)) {
                        Some(position) => drop(found.remove(position)),
                        None => faults += &format!("{name}: missing {start} {words}\n"),
                    }
                }
            }
        }
        faults.extend(found.iter().map(|finding| format!("{name}: unexpected {finding}\n")));
    }
    assert!(faults.is_empty(), "{faults}");
}

/// Runs a shell command in each case of a fixture. It must fail in just those that have an error marked.
pub fn assert_errors_are_failures(fixture: &str, command: &str) {
    let mut faults = String::new();
    for (name, case) in super::sections(&super::read(fixture), "## ") {
        let directory = super::project(&case);
        let output =
            std::process::Command::new("sh").args(["-c", command]).current_dir(directory.path()).output().unwrap();
        if output.status.success() == case.contains("# <- error") {
            faults += &format!("{name}: {}\n{}\n", output.status, String::from_utf8_lossy(&output.stderr));
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
