//! The one path by which a transaction changes the state, on commit and on replay alike.

use std::sync::Arc;

use wal_format::{Envelope, Tip};

use crate::Result;
use crate::error::code::{INVALID_RECORD, NOT_AUTHORISED};
use crate::ledger::auth::authority::{ENGINE, ROOT};
use crate::ledger::schema::catalog::REGISTRY;
use crate::ledger::schema::format_epoch::{Decoded, FormatEpoch};
use crate::ledger::schema::registry::records::{CREATE, OPEN_WRITER};
use crate::ledger::state::retry_keys::{FirstUse, KeyId, NewKey};
use crate::ledger::{Authority, Context, SigningKey, State, Surroundings, time};

/// A transaction that every rule has let through, and that has changed nothing yet.
pub(in crate::ledger) struct Admitted {
    /// Each reducer's change, in the place of its records.
    changes: Decoded,
    key: Option<NewKey>,
}

impl State {
    /// The key that `authority` signs with, if it needs one. Refuses an authority that may not write.
    pub(in crate::ledger) fn signer_for<'a>(&self, authority: &'a Authority) -> Result<Option<&'a SigningKey>> {
        Ok(authority.key_for(self.registry.key_of(authority.name())?)?)
    }

    /// As the next transaction will find them.
    #[inline]
    pub(crate) fn surroundings(&self) -> Surroundings {
        let histories = self.registry.origins.len() as u64 + u64::from(self.is_about_to_start_history);
        let has_keys = self.registry.authorities.keys().any(|name| name != ROOT);
        Surroundings { new_histories: histories.saturating_sub(1), has_keys }
    }

    /// Finds out whether a transaction's retry key, if it has one, is new.
    #[inline]
    pub(in crate::ledger) fn look_up(&self, key: Option<KeyId>) -> Result<Option<NewKey>, FirstUse> {
        key.map(|key| self.retry_keys.look_up(key)).transpose()
    }

    /// Runs every other rule that depends on the state. `seq` is the number that the transaction will get.
    pub(in crate::ledger) fn admit(
        &self,
        seq: u64,
        envelope: &Envelope<'_>,
        key: Option<NewKey>,
        decoded: Decoded,
    ) -> Result<Admitted> {
        let ruling = self.run_rules(seq, envelope, key, decoded);
        self.check_loaded().and(ruling)
    }

    fn run_rules(
        &self,
        seq: u64,
        envelope: &Envelope<'_>,
        key: Option<NewKey>,
        mut decoded: Decoded,
    ) -> Result<Admitted> {
        let authority = envelope.authority;
        let is_own = matches!(decoded.inputs.as_slice(), [(REGISTRY, _)]);
        if seq == 0 && !(is_own && envelope.kind == CREATE) {
            let reason = "transaction 0 must create the ledger";
            return Err(INVALID_RECORD.refusal(reason).into());
        }
        if authority == ENGINE && !(is_own && envelope.kind <= OPEN_WRITER) {
            let reason = format!("the authority {ENGINE:?} is the ledger's own");
            return Err(NOT_AUTHORISED.refusal(reason).about(authority).into());
        }
        let signed = self.registry.key_of(authority)?.is_some();
        let surroundings = self.surroundings();
        let time = time::from_micros(envelope.time);
        for (index, slot) in &mut decoded.inputs {
            let capability_version = self.epoch.version_of(*index);
            let context = Context { seq, time, authority, signed, capability_version, surroundings };
            if let (Some(reducer), Some(records)) = (self.reducer(*index), slot.take()) {
                *slot = Some(reducer.check(records, &context)?);
            }
        }
        Ok(Admitted { changes: decoded, key })
    }

    /// Applies a transaction of this many bytes, which takes the chain to `tip`. After an error the state is of no use.
    pub(in crate::ledger) fn apply(
        &mut self,
        Admitted { changes, key }: Admitted,
        bytes: usize,
        tip: Tip,
    ) -> Result<()> {
        let capabilities_before = self.registry.enabled.len();
        for (index, change) in changes.inputs {
            if let (Some(reducer), Some(change)) = (self.reducer_mut(index), change) {
                reducer.apply(change);
            }
        }
        if let Some(key) = key {
            self.retry_keys.insert(key, self.tip.next_seq);
        }
        if let Some(topics) = &mut self.topics {
            topics.add(self.tip.next_seq, bytes, &changes.topics);
        }
        if self.registry.enabled.len() != capabilities_before {
            self.refresh_epoch();
        }
        self.tip = tip;
        self.check_loaded()
    }

    pub(in crate::ledger) fn refresh_epoch(&mut self) {
        self.epoch = Arc::new(FormatEpoch::new(self.epoch.schema.clone(), &self.registry));
    }
}
