//! Looking at a writer's state. It runs ahead of the disk, so every look has to wait for a sync, and
//! none holds the ordering lock while it does.
//!
//! `query` looks first and then waits. `inspect` promises that its closure sees only what is durable, so
//! it waits first. A busy ledger is ahead of the disk again by then, and for that case there is a second state.

use super::Ledger;
use super::handle::Back;
use super::writer::Writer;
use crate::Result;
use crate::ledger::{Reducer, Replica, State};

/// How often `inspect` finds the state ahead of the disk before it makes a second one.
const TRIES_FOR_A_QUIET_MOMENT: usize = 4;

impl Ledger {
    /// Looks at one reducer's state, as in `ledger.query(|stock: &Stock| stock.count)`. It holds every transaction
    /// admitted so far. `look` runs at once, and its answer is held back until all that it saw is durable.
    /// So `look` must only compute. Commits wait while it runs, so it must not use this ledger either.
    ///
    /// # Errors
    /// [`Error::Halted`](crate::Error::Halted) after a failure, and those of [`State::get`].
    pub fn query<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.query_state(|state| state.get().map(look))?
    }

    /// Like [`query`](Self::query), for the whole state.
    ///
    /// # Errors
    /// [`Error::Halted`](crate::Error::Halted) after a failure.
    pub fn query_state<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        let writer = match &self.back {
            Back::Writer(writer) => writer,
            Back::Relay(relay) => return relay.inspect(look),
        };
        writer.log.check_process()?;
        let answer = writer.lock_ordered()?.state.show(look)?;
        writer.log.catch_up()?;
        Ok(answer)
    }

    /// Like [`inspect`](Self::inspect), for one reducer's state, as in `ledger.read(|stock: &Stock| stock.count)`.
    ///
    /// # Errors
    /// Those of `inspect` and of [`State::get`].
    pub fn read<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.inspect(|state| state.get().map(look))?
    }

    /// Looks at the whole state. It holds every transaction submitted so far, and `look` runs only once they
    /// are all durable, so it may print or send what it sees. Commits go on while it waits for the disk. They
    /// may wait while `look` runs, so `look` must not use this ledger.
    ///
    /// If a subject is lost from both the cache and the log, `look` finds it absent, and the call then fails.
    ///
    /// If commits never pause, the handle keeps a second copy of the state for this, which it feeds from the
    /// log. [`query`](Self::query) and [`query_state`](Self::query_state) need none, so prefer them on a busy ledger.
    ///
    /// # Errors
    /// [`Error::Halted`](crate::Error::Halted) after a failure, or whatever keeps that copy from reading the log.
    pub fn inspect<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        let writer = match &self.back {
            Back::Writer(writer) => writer,
            Back::Relay(relay) => return relay.inspect(look),
        };
        writer.log.check_process()?;
        for _ in 0..TRIES_FOR_A_QUIET_MOMENT {
            let ordered = writer.lock_ordered()?;
            writer.log.check_running()?;
            if ordered.state.tip == writer.log.durable().tip {
                return ordered.state.show(look);
            }
            drop(ordered);
            writer.log.catch_up()?;
            if writer.durable_copy.lock().is_some() {
                break;
            }
        }
        writer.durable_copy()?.inspect(look)
    }

    /// Refuses as a commit under the handle's authority would, for a request that turns out to need none.
    pub(super) fn check_authority(&self) -> Result<()> {
        self.query_state(|state| state.signer_for(self.authority()).map(drop))?
    }
}

impl Writer {
    fn durable_copy(&self) -> Result<Replica> {
        let mut copy = self.durable_copy.lock();
        match &*copy {
            Some(replica) => Ok(replica.clone()),
            None => Ok(copy.insert(self.reader.replica()?).clone()),
        }
    }
}
