//! Checking every object of a mirror in place.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::head::{self, Head};
use super::pieces::{self, Piece};
use super::tile_audit::TileAudit;
use super::{History, Mirror, material, stream};
use crate::ledger::Observer;
use crate::objects::{damaged, in_order};
use crate::proof::{Audit, Expected, audit_with};
use crate::wal::Cursor;
use crate::{Digest, Error, Options, Result, State, Verification, VerifierKey};

/// What [`Mirror::audit`] found.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MirrorAudit {
    /// The audit of one history, with the findings of all, and the worst verdict.
    #[serde(flatten)]
    pub audit: Audit,
    /// The origin of that history, unless no head could be read.
    pub origin: Option<String>,
    /// How many pieces of private material it cites, none of which a mirror holds.
    pub private_left: u64,
    /// Every history in the mirror, the later ones first.
    pub histories: Vec<History>,
}

impl Mirror {
    /// Checks every object of every history in place, as [`proof::audit`](crate::proof::audit) checks a
    /// ledger. It only reads. What is `expected` applies to the [chosen](Self::history) history, or if the
    /// histories have parted and none is chosen, to the checkpoint's own or else the longest.
    ///
    /// # Errors
    /// Only if it could not look. Damage is a result, not an error.
    pub fn audit(&self, options: &Options, expected: &Expected) -> Result<MirrorAudit> {
        // The findings that are not those of the main history.
        let mut shared = Verification::clean();
        let mut heads = self.readable_heads(&mut shared)?;
        let main = self.main_origin(&heads, expected, &shared)?;
        // What a later history forgot may be deleted, though an earlier one never heard of that.
        heads.sort_by_key(|head| std::cmp::Reverse(head.origins.len()));
        let mut forgotten = BTreeSet::new();

        let nothing = Expected::new();
        let keys = expected.held().map_or(&[][..], |(_, keys)| keys);
        let mut main_audit = None;
        let mut histories = Vec::new();
        let mut private_left = 0;
        for head in &heads {
            let is_main = main.as_deref() == Some(head.origin());
            let verify = |observe: Observer<'_>| {
                let (mut found, state) = self.verify_log(options, head, keys, observe)?;
                if let Some(state) = &state {
                    self.verify_material(state, head, &mut forgotten, &mut found)?;
                }
                Ok((found, state))
            };
            let (found, state) = audit_with(if is_main { expected } else { &nothing }, verify)?;
            let status = found.verification.status;
            histories.push(History {
                origin: head.origin().into(),
                prefix: head.prefix(),
                transactions: head.end.tip.next_seq,
                digest: head.end.tip.digest,
                status,
            });
            if is_main {
                main_audit = Some(found);
                private_left = state.map_or(0, |state| material::private(&state).count() as u64);
            } else {
                for finding in found.verification.findings {
                    shared.note(status, finding);
                }
            }
        }

