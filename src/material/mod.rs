//! Retained material: bytes that are kept beside the log and named by their digest, such as
//! prompts, programs and transcripts. Records cite the digest.
//!
//! Unlike the log, material can be erased. The history then still verifies, and says that it was.
//!
//! ```
//! use std::io::Read;
//! use sealbook::material::{self, Privacy};
//!
//! # let directory = tempfile::tempdir()?;
//! let ledger = sealbook::Options::new().create(directory.path())?;
//! let digest = material::put(&ledger, "prompt", Privacy::Private, "a secret".as_bytes())?;
//!
//! let mut text = String::new();
//! material::get(ledger.reader(), digest)?.read_to_string(&mut text)?;
//! assert_eq!(text, "a secret");
//!
//! material::forget(&ledger, digest, "the subject asked")?;
//! assert!(material::get(ledger.reader(), digest).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::io::Read;

pub use crate::ledger::material::{Contents, Material, Privacy};
use crate::ledger::{forget_material, put_material};
use crate::{Digest, Error, Ledger, Reader, Receipt, Result};

/// Streams `bytes` to the disk and, once they are durable, records them under `role`: 1 to 64
/// lower-case letters, digits, `-` or `_`. Commits go on meanwhile.
///
/// Public bytes get the same digest each time, and putting them again mends a missing file.
///
/// # Errors
/// If `bytes` cannot be read or stored, and those of [`Ledger::commit`]. Bytes that were not recorded
/// are erased: at once, or after [`Error::OutcomeUnknown`] or a crash by the next writer.
pub fn put(ledger: &Ledger, role: &str, privacy: Privacy, bytes: impl Read) -> Result<Digest> {
    put_material(ledger, role, privacy, bytes)
}

/// Opens material for reading, once all of it has been checked against its digest.
///
/// # Errors
/// [`Error::Unavailable`] if it was never stored, or is forgotten, missing or changed.
pub fn get(reader: &Reader, digest: Digest) -> Result<Contents> {
    let material = reader.look(|state| Ok::<_, Error>(state.material(digest)))?;
    material.ok_or(Error::Unavailable { digest, cause: "the ledger has no record of it" })?.open(reader)
}

/// Records that material is erased, and erases its bytes and salt. Returns `None` if it was
/// forgotten already. Copies in backups and mirrors are beyond its reach.
///
/// # Errors
/// [`Error::Refused`] if it was never stored, and those of [`Ledger::commit`].
pub fn forget(ledger: &Ledger, digest: Digest, reason: &str) -> Result<Option<Receipt>> {
    forget_material(ledger, digest, reason)
}

/// Random bytes, for a host that salts digests of its own. On a simulated disk they follow from its seed.
///
/// # Errors
///
/// If the system has no randomness to give.
pub fn salt(ledger: &Ledger) -> Result<[u8; 32]> {
    ledger.reader().files.dir.random()
}
