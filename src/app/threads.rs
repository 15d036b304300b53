//! The thread pools that commands run on.

use crate::app::console::CommandError;

/// Real input needs a small part of this. The limits on nesting are set to fit in it.
const STACK_BYTES: usize = 64 << 20;
/// Each thread reserves its stack, which counts where memory is capped, and more threads gain little.
const MAX_THREADS: usize = 8;

/// `jobs` is what the command line asks for.
pub fn count(jobs: Option<usize>) -> usize {
    jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).min(MAX_THREADS)
}

pub fn pool(count: usize) -> Result<rayon::ThreadPool, CommandError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
    pool.map_err(|error| CommandError::Message(format!("cannot start threads: {error}")))
}

/// Runs `work` on this thread, with a stack like that of a pool's threads. `work` must start a pool if it needs one.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, work)
}

/// Frees a large value on another thread, which the program does not wait for when it ends.
pub fn drop_in_background(value: impl Send + 'static) {
    rayon::spawn(move || {
        // The thread that ends the program may have been woken on this very core.
        std::thread::yield_now();
        drop(value);
    });
}
