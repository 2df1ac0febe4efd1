//! Reader-first upgrades: readers say what they understand, and only then does the format move.

use super::handle::Back;
use super::order::Order;
use super::{Ledger, Receipt, Transaction};
use crate::Result;
use crate::ledger::schema::catalog::Schema;
use crate::ledger::schema::declaration::Declaration;
use crate::ledger::schema::format_epoch::Sender;
use crate::ledger::schema::registry::Registry;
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
    /// `name/version`, or a name for its newest version. If no version is in force yet, a name means the newest that
    /// the registered readers understand. Returns `None` if it was in force already.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused), with their names, while registered readers do not
    /// understand it; [`Error::Invalid`](crate::Error::Invalid) if this program does not; and those of
    /// [`commit`](Self::commit).
    pub fn upgrade(&self, capability: &str) -> Result<Option<Receipt>> {
        let writer = match &self.back {
            Back::Writer(writer) => writer,
            Back::Relay(relay) => return relay.ask(self.authority(), Order::Upgrade(capability.into())),
        };
        writer.log.check_process()?;
        let mut epoch = writer.epoch.write();
        let capability = meant_by(capability, &writer.reader.options.schema, &writer.lock_ordered()?.state.registry)?;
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

/// A script that first enables a capability by its name keeps working when a release adds a version that its readers lack.
fn meant_by(text: &str, schema: &Schema, registry: &Registry) -> Result<Declaration> {
    let is_first = registry.in_force().all(|declared| declared.id.name != text);
    let is_understood = |declared: &&Declaration| registry.readers.values().all(|known| known.contains(&declared.id));
    let versions = schema.declarations().filter(|declared| is_first && declared.id.name == text);
    let understood = versions.filter(is_understood).max_by_key(|declared| declared.id.version);
    understood.map_or_else(|| schema.resolve(text), Ok).cloned()
}
