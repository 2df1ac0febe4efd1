//! One ledger's life on one simulated disk: work, crash, look at what is left, and go on.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use fastrand::Rng;
use wal_format::Tip;

use super::model::Model;
use super::stop::{Check, Stop, ensure};
use super::{Disk, Fault, Step};
use crate::proof::{self, Checkpoint};
use crate::{Error, Follower, Health, Options, SigningKey};

pub(super) const LEDGER: &str = "ledger";
/// More steps than any recovery takes.
pub(super) const RECOVERY_STEPS: u64 = 30;

pub(super) struct Trial<'a> {
    pub options: Options,
    pub disk: Disk,
    pub random: Rng,
    pub model: Model,
    /// Lives through every crash, with how many transactions it has seen.
    pub follower: Option<(Follower, u64)>,
    pub checkpoint: Option<Checkpoint>,
    pub steps: &'a [Step],
    /// The steps before this one have had their answer.
    pub answered: usize,
    pub crashes: u64,
}

impl<'a> Trial<'a> {
    pub fn new(options: &Options, steps: &'a [Step], seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let ticks = AtomicU64::new(0);
        let disk = Disk::new(random.u64(..));
        let segment_size = if random.u8(..4) == 0 { 4 * Options::SMALLEST_SEGMENT } else { Options::SMALLEST_SEGMENT };
        let mut options = options
            .clone()
            .disk(&disk)
            .segment_size(segment_size)
            .clock(move || UNIX_EPOCH + Duration::from_millis(ticks.fetch_add(1, Ordering::Relaxed)));
        options.snapshot_after = random.choice([1, 2048, u32::MAX.into()]).unwrap_or_default();
        Self {
            options,
            disk,
            random,
            model: Model::default(),
            follower: None,
            checkpoint: None,
            steps,
            answered: 0,
            crashes: 0,
        }
    }

    /// Runs the workload to its end. After each crash, `next_fault` may give another.
    pub fn run(&mut self, mut next_fault: impl FnMut(&mut Self) -> Option<(u64, Fault)>) -> Check {
        loop {
            if let Some((steps, fault)) = next_fault(self) {
                self.disk.inject(steps, fault);
            }
            let outcome = self.session();
            if !self.crash_if_struck(outcome)? {
                break;
            }
            self.audit()?;
        }
        self.disk.cut_power();
        let found = self.options.verify(LEDGER)?;
        ensure!(found.findings.is_empty(), "a ledger that was closed cleanly has findings: {:?}", found.findings);
        self.audit()
    }

    pub fn any_fault(&mut self) -> Fault {
        let faults = [Fault::Crash, Fault::Crash, Fault::Error, Fault::Error, Fault::DiskFull, Fault::ReadError];
        self.random.choice(faults).unwrap_or(Fault::Crash)
    }

    /// Restarts the machine if the fault has struck, and returns whether it has.
    pub fn crash_if_struck(&mut self, outcome: Check) -> Check<bool> {
        let has_struck = self.disk.has_struck();
        match outcome {
            Err(Stop::Failed(error)) if has_struck && error.io_kind().is_some() => {}
            other => other?,
        }
        if has_struck {
            self.crashes += 1;
            if self.random.bool() { self.disk.cut_power() } else { self.disk.kill() }
        }
        Ok(has_struck)
    }

    /// Looks at the ledger as a reader would, before any recovery.
    fn audit(&mut self) -> Check {
        let found = match self.options.verify(LEDGER) {
            Err(Error::NotALedger { .. }) if self.model.is_empty() => return Ok(()),
            found => found?,
        };
        ensure!(found.status <= Health::TornTail, "a crash left the ledger {}: {:?}", found.status, found.findings);
        // An unconfirmed transaction may be the one that forgot it.
        ensure!(
            found.unavailable.is_empty() || found.unconfirmed > 0,
            "material is recorded and lost: {:?}",
            found.unavailable
        );
        let bad_cache = found.findings.iter().find(|finding| finding.file.starts_with("cache"));
        ensure!(bad_cache.is_none(), "a snapshot is wrong or ahead of the log: {bad_cache:?}");
        let log = self.model.check(&self.options.read(LEDGER)?.with_unconfirmed())?;
        // Until the rename that creates it is durable, a whole ledger can still vanish.
        if !self.model.is_empty() {
            self.model.publish(Tip { next_seq: found.transactions, digest: found.digest });
            self.follow(found.transactions)?;
            if self.random.u8(..8) == 0 {
                self.sign()?;
            }
        }
        match log.get(self.random.usize(..found.transactions.max(1) as usize)) {
            Some(confirmed) if self.random.u8(..16) == 0 => self.rot_is_never_cut(confirmed),
            Some(confirmed) if self.random.u8(..4) == 0 => self.cache_agrees_about(confirmed),
            _ => Ok(()),
        }
    }

    /// Each checkpoint must extend the last, whatever crashes came between.
    fn sign(&mut self) -> Check {
        static KEY: LazyLock<crate::Result<SigningKey>> = LazyLock::new(|| SigningKey::generate("checker"));
        let reader = self.options.read(LEDGER)?;
        // A power cut can take back the proof of a transaction, until the next writer confirms it.
        let confirmed = reader.entries(..).count() as u64;
        if self.checkpoint.as_ref().is_none_or(|last| last.size() <= confirmed) {
            let signed = proof::checkpoint(&reader, KEY.as_ref().map_err(Error::clone)?, self.checkpoint.as_ref())?;
            ensure!(signed.size() == confirmed, "a checkpoint covers transactions that are not confirmed");
            self.checkpoint = Some(signed);
        }
        Ok(())
    }

    fn follow(&mut self, confirmed: u64) -> Check {
        let (follower, seen) = match &mut self.follower {
            Some(following) => following,
            none => none.insert((self.options.read(LEDGER)?.follow(0), 0)),
        };
        while let Some(entry) = follower.try_next()? {
            ensure!(
                entry.seq() == *seen && *seen < confirmed,
                "a follower got transaction {} out of turn",
                entry.seq()
            );
            *seen += 1;
        }
        Ok(())
    }
}
