use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use twox_hash::XxHash64;
use wal_format::payload::{self, PayloadError};

use crate::ledger::panics::unless_it_panics;
use crate::{Error, Result};

/// The first code that is free for a host's record types and transaction kinds.
pub const FIRST_HOST_KIND: u32 = 1024;

/// A type of fact that a ledger stores.
///
/// The stored bytes hold the fields in order, without their names. So once a type is in a ledger,
/// its fields and the order of its enums' variants are fixed: a change needs a new type with the
/// next [`VERSION`](Self::VERSION). A value that could not be read back is refused, which rules
/// out `flatten`, `skip_serializing_if`, tagged or untagged enums, and `serde_json::Value`.
pub trait Record: Serialize + DeserializeOwned + 'static {
    /// The code that is stored. A host's codes start at [`FIRST_HOST_KIND`].
    const KIND: u32;
    /// The name that people see, and the `type` in JSON.
    const NAME: &'static str;
    /// Tells apart the shapes that one kind has had.
    const VERSION: u8 = 1;
    /// Whether stored bytes must be just those that their value encodes to. That refuses a `BTreeSet`
    /// that was stored out of order, and costs an encoding on replay. It cannot suit a `HashSet`.
    const CANONICAL: bool = false;
    /// What a record is about, such as its stream or account, if records are to be found by that.
    /// Indexes keep it, so it is as fixed as the fields.
    /// See [`Entries::about`](crate::Entries::about).
    const TOPIC: Option<fn(&Self) -> &str> = None;
}

/// The records of one transaction that go to one reducer: a `Vec` of its record type.
pub(in crate::ledger) type Inputs = Box<dyn Any + Send>;

/// Reads the [`Record::TOPIC`] from a payload.
pub(in crate::ledger) type TopicOf = fn(&[u8]) -> Option<String>;

/// What the index of topics knows a topic by. Two may share one, so whatever it finds is checked.
pub(in crate::ledger) type TopicId = u64;

/// With no topic, the id stands for records of the type whose topics could not be read.
pub(in crate::ledger) fn topic_id((kind, version): (u32, u8), topic: Option<&str>) -> TopicId {
    let seed = u64::from(kind) << 9 | u64::from(version) << 1 | u64::from(topic.is_some());
    XxHash64::oneshot(seed, topic.unwrap_or_default().as_bytes())
}

/// Adds the record in a payload to a reducer's inputs, and returns its topic if it has one.
type Decode = fn(&[u8], &mut Option<Inputs>) -> Result<Option<TopicId>, PayloadError>;

/// A [`Record`] implementation, as data.
#[derive(Clone, Copy)]
pub(in crate::ledger) struct RecordType {
    pub kind: u32,
    pub version: u8,
    pub name: &'static str,
    pub decode: Decode,
    pub to_json: fn(&[u8]) -> Option<Box<RawValue>>,
    pub from_json: fn(&str, &mut Vec<u8>) -> Result<()>,
    pub topic: Option<TopicOf>,
}

impl RecordType {
    /// `Input` is the type that the reducer takes its records as.
    pub fn of<R: Record, Input: From<R> + Send + 'static>() -> Self {
        Self {
            kind: R::KIND,
            version: R::VERSION,
            name: R::NAME,
            decode: decode::<R, Input>,
            to_json: to_json::<R>,
            from_json: from_json::<R>,
            topic: topic_reader::<R>(),
        }
    }

    pub fn code(&self) -> (u32, u8) {
        (self.kind, self.version)
    }
}

fn decode<R: Record, Input: From<R> + Send + 'static>(
    bytes: &[u8],
    inputs: &mut Option<Inputs>,
) -> Result<Option<TopicId>, PayloadError> {
    let record = payload::decode::<R>(bytes)?;
    if R::CANONICAL {
        let mut again = Vec::new();
        if payload::encode(&record, &mut again).is_err() || again != bytes {
            return Err(serde::de::Error::custom("a set is out of order, or has a repeat"));
        }
    }
    let topic = R::TOPIC.map(|topic_of| topic_id((R::KIND, R::VERSION), unless_it_panics(|| Some(topic_of(&record)))));
    let input = Input::from(record);
    match inputs.as_mut().and_then(|inputs| inputs.downcast_mut::<Vec<Input>>()) {
        Some(inputs) => inputs.push(input),
        None => *inputs = Some(Box::new(vec![input])),
    }
    Ok(topic)
}

fn to_json<R: Record>(bytes: &[u8]) -> Option<Box<RawValue>> {
    unless_it_panics(|| {
        let record = payload::decode::<R>(bytes).ok()?;
        serde_json::value::to_raw_value(&record).ok()
    })
}

fn from_json<R: Record>(json: &str, out: &mut Vec<u8>) -> Result<()> {
    let record: R = serde_json::from_str(json)
        .map_err(|error| Error::invalid(format_args!("the data of `{}` is wrong: {}", R::NAME, json_cause(&error))))?;
    payload::encode(&record, out).map_err(|error| unstorable(R::NAME, &error))
}

/// `None` if records of this type have no topic.
pub(super) fn topic_reader<R: Record>() -> Option<TopicOf> {
    R::TOPIC.is_some().then_some(read_topic::<R>)
}

fn read_topic<R: Record>(bytes: &[u8]) -> Option<String> {
    let topic_of = R::TOPIC?;
    unless_it_panics(|| {
        let record = payload::decode::<R>(bytes).ok()?;
        Some(topic_of(&record).to_owned())
    })
}

pub(in crate::ledger) fn unstorable(name: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::invalid(format_args!("the `{name}` record cannot be stored: {cause}"))
}

/// The error without its position, which would count from the start of a fragment.
pub(crate) fn json_cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}
