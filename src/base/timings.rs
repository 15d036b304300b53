//! How long the steps of a run take, for `--timings`.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Debug, Default)]
pub struct Timings(Mutex<Vec<(String, Duration)>>);

impl Timings {
    pub fn measure<T>(&self, name: &str, step: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = step();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((name.to_owned(), started.elapsed()));
        result
    }

    /// In the order in which they ended.
    pub fn all(&self) -> Vec<(String, Duration)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
