//! Every experiment's status and score.

use schemars::JsonSchema;
use serde::Serialize;

use super::experiment::Experiment;
use super::read::still_open;
use super::{Claims, Status, Verdict};
use crate::{Reader, Result, State};

/// One experiment, in a list of them.
#[derive(Serialize, JsonSchema)]
pub struct Listed {
    /// Its name.
    pub experiment: String,
    /// Whether its evidence is complete and sufficient.
    pub status: Status,
    /// The mean value of all its assignments.
    pub score: f64,
    /// Whether it has its receipt, and takes no more evidence.
    pub closed: bool,
}

/// Oldest first.
pub(super) fn list(reader: &Reader, state: &State) -> Result<Vec<Listed>> {
    let list_one = |name: &String, found: &Experiment| {
        let (status, score) = match found.settled() {
            Some(closed) => (closed.receipt.status, closed.score),
            None => {
                let Verdict { status, score, .. } = found.verdict(&still_open(reader, state, found, drop)?);
                (status, score)
            }
        };
        Ok((found.committed_at, Listed { experiment: name.clone(), status, score, closed: found.closed.is_some() }))
    };
    let mut all = state.get::<Claims>()?.experiments.map_each(list_one).into_iter().collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|(committed_at, _)| *committed_at);
    Ok(all.into_iter().map(|(_, listed)| listed).collect())
}
