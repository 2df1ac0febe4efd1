//! What every file in the cache shares: a checksum, and the way that it is saved.

use serde::{Deserialize, Serialize};
use wal_format::{Domain, payload};

use crate::storage::{Access, Directory};
use crate::wal::{CACHE, Files};
use crate::{Error, Result};

/// The label changes with the layout of any cache file, which makes the old ones unreadable.
pub(super) const CHECKSUM: Domain = Domain::new("sealbook cache 1");

/// Appends `value` and a checksum that also covers `context`.
pub(super) fn pack(context: &[u8], value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    payload::encode(value, out).map_err(Error::invalid)?;
    let checksum = CHECKSUM.hash_parts(&[context, out.split_at(start).1]);
    out.extend(checksum.as_bytes());
    Ok(())
}

pub(super) fn unpack<'a, T: Deserialize<'a>>(context: &[u8], bytes: &'a [u8]) -> Option<T> {
    let (value, checksum) = bytes.split_last_chunk()?;
    if CHECKSUM.hash_parts(&[context, value]).as_bytes() != checksum {
        return None;
    }
    payload::decode(value).ok()
}

/// If two programs save one name at once, its checksum may fail, and no more.
pub(super) fn save(files: &Files, name: &str, bytes: &[u8]) -> Result<()> {
    let draft = format!("{name}.draft");
    if files.dir.list(CACHE)?.is_none() {
        files.dir.remove(CACHE)?;
        files.dir.ensure_dir(CACHE)?;
    }
    files.dir.remove(&draft)?;
    files.dir.open(&draft, Access::Create)?.write(0, bytes)?;
    files.dir.rename(&draft, name).or_else(|_| files.dir.remove(name).and_then(|()| files.dir.rename(&draft, name)))
}

pub(in crate::ledger) fn clear(dir: &Directory) -> Result<()> {
    dir.remove(CACHE)
}

/// Keeps a value under `name`, if the files can be written.
#[cfg(feature = "mirror")]
pub(in crate::ledger) fn save_value(files: &Files, name: &str, value: &impl Serialize) {
    let mut bytes = Vec::new();
    if pack(name.as_bytes(), value, &mut bytes).is_ok() {
        let _ = save(files, &format!("{CACHE}/{name}"), &bytes);
    }
}

#[cfg(feature = "mirror")]
pub(in crate::ledger) fn load_value<T: serde::de::DeserializeOwned>(files: &Files, name: &str) -> Option<T> {
    let bytes = files.dir.read(&format!("{CACHE}/{name}"), 1 << 20).ok()??;
    unpack(name.as_bytes(), &bytes)
}
