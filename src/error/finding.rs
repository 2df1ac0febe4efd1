use std::fmt;

use serde::Serialize;

/// Something noticed at a place in a ledger's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The file, relative to the ledger's directory.
    pub file: String,
    /// Bytes from the start of the file.
    pub offset: u64,
    /// What was noticed.
    pub message: String,
}

impl Finding {
    pub(crate) fn new(file: impl Into<String>, offset: u64, message: impl fmt::Display) -> Self {
        Self { file: file.into(), offset, message: message.to_string() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {}: {}", self.file, self.offset, self.message)
    }
}
