use serde::{Deserialize, Serialize};
use wal_format::{Digest, Domain, payload};

const PAGE: Domain = Domain::new("sealbook page");

/// What a page holds, and where it is said to lie. Only the digest is trusted.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::ledger) struct Address {
    pub digest: Digest,
    pub offset: u64,
    pub len: u64,
}

/// An encoded value, with the pages that it names.
pub(in crate::ledger) struct Page {
    pub content: Vec<u8>,
    /// Sorted by digest, with no repeats.
    pub links: Vec<Address>,
}

impl Page {
    pub fn new(content: Vec<u8>, mut links: Vec<Address>) -> Self {
        links.sort_unstable_by_key(|link| link.digest);
        links.dedup_by_key(|link| link.digest);
        Self { content, links }
    }

    /// It leaves out where the links lie, so that pages can move.
    pub fn digest(&self) -> Digest {
        let mut hasher = PAGE.hasher();
        hasher.update(&(self.links.len() as u64).to_le_bytes());
        for link in &self.links {
            hasher.update(link.digest.as_bytes());
        }
        hasher.update(&self.content);
        hasher.finish()
    }

    /// The stored form is the content and then this: the links, and the length of the content in 8 bytes.
    pub fn append_ending_to(&self, bytes: &mut Vec<u8>) {
        // Digests and numbers always encode.
        let _ = payload::encode(&self.links, bytes);
        bytes.extend((self.content.len() as u64).to_le_bytes());
    }

    pub fn parse(mut bytes: Vec<u8>) -> Option<Self> {
        let (rest, content_len) = bytes.split_last_chunk()?;
        let content_len = usize::try_from(u64::from_le_bytes(*content_len)).ok()?;
        let links = payload::decode(rest.get(content_len..)?).ok()?;
        bytes.truncate(content_len);
        Some(Self { content: bytes, links })
    }

    pub fn link_to(&self, digest: Digest) -> Address {
        link_to(digest, &self.links)
    }
}

/// The link with this digest. If there is none, an address at which no page lies.
pub(super) fn link_to(digest: Digest, links: &[Address]) -> Address {
    let found = links.binary_search_by_key(&digest, |link| link.digest).ok().and_then(|index| links.get(index));
    found.copied().unwrap_or(Address { digest, ..Address::default() })
}
