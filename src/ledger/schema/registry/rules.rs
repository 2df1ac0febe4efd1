//! What the registry admits.

use super::Registry;
use super::records::*;
use crate::Refusal;
use crate::ledger::auth::authority::{ENGINE, ROOT};
use crate::ledger::schema::declaration::{Declaration, is_valid_name};
use crate::ledger::{Context, Reducer, VerifierKey};
use crate::macros::limit;

pub(in crate::ledger) const SMALLEST_SEGMENT: u64 = 4096;
const MOST_CAPABILITIES: usize = 256;
const LONGEST_NAME: usize = 255;

type Ruling = Result<(), Refusal>;

fn require(holds: bool, reason: impl FnOnce() -> String) -> Ruling {
    if holds { Ok(()) } else { Err(reason().into()) }
}

impl Registry {
    pub(super) fn check_record(&self, record: &RegistryRecord, context: &Context<'_>) -> Ruling {
        match record {
            RegistryRecord::LedgerCreated(created) => check_creation(created, context),
            RegistryRecord::WriterOpened(WriterOpened { epoch }) => require(*epoch == self.writer_epoch + 1, || {
                format!("writer epoch {epoch} does not follow {}", self.writer_epoch)
            }),
            RegistryRecord::TailCut(_) => Ok(()),
            RegistryRecord::HistoryStarted(history) => {
                check_origin(&history.origin)?;
                require(history.previous_origin == self.origin() && !self.origins.contains(&history.origin), || {
                    "a new history must cite the present origin, and take one that is new".into()
                })
            }
            RegistryRecord::Upgraded(upgraded) => self.check_upgrade(&upgraded.capability),
            RegistryRecord::ReaderRegistered(reader) => check_name("a reader", &reader.name),
            RegistryRecord::ReaderRetired(ReaderRetired { name }) => {
                require(self.readers.contains_key(name), || format!("no reader named {name:?} is registered"))
            }
            RegistryRecord::MaterialStored(MaterialStored { digest, bytes, role, private }) => {
                check_role(role)?;
                let agrees =
                    self.material.get(digest).is_none_or(|known| known.bytes == *bytes && known.private == *private);
                require(agrees, || format!("the material {digest} was stored before with another size or privacy"))
            }
            RegistryRecord::MaterialForgotten(MaterialForgotten { digest, .. }) => {
                let retained = self.material.get(digest).is_some_and(|entry| !entry.forgotten);
                require(retained, || format!("the ledger retains no material {digest}"))
            }
            RegistryRecord::AuthorityGranted(AuthorityGranted { name, key }) => {
                check_name("an authority", name)?;
                require(name != ENGINE && name != ROOT, || format!("the name {name:?} is reserved"))?;
                require(!self.is_bound(name), || format!("the authority {name:?} has a key; rotate it instead"))?;
                check_key(key).and_then(|()| self.check_root(context))
            }
            RegistryRecord::AuthorityRotated(AuthorityRotated { name, key }) => {
                require(self.is_bound(name), || format!("the authority {name:?} has no key to rotate; grant one"))?;
                check_key(key).and_then(|()| self.check_root(context))
            }
            RegistryRecord::AuthorityRevoked(AuthorityRevoked { name }) => {
                require(name != ROOT, || "the root key can be rotated, and never revoked".into())?;
                require(self.is_bound(name), || format!("the authority {name:?} has no key to revoke"))?;
                self.check_root(context)
            }
        }
    }

    fn is_bound(&self, authority: &str) -> bool {
        matches!(self.authorities.get(authority), Some(Some(_)))
    }

    fn check_root(&self, context: &Context<'_>) -> Ruling {
        require(!self.is_bound(ROOT) || context.authority == ROOT, || {
            format!("only the authority {ROOT:?}, with the root key, may grant, rotate or revoke")
        })
    }

    fn check_upgrade(&self, new: &Declaration) -> Ruling {
        let id = &new.id;
        check_capability(new, self.enabled.iter().map(|(_, declared)| declared))?;
        let lagging = self.readers.iter().filter(|(_, understood)| !understood.contains(id));
        let lagging: Vec<_> = lagging.map(|(name, _)| format!("{name:?}")).collect();
        require(lagging.is_empty(), || {
            format!(
                "these registered readers do not understand {id}: {}; update each and register it again, or retire it",
                lagging.join(", ")
            )
        })
    }
}

fn check_creation(created: &LedgerCreated, context: &Context<'_>) -> Ruling {
    require(context.seq == 0, || "only transaction 0 creates the ledger".into())?;
    check_origin(&created.origin)?;
    require(created.segment_size >= SMALLEST_SEGMENT, || format!("a segment holds at least {SMALLEST_SEGMENT} bytes"))?;
    if let Some(key) = &created.root_key {
        check_key(key)?;
    }
    for (index, new) in created.capabilities.iter().enumerate() {
        check_capability(new, created.capabilities.iter().take(index))?;
    }
    Ok(())
}

fn check_capability<'a>(new: &Declaration, earlier: impl Iterator<Item = &'a Declaration>) -> Ruling {
    new.check(FIRST_DOMAIN_KIND)?;
    require(new.id.name != Registry::NAME, || format!("the capability name `{}` is reserved", Registry::NAME))?;
    for (count, other) in (1..).zip(earlier) {
        require(count < MOST_CAPABILITIES, || format!("a ledger enables at most {MOST_CAPABILITIES} capabilities"))?;
        require(other.id.name != new.id.name || other.id.version < new.id.version, || {
            format!("{} is enabled already, so {} would be no upgrade", other.id, new.id)
        })?;
        new.check_apart_from(other)?;
    }
    Ok(())
}

/// An origin is the first line of a checkpoint.
fn check_origin(origin: &str) -> Ruling {
    let is_plain = !origin.contains(|letter: char| letter.is_whitespace() || letter.is_control() || letter == '+');
    require(is_plain && (1..=LONGEST_NAME).contains(&origin.len()), || {
        format!("the origin {origin:?} is not 1 to {LONGEST_NAME} bytes with no space or `+`, like example.com/evals")
    })
}

pub(in crate::ledger) fn check_role(role: &str) -> Ruling {
    require(is_valid_name(role), || format!("the role {role:?} is not 1 to 64 lower-case letters, digits, `-` or `_`"))
}

fn check_name(whose: &str, name: &str) -> Ruling {
    limit!((1..=LONGEST_NAME).contains(&name.len()), "the name of {whose} is 1 to {LONGEST_NAME} bytes");
    Ok(())
}

fn check_key(key: &VerifierKey) -> Ruling {
    require(!key.is_cosigner(), || format!("{:?} is a cosigner's key, and cannot sign transactions", key.name()))
}
