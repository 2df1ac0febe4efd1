//! What the files in the cache share: a checksum, and the way that a new one appears.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wal_format::{Domain, payload};

use crate::storage::{Access, Directory, OpenFile};
use crate::wal::{CACHE, Files};
use crate::{Error, Result};

/// The label changes with the layout of any cache file, which makes the old ones unreadable.
const CHECKSUM: Domain = Domain::new("sealbook cache 2");

/// A file that grows has this much room at its front, for a header that is written again and again.
pub(super) const FRONT: usize = 2560;
const LARGEST_VALUE: usize = 16 << 20;

/// The value, and a checksum that also covers the ledger and the file's name.
fn pack(files: &Files, name: &str, value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    payload::encode(value, &mut bytes).map_err(Error::invalid)?;
    let checksum = CHECKSUM.hash_parts(&[files.ledger.as_bytes(), name.as_bytes(), &bytes]);
    bytes.extend(checksum.as_bytes());
    Ok(bytes)
}

fn unpack<T: DeserializeOwned>(files: &Files, name: &str, bytes: &[u8]) -> Option<T> {
    let (value, checksum) = bytes.split_last_chunk()?;
    if CHECKSUM.hash_parts(&[files.ledger.as_bytes(), name.as_bytes(), value]).as_bytes() != checksum {
        return None;
    }
    payload::decode(value).ok()
}

/// A header, after its length in 2 bytes.
pub(super) fn pack_front(files: &Files, name: &str, header: &impl Serialize) -> Result<Vec<u8>> {
    let packed = pack(files, name, header)?;
    Ok([(packed.len() as u16).to_le_bytes().as_slice(), &packed].concat())
}

pub(super) fn unpack_front<T: DeserializeOwned>(files: &Files, name: &str, file: &OpenFile) -> Option<T> {
    let read = || {
        let front = file.read(0, FRONT).ok()?;
        let (len, rest) = front.split_first_chunk()?;
        unpack(files, name, rest.get(..u16::from_le_bytes(*len).into())?)
    };
    // The first read may have met a writer.
    read().or_else(read)
}

fn draft_of(name: &str) -> String {
    format!("{name}.draft")
}

fn create_empty_draft(files: &Files, name: &str) -> Result<OpenFile> {
    let draft = draft_of(name);
    let create = || files.dir.remove(&draft).and_then(|()| files.dir.open(&draft, Access::Create));
    create().or_else(|error| {
        if files.dir.list(CACHE)?.is_some() {
            return Err(error);
        }
        files.dir.remove(CACHE)?;
        files.dir.ensure_dir(CACHE)?;
        create()
    })
}

/// A new file with room at its front, which [`publish_draft`] gives the name.
pub(super) fn create_draft(files: &Files, name: &str) -> Result<OpenFile> {
    let file = create_empty_draft(files, name)?;
    file.write(0, &[0; FRONT]).map(|()| file)
}

pub(super) fn publish_draft(files: &Files, name: &str) -> Result<()> {
    let rename = || files.dir.rename(&draft_of(name), name);
    rename().or_else(|_| files.dir.remove(name).and_then(|()| rename()))
}

pub(in crate::ledger) fn clear(dir: &Directory) -> Result<()> {
    dir.remove(CACHE)
}

/// Keeps a value under `name`, if the files can be written. If two programs do so at once, its checksum may fail, and no more.
pub(in crate::ledger) fn save_value(files: &Files, name: &str, value: &impl Serialize) {
    let name = format!("{CACHE}/{name}");
    let save = || {
        create_empty_draft(files, &name)?.write(0, &pack(files, &name, value)?)?;
        publish_draft(files, &name)
    };
    let _ = save();
}

pub(in crate::ledger) fn load_value<T: DeserializeOwned>(files: &Files, name: &str) -> Option<T> {
    let name = format!("{CACHE}/{name}");
    unpack(files, &name, &files.dir.read(&name, LARGEST_VALUE).ok()??)
}
