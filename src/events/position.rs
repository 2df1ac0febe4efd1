use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Result};

const WHOLE: u32 = u32::MAX;

/// A point in the order of events. `17:2` is the second event of transaction 17, and `17` is the end of that transaction.
///
/// ```
/// use sealbook::events::Position;
///
/// assert!("17:2".parse::<Position>()? < Position::from(17));
/// assert_eq!(Position::new(17, 2).seq(), 17);
/// # Ok::<(), sealbook::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    seq: u64,
    event: u32,
}

impl Position {
    /// No event comes before it.
    pub(super) const START: Self = Self::new(0, 0);
    pub(super) const END: Self = Self::new(u64::MAX, WHOLE);

    /// That of an event of transaction `seq`, counted from 1.
    pub const fn new(seq: u64, event: u32) -> Self {
        Self { seq, event }
    }

    /// The sequence number of its transaction.
    pub fn seq(self) -> u64 {
        self.seq
    }

    /// Which event of its transaction it is, unless it is the end of that.
    pub fn event(self) -> Option<u32> {
        Some(self.event).filter(|&event| event != WHOLE)
    }

    /// The point just before its event.
    pub(super) fn just_before(self) -> Self {
        Self::new(self.seq, self.event.saturating_sub(1))
    }
}

/// The end of the transaction with this sequence number.
impl From<u64> for Position {
    fn from(seq: u64) -> Self {
        Self::new(seq, WHOLE)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.event() {
            Some(event) => write!(f, "{}:{event}", self.seq),
            None => write!(f, "{}", self.seq),
        }
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.split_once(':') {
            Some((seq, event)) => seq.parse().and_then(|seq| Ok(Self::new(seq, event.parse()?))),
            None => text.parse::<u64>().map(Self::from),
        };
        parsed.map_err(|_| Error::invalid(format_args!("{text:?} is not a position, such as 17 or 17:2")))
    }
}

/// In JSON the end of a transaction is a number, and an event's position is a string.
impl Serialize for Position {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.event() {
            _ if !to.is_human_readable() => (self.seq, self.event).serialize(to),
            Some(_) => to.collect_str(self),
            None => to.serialize_u64(self.seq),
        }
    }
}

impl<'de> Deserialize<'de> for Position {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a position, such as 17 or \"17:2\"")]
        enum Written {
            Seq(u64),
            Text(String),
        }
        if !from.is_human_readable() {
            return Deserialize::deserialize(from).map(|(seq, event)| Self::new(seq, event));
        }
        match Written::deserialize(from)? {
            Written::Seq(seq) => Ok(seq.into()),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }
}

/// The positions that lie after one, up to and including another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub after: Position,
    pub up_to: Position,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forwards,
    Backwards,
}

impl Window {
    pub const ALL: Self = Self { after: Position::START, up_to: Position::END };

    pub fn contains(self, position: Position) -> bool {
        self.after < position && position <= self.up_to
    }

    /// What is left once a reader has come to an event, which stays in.
    pub fn starting_at(self, event: Position, direction: Direction) -> Self {
        match direction {
            Direction::Forwards => Self { after: event.just_before(), ..self },
            Direction::Backwards => Self { up_to: event, ..self },
        }
    }

    /// What is left once a reader has passed an event.
    pub fn past(self, event: Position, direction: Direction) -> Self {
        match direction {
            Direction::Forwards => Self { after: event, ..self },
            Direction::Backwards => Self { up_to: event.just_before(), ..self },
        }
    }
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::Forwards => Self::Backwards,
            Self::Backwards => Self::Forwards,
        }
    }
}
