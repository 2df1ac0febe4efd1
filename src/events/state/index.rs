//! Finding events by their types and tags. Conditions rest on it, so it is exact, and part of the reducer's state.

use serde::{Deserialize, Serialize};

use super::postings::{Posting, Postings};
use crate::Subjects;
use crate::events::position::{Direction, Window};
use crate::events::query::QueryItem;
use crate::events::{Position, Query};

#[derive(Default, Serialize, Deserialize)]
pub(in crate::events) struct Index {
    pub by_tag: Subjects<String, Postings>,
    by_type: Subjects<String, Postings>,
}

impl Index {
    pub fn add(&mut self, posting: Posting, event_type: Option<String>, tags: Vec<String>) {
        if let Some(event_type) = event_type {
            self.by_type.update(event_type, |postings| postings.push(posting));
        }
        for tag in tags {
            self.by_tag.update(tag, |postings| postings.push(posting));
        }
    }

    /// The first `most` events that a reader of the window finds. Each item must have a type or a tag.
    pub fn find(&self, query: &Query, mut window: Window, direction: Direction, most: usize) -> Vec<Posting> {
        let mut found = Vec::new();
        for item in &query.0 {
            // That is how nearly every condition ends.
            if item.tags.iter().any(|tag| self.by_tag.get(tag).is_none_or(|postings| postings.ends_by(window.after))) {
                continue;
            }
            let requirements = self.requirements_of(item);
            let mut rest = window;
            let matches = std::iter::from_fn(|| {
                first_match(&requirements, rest, direction).inspect(|next| rest = rest.past(next.position, direction))
            });
            found.extend(matches.take(most));
            found.sort_by(|one, other| in_order_of_reading(one.position, other.position, direction));
            found.dedup_by_key(|posting| posting.position);
            found.truncate(most);
            // Once there are enough, the other items need look no further than the last of them.
            if let Some(last) = found.last().filter(|_| found.len() == most) {
                window = window.starting_at(last.position, direction.reversed());
            }
        }
        found
    }

    fn requirements_of(&self, item: &QueryItem) -> Vec<Requirement<'_>> {
        let of_tags = item.tags.iter().map(|tag| Requirement(Vec::from_iter(self.by_tag.get(tag))));
        let of_types = || Requirement(item.types.iter().filter_map(|name| self.by_type.get(name)).collect());
        of_tags.chain((!item.types.is_empty()).then(of_types)).collect()
    }
}

/// That an event is in one of these lists.
struct Requirement<'a>(Vec<&'a Postings>);

impl Requirement<'_> {
    fn first_in(&self, window: Window, direction: Direction) -> Option<Posting> {
        let firsts = self.0.iter().filter_map(|postings| postings.first_in(window, direction));
        firsts.min_by(|one, other| in_order_of_reading(one.position, other.position, direction))
    }
}

/// Each requirement in turn skips to the first event that meets it, until all stop at the same one.
fn first_match(requirements: &[Requirement<'_>], mut window: Window, direction: Direction) -> Option<Posting> {
    let mut candidate = None;
    let mut agreeing = 0;
    for requirement in requirements.iter().cycle() {
        let next = requirement.first_in(window, direction)?;
        agreeing = if candidate == Some(next.position) { agreeing + 1 } else { 1 };
        if agreeing == requirements.len() {
            return Some(next);
        }
        candidate = Some(next.position);
        window = window.starting_at(next.position, direction);
    }
    None
}

fn in_order_of_reading(one: Position, other: Position, direction: Direction) -> std::cmp::Ordering {
    match direction {
        Direction::Forwards => one.cmp(&other),
        Direction::Backwards => other.cmp(&one),
    }
}
