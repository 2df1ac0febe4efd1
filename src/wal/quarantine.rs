//! Bytes that were cut from the log. They are kept, and nothing reads them as part of it.

use std::ops::Range;

use wal_format::{Digest, Domain, Place, Tip};

use super::layout::{MATERIAL, QUARANTINE as DIR, segment_path};
use super::{Files, Span};
use crate::Result;
use crate::storage::{Access, Draft, OpenFile};

const DRAFT: &str = "draft";
const BYTES: Domain = Domain::new("sealbook quarantine");

/// A file in `quarantine/`.
#[derive(Debug, Clone)]
pub(crate) struct Quarantined {
    /// Relative to the ledger's directory.
    pub file: String,
    /// Where its bytes were.
    pub place: Place,
    pub bytes: u64,
    pub digest: Digest,
}

/// Copies some of a segment aside, durably, in a file whose name starts with `label`.
pub(super) fn keep(files: &Files, label: &str, span: &Span) -> Result<Quarantined> {
    let place = Place { segment: span.segment, offset: span.bytes.start };
    let source = files.dir.open(&segment_path(span.segment), Access::Read)?;
    let (draft, bytes, digest) = draft_of(files, &source, span.bytes.clone())?;
    let file = format!("{DIR}/{label}-{}-{}-{bytes}-{digest}", place.segment, place.offset);
    draft.publish(&file)?;
    Ok(Quarantined { file, place, bytes, digest })
}

/// Copies a file that is no segment aside, if it is there.
pub(crate) fn keep_file(files: &Files, name: &str) -> Result<()> {
    let Some(source) = files.dir.open_if_present(name)? else { return Ok(()) };
    let (draft, _, digest) = draft_of(files, &source, 0..u64::MAX)?;
    draft.publish(&format!("{DIR}/{name}-{digest}"))
}

/// Where material lies once it is set aside.
pub(crate) fn quarantined_material(digest: Digest) -> String {
    format!("{DIR}/{MATERIAL}-{digest}")
}

/// Copies a file of material aside, durably, and returns the name of the copy.
pub(crate) fn keep_material(files: &Files, digest: Digest) -> Result<String> {
    let source = files.dir.open(&format!("{MATERIAL}/{digest}"), Access::Read)?;
    let (draft, _, _) = draft_of(files, &source, 0..u64::MAX)?;
    let name = quarantined_material(digest);
    draft.publish(&name)?;
    Ok(name)
}

pub(crate) fn erase_quarantined_material(files: &Files, digest: Digest) -> Result<()> {
    if has_quarantine(files)? {
        files.dir.remove(&quarantined_material(digest))?;
        files.dir.sync_dir(DIR)?;
    }
    Ok(())
}

/// Whether anything was ever set aside.
pub(crate) fn has_quarantine(files: &Files) -> Result<bool> {
    Ok(files.dir.list(DIR)?.is_some())
}

/// The log cites these files, so a backup takes them along.
pub(crate) fn copy_quarantine(from: &Files, to: &Files) -> Result<()> {
    for name in from.dir.list(DIR)?.unwrap_or_default().iter().filter(|name| *name != DRAFT) {
        let name = format!("{DIR}/{name}");
        if from.dir.list(&name)?.is_none() {
            let (draft, _, _) = draft_of(to, &from.dir.open(&name, Access::Read)?, 0..u64::MAX)?;
            draft.publish(&name)?;
        }
    }
    Ok(())
}

/// A copy of some of `source` that has no name yet, with its size and digest.
fn draft_of(files: &Files, source: &OpenFile, range: Range<u64>) -> Result<(Draft, u64, Digest)> {
    files.dir.ensure_dir(DIR)?;
    let mut draft = Draft::create(&files.dir, &format!("{DIR}/{DRAFT}"))?;
    let mut hasher = BYTES.hasher();
    let mut bytes = 0;
    source.read_pieces(range, |piece| {
        hasher.update(piece);
        bytes += piece.len() as u64;
        draft.append(piece)
    })?;
    Ok((draft, bytes, hasher.finish()))
}

/// The label of debris found after `tip`. Recording a cut moves the tip, so files with the present
/// tip's label are the cuts not yet recorded, even if a crash came in between.
pub(super) fn torn_label(tip: Tip) -> String {
    format!("torn-{}-{:.8}", tip.next_seq, tip.digest)
}

/// The torn tails that were cut at `tip`.
pub(crate) fn unrecorded_cuts(files: &Files, tip: Tip) -> Result<Vec<Quarantined>> {
    let prefix = format!("{}-", torn_label(tip));
    let parse = |name: &String| {
        let mut parts = name.strip_prefix(&prefix)?.splitn(4, '-');
        let mut number = || parts.next()?.parse().ok();
        let place = Place { segment: number()?, offset: number()? };
        let bytes = number()?;
        Some(Quarantined { file: format!("{DIR}/{name}"), place, bytes, digest: parts.next()?.parse().ok()? })
    };
    Ok(files.dir.list(DIR)?.unwrap_or_default().iter().filter_map(parse).collect())
}
