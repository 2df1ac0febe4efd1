use std::fmt::{self, Display};

use serde::Serialize;

use crate::error::{Relayed, code};
use crate::{Code, Conclusion, Error, Place, Refusal};

/// Why an operation gave no answer. Serialised, it is what `--json` prints under `error`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Failure(Box<Parts>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Parts {
    code: Code,
    message: String,
    #[serde(flatten)]
    place: Place,
}

impl Failure {
    /// What kind of failure it is. It is finer than [`Error::code`] for bad input.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// Where it happened, as far as that is known.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    pub(crate) fn new(code: Code, message: impl Display, place: Place) -> Self {
        Self(Box::new(Parts { code, message: message.to_string(), place }))
    }

    /// For arguments or fields that do not go together.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self::new(code::USAGE, message, Place::default())
    }

    pub(crate) fn not_found(id: impl Display, message: impl Display) -> Self {
        Self::new(code::NOT_FOUND, message, Place::about(id))
    }

    /// For a file that cannot be had at all. `message` names it.
    pub(crate) fn invalid_file(name: impl Display, message: impl Display) -> Self {
        Self::new(code::INVALID_FILE, message, Place::in_file(name))
    }

    /// Blames bad input on a file, whose name then starts the message. Any other failure stays as it is.
    pub(crate) fn in_file(self, name: &str) -> Self {
        if self.code().conclusion() != Conclusion::BadInput {
            return self;
        }
        let message = &self.0.message;
        let cause = message.strip_prefix(name).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(message);
        let place = Place { line: line_in(cause), ..Place::in_file(name) };
        Self::new(code::INVALID_FILE, format_args!("{name}: {cause}"), place)
    }
}

/// Parsers give their place only in words: ours before the cause, and serde's after it.
fn line_in(cause: &str) -> Option<u64> {
    let after_serdes = || cause.rsplit_once(" at line ").map(|(_, rest)| rest).filter(|rest| rest.contains(" column "));
    let number = cause.strip_prefix("line ").or_else(after_serdes)?;
    number.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.code(), &error, error.place())
    }
}

impl From<Relayed> for Failure {
    fn from(Relayed { code, message, place, .. }: Relayed) -> Self {
        Self::new(code, message, *place)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Error::from(refusal).into()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Failure {}

/// For a lookup whose [`Error::Invalid`] can only mean that there is no such thing.
pub(crate) trait OrNotFound<T> {
    fn or_not_found(self, id: impl Display) -> Result<T, Failure>;
}

impl<T> OrNotFound<T> for crate::Result<T> {
    fn or_not_found(self, id: impl Display) -> Result<T, Failure> {
        self.map_err(|error| match error {
            Error::Invalid(message) => Failure::not_found(id, message),
            other => other.into(),
        })
    }
}
