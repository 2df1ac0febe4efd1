//! The commit path. Encoding, decoding and hashing happen on the caller's thread, outside any
//! lock. The ordering lock then covers the rules, the link in the chain and the place in the queue.

use std::sync::atomic::Ordering;

use wal_format::{Envelope, TransactionView};

use super::prepared::Prepared;
use super::ticket::Answer;
use super::writer::{Ordered, Writer};
use super::{Receipt, Transaction};
use crate::ledger::codes;
use crate::ledger::panics::catching_panics;
use crate::ledger::schema::format_epoch::{Decoded, FormatEpoch, Sender};
use crate::ledger::state::admission::Admitted;
use crate::ledger::state::retry_keys::{FirstUse, NewKey};
use crate::ledger::{Authority, SigningKey};
use crate::wal::Placement;
use crate::{Error, Result, trace};

impl Writer {
    /// Admits a transaction and queues it, or turns it down. It is written under `authority`, unless it names its own.
    pub fn order(&self, transaction: &Transaction, authority: &Authority, sender: Sender) -> Answer {
        match self.log.check_process() {
            Ok(()) => self.order_in(&self.epoch.read(), transaction, authority, sender),
            Err(inherited) => Answer::at_once(Err(inherited)),
        }
    }

    /// Like [`order`](Self::order), for a caller that holds the lock on the format epoch.
    pub fn order_in(
        &self,
        epoch: &FormatEpoch,
        transaction: &Transaction,
        authority: &Authority,
        sender: Sender,
    ) -> Answer {
        let authority = transaction.authority_or(authority);
        trace::span!(DEBUG, "admit", authority = authority.name(), bytes = transaction.records.len());
        let answer =
            self.decide(epoch, transaction, authority, sender).unwrap_or_else(|error| Answer::at_once(Err(error)));
        self.count(&answer.outcome);
        answer
    }

    /// An error that it returns rests on no other transaction, so the caller may learn it at once.
    fn decide(
        &self,
        epoch: &FormatEpoch,
        transaction: &Transaction,
        authority: &Authority,
        sender: Sender,
    ) -> Result<Answer> {
        let content = transaction.encode(&self.reader.options, epoch, authority, sender)?;
        let prepared = Prepared::new(&content)?;
        let decoded = catching_panics(|| epoch.decode(&prepared.view));
        self.log.wait_for_room()?;

        let mut guard = self.lock_ordered()?;
        let ordered = &mut *guard;
        // A retry gets its first answer even if the rules have changed since, but only from a sender
        // who may write under that authority now.
        let admissible = match (ordered.state.signer_for(authority), ordered.state.look_up(prepared.key)) {
            (Ok(_), Err(FirstUse(first))) => {
                drop(guard);
                return Ok(Answer::at_once(self.answer_retry(first, &prepared.view)));
            }
            (Ok(signer), Ok(key)) => Ok((signer, key)),
            (Err(refusal), _) => Err(refusal),
        };
        let admit = || {
            let (signer, key) = admissible?;
            self.admit_and_queue(ordered, &prepared, signer, key, decoded?)
        };
        match catching_panics(admit) {
            Ok(answer) => {
                self.renew_if_due(ordered);
                Ok(answer)
            }
            // The refusal may rest on a transaction that a crash could still take back.
            Err(refusal @ Error::Refused(_)) => Ok(Answer::once_durable(Err(refusal), self.log.all_queued())),
            Err(panic @ Error::Panicked(_)) => {
                ordered.stopped_by = Some(panic.clone());
                Err(panic)
            }
            Err(other) => Err(other),
        }
    }

    /// Runs the rules and, if they all hold, gives the transaction its place.
    fn admit_and_queue(
        &self,
        ordered: &mut Ordered,
        prepared: &Prepared<'_>,
        signer: Option<&SigningKey>,
        key: Option<NewKey>,
        decoded: Decoded,
    ) -> Result<Answer> {
        let seq = ordered.state.tip.next_seq + u64::from(ordered.opening.is_some());
        let admitted = ordered.state.admit(seq, &prepared.view.envelope, key, decoded)?;
        self.open_writer_epoch(ordered)?;
        self.link(ordered, prepared, admitted, signer)
    }

