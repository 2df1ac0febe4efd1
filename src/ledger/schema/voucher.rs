//! The capability `vouched-cache`, whose one record ties a snapshot to the log.

use serde::{Deserialize, Serialize};
use wal_format::{Digest, TransactionView, payload};

use crate::Refusal;
use crate::ledger::{Capability, Context, Grammar, Record, Reducer};

/// The name that vouchers are written under. It is not the engine's, which the first format keeps for two transactions.
pub(in crate::ledger) const VOUCHING_AUTHORITY: &str = "sealbook-cache";

/// Says what the state before its transaction is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::ledger) struct Voucher {
    /// Which reducers the state is of, and how they store it. A program with another layout ignores the record.
    pub layout: Digest,
    /// The digest of the state's top page.
    pub state: Digest,
}

impl Record for Voucher {
    const KIND: u32 = 192;
    const NAME: &'static str = "cache_voucher";
}

impl Voucher {
    /// The voucher in a transaction. It is the first record, or it does not count.
    #[inline]
    pub fn in_transaction(transaction: &TransactionView<'_>) -> Option<Self> {
        if transaction.envelope.kind != Self::KIND {
            return None;
        }
        let record = transaction.records().next().filter(|record| record.kind == Self::KIND)?;
        payload::decode(record.payload).ok()
    }
}

/// It keeps nothing and admits every voucher. Only an audit, in `cache/recomputation.rs`, can tell whether one is true.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct Vouchers;

impl Reducer for Vouchers {
    const NAME: &'static str = "vouched-cache";
    type Record = Voucher;
    type Change = ();

    fn capabilities() -> Vec<Capability<Voucher>> {
        let grammar = Grammar::new(Voucher::KIND, "cache_vouch").one::<Voucher>().by(VOUCHING_AUTHORITY);
        vec![Capability::version(1).transaction(grammar)]
    }

    fn check(&self, _: Vec<Voucher>, _: &Context<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, (): ()) {}
}
