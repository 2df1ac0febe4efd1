//! Snapshots and indexes. They only save time: each is checked before use, anything wrong with one
//! means that it is not used, and none is synced.

mod index;
mod renewal;
mod snapshot;

pub(super) use index::{TopicSearch, mark_before};
pub(super) use renewal::Renewal;
use serde::{Deserialize, Serialize};
pub(super) use snapshot::{Audit, Resumed, resume};
use wal_format::{Domain, payload};

use crate::storage::{Access, Directory};
use crate::wal::{CACHE, Files};
use crate::{Error, Result};

/// The label changes with the layout of any cache file, which makes the old ones unreadable.
const CHECKSUM: Domain = Domain::new("sealbook cache 1");

/// Appends `value` and a checksum that also covers `context`.
fn pack(context: &[u8], value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    payload::encode(value, out).map_err(Error::invalid)?;
    let checksum = CHECKSUM.hash_parts(&[context, out.split_at(start).1]);
    out.extend(checksum.as_bytes());
    Ok(())
}

fn unpack<'a, T: Deserialize<'a>>(context: &[u8], bytes: &'a [u8]) -> Option<T> {
    let (value, checksum) = bytes.split_last_chunk()?;
    (CHECKSUM.hash_parts(&[context, value]).as_bytes() == checksum).then(|| payload::decode(value).ok())?
}

#[cfg(feature = "mirror")]
impl crate::ledger::Reader {
    /// Keeps a value that only saves time, if the files can be written.
    pub(crate) fn save_in_cache(&self, name: &str, value: &impl Serialize) {
        let mut bytes = Vec::new();
        let _ = pack(name.as_bytes(), value, &mut bytes)
            .and_then(|()| save(&self.files, &format!("{CACHE}/{name}"), &bytes));
    }

    /// The value may be forged.
    pub(crate) fn load_from_cache<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        unpack(name.as_bytes(), &self.files.dir.read(&format!("{CACHE}/{name}"), 1 << 20).ok()??)
    }
}

/// If two programs save one name at once, its checksum may fail, and no more.
fn save(files: &Files, name: &str, bytes: &[u8]) -> Result<()> {
    let draft = format!("{name}.draft");
    if files.dir.list(CACHE)?.is_none() {
        files.dir.remove(CACHE)?;
        files.dir.ensure_dir(CACHE)?;
    }
    files.dir.remove(&draft)?;
    files.dir.open(&draft, Access::Create)?.write(0, bytes)?;
    files.dir.rename(&draft, name).or_else(|_| files.dir.remove(name).and_then(|()| files.dir.rename(&draft, name)))
}

pub(super) fn clear(dir: &Directory) -> Result<()> {
    dir.remove(CACHE)
}
