//! What it takes to keep a log somewhere other than in a ledger's directory, and to bring it back.

use std::path::Path;
use std::thread;

use wal_format::{Digest, LedgerId, payload};

use crate::Result;
use crate::ledger::cache::Resumed;
use crate::ledger::read::replay::Replay;
use crate::ledger::rescue::verify::Verified;
use crate::ledger::schema::registry::records::{HistoryStarted, LedgerCreated, MaterialStored};
use crate::ledger::state::purpose::Purpose;
use crate::ledger::write::new_history::{Cause, NewHistory};
use crate::ledger::write::open;
use crate::ledger::{FIRST_DOMAIN_KIND, Ledger, Observer, Options, Reader, Record, State, Verification, material};
use crate::parallel::ahead;
use crate::storage::Draft;
use crate::wal::{Batch, Cursor, MATERIAL, Staging};

/// The ledger's own records of one type, each with its transaction's number.
fn own_records<R: Record>(batch: &Batch) -> impl Iterator<Item = (R, u64)> {
    batch.transactions().filter(|stored| (1..FIRST_DOMAIN_KIND).contains(&stored.view.envelope.kind)).flat_map(
        |stored| {
            let records = stored.view.records().filter(|record| record.kind == R::KIND);
            records.filter_map(move |record| Some((payload::decode(record.payload).ok()?, stored.before.next_seq)))
        },
    )
}

/// The histories that start in a batch, each with its first transaction.
pub(crate) fn origins_in(batch: &Batch) -> impl Iterator<Item = (String, u64)> {
    let first = own_records::<LedgerCreated>(batch).map(|(created, seq)| (created.origin, seq));
    first.chain(own_records::<HistoryStarted>(batch).map(|(history, seq)| (history.origin, seq)))
}

/// The public material that a batch records.
pub(crate) fn material_in(batch: &Batch) -> impl Iterator<Item = Digest> {
    own_records::<MaterialStored>(batch).filter(|(stored, _)| !stored.private).map(|(stored, _)| stored.digest)
}

impl Reader {
    /// The confirmed state, if this program knows every capability or was told to take it on integrity.
    /// Of its subjects, only the material may be looked at.
    pub(crate) fn understood_state(&self) -> Result<State> {
        let state = self.confirmed_only().resumed(Purpose::Looking)?;
        state.check_understood(&self.options.opaque)?;
        state.show(|state| state.all_material().count())?;
        Ok(state)
    }
}

impl Options {
    /// Runs every rule over the batches that `next` gives. Returns the state if they all came and all held.
    pub(crate) fn verify_batches(
        &self,
        ledger: LedgerId,
        mut next: impl FnMut() -> Result<Option<Batch>>,
        found: &mut Verification,
        observe: Observer<'_>,
    ) -> Result<Option<State>> {
        self.schema.check()?;
        let mut replay = Some(Replay::auditing(ledger, self));
        while let Some(batch) = found.absorb(next())? {
            let Some(batch) = batch else { return found.conclude(replay, self) };
            if let Some(running) = &mut replay
                && found.absorb(running.batch(&batch, u64::MAX))?.is_none()
            {
                replay = None;
            }
            found.reach(batch.end().tip);
            observe(&batch)?;
        }
        Ok(None)
    }
}

/// A verified log in a directory that does not open as a ledger yet.
pub(crate) struct Restoring<'a> {
    options: &'a Options,
    staging: Staging,
    pub state: State,
    last_batch_start: Cursor,
    material: Option<Draft>,
}

impl<'a> Restoring<'a> {
    pub fn begin(
        options: &'a Options,
        path: &Path,
        ledger: LedgerId,
        mut next: impl FnMut() -> Result<Option<Batch>> + Send,
    ) -> Result<Self> {
        let mut staging = Staging::begin(options.directory(path)?, ledger, &options.patience)?;
        let mut found = Verification::clean();
        let mut last_batch_start = Cursor::default();
        // Checking, writing and replaying overlap. Nothing that is written counts until all three are done.
        let state = thread::scope(|scope| {
            let checked = ahead(scope, std::iter::from_fn(move || next().transpose()));
            let mut written =
                ahead(scope, checked.map(|batch| batch.and_then(|batch| staging.copy(&batch).map(|()| batch))));
            options.verify_batches(ledger, || written.next().transpose(), &mut found, &mut |batch| {
                last_batch_start = batch.start;
                Ok(())
            })
        })?;
        let state = Verified { state, unconfirmed: None }.sound_state(&found)?;
        Ok(Self { options, staging, state, last_batch_start, material: None })
    }

    /// Adds to the file of material that is being written.
    pub fn add_material(&mut self, bytes: &[u8]) -> Result<()> {
        let dir = &self.staging.files.dir;
        match &mut self.material {
            Some(draft) => draft.append(bytes),
            absent => {
                dir.ensure_dir(MATERIAL)?;
                absent.insert(Draft::create(dir, &format!("{MATERIAL}/draft-copy"))?).append(bytes)
            }
        }
    }

    /// Keeps that file under its digest, or with none drops it.
    pub fn end_material(&mut self, digest: Option<Digest>) -> Result<()> {
        match (self.material.take(), digest) {
            (Some(draft), Some(digest)) => draft.publish(&material::name_of(digest)),
            _ => Ok(()),
        }
    }

    /// Makes it a ledger, and returns the origin of its new history.
    pub fn finish(self) -> Result<String> {
        let Self { options, staging, state, last_batch_start: start, .. } = self;
        NewHistory { after: state.tip, cause: Cause::Restore, lost: 0, cuts: Vec::new() }.save(&staging.files)?;
        let (files, lock) = staging.finish()?;
        let end = open::read_to_end(options, &files, Resumed { state, start, snapshot: None })?;
        let ledger = Ledger::open_at(options, files, lock, end)?;
        let origin = ledger.inspect(|state| state.origin().to_owned())?;
        ledger.close().map(|()| origin)
    }
}
