//! The histories in a mirror, and which of them is meant.

use serde::Serialize;

use super::Mirror;
use super::head::Head;
use crate::domain::some_of;
use crate::{Digest, Error, Health, Result};

/// One history in a mirror. A repair, a restore or a write to a backup starts another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct History {
    /// Its name.
    pub origin: String,
    /// Where its heads, checkpoint and tiles lie, under the mirror's URL.
    pub prefix: String,
    /// How many transactions its last head publishes.
    pub transactions: u64,
    /// The digest of the last of them.
    pub digest: Digest,
    /// The verdict on it.
    pub status: Health,
}

impl Mirror {
    /// The history that the caller chose, or else the one that by its head continues all the others, if one does.
    pub(super) fn meant<'a>(&self, heads: &'a [Head]) -> Result<Option<&'a Head>> {
        let Some(origin) = &self.chosen else {
            return Ok(heads.iter().find(|head| heads.iter().all(|other| continues(head, other))));
        };
        heads.iter().find(|head| head.origin() == origin).map(Some).ok_or_else(|| {
            let known = some_of(heads.iter().map(Head::origin));
            Error::invalid(format_args!("the mirror has no history {origin:?}; it has {known}"))
        })
    }

    pub(super) fn empty(&self) -> Error {
        Error::NotALedger { path: self.store.url.clone().into(), cause: "no push there has finished" }
    }
}

fn continues(later: &Head, earlier: &Head) -> bool {
    let left_at = later.origins.get(earlier.origins.len()).map_or(u64::MAX, |(_, first)| *first);
    later.origins.starts_with(&earlier.origins) && left_at >= earlier.end.tip.next_seq
}
