//! What the registry admits.

use std::fmt::Display;

use super::Registry;
use super::records::*;
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD, LIMIT_REACHED, NOT_AUTHORISED, UNKNOWN_REFERENCE};
use crate::ledger::auth::authority::{ENGINE, ROOT};
use crate::ledger::schema::declaration::{Declaration, is_valid_name};
use crate::ledger::{Context, Reducer, VerifierKey, codes};
use crate::{Code, Refusal};

pub(in crate::ledger) const SMALLEST_SEGMENT: u64 = 4096;
const MOST_CAPABILITIES: usize = 256;
const LONGEST_NAME: usize = 255;

type Ruling = Result<(), Refusal>;

fn refuse(code: Code, about: impl Display, reason: impl Into<String>) -> Ruling {
    Err(code.refusal(reason).about(about))
}

impl Registry {
    pub(super) fn check_record(&self, record: &RegistryRecord, context: &Context<'_>) -> Ruling {
        match record {
            RegistryRecord::LedgerCreated(created) => check_creation(created, context),
            RegistryRecord::WriterOpened(opened) => self.check_writer_epoch(opened.epoch),
            RegistryRecord::TailCut(_) => Ok(()),
            RegistryRecord::HistoryStarted(history) => self.check_history(history),
            RegistryRecord::Upgraded(upgraded) => self.check_upgrade(&upgraded.capability),
            RegistryRecord::ReaderRegistered(reader) => check_name("a reader", &reader.name),
            RegistryRecord::ReaderRetired(reader) => self.check_retirement(&reader.name),
            RegistryRecord::MaterialStored(stored) => self.check_storing(stored),
            RegistryRecord::MaterialForgotten(forgotten) => self.check_forgetting(forgotten),
            RegistryRecord::AuthorityGranted(granted) => self.check_grant(granted, context),
            RegistryRecord::AuthorityRotated(rotated) => self.check_rotation(rotated, context),
            RegistryRecord::AuthorityRevoked(revoked) => self.check_revocation(&revoked.name, context),
        }
    }

    fn check_writer_epoch(&self, epoch: u64) -> Ruling {
        if epoch != self.writer_epoch + 1 {
            return refuse(
                INVALID_RECORD,
                epoch,
                format!("writer epoch {epoch} does not follow {}", self.writer_epoch),
            );
        }
        Ok(())
    }

    fn check_history(&self, history: &HistoryStarted) -> Ruling {
        check_origin(&history.origin)?;
        if history.previous_origin != self.origin() || self.origins.contains(&history.origin) {
            let reason = "a new history must cite the present origin, and take one that is new";
            return refuse(INVALID_RECORD, &history.origin, reason);
        }
        Ok(())
    }

    fn check_upgrade(&self, new: &Declaration) -> Ruling {
        let id = &new.id;
        check_capability(new, self.enabled.iter().map(|(_, declared)| declared))?;
        let lagging = self.readers.iter().filter(|(_, understood)| !understood.contains(id));
        let lagging: Vec<_> = lagging.map(|(name, _)| format!("{name:?}")).collect();
        if !lagging.is_empty() {
            let reason = format!(
                "these registered readers do not understand {id}: {}; update each and register it again, or retire it",
                lagging.join(", ")
            );
            return refuse(codes::READERS_LAGGING, id, reason);
        }
        Ok(())
    }

    fn check_retirement(&self, reader: &str) -> Ruling {
        if !self.readers.contains_key(reader) {
            return refuse(UNKNOWN_REFERENCE, reader, format!("no reader named {reader:?} is registered"));
        }
        Ok(())
    }

    fn check_storing(&self, MaterialStored { digest, bytes, role, private }: &MaterialStored) -> Ruling {
        check_role(role)?;
        if self.material.get(digest).is_some_and(|known| known.bytes != *bytes || known.private != *private) {
            let reason = format!("the material {digest} was stored before with another size or privacy");
            return refuse(ALREADY_EXISTS, digest, reason);
        }
        Ok(())
    }

    fn check_forgetting(&self, MaterialForgotten { digest, .. }: &MaterialForgotten) -> Ruling {
        if self.material.get(digest).is_none_or(|known| known.forgotten) {
            return refuse(UNKNOWN_REFERENCE, digest, format!("the ledger retains no material {digest}"));
        }
        Ok(())
    }

    fn check_grant(&self, AuthorityGranted { name, key }: &AuthorityGranted, context: &Context<'_>) -> Ruling {
        check_name("an authority", name)?;
        if name == ENGINE || name == ROOT {
            return refuse(INVALID_RECORD, name, format!("the name {name:?} is reserved"));
        }
        if self.is_bound(name) {
            return refuse(
                codes::AUTHORITY_BOUND,
                name,
                format!("the authority {name:?} has a key; rotate it instead"),
            );
        }
        check_key(key)?;
        self.check_root(context)
    }

