//! Holds the parser to what bash accepts and runs, as `tests/shell.rs` records it.

use std::path::Path;

use crate::lang::shell::{Disk, Shell, Stream, Trace};
use crate::testing::{ROOT, workspace};

fn follow(script: &str) -> Trace {
    let workspace = workspace("");
    let mut shell = Shell::new(&workspace, &Disk::Project, Some(ROOT.into()));
    shell.run_file(&workspace.files.add(Path::new(ROOT).join("a.sh"), script.into()));
    shell.finish()
}

/// The arguments of each command, and after a last `-` what it reads.
fn commands(trace: &Trace) -> String {
    let mut printed = String::new();
    for invocation in &trace.invocations {
        let arguments: Vec<&str> = invocation.arguments.iter().map(|word| word.text.as_str()).collect();
        printed += &format!("{}\n", arguments.join("|"));
        if let (Some(&"-"), Stream::Text(input)) = (arguments.last(), &invocation.input) {
            printed += &format!("{}\n", input.text.trim_end_matches('\n'));
        }
    }
    printed
}

fn cases(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text["## ".len()..].split("\n## ").map(|case| case.split_once('\n').unwrap())
}

#[test]
fn scripts_run_what_they_run_in_bash() {
    let scripts = cases(include_str!("../../../../fixtures/shell/scripts.txt"));
    let recorded = cases(include_str!("../../../../fixtures/shell/scripts.recorded.txt"));
    for ((name, script), (_, expected)) in scripts.zip(recorded) {
        for saved in [format!("{script}\n"), format!("{script}\n").replace('\n', "\r\n"), script.to_owned()] {
            let trace = follow(&saved);
            let found =
                if trace.blind_spots.is_empty() { commands(&trace).replace('\r', "") } else { "(refused)".into() };
            assert_eq!(found.trim_end(), expected.trim_end(), "{name}: {saved:?}");
        }
    }
}

#[test]
fn a_syntax_error_costs_only_its_statement() {
    let trace = follow(
        "f() {\n kubectl logs <pod>; kubectl get a\n x=$(echo b(c)); kubectl get b\n if true; then kubectl get lost\n}\n\
         f\nfi\nkubectl get c\n",
    );
    assert_eq!(commands(&trace), "get|a\nget|b\nget|c\n");
    assert_eq!(trace.blind_spots.len(), 2);
}

#[test]
fn what_arithmetic_changes_is_not_known() {
    let trace = follow(
        "a=0; b=0; c=0; d=0; ((a++)); : $((b += 1)); ((c == 1))\n\
         for ((d = 0; d < 2; d++)); do kubectl get $a $b $c $d n{1..3}; done",
    );
    assert_eq!(commands(&trace), "get|…|…|0|…|n…\n");
}
