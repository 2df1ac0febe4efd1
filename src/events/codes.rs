//! The codes of this domain's refusals.

crate::domain::codes! {
    /// The stream does not hold as many events as `expected_version` says.
    WRONG_EXPECTED_VERSION = "wrong_expected_version",
}
