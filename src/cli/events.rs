use clap::Args;

use super::access::Reading;
use super::exit::Outcome;
use super::output::{Output, Text, count};
use crate::events::ops::Find;
use crate::events::{Content, FoundEvent, Position, Query};
use crate::operation::from_json;

/// Print the events that match a query
///
/// Each has a position, such as 17:2 for the second event of transaction 17. Where a position is asked for, 17
/// means that whole transaction.
#[derive(Args)]
#[command(after_help = r#"Examples:
  sealbook events run --tag course:1 --type Enrolled --type Left
  sealbook events run --query '[{"tags": ["course:1"]}, {"tags": ["student:7"]}]' --json
  sealbook events run --tag course:1 --backwards --limit 1
  sealbook events run --type Enrolled --consumer mailer --follow"#)]
pub struct Events {
    #[command(flatten)]
    reading: Reading,
    /// Only events of this type; repeat it for any of several
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// Only events with this tag; repeat it for those that have them all
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only events that match one of these items, each with `types` and `tags`
    #[arg(long, value_name = "JSON", value_parser = from_json::<Query>, conflicts_with_all = ["types", "tags"])]
    query: Option<Query>,
    /// Only events of this stream
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Only events after this position
    #[arg(long, value_name = "POSITION")]
    after: Option<Position>,
    /// Only events after the position that this consumer has committed
    #[arg(long, value_name = "NAME", conflicts_with = "after")]
    consumer: Option<String>,
    /// Only events before this position
    #[arg(long, value_name = "POSITION")]
    before: Option<Position>,
    /// The newest first
    #[arg(long)]
    backwards: bool,
    /// Stop after so many
    #[arg(long, value_name = "COUNT")]
    limit: Option<u64>,
    /// Keep printing events as they become durable
    #[arg(long, conflicts_with_all = ["before", "backwards"])]
    follow: bool,
}

impl Events {
    pub fn run(self, out: &mut Output) -> Outcome {
        let Self { reading, types, tags, query, stream, after, consumer, before, backwards, limit, follow } = self;
        let query = query.or_else(|| Some(Query::tagged(tags).of_types(types)));
        let request = Find { query, stream, after, consumer, before, backwards, limit, follow };
        out.answers(&reading.caller(), request, describe)
    }
}

fn describe(event: &FoundEvent, text: &mut Text) {
    let FoundEvent { position, stream, event_type, tags, body, .. } = event;
    let event_type = event_type.as_deref().unwrap_or("-");
    let body = match body {
        Content::Json(json) => json.as_str().replace(['\n', '\r'], " "),
        Content::Bytes(bytes) => format!("({})", count(bytes.len() as u64, "byte")),
    };
    text.line(format_args!("{position}  {stream}  {event_type}  [{}]  {body}", tags.join(", ")));
}
