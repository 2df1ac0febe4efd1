use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::damage::damaged;
use super::head::{self, Head};
use super::pieces;
use super::tile_audit::TileAudit;
use super::transfers::in_order;
use super::{History, Mirror, material, stream};
use crate::ledger::Observer;
use crate::proof::{Audit, Expected, audit_with};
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
        let mut shared = Verification::clean();
        let mut heads = self.readable_heads(&mut shared)?;
        let main = self.main_origin(&heads, expected, &shared)?;
        // What a later history forgot may be deleted, though an earlier one never heard of that.
        heads.sort_by_key(|head| std::cmp::Reverse(head.origins.len()));
        let (mut audit, mut histories, mut forgotten, mut private_left) = (None, Vec::new(), BTreeSet::new(), 0);
        let (nothing, keys) = (Expected::new(), expected.held().map_or(&[][..], |(_, keys)| keys));
        for head in &heads {
            let is_main = main.as_deref() == Some(head.origin());
            let verify = |observe: Observer<'_>| {
                let (mut found, state) = self.verify_log(options, head, keys, observe)?;
                state.iter().try_for_each(|state| self.verify_material(state, head, &mut forgotten, &mut found))?;
                Ok((found, state))
            };
            let (found, state) = audit_with(if is_main { expected } else { &nothing }, verify)?;
            let (tip, status) = (head.end.tip, found.verification.status);
            let (origin, prefix) = (head.origin().into(), head.prefix());
            histories.push(History { origin, prefix, transactions: tip.next_seq, digest: tip.digest, status });
            if is_main {
                (audit, private_left) = (Some(found), state.iter().flat_map(material::private).count() as u64);
            } else {
                found.verification.findings.into_iter().for_each(|finding| shared.note(status, finding));
            }
        }
        let of_no_history = || audit_with(&nothing, |_| Ok((Verification::clean(), None))).map(|(audit, _)| audit);
        let mut audit = audit.map_or_else(of_no_history, Ok)?;
        shared.findings.retain(|finding| !audit.verification.findings.contains(finding));
        shared.findings.into_iter().for_each(|finding| audit.verification.note(shared.status, finding));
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
        let meant =
            self.meant(heads).or_else(|unknown| if found.findings.is_empty() { Err(unknown) } else { Ok(None) })?;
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
        let (store, prefix, mut found) = (&self.store, head.prefix(), Verification::clean());
        let (mut ends, mut others) = (BTreeMap::new(), BTreeSet::new());
        // A forged number must not keep the audit asking for ever.
        let listed = Head::numbers(store, &prefix, 0)?;
        if let Some((gap, _)) = (0..).zip(&listed).find(|(expected, number)| expected != *number) {
            found.absorb::<()>(Err(damaged(&Head::name(&prefix, gap), "the head is missing")))?;
        }
        for earlier in
            in_order(listed.iter().filter(|&&it| it < head.number), |&it| (0, Head::fetch(store, &prefix, it)))
        {
            let Some(earlier) = found.absorb(earlier)? else { continue };
            ends.insert(earlier.end.tip.next_seq, (earlier.number, earlier.end));
            others.extend(earlier.pieces);
        }
        let Some(leaves) = found.absorb(pieces::leaves(store, &head.pieces))? else { return Ok((found, None)) };
        let mut tiles = TileAudit::new(self, head, keys, &mut found)?;
        let state =
            options.verify_batches(head.ledger, stream::batches(store, head, &leaves), &mut found, &mut |batch| {
                if ends.get(&batch.end().tip.next_seq).is_some_and(|(_, end)| *end == batch.end()) {
                    ends.remove(&batch.end().tip.next_seq);
                }
                tiles.take(batch).and_then(|()| observe(batch))
            })?;
        tiles.finish(&mut found)?;
        for (number, _) in ends.into_values().filter(|_| state.is_some()) {
            found.absorb::<()>(Err(damaged(
                &Head::name(&prefix, number),
                "the head is not of the log that follows it",
            )))?;
        }
        // After a fault the rest is still looked at, so that one run names every bad object.
        if state.is_some() {
            leaves.iter().for_each(|read| _ = others.remove(read));
        } else {
            others.extend(leaves);
        }
        for fetched in in_order(others, |piece| piece.fetch(store)) {
            if !matches!(&fetched, Err(Error::Damaged(again)) if found.findings.contains(again)) {
                found.absorb(fetched)?;
            }
        }
        Ok((found, state))
    }

    fn verify_material(
        &self,
        state: &State,
        head: &Head,
        forgotten: &mut BTreeSet<Digest>,
        found: &mut Verification,
    ) -> Result<()> {
        forgotten.extend(state.all_material().filter(|it| it.forgotten).map(|it| it.digest));
        let held;
        (held, found.unavailable) = material::sort(state, head);
        material::fetch(&self.store, &held, |digest, part| {
            found.unavailable.extend(part.is_err().then_some(digest));
            if forgotten.contains(&digest) { Ok(()) } else { found.absorb(part).map(drop) }
        })
    }
}
