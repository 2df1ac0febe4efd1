use std::any::Any;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::checksum::Checksum;
use super::index::Index;
use super::postings::Posting;
use super::streams::Streams;
use crate::domain::{StateSummary, check_name, encoded, limit, quoted, require};
use crate::events::codes::{CONDITION_FAILED, CONSUMER_AHEAD};
use crate::events::position::{Direction, Window};
use crate::events::query::check_names;
use crate::events::{Condition, ConsumerPosition, Event, Position, Query, TaggedEvent};
use crate::{Capability, Context, Reducer, Refusal, Subjects};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Events {
    pub(in crate::events) streams: Streams,
    pub(in crate::events) consumers: Subjects<String, Position>,
    /// A plain event is in no list of the index, and only a query for all events matches it.
    pub(in crate::events) index: Index,
    last_event: Option<Position>,
}

/// The larger ones are boxed, since a bulk load moves millions of plain events.
pub(crate) enum EventRecord {
    Plain(Event),
    Tagged(Box<TaggedEvent>),
    Condition(Condition),
    Consumer(Box<ConsumerPosition>),
}

pub(crate) struct Admitted {
    records: Vec<EventRecord>,
    seq: u64,
    checksum: Checksum,
}

impl Reducer for Events {
    const NAME: &'static str = Streams::NAME;
    type Record = EventRecord;
    type Change = Admitted;

    fn capabilities() -> Vec<Capability<EventRecord>> {
        let second = Capability::version(2).record::<Event>().record::<TaggedEvent>();
        vec![Capability::version(1).record::<Event>(), second.record::<Condition>().record::<ConsumerPosition>()]
    }

    fn check(&self, records: Vec<EventRecord>, context: &Context<'_>) -> Result<Admitted, Refusal> {
        records.iter().try_for_each(EventRecord::check_limits)?;
        Query::check_all(records.iter().filter_map(EventRecord::query))?;
        self.streams.check_additions(records.iter().filter_map(EventRecord::addition))?;
        let mut moved = BTreeMap::new();
        for record in &records {
            match record {
                EventRecord::Plain(_) | EventRecord::Tagged(_) => {}
                EventRecord::Condition(condition) => self.check_condition(condition)?,
                EventRecord::Consumer(new) => {
                    let moved_before = moved.insert(&new.consumer, new.position);
                    check_move(moved_before.or_else(|| self.consumers.get(&new.consumer).copied()), new)?;
                }
            }
        }
        Ok(Admitted { records, seq: context.seq, checksum: Checksum::new(context.time, context.authority) })
    }

    fn apply(&mut self, Admitted { records, seq, checksum }: Admitted) {
        let mut events = 0;
        for record in records {
            events += u32::from(record.addition().is_some());
            match record {
                EventRecord::Plain(event) => self.streams.add(event.stream, &event.body.into()),
                EventRecord::Tagged(event) => {
                    let checksum = checksum.of(&encoded(&event));
                    let posting = Posting { position: Position::new(seq, events), checksum };
                    self.streams.add(event.stream, &event.body);
                    self.index.add(posting, event.event_type, event.tags);
                }
                EventRecord::Condition(_) => {}
                EventRecord::Consumer(new) => self.consumers.insert(new.consumer, new.position),
            }
        }
        if events > 0 {
            self.last_event = Some(Position::new(seq, events));
        }
    }

    /// With no consumers, it is the state of `events/1`.
    fn summary(&self) -> impl Serialize {
        if self.consumers.is_empty() {
            StateSummary::First(&self.streams)
        } else {
            StateSummary::Both(&self.streams, &self.consumers)
        }
    }

    fn __predecessor(&self) -> Option<&dyn Any> {
        Some(&self.streams)
    }
}

impl Events {
    fn check_condition(&self, Condition { fail_if, after }: &Condition) -> Result<(), Refusal> {
        let window = Window { after: after.unwrap_or(Position::START), ..Window::ALL };
        let conflict = if fail_if.matches_everything() {
            self.last_event.filter(|&last| window.contains(last))
        } else {
            self.index.find(fail_if, window, Direction::Forwards, 1).pop().map(|posting| posting.position)
        };
        let Some(conflict) = conflict else { return Ok(()) };
        let seq = conflict.seq();
        let since = after.map(|after| format!(", and comes after {after}")).unwrap_or_default();
        let reason = format!("the condition fails: the event at {conflict}, in transaction {seq}, matches it{since}");
        Err(CONDITION_FAILED.refusal(reason).about(conflict))
    }
}

fn check_move(reached: Option<Position>, new: &ConsumerPosition) -> Result<(), Refusal> {
    let Some(reached) = reached else { return Ok(()) };
    let ConsumerPosition { consumer, position, previous } = new;
    require!(
        reached < *position && previous.is_none_or(|previous| reached <= previous), CONSUMER_AHEAD, about consumer,
        "the consumer {} is at {reached} already, so it has handled events that this move to {position} covers",
        quoted(consumer)
    );
    Ok(())
}

impl EventRecord {
    /// The stream and the expected version, if it is an event.
    fn addition(&self) -> Option<(&str, Option<u64>)> {
        match self {
            Self::Plain(event) => Some((&event.stream, event.expected_version)),
            Self::Tagged(event) => Some((&event.stream, event.expected_version)),
            Self::Condition(_) | Self::Consumer(_) => None,
        }
    }

    fn query(&self) -> Option<&Query> {
        if let Self::Condition(condition) = self { Some(&condition.fail_if) } else { None }
    }

    fn check_limits(&self) -> Result<(), Refusal> {
        match self {
            Self::Plain(_) | Self::Condition(_) => Ok(()),
            Self::Tagged(event) => {
                let (count, most) = (event.tags.len(), TaggedEvent::MOST_TAGS);
                limit!(count <= most, "an event has at most {most} tags, and this one has {count}");
                check_names(event.event_type.as_slice(), &event.tags)
            }
            Self::Consumer(new) => check_name("a consumer's name", &new.consumer),
        }
    }
}

impl From<Event> for EventRecord {
    fn from(event: Event) -> Self {
        Self::Plain(event)
    }
}

impl From<TaggedEvent> for EventRecord {
    fn from(event: TaggedEvent) -> Self {
        Self::Tagged(event.into())
    }
}

impl From<Condition> for EventRecord {
    fn from(condition: Condition) -> Self {
        Self::Condition(condition)
    }
}

impl From<ConsumerPosition> for EventRecord {
    fn from(position: ConsumerPosition) -> Self {
        Self::Consumer(position.into())
    }
}
