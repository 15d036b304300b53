//! Decides when a project is linted again.

use std::time::{Duration, Instant};

/// Changes that follow each other faster than this are someone typing.
const PAUSE: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Schedule {
    last_change: Option<Instant>,
    due: Option<Instant>,
}

impl Schedule {
    /// A change after a pause is linted at once. While changes keep coming, the lint waits for the next pause.
    pub fn note_change(&mut self, now: Instant) {
        let is_typing = self.last_change.is_some_and(|last| now < last + PAUSE);
        self.due = Some(if is_typing { now + PAUSE } else { now });
        self.last_change = Some(now);
    }

    /// Someone who has seen the result of a change, and makes the next one, is not typing through it.
    pub fn note_result(&mut self) {
        if self.due.is_none() {
            self.last_change = None;
        }
    }

    /// Someone waits for the result, so there is no point in waiting for a pause.
    pub fn hurry(&mut self, now: Instant) {
        self.due = self.due.map(|due| due.min(now));
    }

    /// None if every change has had its lint started.
    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn note_start(&mut self) {
        self.due = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changes_in_a_burst_wait() {
        let start = Instant::now();
        let mut schedule = Schedule::default();
        schedule.note_change(start);
        assert_eq!(schedule.due(), Some(start));
        schedule.note_start();
        schedule.note_change(start + PAUSE / 2);
        schedule.note_result();
        schedule.note_change(start + PAUSE);
        assert_eq!(schedule.due(), Some(start + PAUSE * 2));
        schedule.hurry(start + PAUSE);
        assert_eq!(schedule.due(), Some(start + PAUSE));
        schedule.note_change(start + PAUSE * 5);
        assert_eq!(schedule.due(), Some(start + PAUSE * 5));
    }
}
