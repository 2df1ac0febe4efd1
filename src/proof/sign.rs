use serde::{Deserialize, Serialize};

use super::Checkpoint;
use super::merkle::Frontier;
use crate::{Digest, Error, Reader, Result, SigningKey, Verification};

const CACHED: &str = "frontier";

/// A tree with its last leaf kept apart, so that its root vouches for that transaction's digest.
#[derive(Default, Serialize, Deserialize)]
struct Edge {
    before: Frontier,
    last: Option<Digest>,
}

impl Edge {
    fn push(&mut self, transaction: Digest) {
        self.last.replace(transaction).into_iter().for_each(|earlier| self.before.push(earlier));
    }

    fn head(&mut self) -> (u64, Digest) {
        self.before.settle();
        let mut whole = self.before.clone();
        self.last.into_iter().for_each(|last| whole.push(last));
        (whole.size(), whole.root())
    }
}

/// Signs all the confirmed transactions, hashed from their stored bytes. It takes no lock.
///
/// With no `previous` it verifies the whole ledger first. If `previous` is the last checkpoint made
/// here, by this key, it reads only what is newer, and leaves the rules of that to `verify`.
///
/// # Errors
/// [`Error::Refused`] if the ledger does not extend `previous`, or whatever keeps it from verifying.
pub fn checkpoint(reader: &Reader, key: &SigningKey, previous: Option<&Checkpoint>) -> Result<Checkpoint> {
    let signed_here = previous.filter(|previous| previous.check(std::slice::from_ref(key.verifier())).is_ok());
    let (origin, mut edge) = match signed_here.map(|previous| extend(reader, previous)).transpose()?.flatten() {
        Some(extended) => extended,
        None => rebuild(reader, previous)?,
    };
    let (size, root) = edge.head();
    reader.save_in_cache(CACHED, &edge);
    Checkpoint::sign(&origin, size, root, key)
}

/// `None` unless the cached edge is the one that was signed, and the log chains from its last leaf.
fn extend(reader: &Reader, previous: &Checkpoint) -> Result<Option<(String, Edge)>> {
    let Some(mut edge) = reader.load_from_cache::<Edge>(CACHED) else { return Ok(None) };
    if edge.head() != (previous.size(), previous.root()) || edge.last.is_none() {
        return Ok(None);
    }
    let mut entries = reader.without_cache().entries(previous.size() - 1..);
    if entries.next().transpose()?.map(|entry| entry.digest()) != edge.last {
        return Ok(None);
    }
    let mut origin = previous.origin().to_owned();
    for entry in entries {
        let entry = entry?;
        if entry.opens_format_epoch() {
            return Ok(None);
        }
        origin = entry.new_origin().unwrap_or(origin);
        edge.push(entry.digest());
    }
    Ok(Some((origin, edge)))
}

fn rebuild(reader: &Reader, previous: Option<&Checkpoint>) -> Result<(String, Edge)> {
    let (mut edge, mut found, mut root_then) = (Edge::default(), Verification::clean(), None);
    let verified = reader.verify_into(&mut found, &mut |batch| {
        for stored in batch.transactions() {
            edge.push(stored.digest);
            if previous.is_some_and(|previous| previous.size() == stored.before.next_seq + 1) {
                root_then = Some(edge.head().1);
            }
        }
        Ok(())
    })?;
    let state = verified.sound_state(&found)?;
    match previous.and_then(|previous| previous.mismatch(found.transactions, root_then)) {
        Some(fault) => Err(Error::refused(fault)),
        None => Ok((state.origin().into(), edge)),
    }
}
