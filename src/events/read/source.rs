use parking_lot::Mutex;

use crate::events::Events;
use crate::ledger::Locator;
use crate::{Access, Digest, Ledger, Reader, Replica, Result, State, TakingTurns};

/// The last transaction that a state holds.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub seq: u64,
    pub digest: Digest,
}

/// A state that says where events are, and the log that has them.
pub(super) struct Source {
    state: LiveState,
    pub reader: Reader,
    pub locator: Mutex<Locator>,
}

pub(super) enum LiveState {
    OfWriter(Ledger),
    Copy(Replica),
    /// The writer's during a turn, and a copy between turns.
    Either(TakingTurns, Mutex<Option<Replica>>),
}

impl Source {
    pub fn new(state: LiveState, reader: Reader) -> Self {
        Self { state, locator: Mutex::new(Locator::new(&reader)), reader }
    }

    /// All that `look` sees is durable by the time that its answer is given.
    pub fn look<T>(&self, look: impl FnOnce(&Events, Head) -> T) -> Result<T> {
        let look = |state: &State| {
            let head = Head { seq: state.transactions().saturating_sub(1), digest: state.digest() };
            state.get().map(|events| look(events, head))
        };
        match &self.state {
            LiveState::OfWriter(ledger) => ledger.query_state(look)?,
            LiveState::Copy(replica) => replica.inspect(look)?,
            LiveState::Either(turns, copy) => turns.in_passing(|ledger| match ledger {
                Some(ledger) => {
                    copy.lock().take();
                    ledger.query_state(look)?
                }
                None => self.look_between_turns(turns, copy, look)?,
            }),
        }
    }

    fn look_between_turns<T>(
        &self,
        turns: &TakingTurns,
        copy: &Mutex<Option<Replica>>,
        look: impl FnOnce(&State) -> T,
    ) -> Result<T> {
        let kept = copy.lock().clone();
        let replica = match kept {
            Some(replica) => replica,
            None => {
                let replica = self.reader.replica()?;
                // A power cut may have left acknowledged events that only a writer can confirm.
                if unconfirmed_after(&self.reader, replica.inspect(State::transactions)?)? > 0 {
                    return turns.with(|ledger| ledger.query_state(look));
                }
                copy.lock().insert(replica).clone()
            }
        };
        replica.inspect(look).inspect_err(|_| *copy.lock() = None)
    }
}

/// How many transactions at the end of the log are unconfirmed, if it has `transactions` that are durable.
pub(in crate::events) fn unconfirmed_after(reader: &Reader, transactions: u64) -> Result<u64> {
    let mut rest = reader.entries(transactions..);
    rest.try_for_each(|entry| entry.map(drop))?;
    Ok(rest.unconfirmed())
}
