//! Small commits from all connections, made by one thread with one wait for all that have come meanwhile.

use std::thread;

use tokio::sync::{mpsc, oneshot};

use super::limits::CONNECTIONS;
use super::writer::Writer;
use crate::{Error, Ledger, Receipt, Result, Transaction};

/// Reading a line of JSON takes the ledger's names for records.
pub(super) type Make = Box<dyn FnOnce(&Ledger) -> Result<Transaction> + Send>;
type Reply = oneshot::Sender<Result<Receipt>>;

pub(super) struct Clerk {
    /// A connection has one request at a time, which bounds it.
    queue: mpsc::UnboundedSender<(Make, Reply)>,
}

impl Clerk {
    pub fn start(writer: Writer) -> Result<Self> {
        let (queue, mut waiting) = mpsc::unbounded_channel();
        let work = move || {
            let mut jobs = Vec::new();
            while waiting.blocking_recv_many(&mut jobs, CONNECTIONS) > 0 {
                commit_all(&writer, &mut jobs);
            }
        };
        let started = thread::Builder::new().name("sealbook clerk".into()).spawn(work);
        started.map(|_| Self { queue }).map_err(|error| Error::io("start", "a thread", error))
    }

    pub async fn commit(&self, make: Make) -> Result<Receipt> {
        let gone = || Error::OutcomeUnknown(Box::new(Error::Panicked("the server's clerk has stopped".into())));
        let (reply, outcome) = oneshot::channel();
        self.queue.send((make, reply)).map_err(|_| gone())?;
        outcome.await.map_err(|_| gone())?
    }
}

/// Answers every job, and leaves none. A client that has gone needs no answer.
fn commit_all(writer: &Writer, jobs: &mut Vec<(Make, Reply)>) {
    let mut replies = Vec::with_capacity(jobs.len());
    let make_all = |ledger: &Ledger| {
        let mut transactions = Vec::with_capacity(jobs.len());
        for (make, reply) in jobs.drain(..) {
            match make(ledger) {
                Ok(transaction) => {
                    transactions.push(transaction);
                    replies.push(reply);
                }
                Err(error) => drop(reply.send(Err(error))),
            }
        }
        transactions
    };
    match writer.commit_each(make_all, true) {
        Ok(outcomes) => replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| drop(reply.send(outcome))),
        Err(not_opened) => jobs.drain(..).for_each(|(_, reply)| drop(reply.send(Err(not_opened.clone())))),
    }
}