    /// Queues the transaction that opens this writer's epoch, unless that is done.
    pub fn open_writer_epoch(&self, ordered: &mut Ordered) -> Result<()> {
        let Some(opening) = ordered.opening.clone() else { return Ok(()) };
        self.queue_own(ordered, &opening, &Authority::engine())?;
        ordered.opening = None;
        ordered.state.is_about_to_start_history = false;
        Ok(())
    }

    /// Admits and queues a transaction that the writer itself needs, under an authority with no key.
    pub fn queue_own(&self, ordered: &mut Ordered, transaction: &Transaction, authority: &Authority) -> Result<()> {
        let state = &ordered.state;
        let content = transaction.encode(&self.reader.options, &state.epoch, authority, Sender::Engine)?;
        let prepared = Prepared::new(&content)?;
        let decoded = state.epoch.decode(&prepared.view)?;
        let admitted = state.admit(state.tip.next_seq, &prepared.view.envelope, None, decoded)?;
        self.link(ordered, &prepared, admitted, None).map(drop)
    }

    /// Signs, applies and queues. It applies first, so a transaction that makes a reducer panic never reaches the log.
    fn link(
        &self,
        Ordered { state, renewal, .. }: &mut Ordered,
        prepared: &Prepared<'_>,
        admitted: Admitted,
        signer: Option<&SigningKey>,
    ) -> Result<Answer> {
        let before = state.tip;
        let signature = signer.map(|key| key.sign(&before.message_to_sign(state.ledger_id(), prepared.content_digest)));
        let view = TransactionView { signature: signature.as_ref().map_or(&[], |bytes| bytes), ..prepared.view };
        let tip = before.extend(prepared.content_digest, view.signature);

        let capabilities_before = state.registry.enabled.len();
        state.apply(admitted, view.content.len(), tip)?;
        renewal.count(view.content.len(), state);
        let opens_format_epoch = state.registry.enabled.len() != capabilities_before;
        let placement = if opens_format_epoch { Placement::NewSegment } else { Placement::Anywhere };

        let durable = self.log.push(&view, tip, placement)?;
        let receipt = Receipt { seq: before.next_seq, digest: tip.digest, duplicate: false };
        Ok(Answer::once_durable(Ok(receipt), durable))
    }

    /// The index holds only a sequence number, so the first transaction is read from the log, once it is durable.
    fn answer_retry(&self, seq: u64, retry: &TransactionView<'_>) -> Result<Receipt> {
        if self.log.durable().tip.next_seq <= seq {
            self.log.flush()?;
        }
        let mut batch = self.last_lookup.lock();
        if batch.as_ref().is_none_or(|batch| batch.find(seq).is_none()) {
            *batch = self.reader.scan_from(seq)?.next()?;
        }
        let first = batch.as_ref().and_then(|batch| batch.find(seq)).ok_or_else(|| self.reader.no_such(seq))?;
        let Envelope { authority, key, .. } = retry.envelope;
        let is_same = first.view.envelope.authority == authority
            && first.view.envelope.key == key
            && first.view.record_bytes == retry.record_bytes;
        if !is_same {
            let key = key.unwrap_or_default();
            let reason = format!("the retry key {key:?} was used by transaction {seq}, with other content");
            return Err(codes::RETRY_KEY_REUSED.refusal(reason).about(key).into());
        }
        Ok(Receipt { seq, digest: first.digest, duplicate: true })
    }

    /// The log counts what is admitted, under the lock that it takes anyway.
    fn count(&self, outcome: &Result<Receipt>) {
        match outcome {
            Ok(Receipt { duplicate: true, .. }) => {
                self.duplicates.fetch_add(1, Ordering::Relaxed);
                trace::event!(DEBUG, "duplicate");
            }
            Err(Error::Refused(_refusal)) => {
                self.refusals.fetch_add(1, Ordering::Relaxed);
                trace::event!(DEBUG, code = _refusal.code().name(), "refused");
            }
            Ok(_) | Err(_) => {}
        }
    }
}
