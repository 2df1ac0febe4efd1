//! What follows from the log, and the one path by which a transaction changes it.

pub(super) mod admission;
pub(super) mod purpose;
pub(super) mod retry_keys;
pub(super) mod stored;
pub(super) mod topics;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use wal_format::payload::PayloadError;
use wal_format::{Digest, Domain, LedgerId, Place, Tip};

use crate::ledger::paging::{PageFile, Source};
use crate::ledger::panics::catching_panics;
use crate::ledger::schema::catalog::{REGISTRY, ReducerType, Schema, VOUCHERS};
use crate::ledger::schema::format_epoch::FormatEpoch;
use crate::ledger::schema::reducer::AnyReducer;
use crate::ledger::schema::registry::Registry;
use crate::ledger::state::purpose::Purpose;
use crate::ledger::state::retry_keys::RetryKeys;
use crate::ledger::state::topics::Topics;
use crate::ledger::{CapabilityId, Reducer, VerifierKey};
use crate::{Error, Finding, Result, wal};

const STATE: Domain = Domain::new("sealbook state");

/// All that follows from the log up to some transaction: each reducer's state, and what the
/// ledger records about itself.
///
/// ```
/// use sealbook::Options;
/// use sealbook::events::{Body, Event, Streams};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let first = ledger.commit(&Event::new("runs", Body::of(&1)?))?;
/// ledger.commit(&Event::new("runs", Body::of(&2)?))?;
///
/// let state = ledger.reader().replay_to(first.seq)?;
/// assert_eq!(state.get::<Streams>()?.version("runs"), 1);
/// assert_eq!(state.digest(), first.digest);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct State {
    pub(in crate::ledger) tip: Tip,
    pub(in crate::ledger) epoch: Arc<FormatEpoch>,
    pub(in crate::ledger) registry: Registry,
    /// In the schema's order, without the registry.
    pub(in crate::ledger) reducers: Vec<Box<dyn AnyReducer>>,
    pub(in crate::ledger) retry_keys: RetryKeys,
    /// Only a state that will be saved keeps them.
    topics: Option<Topics>,
    /// Where the subjects that are not in memory come from, and where the state is saved to.
    pub(in crate::ledger) source: Arc<Source>,
    /// Whether it started from a snapshot that the log does not vouch for.
    pub(in crate::ledger) is_unvouched: bool,
    /// A writer admits its first transaction before it links the one that opens its epoch, which may start a history.
    pub(in crate::ledger) is_about_to_start_history: bool,
    pub(in crate::ledger) unconfirmed: u64,
}

impl State {
    pub(in crate::ledger) fn empty(schema: &Arc<Schema>, purpose: Purpose) -> Self {
        let registry = Registry::default();
        Self {
            tip: Tip::default(),
            epoch: Arc::new(FormatEpoch::new(schema.clone(), &registry)),
            registry,
            reducers: schema.reducers.iter().skip(REGISTRY + 1).map(|reducer| (reducer.create)()).collect(),
            retry_keys: RetryKeys::default(),
            topics: (purpose == Purpose::Writing).then(Topics::default),
            source: Source::new(Arc::new(PageFile::scratch()), None),
            is_unvouched: false,
            is_about_to_start_history: false,
            unconfirmed: 0,
        }
    }

    /// The state of one reducer.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the reducer is not among the [`Options`](crate::Options), and
    /// [`Error::NeedsUpgrade`] if the ledger uses a version of its capability that it does not know.
    pub fn get<R: Reducer>(&self) -> Result<&R> {
        let FormatEpoch { unknown, schema, .. } = &*self.epoch;
        if let Some((id, seq)) = unknown.iter().find(|(id, _)| id.name == R::NAME && schema.has::<R>()) {
            return Err(Error::NeedsUpgrade(self.lack(id, *seq)));
        }
        let found = self.reducers.iter().find_map(|reducer| {
            (&**reducer as &dyn Any).downcast_ref().or_else(|| reducer.predecessor()?.downcast_ref())
        });
        found.ok_or_else(|| Error::invalid(format_args!("add the reducer `{}` with `Options::reducer`", R::NAME)))
    }

