//! Closing an experiment.

use crate::claims::records::Seal;
use crate::claims::{ClaimReceipt, Claims};
use crate::{Error, Ledger, Result, Transaction};

/// Writes the receipt, after which the experiment takes no more evidence. Closing again returns it.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is not committed, and those of [`Ledger::commit`].
pub fn close(ledger: &Ledger, experiment: &str) -> Result<ClaimReceipt> {
    loop {
        let closing = Closing::of(ledger, experiment)?;
        let (receipt, seal) = match &closing {
            Closing::Closed(receipt) => return Ok(receipt.clone()),
            Closing::Open(receipt, seal) => (receipt, seal),
        };
        match ledger.commit(seal.iter().fold(Transaction::from(receipt), Transaction::with)) {
            // Evidence came in meanwhile, or another writer closed it.
            Err(Error::Refused(_)) if Closing::of(ledger, experiment)? != closing => {}
            committed => return committed.map(|_| receipt.clone()),
        }
    }
}

#[derive(PartialEq)]
enum Closing {
    /// With the records that would close it now.
    Open(ClaimReceipt, Option<Seal>),
    Closed(ClaimReceipt),
}

impl Closing {
    fn of(ledger: &Ledger, experiment: &str) -> Result<Self> {
        ledger.query_state(|state| {
            let claims = state.get::<Claims>()?;
            let found = claims.experiment(experiment)?;
            if let Some(closed) = &found.closed {
                return Ok(Self::Closed(closed.receipt.clone()));
            }
            let closing = claims.closing(found, state.transactions(), state.surroundings());
            Ok(Self::Open(closing.receipt, found.terms.as_ref().map(|_| closing.seal)))
        })?
    }
}
