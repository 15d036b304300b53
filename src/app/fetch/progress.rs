//! Progress bars, on standard error and only on a terminal.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// One bar for a batch of downloads, and one for each that is under way.
pub struct Progress {
    all: MultiProgress,
    total: ProgressBar,
}

impl Progress {
    pub fn new(count: usize, is_quiet: bool) -> Progress {
        let target = if std::io::stderr().is_terminal() && !is_quiet {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let all = MultiProgress::with_draw_target(target);
        let total = all.add(ProgressBar::new(count as u64).with_style(style("{bar:24} {pos} of {len} sources")));
        total.tick();
        Progress { all, total }
    }

    pub fn track<T>(&self, title: String, work: impl FnOnce(&ProgressBar) -> T) -> T {
        let bar = self.all.add(ProgressBar::no_length().with_message(title));
        expect_bytes(&bar, None);
        if !self.all.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let result = work(&bar);
        bar.finish_and_clear();
        self.all.remove(&bar);
        self.total.inc(1);
        result
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.total.finish_and_clear();
    }
}

/// Starts the bar again, for a body of this length if that is known.
pub fn expect_bytes(bar: &ProgressBar, length: Option<u64>) {
    bar.set_style(style(if length.is_some() { "{bar:24} {bytes:>10} {wide_msg}" } else { "{spinner:35} {wide_msg}" }));
    bar.set_length(length.unwrap_or(0));
    bar.set_position(0);
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
