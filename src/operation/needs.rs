use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::domain::require;
use crate::error::code::NOT_AUTHORISED;

/// The least that a caller must be trusted with. A later one includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// May see the log.
    Read,
    /// May add to it.
    Write,
    /// May see private material, and change who writes and what is in force.
    Admin,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }

    /// Refuses `what` to a caller with this role, unless that includes the one that is needed.
    pub(crate) fn check(self, needed: Self, what: &str) -> Result<(), Refusal> {
        let (has, needs) = (self.name(), needed.name());
        require!(self >= needed, NOT_AUTHORISED, about needs, "{what} needs the role {needs}, and this token has {has}");
        Ok(())
    }
}

/// What an operation asks of whoever offers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Needs {
    /// Whether it may change a ledger or a mirror.
    pub writes: bool,
    /// The role that its caller needs.
    pub role: Role,
    /// Whether it runs a user's program.
    pub runs_program: bool,
    /// Whether it belongs on its caller's own machine, because it uses a path, a secret key or an object store.
    pub local: bool,
}

impl Needs {
    pub(crate) const READ: Self = Self { writes: false, role: Role::Read, runs_program: false, local: false };
    pub(crate) const WRITE: Self = Self { writes: true, role: Role::Write, ..Self::READ };

    pub(crate) const fn by_admin(self) -> Self {
        Self { role: Role::Admin, ..self }
    }

    pub(crate) const fn locally(self) -> Self {
        Self { local: true, ..self }
    }

    pub(crate) const fn running_a_program(self) -> Self {
        Self { runs_program: true, ..self.locally() }
    }
}
