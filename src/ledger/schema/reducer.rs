use std::any::Any;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wal_format::payload::{self, PayloadError};

use crate::Refusal;
use crate::ledger::Capability;
use crate::ledger::schema::record::Inputs;

/// State that is folded from records, with the rules that admit them.
///
/// The same two steps run when a transaction is committed and each time it is replayed.
/// [`check`](Self::check) cannot change the state and [`apply`](Self::apply) cannot refuse, so a
/// refused transaction changes nothing.
///
/// Both must be pure: no clock, I/O, randomness, shared counters, or float functions that differ
/// between platforms. The state's digest is that of a serialised form, so use `BTreeSet` rather
/// than `HashSet`.
pub trait Reducer: Default + Serialize + DeserializeOwned + Send + 'static {
    /// The name of the reducer and of its capability: lower-case letters, digits, `-` and `_`.
    const NAME: &'static str;
    /// Raise it whenever the state's type or meaning changes, so that old snapshots are not used.
    const STATE_VERSION: u32 = 1;

    /// The one record type, or an enum that each record type converts into with `From`.
    type Record: Send + 'static;
    /// What an admitted transaction does to the state.
    type Change: Send + 'static;

    /// Every version of the capability that this program understands.
    fn capabilities() -> Vec<Capability<Self::Record>>;

    /// Decides on one transaction, given those of its records that belong to this reducer.
    ///
    /// # Errors
    /// If the transaction breaks a rule.
    fn check(&self, records: Vec<Self::Record>, context: &Context<'_>) -> Result<Self::Change, Refusal>;

    /// Makes the change, once every reducer has admitted the transaction.
    fn apply(&mut self, change: Self::Change);

    /// What the state's digest covers. The default is all of it. Leave out indexes and messages, and
    /// the digest stays the same when they change.
    fn summary(&self) -> impl Serialize {
        self
    }

    /// For the built-in domains: a reducer of an earlier release that this one holds, which programs still ask for.
    #[doc(hidden)]
    fn __predecessor(&self) -> Option<&dyn Any> {
        None
    }
}

/// What the log says about the transaction that a reducer is checking.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// Its sequence number.
    pub seq: u64,
    /// The writer's clock, as stored. It may run backwards: order is the sequence number.
    pub time: SystemTime,
    /// The name that it is written under.
    pub authority: &'a str,
    /// Whether that name is bound to a key, and so the transaction is signed.
    pub signed: bool,
    /// The version of this reducer's capability that is in force at this point of the log.
    pub capability_version: u32,
    pub(crate) surroundings: Surroundings,
}

/// What the ledger says of itself that bears on how far evidence in it can be trusted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Surroundings {
    /// How many histories were started after the first, by a repair, a backup or a restore.
    pub new_histories: u64,
    /// Whether any authority but the root was ever bound to a key.
    pub has_keys: bool,
}

/// A [`Reducer::Change`] of some reducer.
pub(in crate::ledger) type Change = Box<dyn Any + Send>;

/// A [`Reducer`] whose types are hidden, so that several can sit in one list.
pub(in crate::ledger) trait AnyReducer: Any + Send {
    fn check(&self, records: Inputs, context: &Context<'_>) -> Result<Change, Refusal>;
    fn apply(&mut self, change: Change);
    fn save(&self, out: &mut Vec<u8>) -> Result<(), PayloadError>;
    fn load(&mut self, bytes: &[u8]) -> Result<(), PayloadError>;
    fn summarise(&self, out: &mut Vec<u8>) -> Result<(), PayloadError>;
    fn predecessor(&self) -> Option<&dyn Any>;
}

impl<R: Reducer> AnyReducer for R {
    fn check(&self, records: Inputs, context: &Context<'_>) -> Result<Change, Refusal> {
        let records = records.downcast().map_err(|_| "the records belong to another reducer")?;
        Ok(Box::new(Reducer::check(self, *records, context)?))
    }

    fn apply(&mut self, change: Change) {
        if let Ok(change) = change.downcast() {
            Reducer::apply(self, *change);
        }
    }

    fn save(&self, out: &mut Vec<u8>) -> Result<(), PayloadError> {
        payload::encode(self, out)
    }

    fn summarise(&self, out: &mut Vec<u8>) -> Result<(), PayloadError> {
        payload::encode(&self.summary(), out)
    }

    fn predecessor(&self) -> Option<&dyn Any> {
        self.__predecessor()
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), PayloadError> {
        *self = payload::decode(bytes)?;
        Ok(())
    }
}
