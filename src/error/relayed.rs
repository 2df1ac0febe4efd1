use std::io;

use super::{Code, Conclusion, Error, Finding, Place, code};

/// An error as a server has told it, or one in reaching that server.
#[derive(Debug, Clone)]
pub(crate) struct Relayed {
    pub code: Code,
    pub message: String,
    pub place: Box<Place>,
    /// The error itself, if it arose on this side.
    pub own: Option<Box<Error>>,
}

impl From<Error> for Relayed {
    fn from(error: Error) -> Self {
        Self { code: error.code(), message: error.to_string(), place: error.place().into(), own: Some(error.into()) }
    }
}

impl From<Relayed> for Error {
    fn from(Relayed { code, message, place, own }: Relayed) -> Self {
        if let Some(own) = own {
            return *own;
        }
        // The variant puts its own first words back.
        let cause = message.split_once(": ").map_or(message.as_str(), |(_, cause)| cause);
        let finding = || Finding::new(place.file.clone().unwrap_or_default(), place.offset.unwrap_or_default(), cause);
        let failed_with = |kind| Error::io("finish", "the request", io::Error::new(kind, message.clone()));
        match code {
            code::DAMAGED => Self::Damaged(finding()),
            code::INCONSISTENT => Self::Inconsistent(finding()),
            code::NEEDS_UPGRADE => Self::NeedsUpgrade(finding()),
            code::STORAGE_FULL => failed_with(io::ErrorKind::StorageFull),
            code::OUTCOME_UNKNOWN => Self::OutcomeUnknown(failed_with(io::ErrorKind::Other).into()),
            _ if code.conclusion() == Conclusion::BadInput => Self::Invalid(message),
            _ if code.conclusion() == Conclusion::No => {
                let refusal = code.refusal(message.strip_prefix("refused: ").unwrap_or(&message));
                Self::Refused(place.id.iter().fold(refusal, |refusal, id| refusal.about(id)))
            }
            _ => failed_with(io::ErrorKind::Other),
        }
    }
}
