//! Repair: the one way that acknowledged data is ever cut. Every step can be interrupted, and the
//! ledger verifies as damaged until the loss is on record.

use std::path::Path;

use serde::Serialize;

use crate::ledger::codes;
use crate::ledger::read::replay::Replay;
use crate::ledger::write::new_history::{self, Cause, NewHistory};
use crate::ledger::{Health, Ledger, Options, Reader, State, cache, material};
use crate::storage::Directory;
use crate::wal::{self, Files, Salvage, Span, WriterLock};
use crate::{Error, Finding, Result};

/// What a repair does, or would do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Repair {
    /// What is wrong. If there is nothing, the repair only recovers, as opening does.
    pub damage: Vec<Finding>,
    /// How many transactions, from the first, are kept.
    pub kept: u64,
    /// How many after those are known to be lost.
    pub lost: u64,
    /// Whether the ledger starts a new history, because it may reuse sequence numbers.
    pub new_history: bool,
    /// What moves to `quarantine/`.
    pub removed: Vec<Extent>,
    /// What is taken from the copy.
    pub mended: Vec<Extent>,
}

/// A run of bytes in one of a ledger's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Extent {
    /// The file, relative to the ledger's directory.
    pub file: String,
    /// Where they start.
    pub offset: u64,
    /// How many there are.
    pub bytes: u64,
}

impl From<&Span> for Extent {
    fn from(Span { segment, bytes }: &Span) -> Self {
        Self { file: wal::segment_path(*segment), offset: bytes.start, bytes: bytes.end - bytes.start }
    }
}

impl Options {
    /// What [`repair`](Self::repair) would do. It takes no lock and writes nothing.
    ///
    /// # Errors
    /// As for `repair`.
    pub fn plan_repair(&self, path: impl AsRef<Path>, copy: Option<&Path>) -> Result<Repair> {
        let (plan, _) = Job::new(self, path.as_ref(), copy)?.plan()?;
        Ok(plan)
    }

    /// Makes a damaged ledger writable again. With a good `copy`, it takes the damaged bytes from
    /// there and loses nothing. Without one, it cuts the log at the first damage, keeps every removed
    /// byte in `quarantine/`, and records the loss and a new history.
    ///
    /// A transaction that breaks a rule is cut in the same way, with all after it. Material whose record
    /// is cut moves to `quarantine/` too.
    ///
    /// # Errors
    /// With nothing changed: [`Error::Refused`] if the copy cannot make up for all the damage, or
    /// transaction 0 would be lost; [`Error::Inconsistent`] if a copy is given and a rule is broken;
    /// [`Error::NeedsUpgrade`] if what would be kept is not understood. After any other error, run it again.
    pub fn repair(&self, path: impl AsRef<Path>, copy: Option<&Path>) -> Result<Repair> {
        let job = Job::new(self, path.as_ref(), copy)?;
        let lock = WriterLock::acquire(&job.files.dir, &self.patience)?;
        let (plan, salvage) = job.plan()?;
        if !plan.damage.is_empty() {
            cache::clear(&job.files.dir)?;
            if let Some(copy) = &job.copy {
                salvage.mend(&job.files, copy)?;
            }
            salvage.remove_extras(&job.files)?;
        }
        if plan.new_history {
            job.cut(&salvage, plan.lost)?;
        }
        // Even with no damage: an interrupted repair may have left a rename unsynced, or the tail unconfirmed.
        Ledger::open_locked(self, job.files, lock)?.close().map(|()| plan)
    }
}

/// A ledger to repair, with the good copy if there is one.
struct Job<'a> {
    options: &'a Options,
    files: Files,
    copy: Option<Files>,
}

impl<'a> Job<'a> {
    fn new(options: &'a Options, path: &Path, copy: Option<&Path>) -> Result<Self> {
        let copy = copy.map(|copy| options.files(copy)).transpose()?;
        let files = match (options.files(path), &copy) {
            (Err(Error::Damaged(_)), Some(copy)) => Files { dir: options.directory(path)?, ledger: copy.ledger },
            (files, _) => files?,
        };
        if copy.as_ref().is_some_and(|copy| copy.ledger != files.ledger) {
            let reason = "the copy is of another ledger";
            return Err(codes::UNSUITABLE_COPY.refusal(reason).into());
        }
        Ok(Self { options, files, copy })
    }

