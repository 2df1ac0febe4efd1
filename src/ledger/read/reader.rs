use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::ledger::cache::{Cache, StoredTree};
use crate::ledger::read::replay::{self, Replay};
use crate::ledger::read::type_names::TypeNames;
use crate::ledger::state::purpose::Purpose;
use crate::ledger::{Entry, Options, State, cache};
use crate::storage::Directory;
use crate::wal::{Batch, Cursor, Files, Scan};
use crate::{Error, Result};

/// A view of a ledger that takes no lock and writes nothing, so it works beside a writer and on
/// read-only media. Each call sees all that was durable when it began.
///
/// ```
/// use sealbook::Options;
/// use sealbook::events::{Body, Event, Streams};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path();
/// # Options::built_in().create(path)?.commit(&Event::new("runs", Body::of(&"started")?))?;
/// let reader = Options::built_in().read(path)?;
/// for entry in reader.entries(..) {
///     let entry = entry?;
///     println!("{} by {}", entry.seq(), entry.authority());
/// }
/// assert_eq!(reader.replay()?.get::<Streams>()?.version("runs"), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Reader {
    pub(in crate::ledger) options: Options,
    pub(crate) files: Files,
    pub(in crate::ledger) types: Arc<TypeNames>,
    pub(in crate::ledger) with_unconfirmed: bool,
}

impl Options {
    /// Opens a ledger for reading, which takes no lock and writes nothing.
    ///
    /// # Errors
    /// [`Error::NotALedger`], or [`Error::Damaged`] if not even its identity can be read.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Reader> {
        Ok(Reader::new(self.clone(), self.files(path.as_ref())?))
    }
}

impl Reader {
    pub(in crate::ledger) fn new(options: Options, files: Files) -> Self {
        Self { types: Arc::new(TypeNames::new(&options.schema, Some(&files))), options, files, with_unconfirmed: false }
    }

    /// Makes reads and replays take in the unconfirmed transactions at the end of the log, which
    /// are whole and may not be durable. Verification, following and checkpoints never do.
    #[must_use]
    pub fn with_unconfirmed(self) -> Self {
        Self { with_unconfirmed: true, ..self }
    }

    /// The state after the last transaction, from the log alone: every byte is checked and every
    /// rule runs again.
    ///
    /// # Errors
    /// [`Error::Damaged`] or [`Error::Inconsistent`], with the place.
    pub fn replay(&self) -> Result<State> {
        self.replay_for(Purpose::Keeping, None)
    }

    /// The same state as [`replay`](Self::replay) gives, from a snapshot if there is one. That is quick, and no
    /// basis for an audit. It loads every subject, which [`query`](Self::query) does not.
    ///
    /// # Errors
    /// As for `replay`.
    pub fn state(&self) -> Result<State> {
        self.resumed(Purpose::Keeping)
    }

    pub(in crate::ledger) fn resumed(&self, purpose: Purpose) -> Result<State> {
        self.cache().resume(purpose, |from| self.replay_from(from.state, from.start, u64::MAX))
    }

    pub(in crate::ledger) fn cache(&self) -> Cache {
        replay::cache_of(&self.options, &self.files)
    }

    /// The state just after transaction `seq`.
    ///
    /// # Errors
    /// As for [`replay`](Self::replay), and [`Error::Invalid`] if there is no such transaction.
    pub fn replay_to(&self, seq: u64) -> Result<State> {
        self.replay_for(Purpose::Keeping, Some(seq))
    }

    /// Like [`replay`](Self::replay) or [`replay_to`](Self::replay_to), in bounded memory. It checks the vouchers too.
    /// Ask [`State::check_loaded`] after looking at what it gives.
    pub(crate) fn audit(&self, last: Option<u64>) -> Result<State> {
        self.replay_for(Purpose::Writing, last)
    }

    fn replay_for(&self, purpose: Purpose, last: Option<u64>) -> Result<State> {
        let until = last.map_or(u64::MAX, |seq| seq.saturating_add(1));
        let state = self.replay_from(State::empty(&self.options.schema, purpose), Cursor::default(), until)?;
        match last {
            Some(seq) if state.transactions() <= seq => Err(self.no_such(seq)),
            _ => Ok(state),
        }
    }

    fn replay_from(&self, state: State, start: Cursor, until: u64) -> Result<State> {
        let mut scan = Scan::new(&self.files, start)?.beside_writer();
        let mut replay =
            replay::run(&self.options, &self.files, &mut scan, Replay::new(self.files.ledger, state), until)?;
        if replay.state.transactions() < until {
            let tail = scan.tail()?;
            match &tail.unconfirmed {
                Some(batch) if self.with_unconfirmed => replay.batch(batch, until)?,
                _ => replay.state.unconfirmed = tail.unconfirmed_count(),
            }
        }
        replay.finish()
    }

    /// The same ledger, read with no cache and nothing unconfirmed, as a verdict needs.
    #[must_use]
    pub fn without_cache(&self) -> Self {
        Self { options: self.options.clone().trust_cache(false), with_unconfirmed: false, ..self.clone() }
    }

    pub(crate) fn confirmed_only(&self) -> Self {
        Self { with_unconfirmed: false, ..self.clone() }
    }

    /// A scan from the batch that holds `seq`.
    pub(crate) fn scan_from(&self, seq: u64) -> Result<Scan> {
        let mark_in = |segment| {
            let is_worth_a_look = self.options.trust_cache && seq > segment;
            if is_worth_a_look { cache::mark_before(&self.files, segment, seq) } else { None }
        };
        Scan::from_seq(&self.files, seq, mark_in)
    }

    /// The inner nodes of the Merkle tree, which may be forged.
    pub(crate) fn stored_tree(&self) -> Option<StoredTree> {
        self.options.trust_cache.then(|| StoredTree::open(&self.files))?
    }

    /// Waits before the next look for something new. `usual` is the time for a ledger on this machine.
    pub(crate) fn pause(&self, usual: Duration) {
        let time = self.files.dir.remote_pause().unwrap_or(usual);
        match &self.options.pause {
            Some(pause) => pause(time),
            None => std::thread::sleep(time),
        }
    }

    pub(crate) fn check_patience(&self) -> Result<()> {
        self.options.patience.check()
    }

    pub(crate) fn no_such(&self, seq: u64) -> Error {
        Error::invalid(format_args!("{} has no transaction {seq}", self.files.dir.path(Directory::ROOT).display()))
    }

    pub(in crate::ledger) fn entry_in(&self, batch: &Arc<Batch>, seq: u64) -> Option<Entry> {
        let index = usize::try_from(seq.checked_sub(batch.start.tip.next_seq)?).ok()?;
        (index < batch.len()).then(|| Entry { batch: batch.clone(), index, types: self.types.clone() })
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("path", &self.files.dir.path(Directory::ROOT)).finish_non_exhaustive()
    }
}

#[cfg(feature = "mirror")]
impl Reader {
    /// Keeps a value that only saves time, if the files can be written.
    pub(crate) fn save_in_cache(&self, name: &str, value: &impl serde::Serialize) {
        cache::save_value(&self.files, name, value);
    }

    /// The value may be forged.
    pub(crate) fn load_from_cache<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        cache::load_value(&self.files, name)
    }
}
