//! One piece of material: what the log says of it, and the names of its files.

use std::io::{self, Read};

use serde::Serialize;
use wal_format::{Digest, Domain, Hasher};

use crate::ledger::State;
use crate::ledger::schema::registry::MaterialEntry;
use crate::ledger::schema::registry::records::MaterialStored;
use crate::wal::MATERIAL;
use crate::{Error, Result};

const PIECE: u64 = 1 << 20;
const PRIVATE: Domain = Domain::new("sealbook private material");
pub(crate) const SALT_LEN: usize = 32;
/// Starts the name of every temporary file.
pub(in crate::ledger) const DRAFT: &str = "draft-";
/// With a digest, names an empty file that marks that material as stored and not yet recorded.
pub(in crate::ledger) const STORING: &str = "draft-record-of-";

/// Whether a digest gives away anything about the bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Privacy {
    /// The digest is the plain BLAKE3 of the bytes, so anyone can confirm a guess.
    Public,
    /// The digest covers a random salt, which is stored with the bytes and never in the log.
    /// The size is not hidden.
    Private,
}

impl Privacy {
    pub(in crate::ledger) fn hasher(self) -> Hasher {
        if self == Self::Private { PRIVATE.hasher() } else { Hasher::plain() }
    }
}

/// What the log says of one piece of material.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Material {
    /// Its name.
    pub digest: Digest,
    /// Its size.
    pub bytes: u64,
    /// Every role that it was stored under.
    pub roles: Vec<String>,
    /// Whether the digest is salted.
    pub private: bool,
    /// Whether it was erased.
    pub forgotten: bool,
}

impl Material {
    fn of(digest: Digest, entry: &MaterialEntry) -> Self {
        let MaterialEntry { bytes, roles, private, forgotten } = entry.clone();
        Self { digest, bytes, roles, private, forgotten }
    }
}

impl State {
    /// One piece of material, if it was ever stored.
    pub fn material(&self, digest: Digest) -> Option<Material> {
        self.registry.material.get(&digest).map(|entry| Material::of(digest, entry))
    }

    /// All the material that was ever stored, in the order of the digests.
    pub fn all_material(&self) -> impl Iterator<Item = Material> {
        self.registry.material.iter().map(|(digest, entry)| Material::of(*digest, entry))
    }
}

pub(crate) fn name_of(digest: Digest) -> String {
    format!("{MATERIAL}/{digest}")
}

/// Hands `salt` and then `bytes` to `take`, a piece at a time, and gives their record. An empty salt makes them public.
pub(in crate::ledger) fn copy_and_describe(
    role: &str,
    salt: &[u8],
    bytes: impl Read,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<MaterialStored> {
    let private = !salt.is_empty();
    let mut hasher = if private { Privacy::Private } else { Privacy::Public }.hasher();
    let mut source = salt.chain(bytes);
    let mut piece = Vec::new();
    let mut len = 0;
    let unreadable = |error: io::Error| Error::io("read", "the bytes to retain", error);
    while source.by_ref().take(PIECE).read_to_end(&mut piece).map_err(unreadable)? > 0 {
        hasher.update(&piece);
        take(&piece)?;
        len += piece.len() as u64;
        piece.clear();
    }
    Ok(MaterialStored { digest: hasher.finish(), bytes: len - salt.len() as u64, role: role.into(), private })
}
