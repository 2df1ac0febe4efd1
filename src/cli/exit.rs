use std::process::ExitCode;

use crate::{Error, Health};

use crate::cli::output;

/// How a command ends. The numbers are a contract with scripts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Yes = 0,
    No = 1,
    BadInput = 2,
    Inconclusive = 3,
    CouldNotAct = 4,
}

pub type Outcome = crate::Result<Exit>;

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Refused(_) | Error::Damaged(_) | Error::Inconsistent(_) | Error::Occupied { .. } => Self::No,
            Error::Invalid(_) | Error::NotALedger { .. } => Self::BadInput,
            Error::HistoryChanged { .. } => Self::No,
            Error::Unconfirmed { .. } | Error::Unavailable { .. } => Self::Inconclusive,
            _ => Self::CouldNotAct,
        }
    }
}

impl From<Health> for Exit {
    fn from(health: Health) -> Self {
        match health {
            Health::Ok | Health::TornTail => Self::Yes,
            Health::NeedsUpgrade => Self::Inconclusive,
            _ => Self::No,
        }
    }
}

pub fn conclude(outcome: Outcome) -> ExitCode {
    let exit = outcome.unwrap_or_else(|error| {
        output::complain(&error);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}
