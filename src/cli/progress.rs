use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(250);

/// A bar on stderr, for long work and only on a terminal.
pub struct Progress {
    started: Instant,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: Mutex::new(None) }
    }

    pub fn show(&self, label: &'static str, done: u64, total: u64) {
        let mut bar = self.bar.lock();
        if done >= total {
            bar.take().iter().for_each(ProgressBar::finish_and_clear);
        } else if self.started.elapsed() >= PATIENCE {
            bar.get_or_insert_with(|| new_bar(label, total)).set_position(done);
        }
    }

    /// A line on stderr, terminal or not, that keeps clear of the bar.
    pub fn say(&self, message: impl std::fmt::Display) {
        let complain = || crate::cli::output::complain(&message);
        self.bar.lock().as_ref().map_or_else(complain, |bar| bar.suspend(complain));
    }
}

fn new_bar(label: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    ProgressBar::new(total).with_style(style.unwrap_or(ProgressStyle::default_bar())).with_message(label)
}
