use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::replay::{self, Replay};
use super::timer::POLL;
use super::{Follower, Reader};
use crate::ledger::state::purpose::Purpose;
use crate::ledger::{Reducer, State};
use crate::wal::{Files, Scan};
use crate::{Error, Result, trace};

/// A live, read-only copy of a ledger's state, for a process that is not its writer.
///
/// Each look first takes in what the writer has acknowledged since the last, under the same rules as a
/// replay. If there is nothing, that costs one small read. It takes no lock on the ledger, writes nothing
/// and runs no thread of its own. Clones share one state.
///
/// It starts from a snapshot, as [`Reader::state`] does, and leaves unconfirmed transactions out without
/// counting them. So it is for serving reads, and a verdict rests on [`Reader::replay`].
///
/// ```
/// use std::time::Duration;
/// use sealbook::Options;
/// use sealbook::events::{Body, Event, Streams};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path();
/// let ledger = Options::built_in().create(path)?;
/// let replica = Options::built_in().read(path)?.replica()?; // in any process
///
/// let receipt = ledger.commit(&Event::new("runs", Body::of(&"started")?))?;
/// assert!(replica.wait_for(receipt.seq, Duration::from_secs(5))?);
/// assert_eq!(replica.read(|streams: &Streams| streams.version("runs"))?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Replica(Arc<Mutex<Following>>);

struct Following {
    files: Files,
    follower: Follower,
    replay: Replay,
    /// A broken rule or a panic, after which the state may hold what it should not.
    failure: Option<Error>,
}

impl Reader {
    /// Loads the state, and keeps it current from then on.
    ///
    /// # Errors
    /// As for [`state`](Self::state).
    pub fn replica(&self) -> Result<Replica> {
        let mut state = self.cache().resume(Purpose::Looking, |from| {
            let mut scan = Scan::new(&self.files, from.start)?;
            replay::run(&self.options, &self.files, &mut scan, Replay::new(self.files.ledger, from.state), u64::MAX)?
                .finish()
        })?;
        state.stop_saving();
        let following = Following {
            files: self.files.clone(),
            follower: self.follow_after(state.transactions().saturating_sub(1), state.digest()),
            replay: Replay::new(self.files.ledger, state),
            failure: None,
        };
        Ok(Replica(Arc::new(Mutex::new(following))))
    }
}

impl Replica {
    /// Looks at one reducer's state, as in `replica.read(|stock: &Stock| stock.count)`.
    ///
    /// # Errors
    /// Those of [`inspect`](Self::inspect) and of [`State::get`].
    pub fn read<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.inspect(|state| state.get().map(look))?
    }

    /// Looks at the whole state, which holds every transaction that was acknowledged before the call.
    /// Clones wait meanwhile, so `look` must not use this replica.
    ///
    /// # Errors
    /// [`Error::HistoryChanged`] if the ledger no longer holds what the replica took in, as after a repair or a
    /// restore: make a new replica then. Otherwise those of [`Reader::replay`].
    pub fn inspect<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        self.current()?.replay.state.show(look)
    }

    /// Blocks until the state holds transaction `seq`, or until `timeout` has passed. Returns whether it holds it.
    ///
    /// # Errors
    /// As for [`inspect`](Self::inspect).
    pub fn wait_for(&self, seq: u64, timeout: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.inspect(State::transactions)? <= seq {
            let left = timeout.saturating_sub(started.elapsed());
            if left.is_zero() {
                return Ok(false);
            }
            thread::sleep(left.min(POLL));
        }
        Ok(true)
    }

    fn current(&self) -> Result<MutexGuard<'_, Following>> {
        let mut following = self.0.lock();
        following.catch_up()?;
        Ok(following)
    }
}

impl Following {
    fn catch_up(&mut self) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        // A fixed goal keeps it from chasing a writer for ever. A goal on another history is never
        // reached, so the follower runs on to the end and notices the change.
        let goal = self.files.acknowledged()?;
        while goal != Some(self.replay.state.tip) {
            let Some(batch) = self.follower.next_batch()? else { break };
            trace::event!(TRACE, transactions = batch.end().tip.next_seq, "a replica advances");
            let replayed = self.replay.batch(&batch, u64::MAX);
            self.stop_on_error(replayed)?;
        }
        let settled = self.replay.settle();
        self.stop_on_error(settled)
    }

    fn stop_on_error(&mut self, outcome: Result<()>) -> Result<()> {
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }
}

impl std::fmt::Debug for Replica {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replica").finish_non_exhaustive()
    }
}
