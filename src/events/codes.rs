//! The codes of this domain's refusals.

crate::domain::codes! {
    /// The stream does not hold as many events as `expected_version` says.
    WRONG_EXPECTED_VERSION = "wrong_expected_version",
    /// An event that the condition rules out came after its position. Read again, and decide again.
    CONDITION_FAILED = "condition_failed",
    /// The consumer has handled these events already.
    CONSUMER_AHEAD = "consumer_ahead",
}
