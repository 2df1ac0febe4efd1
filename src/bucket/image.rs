//! The image: the object that lists a ledger's files, as of some commit, by their pieces.
//!
//! It only saves time. Commits are never deleted, so an older image that overwrites a newer one leads to the same log.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::contents::{Contents, Run, Shared};
use super::pieces::{self, PIECE_BYTES, Pieces};
use crate::domain::plain_digest;
use crate::ledger::shared_cache_file;
use crate::objects::checked::decode;
use crate::objects::{LEDGER_OBJECT, Store, Transfers};
use crate::wal::{CACHE, Cursor, SEGMENTS};
use crate::{Digest, Error, Finding, LedgerId, Result};

const LAYOUT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Image {
    layout: u32,
    pub ledger: LedgerId,
    /// The number of the first commit that it lacks.
    pub next_commit: u64,
    pub end: Cursor,
    pub files: BTreeMap<String, Vec<Extent>>,
}

/// Some bytes of a piece.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extent {
    piece: Digest,
    offset: u32,
    len: u32,
}

impl Image {
    pub fn new(ledger: LedgerId, next_commit: u64, end: Cursor) -> Self {
        Self { layout: LAYOUT, ledger, next_commit, end, files: BTreeMap::new() }
    }

    pub fn fetch(store: &Store) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Version {
            layout: u32,
        }
        let Some(found) = store.get(LEDGER_OBJECT)? else { return Ok(None) };
        match decode(LEDGER_OBJECT, &found.bytes)? {
            Version { layout: LAYOUT } => decode(LEDGER_OBJECT, &found.bytes).map(Some),
            Version { layout } => {
                Err(Error::NeedsUpgrade(Finding::new(LEDGER_OBJECT, 0, format_args!("the bucket has layout {layout}"))))
            }
        }
    }

    /// How much belongs in the image of a ledger's file that is so long. `None` if it has no place there.
    pub fn share_of(&self, name: &str, len: u64) -> Option<u64> {
        match name.split_once('/')? {
            (SEGMENTS, file) => match wal_format::segment_of_file_name(file)? {
                segment if segment == self.end.place.segment => Some(self.end.place.offset),
                segment => (segment < self.end.place.segment).then_some(len),
            },
            (CACHE, file) => shared_cache_file(file).map(|_| len),
            _ => None,
        }
    }
}

pub(super) fn contents_of(extents: &[Extent]) -> Contents {
    let mut contents = Contents::default();
    for &Extent { piece, offset, len } in extents {
        contents.write(contents.len(), Run::InPiece { digest: piece, offset: offset.into(), len: len.into() });
    }
    contents
}

/// Uploads pieces, several at a time.
pub(super) struct Packer<'a> {
    store: &'a Store,
    uploads: Transfers<()>,
}

/// A part of a file, with its extent if a piece holds it already.
type Span = (Range<u64>, Option<Extent>);

impl<'a> Packer<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, uploads: Transfers::new() }
    }

    /// Makes new pieces of all of `range`.
    pub fn pack(&mut self, range: Range<u64>, read: impl Fn(Range<u64>) -> Result<Vec<u8>>) -> Result<Vec<Extent>> {
        let mut extents = Vec::new();
        for start in range.clone().step_by(PIECE_BYTES as usize) {
            let bytes = read(start..range.end.min(start + PIECE_BYTES))?;
            let extent = Extent { piece: plain_digest(&bytes), offset: 0, len: bytes.len() as u32 };
            self.uploads.run(extent.len.into(), self.store.ensure(&pieces::name_of(extent.piece), bytes))?;
            extents.push(extent);
        }
        Ok(extents)
    }

    /// Makes new pieces of what the first `len` bytes of a file have gained.
    pub fn pack_changes(&mut self, pieces: &Pieces, file: &Shared, len: u64) -> Result<Vec<Extent>> {
        let mut extents = Vec::new();
        let spans = spans_of(&file.read(), len);
        for (range, held) in spans {
            match held {
                Some(extent) => extents.push(extent),
                None => extents.extend(self.pack(range, |part| pieces.bytes_in(file, part))?),
            }
        }
        Ok(extents)
    }

    pub fn finish(mut self) -> Result<()> {
        self.uploads.finish()
    }
}

fn spans_of(contents: &Contents, len: u64) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut covered = 0;
    for (start, run) in contents.runs_in(0..len) {
        if let Run::InPiece { digest, offset, len } = run {
            add_new(&mut spans, covered..start);
            covered = start + len;
            spans.push((start..covered, Some(Extent { piece: digest, offset: offset as u32, len: len as u32 })));
        }
    }
    add_new(&mut spans, covered..len);
    spans
}

/// New bytes take in what comes before them while that is no larger, as in counting in binary. So a file has few small
/// pieces, and each byte is sent again only a few times.
fn add_new(spans: &mut Vec<Span>, mut new: Range<u64>) {
    if new.is_empty() {
        return;
    }
    while let Some((before, _)) = spans
        .pop_if(|(before, _)| before.end - before.start <= new.end - new.start && new.end - before.start <= PIECE_BYTES)
    {
        new.start = before.start;
    }
    spans.push((new, None));
}
