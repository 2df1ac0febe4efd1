use super::Checkpoint;
use crate::merkle::Frontier;
use crate::{Reader, Result, SigningKey, Verification};

/// Verifies the whole ledger, and signs all its confirmed transactions, hashed from their stored
/// bytes. It takes no lock, trusts no cache and writes nothing.
///
/// # Errors
/// [`Error::Refused`](crate::Error::Refused) if the ledger does not extend `previous`, or whatever keeps it from verifying.
pub fn checkpoint(reader: &Reader, key: &SigningKey, previous: Option<&Checkpoint>) -> Result<Checkpoint> {
    let mut tree = Frontier::default();
    let mut found = Verification::clean();
    let mut root_at_previous = None;
    let verified = reader.verify_into(&mut found, &mut |batch| {
        for stored in batch.transactions() {
            tree.push(stored.digest);
            if previous.is_some_and(|previous| previous.size() == stored.before.next_seq + 1) {
                root_at_previous = Some(tree.root());
            }
        }
        Ok(())
    })?;
    let state = verified.sound_state(&found)?;
    if let Some(fault) = previous.and_then(|previous| previous.mismatch(found.transactions, root_at_previous)) {
        return Err(fault.into());
    }
    Checkpoint::sign(state.origin(), tree.size(), tree.root(), key)
}
