//! The commit path. Encoding, decoding and hashing happen on the caller's thread, outside any
//! lock. One lock then covers the rules, the link in the chain and the place in the queue.

use wal_format::{Digest, Envelope, Records, TransactionView};

use crate::ledger::cache::Renewal;
use crate::ledger::schema::format_epoch::FormatEpoch;
use crate::ledger::state::admission::{Admitted, catching_panics};
use crate::ledger::state::retry_keys::{KeyId, RetryKeys};
use crate::ledger::{Ledger, Options, Receipt, SigningKey, State, Ticket, Transaction, time};
use crate::{Error, Result};

/// What the ordering lock guards.
pub(in crate::ledger) struct Ordered {
    /// Holds every transaction that was ordered, durable or not yet.
    pub state: State,
    /// Opens this writer's epoch. It waits for the first admitted transaction, so a writer that
    /// stores nothing changes nothing.
    pub opening: Option<Transaction>,
    pub panic: Option<Error>,
    pub renewal: Renewal,
}

impl Ordered {
    pub fn check_running(&self) -> Result<()> {
        self.panic.as_ref().map_or(Ok(()), |panic| Err(Error::Halted(Box::new(panic.clone()))))
    }
}

/// A transaction's bytes, read back just as replay will read them.
pub(in crate::ledger) struct Prepared<'a> {
    view: TransactionView<'a>,
    content_digest: Digest,
    key: Option<KeyId>,
}

impl<'a> Prepared<'a> {
    pub fn content(
        options: &Options,
        epoch: &FormatEpoch,
        transaction: &Transaction,
        from_engine: bool,
    ) -> Result<Vec<u8>> {
        transaction.check()?;
        let envelope = Envelope {
            kind: epoch.kind_for(Records::new(&transaction.records), from_engine)?,
            time: time::to_micros((options.clock)()),
            authority: transaction.authority_under(options).name(),
            key: transaction.key.as_deref(),
        };
        if envelope.authority.is_empty() {
            return Err(Error::invalid("the name of an authority cannot be empty"));
        }
        envelope.encode(&transaction.records).map_err(Error::invalid)
    }

    fn new(content: &'a [u8]) -> Result<Self> {
        let view = TransactionView::unsigned(content).map_err(Error::invalid)?;
        Ok(Self { view, content_digest: view.content_digest(), key: RetryKeys::id_of(&view.envelope) })
    }
}

impl Ledger {
    /// Admits a transaction and queues it. Only `from_engine` may it hold the ledger's own records.
    pub(in crate::ledger) fn order(&self, transaction: &Transaction, from_engine: bool) -> Result<Ticket> {
        self.log.check_process()?;
        self.order_in(&self.epoch.read(), transaction, from_engine)
    }

    pub(in crate::ledger) fn order_in(
        &self,
        epoch: &FormatEpoch,
        transaction: &Transaction,
        from_engine: bool,
    ) -> Result<Ticket> {
        let options = &self.reader.options;
        let content = Prepared::content(options, epoch, transaction, from_engine)?;
        let prepared = Prepared::new(&content)?;
        let decoded = catching_panics(|| epoch.decode(&prepared.view));
        let authority = transaction.authority_under(options);
        self.log.wait_for_room()?;

        let mut ordered = self.ordered.lock();
        ordered.check_running()?;
        let signer = ordered.state.signer_for(authority);
        // A retry gets its first answer even if the rules have changed since, but only from a sender
        // who may write under that authority now.
        if signer.is_ok()
            && let Some(first) = prepared.key.and_then(|key| ordered.state.retry_keys.first_use(key))
        {
            drop(ordered);
            return self.answer_retry(first, &prepared.view);
        }
        let outcome = catching_panics(|| {
            let state = &ordered.state;
            let signer = signer?;
            let seq = state.tip.next_seq + u64::from(ordered.opening.is_some());
            let admitted = state.admit(seq, &prepared.view.envelope, prepared.key, decoded?)?;
            self.open_writer_epoch(&mut ordered)?;
            self.link(&mut ordered.state, &prepared, admitted, signer)
        });
        let Ordered { state, renewal, panic, .. } = &mut *ordered;
        match &outcome {
            Ok(_) => renewal.after_commit(content.len(), state, &self.reader.files, &self.log),
            Err(error @ Error::Panicked(_)) => *panic = Some(error.clone()),
            Err(_) => {}
        }
        drop(ordered);
        if let Err(Error::Refused(_)) = outcome {
            // The refusal may rest on a transaction that a crash could still take back.
            self.log.flush()?;
        }
        outcome
    }

    /// Refuses as a commit under the handle's authority would, for a request that turns out to need none.
    pub(in crate::ledger) fn check_authority(&self) -> Result<()> {
        self.inspect(|state| state.signer_for(&self.reader.options.authority).map(drop))?
    }

    pub(in crate::ledger) fn open_writer_epoch(&self, ordered: &mut Ordered) -> Result<()> {
        let Ordered { state, opening: Some(opening), .. } = ordered else { return Ok(()) };
        let content = Prepared::content(&self.reader.options, &state.epoch, opening, true)?;
        let prepared = Prepared::new(&content)?;
        let decoded = state.epoch.decode(&prepared.view)?;
        let admitted = state.admit(state.tip.next_seq, &prepared.view.envelope, None, decoded)?;
        drop(self.link(state, &prepared, admitted, None)?);
        ordered.opening = None;
        Ok(())
    }

    /// Applies before it queues, so a transaction that makes a reducer panic never reaches the log.
    fn link(
        &self,
        state: &mut State,
        prepared: &Prepared<'_>,
        admitted: Admitted,
        signer: Option<&SigningKey>,
    ) -> Result<Ticket> {
        let (before, enabled) = (state.tip, state.registry.enabled.len());
        let signature = signer.map(|key| key.sign(&before.message_to_sign(state.ledger_id(), prepared.content_digest)));
        let view = TransactionView { signature: signature.as_ref().map_or(&[], |bytes| bytes), ..prepared.view };
        let tip = before.extend(prepared.content_digest, view.signature);
        state.apply(admitted, tip);
        let opens_format_epoch = state.registry.enabled.len() != enabled;
        let durable = self.log.push(&view, tip, opens_format_epoch)?;
        Ok(Ticket {
            receipt: Receipt { seq: before.next_seq, digest: tip.digest, duplicate: false },
            durable: Some(durable),
        })
    }

    /// The index holds only a sequence number, so the first transaction is read from the log.
    fn answer_retry(&self, seq: u64, retry: &TransactionView<'_>) -> Result<Ticket> {
        if self.log.durable().tip.next_seq <= seq {
            self.log.flush()?;
        }
        let mut batch = self.last_lookup.lock();
        if batch.as_ref().is_none_or(|batch| batch.find(seq).is_none()) {
            *batch = self.reader.scan_from(seq)?.next()?;
        }
        let first = batch.as_ref().and_then(|batch| batch.find(seq)).ok_or_else(|| self.reader.no_such(seq))?;
        let Envelope { authority, key, .. } = retry.envelope;
        let stored = first.view.envelope;
        if (stored.authority, stored.key, first.view.record_bytes) != (authority, key, retry.record_bytes) {
            let key = key.unwrap_or_default();
            return Err(Error::refused(format!(
                "the retry key {key:?} was used by transaction {seq}, with other content"
            )));
        }
        Ok(Ticket { receipt: Receipt { seq, digest: first.digest, duplicate: true }, durable: None })
    }
}
