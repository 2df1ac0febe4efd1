//! The events that have one tag or one type, in order. The list only grows, so it is a tree whose full parts are
//! written once.

use serde::{Deserialize, Serialize};

use crate::events::Position;
use crate::events::position::{Direction, Window};
use crate::ledger::Apart;

const POSTINGS_IN_A_PART: usize = 128;
/// So many parts of one size become one.
const JOINED_AT_ONCE: usize = 32;

/// Where an event is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::events) struct Posting {
    pub position: Position,
    pub checksum: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::events) struct Postings {
    /// The oldest and largest first.
    parts: Vec<Part>,
    /// Those that come after all the parts.
    rest: Vec<Posting>,
}

#[derive(Serialize, Deserialize)]
struct Part {
    len: u64,
    last: Position,
    postings: Apart<Postings>,
}

impl Postings {
    pub fn push(&mut self, posting: Posting) {
        // An event may have a tag twice.
        if self.rest.last().is_some_and(|last| last.position == posting.position) {
            return;
        }
        if self.rest.len() == POSTINGS_IN_A_PART {
            self.make_part_of_rest();
        }
        self.rest.push(posting);
    }

    fn make_part_of_rest(&mut self) {
        let Some(last) = self.rest.last().map(|posting| posting.position) else { return };
        let mut len = self.rest.len() as u64;
        let mut postings = Self { parts: Vec::new(), rest: std::mem::take(&mut self.rest) };
        loop {
            let larger = self.parts.partition_point(|part| part.len > len);
            self.parts.push(Part { len, last, postings: Apart::new(postings) });
            if self.parts.len() - larger < JOINED_AT_ONCE {
                return;
            }
            len *= JOINED_AT_ONCE as u64;
            postings = Self { parts: self.parts.split_off(larger), rest: Vec::new() };
        }
    }

    /// Whether none lies after a position.
    pub fn ends_by(&self, position: Position) -> bool {
        self.rest.last().is_some_and(|last| last.position <= position)
    }

    /// How many lie at or before a position.
    pub fn count_up_to(&self, position: Position) -> u64 {
        let (passed, others) = self.parts.split_at(self.parts.partition_point(|part| part.last <= position));
        let beyond_those = match others.first() {
            Some(part) => part.postings.count_up_to(position),
            None => self.rest.partition_point(|posting| posting.position <= position) as u64,
        };
        passed.iter().map(|part| part.len).sum::<u64>() + beyond_those
    }

    /// The one that has `earlier` others before it.
    pub fn get(&self, mut earlier: u64) -> Option<Posting> {
        for part in &self.parts {
            if earlier < part.len {
                return part.postings.get(earlier);
            }
            earlier -= part.len;
        }
        self.rest.get(usize::try_from(earlier).ok()?).copied()
    }

    /// The first that a reader of the window comes to.
    pub fn first_in(&self, window: Window, direction: Direction) -> Option<Posting> {
        let earlier = match direction {
            Direction::Forwards => self.count_up_to(window.after),
            Direction::Backwards => self.count_up_to(window.up_to).checked_sub(1)?,
        };
        self.get(earlier).filter(|posting| window.contains(posting.position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_three_levels_counts_and_finds_every_posting() {
        let len = (POSTINGS_IN_A_PART * JOINED_AT_ONCE * (JOINED_AT_ONCE + 1) + 200) as u64;
        let position = |earlier| Position::new(2 * earlier + 1, 1);
        let mut postings = Postings::default();
        (0..len).for_each(|earlier| postings.push(Posting { position: position(earlier), checksum: 0 }));
        assert_eq!(postings.parts.len(), 3);
        for earlier in 0..len {
            assert_eq!(postings.get(earlier).map(|posting| posting.position), Some(position(earlier)));
            assert_eq!(postings.count_up_to(position(earlier)), earlier + 1);
            assert_eq!(postings.count_up_to(Position::from(2 * earlier)), earlier);
        }
        assert!(postings.get(len).is_none());
    }
}
