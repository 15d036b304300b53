//! Records what bash makes of the scripts in `fixtures/shell`. The tests in `src/lang/shell/parse` compare with that.

mod common;

use std::process::Command;

use common::{REFUSED, check_recording, read, run_cases};

/// Prints the arguments of each call, and after a last `-` what it reads.
const STAND_IN: &str = r#"
exec 9>&1 >/dev/null
kubectl() { local IFS='|'; echo "$*" >&9; if [ "${*: -1}" = - ]; then cat >&9; fi; }
"#;

fn run_in_bash(script: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let bash = |arguments: &[&str]| Command::new("bash").args(arguments).current_dir(&directory).output().unwrap();
    if !bash(&["-n", "-c", script]).status.success() {
        return REFUSED.to_owned();
    }
    String::from_utf8(bash(&["-c", &format!("{STAND_IN}{script}")]).stdout).unwrap()
}

#[test]
#[ignore = "needs bash"]
fn the_commands_were_recorded_from_bash() {
    check_recording("shell/scripts.recorded.txt", &run_cases(&read("shell/scripts.txt"), run_in_bash));
}
