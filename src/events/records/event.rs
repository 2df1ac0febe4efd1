use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::Record;
use crate::events::Body;

/// A JSON body, added to the end of a stream.
///
/// ```
/// use sealbook::events::{Body, Event};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// let first = Event::new("runs", Body::of(&"started")?).expecting(0);
/// ledger.commit(&first)?;
/// assert_eq!(ledger.commit(&first).unwrap_err().code().name(), "wrong_expected_version");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `stream` and `body`")]
#[non_exhaustive]
pub struct Event {
    /// The stream's name: 1 to [`LONGEST_STREAM`](Self::LONGEST_STREAM) bytes, compared exactly.
    pub stream: String,
    /// The body.
    pub body: Body,
    /// If set, the event is refused unless the stream holds exactly this many events.
    pub expected_version: Option<u64>,
}

impl Event {
    /// The most bytes in a stream's name.
    pub const LONGEST_STREAM: usize = 1024;

    /// An event that is accepted at any version of its stream.
    pub fn new(stream: impl Into<String>, body: Body) -> Self {
        Self { stream: stream.into(), body, expected_version: None }
    }

    /// Accepts the event only if its stream holds exactly `version` events.
    #[must_use]
    pub fn expecting(self, version: u64) -> Self {
        Self { expected_version: Some(version), ..self }
    }
}

impl Record for Event {
    const KIND: u32 = 32;
    const NAME: &'static str = "event";
    const TOPIC: Option<fn(&Self) -> &str> = Some(|event| &event.stream);
}

/// By hand, so that JSON comes back as it was given, with no `expected_version` of null.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let with_version = self.expected_version.is_some() || !to.is_human_readable();
        let mut fields = to.serialize_struct("Event", 2 + usize::from(with_version))?;
        fields.serialize_field("stream", &self.stream)?;
        fields.serialize_field("body", &self.body)?;
        if with_version {
            fields.serialize_field("expected_version", &self.expected_version)?;
        }
        fields.end()
    }
}
