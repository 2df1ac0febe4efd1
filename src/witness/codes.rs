//! The codes of this domain's refusals.

crate::domain::codes! {
    /// The property's classes, subject files or evaluator do not fit together.
    INVALID_PROPERTY = "invalid_property",
    /// The instance neither has the name of the witness's property nor names it as its predecessor.
    NOT_A_SUCCESSOR = "not_a_successor",
    /// The instance cannot confirm the witness: it shares code with the first evaluator, or lacks the class.
    NOT_INDEPENDENT = "not_independent",
}
