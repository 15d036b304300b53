//! Holds `seaworthy render` to what the real kustomize 5.8 printed, byte for byte: for the cases in
//! `fixtures/kustomize`, and for generated overlays.

#[path = "../common/mod.rs"]
mod common;
mod generate;

use std::process::Command;

use common::{REFUSED, assert_recorded, check_recording, printed, project, read, run_cases, seaworthy};
use sha2::{Digest, Sha256};

const OVERLAYS: u64 = 400;

/// Builds the directory `app` if there is one, or else the root. The file `flags` holds arguments.
fn build(files: &str, is_real: bool) -> String {
    let directory = project(files);
    let flags = std::fs::read_to_string(directory.path().join("flags")).unwrap_or_default();
    let mut command = if is_real { Command::new("kustomize") } else { seaworthy(directory.path()) };
    command.args([
        if is_real { "build" } else { "render" },
        if directory.path().join("app").is_dir() { "app" } else { "." },
    ]);
    printed(command.args(flags.split_whitespace()).current_dir(&directory).output().unwrap())
}

fn cases(is_real: bool) -> String {
    run_cases(&read("kustomize/cases.txt"), |case| build(case, is_real))
}

/// Only a digest of each result is kept.
fn overlays(is_real: bool) -> String {
    let result = |seed: u64| {
        let output = build(&generate::overlay(seed), is_real);
        let digest: String = Sha256::digest(&output)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        format!("## {seed}\n{}\n", if output == REFUSED { REFUSED.trim_end() } else { &digest })
    };
    (0..OVERLAYS).map(result).collect()
}

#[test]
fn cases_give_what_kustomize_gave() {
    assert_recorded("kustomize/cases.recorded.txt", &cases(false));
}

#[test]
fn generated_overlays_give_what_kustomize_gave() {
    let ours = overlays(false);
    assert_recorded("kustomize/overlays.recorded.txt", &ours);
    assert!(ours.matches(REFUSED).count() < OVERLAYS as usize / 3, "most overlays must build");
}

#[test]
#[ignore = "needs kustomize and helm"]
fn the_cases_were_recorded_from_kustomize() {
    check_recording("kustomize/cases.recorded.txt", &cases(true));
}

/// `SEAWORTHY_SEEDS=400..2000` tries other seeds, and shows each overlay that differs.
#[test]
#[ignore = "needs kustomize"]
fn the_overlays_were_recorded_from_kustomize() {
    let Ok(seeds) = std::env::var("SEAWORTHY_SEEDS") else {
        return check_recording("kustomize/overlays.recorded.txt", &overlays(true));
    };
    let (first, end) = seeds.split_once("..").unwrap();
    let differs = |seed: &u64| {
        let overlay = generate::overlay(*seed);
        let real = build(&overlay, true);
        let ours = build(&overlay, false);
        (real != ours).then(|| println!("## {seed}\n{overlay}#- kustomize\n{real}#- seaworthy\n{ours}")).is_some()
    };
    assert_eq!((first.parse().unwrap()..end.parse().unwrap()).filter(differs).collect::<Vec<u64>>(), [0; 0]);
}