    /// The digest of each reducer's state, by name, for the capabilities that are in force and
    /// that this program understands. Equal states have equal digests, on any machine.
    ///
    /// # Errors
    /// If a reducer's state cannot be serialised.
    pub fn digests(&self) -> Result<BTreeMap<&'static str, Digest>> {
        self.digests_of(|reducer, out| reducer.summarise(out))
    }

    /// How many transactions went into this state, which is also the next sequence number.
    pub fn transactions(&self) -> u64 {
        self.tip.next_seq
    }

    /// The digest of the last of them, which commits to them all.
    pub fn digest(&self) -> Digest {
        self.tip.digest
    }

    /// How many whole transactions follow in the log and were left out, because a reader cannot
    /// tell whether they are durable.
    pub fn unconfirmed(&self) -> u64 {
        self.unconfirmed
    }

    /// This state, if it is fit to give a verdict on.
    ///
    /// # Errors
    /// [`Error::Unconfirmed`] if transactions that may have been acknowledged were left out.
    pub fn confirmed(self) -> Result<Self> {
        self.check_confirmed().map(|()| self)
    }

    pub(crate) fn check_confirmed(&self) -> Result<()> {
        if self.unconfirmed == 0 { Ok(()) } else { Err(Error::Unconfirmed { count: self.unconfirmed }) }
    }

    /// The identity that the ledger got when it was created.
    pub fn ledger_id(&self) -> LedgerId {
        self.registry.ledger
    }

    /// The name of the present history, which is the first line of its checkpoints.
    pub fn origin(&self) -> &str {
        self.registry.origin()
    }

    /// The name of every history that the ledger has had, oldest first.
    pub(crate) fn origins(&self) -> impl Iterator<Item = &str> {
        self.registry.origins.iter().map(String::as_str)
    }

    pub(crate) fn first_root_key(&self) -> Option<&VerifierKey> {
        self.registry.first_root_key.as_ref()
    }

    /// How many writers have written.
    pub fn writer_epoch(&self) -> u64 {
        self.registry.writer_epoch
    }

    /// The capabilities in force.
    pub fn capabilities(&self) -> Vec<CapabilityId> {
        self.registry.in_force().map(|declared| declared.id.clone()).collect()
    }

    /// The capabilities whose records were checked for integrity alone, because this program
    /// does not know them.
    pub fn uninterpreted(&self) -> Vec<CapabilityId> {
        self.epoch.unknown.iter().map(|(id, _)| id.clone()).collect()
    }

    /// The registered readers, each with the capabilities that it understands.
    pub fn readers(&self) -> impl Iterator<Item = (&str, &[CapabilityId])> {
        self.registry.readers.iter().map(|(name, understood)| (name.as_str(), understood.as_slice()))
    }

    /// The authorities that were ever bound to a key, each with its key, or none if it is revoked.
    pub fn authorities(&self) -> impl Iterator<Item = (&str, Option<&VerifierKey>)> {
        self.registry.authorities.iter().map(|(name, key)| (name.as_str(), key.as_ref()))
    }

    /// The version in force of a reducer's capability, or 0.
    pub(crate) fn version_of<R: Reducer>(&self) -> u32 {
        self.registry.in_force().find(|declared| declared.id.name == R::NAME).map_or(0, |declared| declared.id.version)
    }

    /// Whether the capability `vouched-cache` is in force.
    pub(crate) fn takes_vouchers(&self) -> bool {
        self.epoch.version_of(VOUCHERS) > 0
    }

    /// A finding for each capability that this program does not know, unless it is `opaque`.
    pub(in crate::ledger) fn lacks(&self, opaque: &[String]) -> Vec<Finding> {
        let accepted = |id: &CapabilityId| opaque.iter().any(|name| *name == id.name || *name == id.to_string());
        self.epoch.unknown.iter().filter(|(id, _)| !accepted(id)).map(|(id, seq)| self.lack(id, *seq)).collect()
    }

    pub(in crate::ledger) fn check_understood(&self, opaque: &[String]) -> Result<()> {
        match self.lacks(opaque).into_iter().next() {
            Some(lack) => Err(Error::NeedsUpgrade(lack)),
            None => Ok(()),
        }
    }

    /// A reducer by its index in the schema, where the registry comes first.
    pub(in crate::ledger) fn reducer(&self, index: usize) -> Option<&dyn AnyReducer> {
        match index.checked_sub(REGISTRY + 1) {
            None => Some(&self.registry),
            Some(index) => self.reducers.get(index).map(|reducer| &**reducer),
        }
    }

    pub(in crate::ledger) fn reducer_mut(&mut self, index: usize) -> Option<&mut dyn AnyReducer> {
        match index.checked_sub(REGISTRY + 1) {
            None => Some(&mut self.registry),
            Some(index) => self.reducers.get_mut(index).map(|reducer| &mut **reducer),
        }
    }

    /// Like [`digests`](Self::digests), over all of each state and not only its summary.
    pub(crate) fn whole_digests(&self) -> Result<BTreeMap<&'static str, Digest>> {
        self.digests_of(|reducer, out| reducer.save(out))
    }

    fn digests_of(
        &self,
        encode: fn(&dyn AnyReducer, &mut Vec<u8>) -> Result<(), PayloadError>,
    ) -> Result<BTreeMap<&'static str, Digest>> {
        let mut digests = BTreeMap::new();
        for (index, ReducerType { name, .. }) in self.epoch.schema.reducers.iter().enumerate().skip(VOUCHERS + 1) {
            let is_in_force = self.epoch.version_of(index) > 0;
            let Some(reducer) = self.reducer(index).filter(|_| is_in_force) else { continue };
            let mut bytes = Vec::new();
            let encoded = catching_panics(|| Ok(encode(reducer, &mut bytes)))?;
            encoded
                .map_err(|cause| Error::invalid(format_args!("the state of `{name}` cannot be serialised: {cause}")))?;
            digests.insert(*name, STATE.hash(&bytes));
        }
        self.check_loaded().map(|()| digests)
    }

    fn lack(&self, id: &CapabilityId, seq: u64) -> Finding {
        let advice = if self.epoch.schema.declarations().any(|known| known.id == *id) {
            "with other records than this program gives it; a change to a capability needs a new version".into()
        } else {
            format!(
                "and this program does not know it; use one that does, \
                 or take it on integrity alone with `--opaque {}`",
                id.name
            )
        };
        // An upgrade is the first transaction of its segment.
        wal::finding(Place::start_of(seq), format_args!("transaction {seq} enables the capability {id}, {advice}"))
    }
}
