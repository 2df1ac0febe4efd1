//! Creating a ledger, and opening one for writing.

use std::collections::BTreeMap;

use parking_lot::{Mutex, RwLock};
use wal_format::{LedgerId, TransactionView};

use crate::ledger::auth::authority::ENGINE;
use crate::ledger::cache::{self, Renewal, Resumed};
use crate::ledger::material::{FileLocks, Loss};
use crate::ledger::read::replay;
use crate::ledger::schema::capability::Declaration;
use crate::ledger::schema::registry::records::{LedgerCreated, TailCut, WriterOpened};
use crate::ledger::write::commit::{Ordered, Prepared};
use crate::ledger::write::new_history::{Cause, NewHistory};
use crate::ledger::{Authority, Ledger, Options, Reader, Recovery, State, Transaction, material};
use crate::storage::Directory;
use crate::wal::{self, Cursor, Files, Log, Scan, Staging, Tail, WriterLock};
use crate::{Error, Result};

impl Ledger {
    pub(in crate::ledger) fn create(options: &Options, dir: Directory) -> Result<Self> {
        let ledger = LedgerId::from_bytes(dir.random()?);
        let created = LedgerCreated {
            ledger,
            origin: options.origin.clone().unwrap_or_else(|| format!("sealbook/{ledger}")),
            segment_size: options.segment_size,
            root_key: options.root_key.clone(),
            capabilities: chosen_capabilities(options)?,
        };
        let state = State::empty(&options.schema);
        let content = Prepared::content(options, &state.epoch, &from_engine((&created).into()), true)?;
        let first = TransactionView::unsigned(&content).map_err(Error::invalid)?;
        // Checked before anything is written, so that a bad option leaves nothing behind.
        state.admit(0, &first.envelope, None, state.epoch.decode(&first)?).map_err(|error| match error {
            Error::Refused(refusal) => Error::invalid(refusal),
            other => other,
        })?;
        let mut staging = Staging::begin(dir, ledger, options.lock_wait)?;
        staging.write_first(&first)?;
        let (files, lock) = staging.finish()?;
        Self::open_locked(options, files, lock)
    }

    pub(in crate::ledger) fn open(options: &Options, files: Files) -> Result<Self> {
        let lock = WriterLock::acquire(&files.dir, options.lock_wait)?;
        Self::open_locked(options, files, lock)
    }

    pub(in crate::ledger) fn open_locked(options: &Options, files: Files, lock: WriterLock) -> Result<Self> {
        let end = cache::resume(options, &files, |resumed| read_to_end(options, &files, resumed))?;
        Self::open_at(options, files, lock, end)
    }

    pub(in crate::ledger) fn open_at(options: &Options, files: Files, lock: WriterLock, end: End) -> Result<Self> {
        let End { state, tail, last_batch_start, renewal } = end;
        state.check_understood(&options.opaque)?;
        let history = NewHistory::load(&files, state.tip)?;

        // Nothing above has changed a byte of the log.
        let appender = wal::recover(&files, &tail, state.registry.segment_size)?;
        let cuts = wal::unrecorded_cuts(&files, state.tip)?;
        let mut recovery = Recovery {
            confirmed: tail.unconfirmed_count(),
            quarantined: cuts.iter().map(|cut| cut.file.clone()).collect(),
            ..Recovery::default()
        };
        let loss = match &history {
            Some(note) if note.cause == Cause::Repair => Loss::JustRepaired,
            _ if tail.head_unreadable => Loss::Possible,
            _ => Loss::so_far(&files)?,
        };
        material::tidy(&files, &state, loss, &mut recovery)?;
        // A copy that confirms what the original may have lost has parted from it.
        let has_parted = |note: &NewHistory| note.cause != Cause::Backup || recovery.confirmed > 0;
        let must_record = !cuts.is_empty() || history.as_ref().is_some_and(has_parted);

        let mut opening = from_engine((&WriterOpened { epoch: state.registry.writer_epoch + 1 }).into());
        cuts.into_iter().for_each(|cut| opening.push(&TailCut { cut: cut.into() }));
        match history {
            Some(note) => opening.push(&note.into_record(&files, &state.registry)?),
            None => NewHistory::discard(&files)?,
        }
        let ledger = Self {
            log: Log::start(&files, appender, last_batch_start)?,
            reader: Reader::new(options.clone(), files),
            epoch: RwLock::new(state.epoch.clone()),
            ordered: Mutex::new(Ordered { state, opening: Some(opening), panic: None, renewal }),
            material_locks: FileLocks::new(),
            last_lookup: Mutex::default(),
            recovery,
            lock,
        };
        if must_record {
            ledger.open_writer_epoch(&mut ledger.ordered.lock())?;
            ledger.log.flush()?;
        }
        Ok(ledger)
    }
}

pub(in crate::ledger) struct End {
    state: State,
    tail: Tail,
    last_batch_start: Cursor,
    renewal: Renewal,
}

/// Replays to the very end, the unconfirmed batch included.
pub(in crate::ledger) fn read_to_end(options: &Options, files: &Files, from: Resumed) -> Result<End> {
    let mut scan = Scan::new(files, from.start)?;
    let mut replay = replay::run(options, files, &mut scan, from.state, u64::MAX)?;
    let tail = scan.tail()?;
    if let Some(batch) = &tail.unconfirmed {
        replay.batch(batch, u64::MAX)?;
    }
    let (last_batch_start, renewal) = (replay.last_batch_start, Renewal::new(options, replay.bytes, from.snapshot_len));
    Ok(End { state: replay.finish()?, tail, last_batch_start, renewal })
}

fn from_engine(transaction: Transaction) -> Transaction {
    transaction.by(&Authority::named(ENGINE))
}

fn chosen_capabilities(options: &Options) -> Result<Vec<Declaration>> {
    let every = || options.schema.declarations().map(|declared| declared.id.name.clone()).collect();
    let mut chosen = BTreeMap::new();
    for name in options.capabilities.clone().unwrap_or_else(every) {
        let declared = options.schema.resolve(&name)?;
        chosen.insert(&declared.id.name, declared.clone());
    }
    Ok(chosen.into_values().collect())
}
