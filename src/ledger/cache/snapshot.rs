//! The state at a durable position, so that opening replays only what follows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::{LedgerId, Tip, payload};

use super::file::{CHECKSUM, pack, save, unpack};
use crate::ledger::panics::{catching_panics, unless_it_panics};
use crate::ledger::schema::catalog::Schema;
use crate::ledger::{Options, State};
use crate::wal::{CACHE, Cursor, Files, Scan};
use crate::{Error, Finding, Result};

/// What a file holds, before the reducers' bytes.
#[derive(Serialize, Deserialize)]
struct Header {
    tip: Tip,
    /// The start of a batch at or before the one that holds the tip.
    from: Cursor,
    /// The length of each reducer's bytes, and then that of the retry keys'.
    lengths: Vec<u64>,
}

/// A state in bytes, which may not be durable yet.
pub(super) struct Snapshot {
    name: String,
    header: Header,
    parts: Vec<u8>,
}

impl Snapshot {
    pub fn of(state: &State, from: Cursor) -> Result<Self> {
        let mut parts = Vec::new();
        let mut lengths = Vec::new();
        let reducers = state.epoch.schema.reducers.len();
        // The part after the last reducer holds the retry keys.
        for index in 0..=reducers {
            let start = parts.len();
            match state.reducer(index) {
                Some(reducer) => reducer.save(&mut parts),
                None => payload::encode(&state.retry_keys, &mut parts),
            }
            .map_err(Error::invalid)?;
            lengths.push((parts.len() - start) as u64);
        }
        Ok(Self { name: name_for(&state.epoch.schema), header: Header { tip: state.tip, from, lengths }, parts })
    }

    pub fn len(&self) -> u64 {
        self.parts.len() as u64
    }

    pub fn save(&self, files: &Files) -> Result<()> {
        let mut bytes = Vec::with_capacity(self.parts.len() + 512);
        pack(&context(files.ledger, &self.name), &(&self.header, Bytes(&self.parts)), &mut bytes)?;
        save(files, &self.name, &bytes)
    }

    fn load(schema: &Schema, files: &Files) -> Option<Self> {
        let name = name_for(schema);
        let bytes = files.dir.read(&name, usize::MAX).ok()??;
        let (header, parts): (Header, &[u8]) = unpack(&context(files.ledger, &name), &bytes)?;
        Some(Self { name, header, parts: parts.into() })
    }

    fn to_state(&self, schema: &Arc<Schema>) -> Option<State> {
        let mut state = State::empty(schema);
        let mut rest = self.parts.as_slice();
        let mut parts = self.header.lengths.iter().map(|&len| rest.split_off(..usize::try_from(len).ok()?));
        for index in 0..schema.reducers.len() {
            state.reducer_mut(index)?.load(parts.next()??).ok()?;
        }
        state.retry_keys = payload::decode(parts.next()??).ok()?;
        state.tip = self.header.tip;
        state.refresh_epoch();
        Some(state)
    }
}

struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self.0)
    }
}

/// Programs with different reducers keep a snapshot each.
fn name_for(schema: &Schema) -> String {
    schema.snapshot_name.get_or_init(|| digest_name(schema)).clone()
}

fn digest_name(schema: &Schema) -> String {
    let mut hasher = CHECKSUM.hasher();
    for reducer in &schema.reducers {
        let mut bytes = Vec::new();
        let declarations = Vec::from_iter(reducer.capabilities.iter().map(|(declared, _)| declared));
        // Numbers and strings always encode.
        let _ = payload::encode(&(reducer.state_version, declarations), &mut bytes);
        hasher.update(&bytes);
    }
    format!("{CACHE}/{:.16}.snapshot", hasher.finish())
}

fn context(ledger: LedgerId, name: &str) -> Vec<u8> {
    [ledger.as_bytes(), name.as_bytes()].concat()
}

/// Where a replay can start.
pub(in crate::ledger) struct Resumed {
    pub state: State,
    /// The start of the batch that holds the state's last transaction.
    pub start: Cursor,
    pub snapshot_len: u64,
}

/// Runs `replay` from the snapshot if it fits the log, and otherwise from the start.
pub(in crate::ledger) fn resume<T>(
    options: &Options,
    files: &Files,
    replay: impl Fn(Resumed) -> Result<T>,
) -> Result<T> {
    let snapshot = if options.trust_cache { fitting(options, files) } else { None };
    match snapshot.map(&replay) {
        // Whether the log or the snapshot is at fault, only the log can say.
        None | Some(Err(Error::Inconsistent(_) | Error::Panicked(_))) => {
            replay(Resumed { state: State::empty(&options.schema), start: Cursor::default(), snapshot_len: 0 })
        }
        Some(outcome) => outcome,
    }
}

/// The snapshot, if the log holds its last transaction and all the segments before that.
fn fitting(options: &Options, files: &Files) -> Option<Resumed> {
    let snapshot = Snapshot::load(&options.schema, files)?;
    let Header { tip, from, .. } = snapshot.header;
    let mut scan = Scan::new(files, from).ok()?.skipping_to(tip.next_seq.checked_sub(1)?);
    let batch = scan.next().ok()??;
    let fits = batch.find(tip.next_seq - 1)?.digest == tip.digest && files.is_sealed_up_to(batch.start.place).ok()?;
    if !fits {
        return None;
    }
    let state = unless_it_panics(|| snapshot.to_state(&options.schema))?;
    Some(Resumed { state, start: batch.start, snapshot_len: snapshot.len() })
}

/// Compares a snapshot with a full replay, which never relies on it.
pub(in crate::ledger) struct Audit(Option<Snapshot>);

impl Audit {
    pub fn new(options: &Options, files: &Files) -> Self {
        Self(Snapshot::load(&options.schema, files))
    }

    /// How many transactions the state to compare holds.
    pub fn due_at(&self) -> u64 {
        self.0.as_ref().map_or(u64::MAX, |snapshot| snapshot.header.tip.next_seq)
    }

    pub fn compare(&mut self, state: &State) -> Option<Finding> {
        let stored = self.0.take_if(|snapshot| snapshot.header.tip.next_seq == state.tip.next_seq)?;
        let fault = if stored.header.tip != state.tip {
            "is of another history than the log, and is not used"
        } else if catching_panics(|| Snapshot::of(state, stored.header.from))
            .is_ok_and(|replayed| replayed.parts != stored.parts)
        {
            "is well formed and disagrees with the log, so it is forged or a reducer changed; delete cache/"
        } else {
            return None;
        };
        Some(Finding::new(stored.name, 0, format_args!("the snapshot {fault}")))
    }

    /// A finding if the snapshot covers more than the log has.
    pub fn beyond(self, transactions: u64) -> Option<Finding> {
        let stored = self.0.filter(|snapshot| snapshot.header.tip.next_seq > transactions)?;
        let count = stored.header.tip.next_seq;
        let message =
            format_args!("the snapshot covers {count} transactions, so the log was once longer; it is not used");
        Some(Finding::new(stored.name, 0, message))
    }
}
