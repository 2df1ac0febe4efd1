//! A commit: the numbered object that holds what one turn added to the segments.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use wal_format::Place;

use crate::objects::checked::{changed, check_digest, with_digest};
use crate::objects::{LARGEST_OBJECT, Pending, Store, damaged};
use crate::wal::Cursor;
use crate::{Error, LedgerId, Result};

pub(super) const FOLDER: &str = "commits/";

#[derive(Clone)]
pub(super) struct Commit {
    pub header: Header,
    /// The bytes of all the header's parts, end to end.
    pub bytes: Bytes,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Header {
    pub ledger: LedgerId,
    pub number: u64,
    /// Random, so that a writer whose reply was lost can tell its own commit from any other.
    pub nonce: LedgerId,
    pub start: Cursor,
    pub end: Cursor,
    pub parts: Vec<Part>,
}

/// What it adds to one segment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Part {
    pub place: Place,
    pub len: usize,
}

pub(super) fn name_of(number: u64) -> String {
    format!("{FOLDER}{number:020}")
}

impl Commit {
    pub fn fetch(store: &Store, number: u64) -> Pending<Option<Self>> {
        let name = name_of(number);
        store.get_then(&name.clone(), move |found| found.map(|found| Self::decode(&name, &found.bytes)).transpose())
    }

    /// One that was absent though a later one is there. It was created between the two requests, or else it is lost.
    pub fn fetch_followed(store: &Store, number: u64) -> Result<Self> {
        let lost = || damaged(&name_of(number), "the commit is missing, and later ones are there");
        Self::fetch(store, number).wait()?.ok_or_else(lost)
    }

    /// Creates the object, unless another writer has. Gives the commit that has the number.
    pub fn offer(self, store: &Store) -> Result<Self> {
        let name = name_of(self.header.number);
        let mut object = serde_json::to_vec(&self.header).map_err(Error::invalid)?;
        object.push(b'\n');
        object.extend_from_slice(&self.bytes);
        let object = with_digest(object);
        if object.len() as u64 > LARGEST_OBJECT {
            return Err(Error::invalid("the transactions are too large for one object; send fewer at once"));
        }
        let offer = || match store.create(&name, object).wait()? {
            None => Ok(self),
            Some(_) => Self::decode(&name, &store.get(&name)?.ok_or_else(|| store.stuck(&name))?.bytes),
        };
        offer().map_err(|error| if let Error::Io { .. } = error { Error::OutcomeUnknown(error.into()) } else { error })
    }

    /// Each part's place and bytes.
    pub fn parts(&self) -> impl Iterator<Item = (Place, Bytes)> {
        let mut rest = self.bytes.clone();
        self.header.parts.iter().map(move |part| (part.place, rest.split_to(part.len)))
    }

    fn decode(name: &str, object: &Bytes) -> Result<Self> {
        let mut lines = check_digest(name, object)?.splitn(2, |&byte| byte == b'\n');
        let header = lines.next().and_then(|json| serde_json::from_slice::<Header>(json).ok());
        let (header, bytes) = header.zip(lines.next()).ok_or_else(|| changed(name))?;
        let total = header.parts.iter().try_fold(0, |total: usize, part| total.checked_add(part.len));
        if total != Some(bytes.len()) || name_of(header.number) != name {
            return Err(changed(name));
        }
        Ok(Self { header, bytes: object.slice_ref(bytes) })
    }
}