    fn check_rotation(&self, AuthorityRotated { name, key }: &AuthorityRotated, context: &Context<'_>) -> Ruling {
        if !self.is_bound(name) {
            let reason = format!("the authority {name:?} has no key to rotate; grant one");
            return refuse(codes::AUTHORITY_NOT_BOUND, name, reason);
        }
        check_key(key)?;
        self.check_root(context)
    }

    fn check_revocation(&self, name: &str, context: &Context<'_>) -> Ruling {
        if name == ROOT {
            return refuse(INVALID_RECORD, name, "the root key can be rotated, and never revoked");
        }
        if !self.is_bound(name) {
            return refuse(codes::AUTHORITY_NOT_BOUND, name, format!("the authority {name:?} has no key to revoke"));
        }
        self.check_root(context)
    }

    fn check_root(&self, context: &Context<'_>) -> Ruling {
        if self.is_bound(ROOT) && context.authority != ROOT {
            let reason = format!("only the authority {ROOT:?}, with the root key, may grant, rotate or revoke");
            return refuse(NOT_AUTHORISED, context.authority, reason);
        }
        Ok(())
    }

    fn is_bound(&self, authority: &str) -> bool {
        matches!(self.authorities.get(authority), Some(Some(_)))
    }
}

fn check_creation(created: &LedgerCreated, context: &Context<'_>) -> Ruling {
    if context.seq != 0 {
        return refuse(INVALID_RECORD, context.seq, "only transaction 0 creates the ledger");
    }
    check_origin(&created.origin)?;
    if created.segment_size < SMALLEST_SEGMENT {
        return Err(INVALID_RECORD.refusal(format!("a segment holds at least {SMALLEST_SEGMENT} bytes")));
    }
    if let Some(key) = &created.root_key {
        check_key(key)?;
    }
    for (index, new) in created.capabilities.iter().enumerate() {
        check_capability(new, created.capabilities.iter().take(index))?;
    }
    Ok(())
}

fn check_capability<'a>(new: &Declaration, earlier: impl Iterator<Item = &'a Declaration>) -> Ruling {
    let invalid = |reason: String| codes::INVALID_UPGRADE.refusal(reason).about(&new.id);
    new.check(FIRST_DOMAIN_KIND).map_err(invalid)?;
    if new.id.name == Registry::NAME {
        return Err(invalid(format!("the capability name `{}` is reserved", Registry::NAME)));
    }
    for (count, other) in (1..).zip(earlier) {
        if count >= MOST_CAPABILITIES {
            return refuse(
                LIMIT_REACHED,
                &new.id,
                format!("a ledger enables at most {MOST_CAPABILITIES} capabilities"),
            );
        }
        if other.id.name == new.id.name && other.id.version >= new.id.version {
            return Err(invalid(format!("{} is enabled already, so {} would be no upgrade", other.id, new.id)));
        }
        new.check_apart_from(other).map_err(invalid)?;
    }
    Ok(())
}

/// An origin is the first line of a checkpoint.
fn check_origin(origin: &str) -> Ruling {
    let is_plain = !origin.contains(|letter: char| letter.is_whitespace() || letter.is_control() || letter == '+');
    if !is_plain || !(1..=LONGEST_NAME).contains(&origin.len()) {
        let reason = format!(
            "the origin {origin:?} is not 1 to {LONGEST_NAME} bytes with no space or `+`, like example.com/evals"
        );
        return refuse(INVALID_RECORD, origin, reason);
    }
    Ok(())
}

pub(in crate::ledger) fn check_role(role: &str) -> Ruling {
    if !is_valid_name(role) {
        let reason = format!("the role {role:?} is not 1 to 64 lower-case letters, digits, `-` or `_`");
        return refuse(INVALID_RECORD, role, reason);
    }
    Ok(())
}

fn check_name(whose: &str, name: &str) -> Ruling {
    if !(1..=LONGEST_NAME).contains(&name.len()) {
        return Err(Refusal::malformed(format!("the name of {whose} is 1 to {LONGEST_NAME} bytes")));
    }
    Ok(())
}

fn check_key(key: &VerifierKey) -> Ruling {
    if key.is_cosigner() {
        let reason = format!("{:?} is a cosigner's key, and cannot sign transactions", key.name());
        return refuse(INVALID_RECORD, key.name(), reason);
    }
    Ok(())
}
