//! Checkpoints, with the caller's key and its cosigners.

use super::{Caller, Outcome};
use crate::proof::{self, Checkpoint};
use crate::{Reader, Result};

impl Caller {
    /// Verifies the whole ledger and signs it.
    pub(crate) fn sign_checkpoint(&self, previous: Option<&Checkpoint>) -> Outcome<Checkpoint> {
        let reader = self.reader()?;
        Ok(self.cosigned(&reader, proof::checkpoint(&reader, self.key()?, previous)?)?)
    }

    /// Asks each cosigner that has not signed it yet. Every one must.
    pub(crate) fn cosigned(&self, reader: &Reader, checkpoint: Checkpoint) -> Result<Checkpoint> {
        self.cosigners.iter().try_fold(checkpoint, |checkpoint, (url, key)| {
            cfg_select! {
                feature = "client" => proof::ask_cosigner(reader, checkpoint, url, key),
                _ => {
                    let _ = (reader, checkpoint, url, key);
                    Err(crate::Error::invalid("asking a cosigner needs a build with the feature `client`"))
                }
            }
        })
    }
}
