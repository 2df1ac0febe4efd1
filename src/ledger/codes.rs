//! The codes of this part's refusals.

crate::error::code::codes! {}
