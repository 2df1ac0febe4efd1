//! The ids of a private plan. The log has a salted digest in the place of each, which is its *mask*.

use std::collections::BTreeMap;
use std::io::Read;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::manifest::Manifest;
use super::terms::Terms;
use crate::material::{self, Privacy};
use crate::{Digest, Error, Ledger, Reader, Result};

const MASK: Domain = Domain::new("sealbook private id");
/// In a mask, it parts the item from the repeat.
const SEPARATOR: &str = "/";

/// One piece of private material holds this as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::claims) struct PrivateIds {
    salt: Digest,
    repeat_separator: Option<String>,
    pub manifest: Manifest,
}

impl PrivateIds {
    pub fn new(ledger: &Ledger, manifest: &Manifest, terms: &Terms) -> Result<Self> {
        let salt = Digest::from_bytes(material::salt(ledger)?);
        Ok(Self { salt, repeat_separator: terms.repeat_separator.clone(), manifest: manifest.clone() })
    }

    /// `None` if the plan is not private.
    pub fn of(terms: &Terms, reader: &Reader) -> Result<Option<Self>> {
        let Some(digest) = terms.private_ids else { return Ok(None) };
        let mut json = Vec::new();
        let read = material::get(reader, digest)?.read_to_end(&mut json);
        read.map_err(|error| error.downcast().unwrap_or_else(|error| Error::io("read", "the private ids", error)))?;
        serde_json::from_slice(&json).map_err(|_| Error::Unavailable { digest, cause: "it holds no private ids" })
    }

    pub fn store(&self, ledger: &Ledger) -> Result<Digest> {
        let json = serde_json::to_vec(self).map_err(Error::invalid)?;
        material::put(ledger, "claim-ids", Privacy::Private, json.as_slice())
    }

    pub fn is_of(&self, manifest: &Manifest, terms: &Terms) -> bool {
        self.manifest == *manifest && self.repeat_separator == terms.repeat_separator
    }

    pub fn masked_manifest(&self) -> Result<Manifest> {
        Manifest::new(self.manifest.experiment(), self.manifest.ids().iter().map(|id| self.mask(id)))
    }

    /// The terms as the log has them, once the ids are in `material`.
    pub fn masked_terms(terms: &Terms, material: Digest) -> Terms {
        let repeat_separator = terms.repeat_separator.as_ref().map(|_| SEPARATOR.into());
        Terms { repeat_separator, private_ids: Some(material), ..terms.clone() }
    }

    /// `None` for an id that is not planned. That stays as it is, so that its refusal names it.
    pub fn mask_if_planned(&self, id: &str) -> Option<String> {
        self.manifest.index_of(id).map(|_| self.mask(id))
    }

    /// The real ids.
    pub fn by_mask(&self) -> BTreeMap<String, String> {
        self.manifest.ids().iter().map(|id| (self.mask(id), id.into())).collect()
    }

    pub fn mask(&self, id: &str) -> String {
        let digest = |text: &str| MASK.hash_parts(&[self.salt.as_bytes(), text.as_bytes()]);
        let Some(separator) = &self.repeat_separator else { return format!("{:.32}", digest(id)) };
        let item = id.rsplit_once(separator.as_str()).map_or(id, |(item, _)| item);
        format!("{:.32}{SEPARATOR}{:.32}", digest(item), digest(id))
    }
}
