//! What the clones of a handle on a ledger at a URL share. It admits nothing itself: it passes orders on, and reads
//! the state back from the log.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::inbox::Inbox;
use super::order::{Order, Outcomes};
use super::remote::Remote;
use super::ticket::Answer;
use super::writer::closed;
use super::{Receipt, Recovery, Transaction};
use crate::ledger::schema::format_epoch::FormatEpoch;
use crate::ledger::state::purpose::Purpose;
use crate::ledger::{Authority, Reader, Replica, State};
use crate::storage::Process;
use crate::{Error, Result};

/// A replica keeps all that has changed in memory, so it is made again from a later snapshot.
const LIFE_OF_A_REPLICA: Duration = Duration::from_secs(60);

pub(super) struct Relay {
    remote: Arc<dyn Remote>,
    pub reader: Reader,
    pub recovery: Recovery,
    pub opened_by: Process,
    pub inbox: Inbox,
    pub handles: AtomicUsize,
    /// Made at the first look, so that a handle which only commits never loads the state.
    replica: Mutex<Option<(Replica, Instant)>>,
    built_in_epoch: OnceLock<Arc<FormatEpoch>>,
    is_closed: AtomicBool,
    pub commits: AtomicU64,
    pub refusals: AtomicU64,
    pub duplicates: AtomicU64,
}

impl Relay {
    pub fn new(remote: Arc<dyn Remote>, reader: Reader) -> Self {
        Self {
            remote,
            reader,
            recovery: Recovery::default(),
            opened_by: Process::current(),
            inbox: Inbox::default(),
            handles: 0.into(),
            replica: Mutex::default(),
            built_in_epoch: OnceLock::new(),
            is_closed: false.into(),
            commits: 0.into(),
            refusals: 0.into(),
            duplicates: 0.into(),
        }
    }

    pub fn check_process(&self) -> Result<()> {
        if self.opened_by.is_current() { Ok(()) } else { Err(Error::Halted(Process::inherited())) }
    }

    fn check_open(&self) -> Result<()> {
        self.check_process()?;
        if self.is_closed.load(Relaxed) { Err(Error::Halted(Box::new(closed()))) } else { Ok(()) }
    }

    pub fn pass_on(&self, authority: &Authority, order: Order) -> Outcomes {
        if let Err(error) = self.check_open() {
            return order.failing(error);
        }
        let outcomes = self.remote.carry_out(&self.reader.options, authority, order);
        for outcome in &outcomes {
            let counter = match outcome {
                Ok(Some(Receipt { duplicate: true, .. })) => &self.duplicates,
                Ok(Some(_)) => &self.commits,
                Err(Error::Refused(_)) => &self.refusals,
                Ok(None) | Err(_) => continue,
            };
            counter.fetch_add(1, Relaxed);
        }
        outcomes
    }

    /// For an order with one outcome.
    pub fn ask(&self, authority: &Authority, order: Order) -> Result<Option<Receipt>> {
        self.pass_on(authority, order).pop().ok_or_else(no_receipt)?
    }

    pub fn commit(&self, authority: &Authority, transaction: Transaction) -> Result<Receipt> {
        transaction.check()?;
        self.ask(authority, Order::Commit { transactions: vec![transaction], keep_going: false })?
            .ok_or_else(no_receipt)
    }

    /// Passes on the oldest transaction in the inbox. Returns false if there is none.
    pub fn send_from_inbox(&self) -> bool {
        let authority = &self.reader.options.authority;
        self.inbox.answer_next(|transaction| Answer::at_once(self.commit(authority, transaction.clone())))
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        self.check_open()?;
        let replica = match &mut *self.replica.lock() {
            Some((replica, made)) if made.elapsed() < LIFE_OF_A_REPLICA => replica.clone(),
            old => old.insert((self.reader.replica()?, Instant::now())).0.clone(),
        };
        replica.inspect(look).inspect_err(|_| *self.replica.lock() = None)
    }

    /// What says which version of a record its name means. That of a built-in record does not depend on the ledger.
    pub fn format_epoch(&self) -> Result<Arc<FormatEpoch>> {
        let schema = &self.reader.options.schema;
        if schema.is_all_built_in() {
            Ok(self.built_in_epoch.get_or_init(|| State::empty(schema, Purpose::Looking).epoch).clone())
        } else {
            self.inspect(|state| state.epoch.clone())
        }
    }

    pub fn close(&self) {
        self.inbox.close();
        while self.send_from_inbox() {}
        self.is_closed.store(true, Relaxed);
    }
}

pub(super) fn no_receipt() -> Error {
    Error::OutcomeUnknown(Box::new(Error::invalid("the answer holds no receipt")))
}
