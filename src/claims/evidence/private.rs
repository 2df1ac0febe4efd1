//! Private fields. Those of one result file share one piece of private material: the file's digest,
//! and then for each field its salt, its length in 8 bytes and its text.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::material::{self, Contents, Material, Privacy};
use crate::{Digest, Error, Ledger, Reader, Result};

const FIELD: Domain = Domain::new("sealbook field");
const SALT: Domain = Domain::new("sealbook field salt");

/// A private text with its salt: all that it takes to recompute a [`Field`](crate::claims::Field)'s digest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Opening {
    salt: Digest,
    pub text: String,
}

/// The fields of an experiment that have been opened.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
pub(crate) struct Openings {
    pub openings: Vec<Opening>,
}

impl Openings {
    /// The operation that gives them.
    pub const OPERATION: &str = "claim.openings";

    /// `None` if the ledger has no server.
    pub fn ask_server(reader: &Reader, experiment: &str) -> Option<Result<Self>> {
        let answer = reader.ask_server(Self::OPERATION, &serde_json::json!({"experiment": experiment}).to_string())?;
        Some(answer.map_err(Error::from).and_then(|json| serde_json::from_str(&json).map_err(Error::invalid)))
    }
}

impl Opening {
    pub fn digest(&self) -> Digest {
        salted(self.salt, &self.text)
    }

    pub fn is_empty(&self) -> bool {
        says_nothing(&self.text)
    }
}

/// Whether a private field says nothing, so that it cannot stand for one that the claim requires.
pub(in crate::claims) fn says_nothing(text: &str) -> bool {
    matches!(text.trim(), "" | "[]" | "{}")
}

fn salted(salt: Digest, text: &str) -> Digest {
    FIELD.hash_parts(&[salt.as_bytes(), text.as_bytes()])
}

/// Retains the texts. Returns the material, and the digest of each.
pub(in crate::claims) fn store<'a>(
    ledger: &Ledger,
    file: Digest,
    texts: impl Iterator<Item = &'a str>,
) -> Result<(Digest, Vec<Digest>)> {
    let secret = material::salt(ledger)?;
    let mut bytes = file.as_bytes().to_vec();
    let mut digests = Vec::new();
    for (number, text) in (0u64..).zip(texts) {
        let salt = SALT.hash_parts(&[&secret, &number.to_le_bytes()]);
        bytes.extend([salt.as_bytes(), &(text.len() as u64).to_le_bytes()[..], text.as_bytes()].into_iter().flatten());
        digests.push(salted(salt, text));
    }
    Ok((material::put(ledger, "claim-fields", Privacy::Private, bytes.as_slice())?, digests))
}

/// The private fields of one file.
pub(in crate::claims) struct Pack {
    pub file: Digest,
    rest: BufReader<Contents>,
}

impl Pack {
    /// `None` if the material is unavailable.
    pub fn open(reader: &Reader, material: Option<Material>) -> Result<Option<Self>> {
        let mut rest = match material.map(|material| material.open(reader)) {
            None | Some(Err(Error::Unavailable { .. })) => return Ok(None),
            Some(contents) => BufReader::new(contents?),
        };
        let file = Digest::from_bytes(array(&mut rest).map_err(unreadable)?);
        Ok(Some(Self { file, rest }))
    }

    /// Hashes every field again, and shows `take` those that are `wanted`.
    pub fn find(mut self, wanted: &BTreeSet<Digest>, mut take: impl FnMut(Digest, Opening)) -> Result<()> {
        let mut read_all = || {
            while !self.rest.fill_buf()?.is_empty() {
                let salt = Digest::from_bytes(array(&mut self.rest)?);
                let len = u64::from_le_bytes(array(&mut self.rest)?);
                let opening = Opening { salt, text: io::read_to_string(self.rest.by_ref().take(len))? };
                if let Some(&digest) = wanted.get(&opening.digest()) {
                    take(digest, opening);
                }
            }
            Ok(())
        };
        read_all().map_err(unreadable)
    }
}

fn array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

fn unreadable(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::io("read", "the private fields", error))
}
