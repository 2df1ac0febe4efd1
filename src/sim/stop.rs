//! How a check ends early.

use crate::Error;

/// Why a piece of a trial ended early.
pub(super) enum Stop {
    /// The engine gave an error, which only a fault can excuse.
    Failed(Error),
    Violation(String),
}

pub(super) type Check<T = ()> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::sim::stop::Stop::Violation(format!($($message)+)));
        }
    };
}
pub(super) use ensure;
