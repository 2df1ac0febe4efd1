//! Files in `material/` that the log does not retain, and what becomes of them.
//!
//! Such a file may be a secret that was never recorded, which must go, or evidence whose record was
//! cut from the log, which must not.

use std::collections::BTreeSet;

use wal_format::Digest;

use super::{DRAFT, Material, Recorded, STORING, name_of};
use crate::ledger::State;
use crate::ledger::schema::registry::DigestSum;
use crate::wal::{self, Files, MATERIAL};
use crate::{Error, Result};

/// Whether the log may have lost the record of some material.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ledger) enum Loss {
    NoSign,
    /// Something was once cut from the log, or its end has no proof.
    Possible,
    /// A repair has cut the log, and nothing was written since.
    JustRepaired,
}

impl Loss {
    /// What `quarantine/` shows.
    pub fn so_far(files: &Files) -> Result<Self> {
        Ok(if wal::has_quarantine(files)? { Self::Possible } else { Self::NoSign })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Keep,
    /// Moved to `quarantine/`.
    SetAside,
    Erase,
}

/// One listing of `material/`, and what is needed to judge its files.
pub(super) struct Listing {
    pub digests: Vec<Digest>,
    /// Half-written files, and the markers of `unfinished`.
    drafts: Vec<String>,
    /// The files whose `put` never returned.
    unfinished: BTreeSet<Digest>,
    loss: Loss,
    /// Whether records that this program cannot read may name material.
    has_unread_records: bool,
}

impl Listing {
    /// `None` if there is no `material/`. A ledger that breaks a rule has no `state`.
    pub fn read(files: &Files, state: Option<&State>, loss: Loss) -> Result<Option<Self>> {
        let Some(names) = files.dir.list(MATERIAL)? else { return Ok(None) };
        Ok(Some(Self {
            digests: names.iter().filter_map(|name| name.parse().ok()).collect(),
            unfinished: names.iter().filter_map(|name| name.strip_prefix(STORING)?.parse().ok()).collect(),
            drafts: names.into_iter().filter(|name| name.starts_with(DRAFT)).collect(),
            loss,
            has_unread_records: state.is_none_or(|state| !state.epoch.unknown.is_empty()),
        }))
    }

    /// What becomes of the file `digest`, given what the log says of it.
    pub fn fate(&self, digest: Digest, recorded: Option<&Material>) -> Fate {
        let is_unfinished = self.unfinished.contains(&digest);
        match recorded {
            Some(material) if !material.forgotten => Fate::Keep,
            None if self.has_unread_records && !is_unfinished => Fate::Keep,
            _ if self.loss == Loss::JustRepaired => Fate::SetAside,
            None if self.loss == Loss::Possible && !is_unfinished => Fate::SetAside,
            _ => Fate::Erase,
        }
    }

    /// The files that do not stay, if `state` is right.
    fn leftovers(&self, state: &State) -> Vec<Digest> {
        let mut present = DigestSum::default();
        self.digests.iter().for_each(|digest| present.toggle(*digest));
        if present == state.registry.retained_material {
            return Vec::new();
        }
        let is_leftover = |digest: &Digest| self.fate(*digest, state.material(*digest).as_ref()) != Fate::Keep;
        self.digests.iter().copied().filter(is_leftover).collect()
    }
}

/// The files that a repair sets aside, each with its size, if it leaves the log with `state`.
pub(in crate::ledger) fn losing_their_record(files: &Files, state: &State) -> Result<Vec<(String, u64)>> {
    let Some(listing) = Listing::read(files, Some(state), Loss::JustRepaired)? else { return Ok(Vec::new()) };
    let mut losing = Vec::new();
    for file in listing.leftovers(state).into_iter().map(name_of) {
        if let Some(opened) = files.dir.open_if_present(&file)? {
            losing.push((file, opened.len()?));
        }
    }
    Ok(losing)
}

/// What [`tidy`] did with the leftovers.
#[derive(Default)]
pub(in crate::ledger) struct Tidied {
    pub erased: Vec<Digest>,
    /// The files in `quarantine/` that some were moved to.
    pub quarantined: Vec<String>,
}

/// Clears `material/` of leftovers and drafts, once the log is recovered. With no leftovers, it costs one listing.
pub(in crate::ledger) fn tidy(files: &Files, state: &State, loss: Loss) -> Result<Tidied> {
    let mut tidied = Tidied::default();
    let Some(listing) = Listing::read(files, Some(state), loss)? else { return Ok(tidied) };
    let leftovers = listing.leftovers(state);
    state.check_loaded()?;
    if !leftovers.is_empty() {
        // The state may come from a wrong snapshot, and nothing is erased on the word of one.
        let recorded = match Recorded::in_log(files) {
            // Damage below a snapshot does not stop a writer. The leftovers wait for the repair.
            Err(Error::Damaged(_)) => return remove_drafts(files, &listing, &leftovers).map(|()| tidied),
            read => read?,
        };
        for digest in leftovers {
            // A folder of that name is not ours.
            if files.dir.list(&name_of(digest))?.is_some() {
                continue;
            }
            match listing.fate(digest, recorded.get(digest)) {
                Fate::Keep => continue,
                Fate::SetAside => tidied.quarantined.push(wal::keep_material(files, digest)?),
                Fate::Erase => tidied.erased.push(digest),
            }
            files.dir.remove(&name_of(digest))?;
        }
        // A file must be gone for good before its marker is.
        files.dir.sync_dir(MATERIAL)?;
    }
    remove_drafts(files, &listing, &[])?;
    Ok(tidied)
}

/// Leaves the markers of the files that are still `undecided`.
fn remove_drafts(files: &Files, listing: &Listing, undecided: &[Digest]) -> Result<()> {
    for name in &listing.drafts {
        let marked = name.strip_prefix(STORING).and_then(|digest| digest.parse().ok());
        if marked.is_none_or(|digest| !undecided.contains(&digest)) {
            files.dir.remove(&format!("{MATERIAL}/{name}"))?;
        }
    }
    files.dir.sync_dir(MATERIAL)
}