        let mut audit = match main_audit {
            Some(audit) => audit,
            None => audit_with(&nothing, |_| Ok((Verification::clean(), None)))?.0,
        };
        shared.findings.retain(|finding| !audit.verification.findings.contains(finding));
        for finding in shared.findings {
            audit.verification.note(shared.status, finding);
        }
        Ok(MirrorAudit { audit, origin: main, private_left, histories })
    }

    /// The last head of each history. What is wrong with the others, or with the marker, goes into `found`.
    fn readable_heads(&self, found: &mut Verification) -> Result<Vec<Head>> {
        let marker = head::check_marker(&self.store);
        let last =
            if matches!(marker, Err(Error::NeedsUpgrade(_))) { Vec::new() } else { head::last_heads(&self.store)? };
        if last.is_empty() && matches!(marker, Ok(()) | Err(Error::Damaged(_))) {
            return Err(self.empty());
        }
        found.absorb(marker)?;
        last.into_iter().filter_map(|head| found.absorb(head).transpose()).collect()
    }

    /// The history that is held to what is `expected`. A chosen one may be absent if damage hides it.
    fn main_origin(&self, heads: &[Head], expected: &Expected, found: &Verification) -> Result<Option<String>> {
        let meant = match self.meant(heads) {
            Err(_) if !found.findings.is_empty() => None,
            meant => meant?,
        };
        let named = heads.iter().find(|head| expected.held().is_some_and(|(held, _)| held.origin() == head.origin()));
        let longest = heads.iter().max_by_key(|head| head.end.tip.next_seq);
        Ok(meant.or(named).or(longest).map(|head| head.origin().into()))
    }

    fn verify_log(
        &self,
        options: &Options,
        head: &Head,
        keys: &[VerifierKey],
        observe: Observer<'_>,
    ) -> Result<(Verification, Option<State>)> {
        let store = &self.store;
        let mut found = Verification::clean();
        let Earlier { ends: mut unmet_ends, pieces: mut unread } = self.earlier_heads(head, &mut found)?;
        let Some(leaves) = found.absorb(pieces::leaves(store, &head.pieces))? else { return Ok((found, None)) };

        let mut tiles = TileAudit::new(self, head, keys, &mut found)?;
        let batches = stream::batches(store, head, &leaves);
        let state = options.verify_batches(head.ledger, batches, &mut found, &mut |batch| {
            let reached = batch.end();
            if unmet_ends.get(&reached.tip.next_seq).is_some_and(|(_, end)| *end == reached) {
                unmet_ends.remove(&reached.tip.next_seq);
            }
            tiles.take(batch)?;
            observe(batch)
        })?;
        tiles.finish(&mut found)?;

        if state.is_some() {
            for (number, _) in unmet_ends.into_values() {
                let name = Head::name(&head.prefix(), number);
                found.absorb::<()>(Err(damaged(&name, "the head is not of the log that follows it")))?;
            }
            for read in &leaves {
                unread.remove(read);
            }
        } else {
            // After a fault the rest is still looked at, so that one run names every bad object.
            unread.extend(leaves);
        }
        for fetched in in_order(unread, |piece| piece.fetch(store)) {
            let is_named_already = matches!(&fetched, Err(Error::Damaged(again)) if found.findings.contains(again));
            if !is_named_already {
                found.absorb(fetched)?;
            }
        }
        Ok((found, state))
    }

    fn earlier_heads(&self, last: &Head, found: &mut Verification) -> Result<Earlier> {
        let prefix = last.prefix();
        // They are listed and not counted off, since a forged number must not keep the audit asking for ever.
        let listed = Head::numbers(&self.store, &prefix, 0)?;
        if let Some((gap, _)) = (0..).zip(&listed).find(|(expected, number)| expected != *number) {
            found.absorb::<()>(Err(damaged(&Head::name(&prefix, gap), "the head is missing")))?;
        }
        let mut earlier = Earlier::default();
        let numbers = listed.into_iter().filter(|&number| number < last.number);
        for fetched in in_order(numbers, |number| (0, Head::fetch(&self.store, &prefix, number))) {
            if let Some(head) = found.absorb(fetched)? {
                earlier.ends.insert(head.end.tip.next_seq, (head.number, head.end));
                earlier.pieces.extend(head.pieces);
            }
        }
        Ok(earlier)
    }

    fn verify_material(
        &self,
        state: &State,
        head: &Head,
        forgotten: &mut BTreeSet<Digest>,
        found: &mut Verification,
    ) -> Result<()> {
        forgotten.extend(state.all_material().filter(|material| material.forgotten).map(|material| material.digest));
        let (held, unsent) = material::held_and_unsent(state, head);
        found.unavailable = unsent;
        material::fetch(&self.store, &held, |digest, part| {
            if part.is_err() {
                found.unavailable.push(digest);
            }
            if !forgotten.contains(&digest) {
                found.absorb(part)?;
            }
            Ok(())
        })
    }
}

/// What the heads before a history's last one say.
#[derive(Default)]
struct Earlier {
    /// By how many transactions it publishes, a head's number and its end.
    ends: BTreeMap<u64, (u64, Cursor)>,
    pieces: BTreeSet<Piece>,
}
