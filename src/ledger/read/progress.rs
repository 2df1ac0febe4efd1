use crate::Result;
use crate::ledger::Options;
use crate::wal::{Batch, Files, Scan};

/// Progress is reported in steps of this many bytes.
const PROGRESS_STEP: u64 = 1 << 20;

/// Tells the host how far a scan has come.
pub(in crate::ledger) struct Progress<'a> {
    options: &'a Options,
    total: u64,
    done: u64,
    reported: u64,
}

impl<'a> Progress<'a> {
    pub fn of(options: &'a Options, files: &Files, scan: &Scan) -> Result<Self> {
        let start = scan.cursor().place;
        let mut total = 0;
        if options.progress.is_some() {
            for segment in files.segments()?.into_iter().filter(|&segment| segment >= start.segment) {
                total += files.segment_len(segment)?;
            }
        }
        Ok(Self { options, total: total.saturating_sub(start.offset), done: 0, reported: 0 })
    }

    pub fn advance(&mut self, batch: &Batch) {
        self.done += batch.header.frame_len() as u64;
        if self.done - self.reported >= PROGRESS_STEP {
            self.reported = self.done;
            self.report(self.done.min(self.total));
        }
    }

    fn report(&self, done: u64) {
        if let Some(report) = &self.options.progress {
            report(done, self.total);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.report(self.total);
    }
}
