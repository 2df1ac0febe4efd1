use std::io;

use super::{Code, Conclusion, Error, Finding, Place, code};

/// An error as a server has told it.
#[derive(Debug, Clone)]
pub(crate) struct Relayed {
    pub code: Code,
    pub message: String,
    pub place: Place,
}

impl From<Error> for Relayed {
    fn from(error: Error) -> Self {
        Self { code: error.code(), message: error.to_string(), place: error.place() }
    }
}

impl From<Relayed> for Error {
    fn from(Relayed { code, message, place }: Relayed) -> Self {
        // The variant puts its own first words back.
        let cause = message.split_once(": ").map_or(message.as_str(), |(_, cause)| cause);
        let finding = || Finding::new(place.file.clone().unwrap_or_default(), place.offset.unwrap_or_default(), cause);
        let on_server = |kind| Error::io("be served by", "the server", io::Error::new(kind, message.clone()));
        match code {
            code::DAMAGED => Self::Damaged(finding()),
            code::INCONSISTENT => Self::Inconsistent(finding()),
            code::NEEDS_UPGRADE => Self::NeedsUpgrade(finding()),
            code::STORAGE_FULL => on_server(io::ErrorKind::StorageFull),
            code::OUTCOME_UNKNOWN => Self::OutcomeUnknown(on_server(io::ErrorKind::Other).into()),
            _ if code.conclusion() == Conclusion::BadInput => Self::Invalid(message),
            _ if code.conclusion() == Conclusion::No => {
                let refusal = code.refusal(message.strip_prefix("refused: ").unwrap_or(&message));
                Self::Refused(place.id.iter().fold(refusal, |refusal, id| refusal.about(id)))
            }
            _ => on_server(io::ErrorKind::Other),
        }
    }
}
