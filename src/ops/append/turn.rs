//! Holding the writer's lock only while there is input, so that an `append` can stay open for days.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::ledger::Turn;
use crate::operation::{Caller, Outcome};
use crate::{Ledger, Options, Result};

/// The lock is given up after this many idle turns, even if nobody is seen to wait for it.
const IDLE_TURNS: u32 = 20;
const LONGEST_TURN: Duration = Duration::from_secs(1);

pub enum Turns<'a> {
    /// The caller has the ledger open, and keeps it so.
    Needless(&'a Ledger),
    Taken {
        options: &'a Options,
        path: &'a Path,
        current: Option<Box<Turn>>,
    },
}

impl<'a> Turns<'a> {
    pub fn of(caller: &'a Caller) -> Outcome<Self> {
        Ok(match caller.handle() {
            Some(ledger) => Self::Needless(ledger),
            None => Self::Taken { options: caller.options(), path: caller.path()?, current: None },
        })
    }

    /// Starts a turn, unless one is under way.
    pub fn ledger(&mut self) -> Result<&Ledger> {
        match self {
            Self::Needless(ledger) => Ok(ledger),
            Self::Taken { current: Some(turn), .. } => Ok(&turn.ledger),
            Self::Taken { options, path, current } => {
                Ok(&current.insert(Box::new(Turn::begin(|| options.open(path))?)).ledger)
            }
        }
    }

    pub fn holds_lock(&self) -> bool {
        matches!(self, Self::Taken { current: Some(_), .. })
    }

    pub fn is_over(&self, idle_since: Instant) -> bool {
        let Self::Taken { current: Some(turn), .. } = self else { return false };
        let has_idled = idle_since.elapsed() >= IDLE_TURNS * turn.length;
        has_idled || turn.is_due()
    }

    /// Whether another writer waits behind input that never pauses.
    pub fn must_step_aside(&self) -> bool {
        let Self::Taken { current: Some(turn), .. } = self else { return false };
        turn.began.elapsed() >= LONGEST_TURN && turn.ledger.is_wanted()
    }

    pub fn release(&mut self) -> Result<()> {
        let Self::Taken { current, .. } = self else { return Ok(()) };
        current.take().map_or(Ok(()), |turn| turn.ledger.close())
    }
}
