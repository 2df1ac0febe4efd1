//! C2SP's tlog-tiles: the Merkle tree as static files, with a checkpoint that only moves forward.

use super::head::Head;
use crate::merkle::{fold, leaf_hash, node_hash};
use crate::objects::{Fetched, Store, Transfers, damaged};
use crate::proof::Checkpoint;
use crate::{Digest, Error, Reader, Result, SigningKey};

const WIDTH: u64 = 256;

/// A file of the layout, with its name.
type Tile = (String, Vec<u8>);

/// The tiles at the right edge of a tree, which are not full yet.
#[derive(Default)]
pub(super) struct Edge {
    pub size: u64,
    entries: Vec<Digest>,
    levels: Vec<Vec<Digest>>,
}

impl Edge {
    /// Adds a transaction, and returns the tiles that it fills.
    pub fn push(&mut self, transaction: Digest) -> Vec<Tile> {
        let mut full = Vec::new();
        let mut hash = leaf_hash(&transaction);
        self.size += 1;
        self.entries.push(transaction);
        if self.size.is_multiple_of(WIDTH) {
            full.push(entry_bundle(self.size / WIDTH - 1, &std::mem::take(&mut self.entries)));
        }
        for level in 0.. {
            self.levels.resize(self.levels.len().max(level + 1), Vec::new());
            let Some(row) = self.levels.get_mut(level) else { break };
            row.push(hash);
            if row.len() < WIDTH as usize {
                break;
            }
            full.push(hash_tile(level, (self.size >> (8 * level)) / WIDTH - 1, row));
            hash = fold(peaks(&std::mem::take(row)));
        }
        full
    }

    /// The partial tiles that a tree of size `since` did not have.
    pub fn partial(&self, since: u64) -> Vec<Tile> {
        let count = |size: u64, level: usize| size >> (8 * level);
        let rows = self.levels.iter().enumerate();
        let rows = rows.filter(|(level, row)| !row.is_empty() && count(self.size, *level) != count(since, *level));
        let bundle = (!self.entries.is_empty()).then(|| entry_bundle(self.size / WIDTH, &self.entries));
        rows.map(|(level, row)| hash_tile(level, count(self.size, level) / WIDTH, row)).chain(bundle).collect()
    }

    pub fn root(&self) -> Digest {
        fold(self.levels.iter().flat_map(|row| peaks(row)))
    }

    /// The edge under a checkpoint, from the mirror's own tiles, once they give its root.
    fn fetch(store: &Store, prefix: &str, checkpoint: &Checkpoint) -> Result<Self> {
        let mut edge = Self { size: checkpoint.size(), ..Self::default() };
        let counts = std::iter::successors(Some(edge.size), |count| Some(count / WIDTH).filter(|&above| above > 0));
        for (level, count) in counts.enumerate() {
            let tile = format!("{prefix}{}", name(level, count / WIDTH, (count % WIDTH) as usize));
            let fetched = if count.is_multiple_of(WIDTH) { None } else { store.get(&tile)? };
            let bytes = fetched.map(|fetched| fetched.bytes).unwrap_or_default();
            if bytes.len() as u64 != count % WIDTH * 32 {
                return Err(damaged(&tile, "the tile is missing or cut"));
            }
            edge.levels.push(hashes(&bytes));
        }
        let fault = || damaged(&format!("{prefix}checkpoint"), "the tiles do not give the checkpoint's root");
        if edge.root() == checkpoint.root() { Ok(edge) } else { Err(fault()) }
    }

    /// Whether these are the entries of the last tile, which shows that a ledger chains from this tree.
    fn ends_with(&self, store: &Store, prefix: &str, entries: &[Digest]) -> Result<bool> {
        let mut row = Vec::from_iter(entries.iter().map(leaf_hash));
        for (level, partial) in self.levels.iter().enumerate() {
            if level > 0 {
                let above = (self.size >> (8 * level)).saturating_sub(1) / WIDTH;
                let full =
                    if partial.is_empty() { store.get(&(prefix.to_owned() + &name(level, above, 256)))? } else { None };
                let below = fold(peaks(&row));
                row = full.map_or_else(|| partial.clone(), |full| hashes(&full.bytes));
                if row.last() != Some(&below) {
                    return Ok(false);
                }
            }
            if !partial.is_empty() {
                return Ok(row == *partial);
            }
        }
        Ok(false)
    }
}

fn hashes(tile: &[u8]) -> Vec<Digest> {
    tile.as_chunks().0.iter().copied().map(Digest::from_bytes).collect()
}

/// The roots of the full subtrees over a row, from the right.
fn peaks(row: &[Digest]) -> impl Iterator<Item = Digest> + use<> {
    let mut row = row.to_vec();
    let mut peaks = Vec::new();
    while !row.is_empty() {
        let (pairs, odd) = row.as_chunks();
        peaks.extend(odd);
        row = pairs.iter().map(|[left, right]| node_hash(left, right)).collect();
    }
    peaks.into_iter()
}

/// `tile/0/x001/x234/067.p/8`.
fn name(level: impl std::fmt::Display, index: u64, width: usize) -> String {
    let upper = std::iter::successors(Some(index / 1000), |rest| Some(rest / 1000)).take_while(|&rest| rest > 0);
    let path = upper.fold(format!("{:03}", index % 1000), |path, rest| format!("x{:03}/{path}", rest % 1000));
    let partial = if width < WIDTH as usize { format!(".p/{width}") } else { String::new() };
    format!("tile/{level}/{path}{partial}")
}

