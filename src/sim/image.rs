//! Files and directories, each as programs see it and as the disk holds it.

use std::collections::BTreeMap;

use crate::zeros;

use fastrand::Rng;

const SECTOR: usize = 512;

/// An index into the disk's files or directories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    File(usize),
    Dir(usize),
}

#[derive(Default)]
pub(super) struct FileImage {
    pub cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
}

enum Change {
    Write { offset: usize, bytes: Vec<u8> },
    Resize(usize),
}

impl FileImage {
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        put(&mut self.cached, offset, bytes);
        self.unsynced.push(Change::Write { offset, bytes: bytes.into() });
    }

    pub fn resize(&mut self, len: usize) {
        zeros::resize(&mut self.cached, len);
        self.unsynced.push(Change::Resize(len));
    }

    /// Writes only what is dirty, so it does not make up for a sync that failed.
    pub fn sync(&mut self) {
        for change in self.unsynced.drain(..) {
            match change {
                Change::Write { offset, bytes } => put(&mut self.durable, offset, &bytes),
                Change::Resize(len) => zeros::resize(&mut self.durable, len),
            }
        }
        zeros::resize(&mut self.durable, self.cached.len());
    }

    /// Some of what is dirty reaches the disk, and all of it counts as clean.
    pub fn fail_sync(&mut self, random: &mut Rng) {
        let durable_len = self.durable.len();
        for change in std::mem::take(&mut self.unsynced) {
            // Out of 8. Whole writes and lost writes are common, so they get odds of their own.
            let odds = random.choice([0, 0, 2, 4, 7, 8, 8]).unwrap_or_default();
            match change {
                Change::Write { offset, bytes } => self.write_some_sectors(offset, &bytes, odds, random),
                Change::Resize(len) if random.u8(..8) < odds => zeros::resize(&mut self.durable, len),
                Change::Resize(_) => {}
            }
        }
        if self.cached.len() > durable_len {
            // The size is metadata, and lands or not whatever the data did.
            let len = random.choice([durable_len, self.durable.len(), self.cached.len(), self.cached.len()]);
            zeros::resize(&mut self.durable, len.unwrap_or_default());
        }
    }

    pub fn cut_power(&mut self, random: &mut Rng) {
        if !self.unsynced.is_empty() {
            self.fail_sync(random);
        }
        self.evict();
    }

    /// Drops clean pages, which shows what a failed sync left on the disk.
    pub fn evict(&mut self) {
        if self.unsynced.is_empty() {
            self.cached.clone_from(&self.durable);
        }
    }

    pub fn flip_bit(&mut self, offset: usize, bit: u8) {
        for bytes in [&mut self.cached, &mut self.durable] {
            if let Some(byte) = bytes.get_mut(offset) {
                *byte ^= 1 << (bit % 8);
            }
        }
    }

    fn write_some_sectors(&mut self, mut offset: usize, mut bytes: &[u8], odds: u8, random: &mut Rng) {
        while let Some(sector @ [_, ..]) = bytes.split_off(..bytes.len().min(SECTOR - offset % SECTOR)) {
            let (front, back) = sector.split_at(random.usize(..sector.len()));
            match random.u8(..8) {
                draw if draw < odds => put(&mut self.durable, offset, sector),
                _ if odds == 0 => {}
                // A sector that is not written whole may be torn, zeroed or left as it was.
                _ => match random.u8(..6) {
                    0 => put(&mut self.durable, offset, front),
                    1 => put(&mut self.durable, offset + front.len(), back),
                    2 => put(&mut self.durable, offset, &vec![0; sector.len()]),
                    _ => {}
                },
            }
            offset += sector.len();
        }
    }
}

fn put(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    let end = offset + bytes.len();
    zeros::resize(file, file.len().max(end));
    if let Some(covered) = file.get_mut(offset..end) {
        covered.copy_from_slice(bytes);
    }
}

#[derive(Default)]
pub(super) struct DirImage {
    pub cached: BTreeMap<String, Node>,
    durable: BTreeMap<String, Node>,
    unsynced: Vec<Naming>,
}

/// A creation, a removal, or both at once, which is a rename.
struct Naming {
    removed: Option<String>,
    added: Option<(String, Node)>,
}

impl Naming {
    fn apply(&self, names: &mut BTreeMap<String, Node>) {
        if let Some(name) = &self.removed {
            names.remove(name);
        }
        names.extend(self.added.clone());
    }
}

impl DirImage {
    pub fn change(&mut self, removed: Option<&str>, added: Option<(&str, Node)>) {
        let naming = Naming { removed: removed.map(Into::into), added: added.map(|(name, node)| (name.into(), node)) };
        naming.apply(&mut self.cached);
        self.unsynced.push(naming);
    }

    pub fn sync(&mut self) {
        for naming in self.unsynced.drain(..) {
            naming.apply(&mut self.durable);
        }
    }

    pub fn cut_power(&mut self, random: &mut Rng) {
        if !self.unsynced.is_empty() {
            self.unsynced.retain(|_| random.bool());
            self.sync();
            self.cached.clone_from(&self.durable);
        }
    }
}
