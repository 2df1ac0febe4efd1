//! How a command ends.

use crate::Conclusion;

pub type Outcome = crate::operation::Outcome<Conclusion>;

/// The numbers are a contract with scripts.
pub fn code(conclusion: Conclusion) -> u8 {
    match conclusion {
        Conclusion::Yes => 0,
        Conclusion::No => 1,
        Conclusion::BadInput => 2,
        Conclusion::Inconclusive => 3,
        Conclusion::CouldNotAct => 4,
    }
}