    fn plan(&self) -> Result<(Repair, Salvage)> {
        let mut found = self.options.verify(self.files.dir.anchored_path(Directory::ROOT))?;
        if found.status < Health::Inconsistent && found.unconfirmed > 0 {
            // Verifying leaves the unconfirmed batch out, and a writer would stop at a broken rule there too.
            found.absorb(Reader::new(self.options.clone(), self.files.clone()).with_unconfirmed().audit(None))?;
        }
        if found.status < Health::Inconsistent {
            found.sound()?;
            return Ok((Repair { kept: found.transactions, ..Repair::default() }, Salvage::default()));
        }
        let (salvage, state) = self.survey_up_to_breach(&mut found.findings)?;
        state.check_understood(&self.options.opaque)?;
        let kept = salvage.kept.tip.next_seq;
        if salvage.loses && self.copy.is_some() {
            let reason = format!(
                "the copy cannot make up for the damage from transaction {kept} onward; \
                 use a later copy, or repair without one"
            );
            return Err(codes::UNSUITABLE_COPY.refusal(reason).about(kept).into());
        }
        if kept == 0 {
            let reason = "transaction 0 is damaged or breaks a rule, so nothing could be kept; use a copy";
            return Err(codes::COPY_NEEDED.refusal(reason).into());
        }
        // What an interrupted repair noted that it had lost. A note that cannot be read may be of one too.
        let lost_earlier = match NewHistory::load(&self.files, salvage.kept.tip) {
            Err(Error::Damaged(_)) => Some(0),
            note => note?.filter(|note| note.cause == Cause::Repair).map(|note| note.lost),
        };
        let new_history = salvage.loses || lost_earlier.is_some();
        let rest = salvage.rest.iter().filter(|span| new_history && !span.bytes.is_empty());
        let mut removed = Vec::from_iter(salvage.extras.iter().chain(rest).map(Extent::from));
        if new_history {
            for (file, bytes) in material::losing_their_record(&self.files, &state)? {
                removed.push(Extent { file, offset: 0, bytes });
            }
        }
        let plan = Repair {
            damage: found.findings,
            kept,
            lost: if new_history { lost_earlier.unwrap_or(0).max(salvage.known_count - kept) } else { 0 },
            new_history,
            removed,
            mended: salvage.patches.iter().map(Extent::from).collect(),
        };
        Ok((plan, salvage))
    }

    /// Like [`survey`](Self::survey), and finds any breach itself, which it adds to `findings`.
    fn survey_up_to_breach(&self, findings: &mut Vec<Finding>) -> Result<(Salvage, State)> {
        let mut breach = match self.survey(None) {
            Err(Error::Inconsistent(breach)) => breach,
            surveyed => return surveyed,
        };
        if self.copy.is_some() {
            breach.message += ". No copy can mend that, so repair without one";
            return Err(Error::Inconsistent(breach));
        }
        // Signatures are checked in bulk, so the first walk may be past a breach before it learns of it.
        let surveyed = self.survey(Some(&breach))?;
        if !findings.contains(&breach) {
            findings.push(breach);
        }
        Ok(surveyed)
    }

    /// What can be kept, up to any damage or to `breach`, and the state that it gives.
    fn survey(&self, breach: Option<&Finding>) -> Result<(Salvage, State)> {
        let mut replay = Replay::auditing(self.files.ledger, self.options);
        let surveyed = Salvage::survey(&self.files, self.copy.as_ref(), breach, |batch| replay.batch(batch, u64::MAX));
        let salvage = match surveyed {
            // All that a survey refuses is a copy of another history.
            Err(Error::Refused(refusal)) => return Err(refusal.with_code(codes::UNSUITABLE_COPY).into()),
            surveyed => surveyed?,
        };
        Ok((salvage, replay.finish()?))
    }

    fn cut(&self, salvage: &Salvage, lost: u64) -> Result<()> {
        let after = salvage.kept.tip;
        // An interrupted repair may have cut some already.
        let mut cuts = match NewHistory::load(&self.files, after) {
            Err(Error::Damaged(_)) => wal::keep_file(&self.files, new_history::FILE).map(|()| Vec::new())?,
            earlier => earlier?.map(|note| note.cuts).unwrap_or_default(),
        };
        for cut in salvage.keep_rest(&self.files)?.into_iter().map(Into::into) {
            if !cuts.contains(&cut) {
                cuts.push(cut);
            }
        }
        NewHistory { after, cause: Cause::Repair, lost, cuts }.save(&self.files)?;
        salvage.cut_rest(&self.files)
    }
}
