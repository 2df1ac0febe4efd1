//! A result file, between being read and being imported.

pub(super) mod file;
mod fit;
pub(super) mod origin;
pub(super) mod rows;
