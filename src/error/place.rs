use std::fmt::Display;

use serde::Serialize;

/// Where an error happened. It has only the parts that apply.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file or directory. One of a ledger's own is relative to the ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Bytes from the start of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The line, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The name or id of what the error is about, such as an experiment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

impl Place {
    pub(crate) fn in_file(file: impl Display) -> Self {
        Self { file: Some(file.to_string()), ..Self::default() }
    }

    pub(crate) fn about(id: impl Display) -> Self {
        Self { id: Some(id.to_string()), ..Self::default() }
    }
}
