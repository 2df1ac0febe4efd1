use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::order::Order;
use super::relay::{Relay, no_receipt};
use super::ticket::Answer;
use super::writer::Writer;
use super::{Receipt, Recovery, Ticket, Transaction};
use crate::Result;
use crate::ledger::schema::format_epoch::Sender;
use crate::ledger::{Authority, Reader, Record};
use crate::wal::WriterLock;

/// A ledger that is open for writing. [`Options`](crate::Options) creates and opens one.
///
/// A ledger has one writer at a time, across all processes. The handle is cheap to clone, and its
/// clones are that one writer: their commits share one order and their syncs. The ledger stays open
/// until one of them calls [`close`](Self::close), or the last is dropped.
///
/// A ledger [at a URL](crate::Options::allow_urls) may have any number of handles, on any machines.
///
/// A forked child cannot use it: there every call that would write or read the state gives
/// [`Error::Halted`](crate::Error::Halted), and dropping it leaves the ledger alone.
///
/// ```
/// use sealbook::events::{Body, Event, Streams};
/// use sealbook::{Authority, Options};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let event = Event::new("runs", Body::of(&"started")?);
///
/// let worker = ledger.with_authority(Authority::named("worker-1"));
/// let receipt = std::thread::spawn(move || worker.commit(&event)).join().unwrap()?;
///
/// assert_eq!(ledger.query(|streams: &Streams| streams.version("runs"))?, 1);
/// assert_eq!(ledger.reader().entry(receipt.seq)?.unwrap().authority(), "worker-1");
/// ledger.close()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Ledger {
    pub(super) back: Back,
    /// Takes the place of the authority in the options.
    chosen_authority: Option<Arc<Authority>>,
}

/// What stands behind a handle.
#[derive(Clone)]
pub(super) enum Back {
    Writer(Arc<Writer>),
    Relay(Arc<Relay>),
}

impl Back {
    pub fn handles(&self) -> &AtomicUsize {
        match self {
            Self::Writer(writer) => &writer.handles,
            Self::Relay(relay) => &relay.handles,
        }
    }

    pub fn check_process(&self) -> Result<()> {
        match self {
            Self::Writer(writer) => writer.log.check_process(),
            Self::Relay(relay) => relay.check_process(),
        }
    }
}

impl Ledger {
    /// A new handle on `back`.
    pub(super) fn sharing(back: Back, chosen_authority: Option<Arc<Authority>>) -> Self {
        back.handles().fetch_add(1, Ordering::Relaxed);
        Self { back, chosen_authority }
    }

    /// Commits a transaction, or a single `&record`, and returns once it is durable.
    ///
    /// # Errors
    /// Those of [`submit`](Self::submit) and of [`Ticket::wait`].
    pub fn commit(&self, transaction: impl Into<Transaction>) -> Result<Receipt> {
        match &self.back {
            Back::Writer(writer) => writer.order(&transaction.into(), self.authority(), Sender::Host).wait(),
            Back::Relay(relay) => relay.commit(self.authority(), transaction.into()),
        }
    }

    /// Admits a transaction and gives it its place in the log, without waiting for the disk.
    ///
    /// It blocks while 16 MiB are queued, and when it answers with a refusal or a duplicate: those wait
    /// until the transactions that they rest on are durable. It also waits its turn at the state.
    /// At a URL it waits as `commit` does. [`try_submit`](Self::try_submit) never blocks.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if it breaks a rule,
    /// [`Error::Invalid`](crate::Error::Invalid) if it is past a limit or could not be read back,
    /// and [`Error::Halted`](crate::Error::Halted) after a failure. Nothing is stored then.
    pub fn submit(&self, transaction: impl Into<Transaction>) -> Result<Ticket> {
        let answer = match &self.back {
            Back::Writer(writer) => writer.order(&transaction.into(), self.authority(), Sender::Host),
            Back::Relay(relay) => Answer::at_once(relay.commit(self.authority(), transaction.into())),
        };
        if answer.outcome.is_err() {
            answer.wait()?;
        }
        answer.start_writing();
        Ok(Ticket::answered(answer))
    }

    /// Commits transactions in order, with one wait for them all. Unless it is to keep going, none is tried after one
    /// that fails.
    #[cfg(any(feature = "ops", feature = "mirror"))]
    pub(crate) fn commit_each(&self, transactions: Vec<Transaction>, keep_going: bool) -> Vec<Result<Receipt>> {
        let writer = match &self.back {
            Back::Writer(writer) => writer,
            Back::Relay(relay) => {
                let outcomes = relay.pass_on(self.authority(), Order::Commit { transactions, keep_going });
                return outcomes.into_iter().map(|outcome| outcome?.ok_or_else(no_receipt)).collect();
            }
        };
        let mut answers = Vec::new();
        for transaction in &transactions {
            let answer = writer.order(transaction, self.authority(), Sender::Host);
            let is_last = answer.outcome.is_err() && !keep_going;
            answers.push(answer);
            if is_last {
                break;
            }
        }
        writer.log.expect_no_more();
        answers.iter().map(Answer::wait).collect()
    }

    /// Commits one of the ledger's own records.
    pub(crate) fn commit_own(&self, record: &impl Record) -> Result<Receipt> {
        self.administer(record.into())
    }

    pub(crate) fn administer(&self, transaction: Transaction) -> Result<Receipt> {
        match &self.back {
            Back::Writer(writer) => writer.order(&transaction, self.authority(), Sender::Engine).wait(),
            Back::Relay(relay) => {
                transaction.check()?;
                relay.ask(self.authority(), Order::Administer(transaction))?.ok_or_else(no_receipt)
            }
        }
    }

    /// A clone that writes under `authority`. That holds for all that takes a `&Ledger`, such as a
    /// domain's functions. Only [`Transaction::by`] overrides it.
    #[must_use]
    pub fn with_authority(&self, authority: Authority) -> Ledger {
        Self::sharing(self.back.clone(), Some(Arc::new(authority)))
    }

    /// The authority to write under, for a record that names its own. That is the handle's, if it was given one
    /// by the [`Options`](crate::Options) or by [`with_authority`](Self::with_authority), so that it cannot pose as another.
    pub fn acting_as(&self, name: &str) -> Authority {
        let own = self.authority();
        let has_none = self.chosen_authority.is_none() && own.name() == Authority::default().name();
        if has_none && own.name() != name { Authority::named(name) } else { own.clone() }
    }

    /// The authority of transactions that name none.
    pub(crate) fn authority(&self) -> &Authority {
        self.chosen_authority.as_deref().unwrap_or(&self.reader().options.authority)
    }

    /// Reads the ledger's durable transactions, and its state at any of them.
    pub fn reader(&self) -> &Reader {
        match &self.back {
            Back::Writer(writer) => &writer.reader,
            Back::Relay(relay) => &relay.reader,
        }
    }

    /// What opening the ledger had to do.
    pub fn recovery(&self) -> &Recovery {
        match &self.back {
            Back::Writer(writer) => &writer.recovery,
            Back::Relay(relay) => &relay.recovery,
        }
    }

    /// Whether another writer is waiting for this one to close.
    pub fn is_wanted(&self) -> bool {
        matches!(self.back, Back::Writer(_)) && WriterLock::is_wanted(&self.reader().files.dir)
    }
}

impl Clone for Ledger {
    fn clone(&self) -> Self {
        Self::sharing(self.back.clone(), self.chosen_authority.clone())
    }
}

impl std::fmt::Debug for Ledger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ledger").field("reader", self.reader()).finish_non_exhaustive()
    }
}