fn hash_tile(level: usize, index: u64, hashes: &[Digest]) -> Tile {
    (name(level, index, hashes.len()), hashes.iter().flat_map(Digest::as_bytes).copied().collect())
}

fn entry_bundle(index: u64, entries: &[Digest]) -> Tile {
    let bytes = entries.iter().flat_map(|entry| 32u16.to_be_bytes().into_iter().chain(*entry.as_bytes()));
    (name("entries", index, entries.len()), bytes.collect())
}

pub(super) fn fetch_checkpoint(store: &Store, prefix: &str) -> Result<Option<(Checkpoint, Fetched)>> {
    let name = format!("{prefix}checkpoint");
    let Some(found) = store.get(&name)? else { return Ok(None) };
    let checkpoint = String::from_utf8_lossy(&found.bytes).parse().map_err(|error| damaged(&name, error))?;
    Ok(Some((checkpoint, found)))
}

/// Brings the tiles and the checkpoint up to `head`, and returns the checkpoint's size if it is this key's.
pub(super) fn publish(store: &Store, reader: &Reader, head: &Head, key: &SigningKey) -> Result<Option<u64>> {
    let publisher = Publisher { store, reader, head, key, prefix: head.prefix() };
    let name = format!("{}checkpoint", publisher.prefix);
    let mut size_at_last_try = None;
    loop {
        let served = fetch_checkpoint(store, &publisher.prefix)?;
        let last = served.as_ref().map(|(checkpoint, _)| checkpoint);
        let last_size = last.map_or(0, Checkpoint::size);
        let ours = last.filter(|checkpoint| checkpoint.check(std::slice::from_ref(key.verifier())).is_ok());
        if last_size >= head.end.tip.next_seq {
            return Ok(ours.map(Checkpoint::size));
        }
        // A write that lost to a rival must find the rival's larger checkpoint.
        if size_at_last_try.is_some_and(|tried| tried >= last_size) {
            return Err(store.stuck(&name));
        }
        size_at_last_try = Some(last_size);

        // Tiles are built on only if this key vouched for them. Otherwise all are worked out again.
        let mut edge = match ours {
            Some(checkpoint) => publisher.resume_from(checkpoint)?,
            None => Edge::default(),
        };
        publisher.upload_tiles(&mut edge, last)?;
        let note = publisher.sign(&edge)?;
        let is_written = match &served {
            Some((_, seen)) => store.replace(&name, seen, note.into())?,
            None => store.create(&name, note).wait()?.is_none(),
        };
        if is_written {
            return Ok(Some(edge.size));
        }
    }
}

/// The steps of [`publish`].
struct Publisher<'a> {
    store: &'a Store,
    reader: &'a Reader,
    head: &'a Head,
    key: &'a SigningKey,
    prefix: String,
}

impl Publisher<'_> {
    /// The edge under a checkpoint, once the ledger is shown to chain from it.
    fn resume_from(&self, checkpoint: &Checkpoint) -> Result<Edge> {
        let mut edge = Edge::fetch(self.store, &self.prefix, checkpoint)?;
        let Some(seq) = edge.size.checked_sub(1) else { return Ok(edge) };
        let in_last_tile = self.reader.entries(seq - seq % WIDTH..=seq).map(|entry| Ok(entry?.digest()));
        let entries = in_last_tile.collect::<Result<Vec<_>>>()?;
        if !edge.ends_with(self.store, &self.prefix, &entries)? {
            return Err(self.diverged());
        }
        if !edge.size.is_multiple_of(WIDTH) {
            edge.entries = entries;
        }
        Ok(edge)
    }

    /// Takes the edge up to the head, and uploads the tiles that the `last` checkpoint did not have.
    fn upload_tiles(&self, edge: &mut Edge, last: Option<&Checkpoint>) -> Result<()> {
        let last_size = last.map_or(0, Checkpoint::size);
        let tip = self.head.end.tip;
        let mut uploads = Transfers::new();
        let mut upload = |(name, bytes): Tile| {
            uploads.run(bytes.len() as u64, self.store.ensure(&format!("{}{name}", self.prefix), bytes))
        };
        let mut reached = None;
        for entry in self.reader.entries(edge.size..tip.next_seq) {
            let digest = entry?.digest();
            reached = Some(digest);
            let full = edge.push(digest);
            if last.is_some_and(|last| last.size() == edge.size && last.root() != edge.root()) {
                return Err(self.diverged());
            }
            if edge.size > last_size {
                for tile in full {
                    upload(tile)?;
                }
            }
        }
        if reached != Some(tip.digest) {
            return Err(self.diverged());
        }
        for tile in edge.partial(last_size) {
            upload(tile)?;
        }
        uploads.finish()
    }

    fn sign(&self, edge: &Edge) -> Result<String> {
        Ok(Checkpoint::sign(self.head.origin(), edge.size, edge.root(), self.key)?.to_string())
    }

    fn diverged(&self) -> Error {
        Error::refused(format!("the ledger does not extend the checkpoint at {}/{}", self.store.url, self.prefix))
    }
}
