//! What is added to an experiment: attempts, the files that they came from, and their private fields.

pub(super) mod attempt;
pub(super) mod details;
pub(super) mod private;
