//! The codes of this domain's refusals.

crate::domain::codes! {
    /// No experiment of that name is committed.
    EXPERIMENT_NOT_COMMITTED = "experiment_not_committed",
    /// The experiment is committed to another plan or claim, and that cannot change.
    EXPERIMENT_COMMITTED = "experiment_committed",
    /// The experiment is closed, and takes no more evidence.
    EXPERIMENT_CLOSED = "experiment_closed",
    /// A result is for an assignment that the plan does not have.
    UNDECLARED_ASSIGNMENT = "undeclared_assignment",
    /// The claim allows one attempt at an assignment, and this would be a second.
    REPEATED_ATTEMPT = "repeated_attempt",
    /// A score is worse than the committed worst value.
    WORSE_THAN_WORST = "worse_than_worst",
    /// A score or a metric lies outside its committed range.
    OUT_OF_RANGE = "out_of_range",
    /// The evidence names another subject than the plan.
    OTHER_SUBJECT = "other_subject",
    /// The plan requires each attempt to be started first, and this one was not.
    NOT_STARTED = "not_started",
    /// The experiment was committed with no terms, as the first format does, so it takes only files.
    NO_TERMS = "no_terms",
    /// The results contradict what was committed in some other way.
    INVALID_EVIDENCE = "invalid_evidence",
    /// The experiment has no private field of that group or assignment.
    NO_PRIVATE_FIELD = "no_private_field",
}
