//! Running an operation on a ledger's server.
//!
//! Most run on the client, which reads the server's files and sends it transactions. Those that read private material
//! on the way to an answer that holds none run there, so that a client needs no right to see it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Caller, Failure, Outcome};
use crate::storage::{RealStorage, Storage};
use crate::{Error, LedgerId, Result};

impl Caller {
    pub(crate) fn has_server(&self) -> bool {
        let scheme = self.url().and_then(|url| url.split_once("://")).map(|(scheme, _)| scheme.to_ascii_lowercase());
        matches!(scheme.as_deref(), Some("http" | "https"))
    }

    /// The operation must be safe to run twice.
    pub(crate) fn on_server<Answer: DeserializeOwned>(&self, name: &str, request: &impl Serialize) -> Outcome<Answer> {
        let request = serde_json::to_string(request).map_err(Error::invalid)?;
        let answer =
            self.reader()?.ask_server(name, &request).ok_or_else(|| Failure::usage("there is no server"))??;
        Ok(serde_json::from_str(&answer)
            .map_err(|error| Error::invalid(format_args!("the server's answer: {error}")))?)
    }
}

/// A retry key for a transaction that has none, and is to be sent over a network.
pub(crate) fn new_retry_key() -> Result<String> {
    let mut bytes = [0; _];
    RealStorage.fill_random(&mut bytes).map_err(|error| Error::io("get random bytes for", "a retry key", error))?;
    Ok(format!("sent-{}", LedgerId::from_bytes(bytes)))
}
