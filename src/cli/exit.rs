//! How a command ends.

pub type Outcome = crate::operation::Outcome<crate::Conclusion>;
