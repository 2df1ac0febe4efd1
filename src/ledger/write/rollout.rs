//! Reader-first upgrades: readers say what they understand, and only then does the format move.

use super::{Ledger, Receipt, Transaction};
use crate::Result;
use crate::ledger::schema::format_epoch::Sender;
use crate::ledger::schema::registry::records::{ReaderRegistered, ReaderRetired, Upgraded};
use crate::ledger::{CapabilityId, Options};

impl Options {
    /// Every version of every capability that a program with these options understands.
    pub fn understood(&self) -> Vec<CapabilityId> {
        self.schema.declarations().map(|declared| declared.id.clone()).collect()
    }
}

impl Ledger {
    /// Records that a program reads this ledger, and what it understands, such as
    /// [`Options::understood`]. It replaces an earlier registration of that name.
    ///
    /// # Errors
    /// Those of [`commit`](Self::commit).
    pub fn register_reader(&self, name: &str, understood: &[CapabilityId]) -> Result<Receipt> {
        self.commit_own(&ReaderRegistered { name: name.into(), capabilities: understood.into() })
    }

    /// Records that a reader no longer holds upgrades back.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if it is not registered, and those of [`commit`](Self::commit).
    pub fn retire_reader(&self, name: &str) -> Result<Receipt> {
        self.commit_own(&ReaderRetired { name: name.into() })
    }

    /// Puts a capability in force, in a new format epoch that starts a new segment. `capability` is
    /// `name/version`, or a name for its newest version. Returns `None` if it was in force already.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused), with their names, while registered readers do not
    /// understand it; [`Error::Invalid`](crate::Error::Invalid) if this program does not; and those of
    /// [`commit`](Self::commit).
    pub fn upgrade(&self, capability: &str) -> Result<Option<Receipt>> {
        let writer = &self.writer;
        let capability = writer.reader.options.schema.resolve(capability)?.clone();
        writer.log.check_process()?;
        let mut epoch = writer.epoch.write();
        let is_in_force = writer.lock_ordered()?.state.registry.in_force().any(|declared| *declared == capability);
        if is_in_force {
            drop(epoch);
            // The upgrade that put it in force may not be durable yet.
            writer.log.flush()?;
            return Ok(None);
        }
        let upgrade = Transaction::from(&Upgraded { capability });
        let answer = writer.order_in(&epoch, &upgrade, self.authority(), Sender::Engine);
        *epoch = writer.ordered.lock().state.epoch.clone();
        drop(epoch);
        answer.wait().map(Some)
    }
}
