//! Objects that end with a line that holds the digest of all before it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::damaged;
use crate::domain::plain_digest;
use crate::{Error, Result};

/// A digest in hex, between two line breaks.
const DIGEST_LINE_BYTES: usize = 66;

pub(crate) fn with_digest(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(format!("\n{}\n", plain_digest(&bytes)).as_bytes());
    bytes
}

/// What comes before the digest, if that is right.
pub(crate) fn check_digest<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a [u8]> {
    let (content, rest) = bytes.split_at(bytes.len().saturating_sub(DIGEST_LINE_BYTES));
    if rest == format!("\n{}\n", plain_digest(content)).as_bytes() { Ok(content) } else { Err(changed(name)) }
}

/// A line of JSON, and a line with its digest.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map(with_digest).map_err(Error::invalid)
}

pub(crate) fn decode<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(check_digest(name, bytes)?).map_err(|_| changed(name))
}

pub(crate) fn changed(name: &str) -> Error {
    damaged(name, "the object is cut or has changed")
}
