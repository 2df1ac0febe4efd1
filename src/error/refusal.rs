use std::fmt::{self, Display};

use super::code::{self, Code, Conclusion};
use super::place::Place;

/// The reason that a rule gives for turning a transaction down.
///
/// ```
/// use sealbook::{Code, Conclusion, Refusal};
///
/// const OVERDRAWN: Code = Code::new("overdrawn", Conclusion::No, "The account would fall below zero.");
/// let refusal = Refusal::new("savings has 5, and 6 are asked for").with_code(OVERDRAWN).about("savings");
/// assert_eq!(sealbook::Error::from(refusal).code(), OVERDRAWN);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
// Boxed, so that the result of a rule that admits stays small.
pub struct Refusal {
    details: Box<Parts>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Parts {
    reason: String,
    code: Code,
    place: Place,
}

impl Refusal {
    /// A refusal for `reason`, which should name the rule and the values that break it.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { details: Box::new(Parts { reason: reason.into(), code: code::REFUSED, place: Place::default() }) }
    }

    /// For a value that no state would admit, such as a name past its limit. It becomes
    /// [`Error::Invalid`](crate::Error::Invalid), where any other refusal becomes
    /// [`Error::Refused`](crate::Error::Refused).
    pub fn malformed(reason: impl Into<String>) -> Self {
        Self::new(reason).with_code(code::INVALID_INPUT)
    }

    /// Names the rule, for programs. Without this, the code is `refused`.
    #[must_use]
    pub fn with_code(mut self, code: Code) -> Self {
        self.details.code = code;
        self
    }

    /// Names what is refused, or what stands in its way.
    #[must_use]
    pub fn about(mut self, id: impl Display) -> Self {
        self.details.place = Place::about(id);
        self
    }

    /// The code of the rule.
    pub fn code(&self) -> Code {
        self.details.code
    }

    pub(super) fn place(&self) -> &Place {
        &self.details.place
    }

    pub(super) fn is_malformed(&self) -> bool {
        self.details.code.conclusion() == Conclusion::BadInput
    }
}

impl Code {
    /// A refusal with this code.
    pub fn refusal(self, reason: impl Into<String>) -> Refusal {
        Refusal::new(reason).with_code(self)
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.details.reason)
    }
}

impl std::error::Error for Refusal {}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}
