//! Hands libFuzzer's inputs to the target that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool exists yet");
    std::env::var("FUZZ_TARGET").expect("fuzz/run sets FUZZ_TARGET")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| seaworthy::fuzz(&TARGET, input));
