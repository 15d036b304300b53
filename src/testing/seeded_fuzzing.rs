//! Runs each fuzz target on changed copies of its seeds. The changes are the same on every run, so a failure in CI
//! can be repeated. `fuzz/run --seeded` writes the seeds and starts this.

use std::fs;
use std::path::{Path, PathBuf};

use super::Dice;
use super::fuzzing::fuzz;

/// A few seconds for each target in a test build.
const RUNS: usize = 400;
const STACK_BYTES: usize = 64 << 20;

fn sorted_paths(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// A seed in which a few stretches are deleted, or replaced by any byte or by a stretch of another seed.
fn mutated(seeds: &[Vec<u8>], dice: &mut Dice) -> Vec<u8> {
    let mut input = seeds[dice.below(seeds.len())].clone();
    for _ in 0..=dice.below(4) {
        let other = &seeds[dice.below(seeds.len())];
        let replacement = match dice.below(3) {
            0 => Vec::new(),
            1 => vec![dice.below(256) as u8],
            _ => other[stretch(other, 24, dice)].to_vec(),
        };
        input.splice(stretch(&input, 6, dice), replacement);
    }
    input
}

fn stretch(bytes: &[u8], longest: usize, dice: &mut Dice) -> std::ops::Range<usize> {
    let start = dice.below(bytes.len() + 1);
    start..bytes.len().min(start + dice.below(longest))
}

#[test]
#[ignore = "needs the seeds that `fuzz/run --seeded` writes"]
fn every_target_survives_changes_to_its_seeds() {
    let corpora = std::env::var_os("SEAWORTHY_CORPORA").expect("run this through `fuzz/run --seeded`");
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().unwrap();
    for corpus in sorted_paths(Path::new(&corpora)) {
        let target = crate::base::source::path::name(&corpus);
        let seeds: Vec<Vec<u8>> = sorted_paths(&corpus).iter().map(|seed| fs::read(seed).unwrap()).collect();
        assert!(!seeds.is_empty(), "{target} has no seeds");
        let mut dice = Dice(1);
        for _ in 0..RUNS {
            let input = mutated(&seeds, &mut dice);
            let outcome = crate::base::crash::catch(|| pool.install(|| fuzz(target, &input)));
            assert!(outcome.is_some(), "{target} fails on {:?}", String::from_utf8_lossy(&input));
        }
        println!("{target}: {RUNS} inputs from {} seeds", seeds.len());
    }
}
