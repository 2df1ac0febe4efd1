//! What an operator does, with crashes in the middle: back up, mend from the copy, write to it, and repair.

use std::path::Path;

use super::stop::{Check, ensure};
use super::trial::{LEDGER, RECOVERY_STEPS, Trial};
use crate::{Entry, Error, Health, Options, Result, Verification, wal};

const COPY: &str = "copy";

impl Trial<'_> {
    /// Rots a confirmed transaction, checks that nothing cuts it, and puts the bit back.
    pub(super) fn rot_is_never_cut(&mut self, confirmed: &Entry) -> Check {
        let flip_back = self.rot(confirmed);
        let before = self.disk.files(format!("{LEDGER}/segments"));
        let status = self.options.verify(LEDGER)?.status;
        ensure!(status == Health::Damaged, "rot in transaction {} verifies as {status}", confirmed.seq());
        let opened = self.options.clone().trust_cache(false).open(LEDGER);
        ensure!(matches!(opened, Err(Error::Damaged(_))), "a writer opened a ledger that has rotted");
        ensure!(self.disk.files(format!("{LEDGER}/segments")) == before, "a writer changed a damaged ledger");
        flip_back();
        Ok(())
    }

    /// The ledger is closed and intact.
    pub(super) fn operate(&mut self) -> Check {
        let log = self.options.read(LEDGER)?.entries(..).collect::<Result<Vec<_>>>()?;
        let whole = self.options.verify(LEDGER)?;
        let origin = self.options.read(LEDGER)?.replay()?.origin().to_owned();
        self.back_up(&whole)?;
        let Some(victim) = self.random.choice(log.iter().skip(1).collect::<Vec<_>>()) else { return Ok(()) };
        self.mend_from_the_copy(victim, &whole)?;
        self.write_to_the_copy(&whole, &origin)?;
        self.repair_by_cutting(victim, &whole, &origin)
    }

    fn back_up(&mut self, whole: &Verification) -> Check {
        let back_up = |options: &Options| options.read(LEDGER)?.backup(COPY).map(drop);
        self.until_done("backup", &back_up, |options| match verifies_as(whole, options, COPY) {
            Err(Error::NotALedger { .. }) => Ok(false),
            found => {
                ensure!(found?, "an interrupted backup passes for a ledger");
                Ok(true)
            }
        })
    }

    fn mend_from_the_copy(&mut self, victim: &Entry, whole: &Verification) -> Check {
        let _ = self.rot(victim);
        let mend = |options: &Options| options.repair(LEDGER, Some(Path::new(COPY))).map(drop);
        self.until_done("repair from a copy", &mend, |options| Ok(verifies_as(whole, options, LEDGER)?))
    }

    /// With no copy, a repair loses what it said it would, keeps those bytes, and starts a new history.
    fn repair_by_cutting(&mut self, victim: &Entry, whole: &Verification, origin: &str) -> Check {
        let _ = self.rot(victim);
        let plan = self.options.plan_repair(LEDGER, None)?;
        let before = self.disk.files(LEDGER);
        ensure!(
            plan.kept <= victim.seq() && plan.kept + plan.lost == whole.transactions,
            "a repair miscounts its loss"
        );
        self.until_done("repair", &|options| options.repair(LEDGER, None).map(drop), |options| {
            if options.verify(LEDGER)?.status == Health::Damaged {
                return Ok(false);
            }
            let state = options.read(LEDGER)?.with_unconfirmed().replay()?;
            ensure!(state.origin() != origin, "a repair cut the log, and left no trace of it");
            ensure!(state.transactions() > plan.kept, "a repair lost more than it said");
            Ok(true)
        })?;
        let kept = self.disk.files(format!("{LEDGER}/quarantine"));
        for removed in &plan.removed {
            let bytes = before.get(Path::new(&removed.file)).and_then(|file| file.get(removed.offset as usize..));
            ensure!(kept.values().any(|file| Some(file.as_slice()) == bytes), "a repair did not keep what it cut");
        }
        Ok(())
    }

    /// However it is interrupted, nothing is added to a backup before its new history has started.
    fn write_to_the_copy(&mut self, original: &Verification, origin: &str) -> Check {
        let write = |options: &Options| options.open(COPY)?.register_reader("checker", &[]).map(drop);
        self.until_done("first write to a backup", &write, |options| {
            let state = options.read(COPY)?.with_unconfirmed().replay()?;
            let has_grown = state.transactions() > original.transactions;
            ensure!(has_grown == (state.origin() != origin), "a backup was written to in the history of its original");
            Ok(state.readers().any(|(name, _)| name == "checker"))
        })
    }

    /// Interrupts `act` a few times. `is_done` judges what each crash left, and what success left.
    fn until_done(
        &mut self,
        name: &str,
        act: &dyn Fn(&Options) -> Result<()>,
        is_done: impl Fn(&Options) -> Check<bool>,
    ) -> Check {
        for attempt in 0.. {
            if attempt < 5 {
                let fault = self.any_fault();
                self.disk.inject(self.random.u64(..2 * RECOVERY_STEPS), fault);
            }
            let outcome = act(&self.options);
            // To `verify`, and so to these, a read error in a segment is damage.
            let outcome = outcome.or_else(|error| match error {
                Error::Damaged(_) if self.disk.has_struck() => Ok(()),
                other => Err(other.into()),
            });
            if !self.crash_if_struck(outcome)? {
                break;
            }
            if is_done(&self.options)? {
                self.disk.cut_power();
                if is_done(&self.options)? {
                    break;
                }
            }
        }
        self.disk.cut_power();
        let findings = || self.options.verify(LEDGER).map(|found| found.findings);
        ensure!(is_done(&self.options)?, "a {name} that succeeded did not survive a power cut: {:?}", findings());
        Ok(())
    }

    /// Flips one bit of a transaction, and returns what flips it back.
    fn rot(&mut self, entry: &Entry) -> impl Fn() + use<> {
        let stored = entry.stored();
        let place = wal::finding(stored.place.plus(self.random.usize(..stored.view.stored_len())), "");
        let disk = self.disk.clone();
        let bit = self.random.u8(..8);
        let flip = move || disk.flip_bit(format!("{LEDGER}/{}", place.file), place.offset, bit);
        flip();
        flip
    }
}

fn verifies_as(whole: &Verification, options: &Options, path: &str) -> Result<bool> {
    let found = options.verify(path)?;
    Ok(found.findings.is_empty() && found.digest == whole.digest)
}
