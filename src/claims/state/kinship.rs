//! Which experiments share assignments, without reading every plan.
//!
//! A plan that is nearly the same as a recent one joins its *line*, and is kept here only as the difference. So ten
//! years of nightlies cost one comparison of whole plans, and a few ids a night.

use std::collections::{BTreeMap, HashSet};

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use crate::Subjects;
use crate::claims::{Manifest, Related};

/// A new plan is compared with the latest of this many lines.
const RECENT_LINES: usize = 8;
/// A plan that differs by more ids than this starts a line.
const MOST_DIFFERENCES: usize = 256;
const MEMBERS_IN_A_LIST: u64 = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Kinship {
    count: u64,
    /// Every experiment, oldest first, in numbered lists.
    lists: Subjects<u64, List>,
    /// The most recent first.
    recent: Vec<Line>,
}

/// Every verdict reads every list, so all the words of one are in one string.
#[derive(Debug, Default, Serialize, Deserialize)]
struct List {
    members: Vec<Member>,
    /// For each member, its name and then the ids that its `plan` speaks of.
    words: String,
    word_lengths: Vec<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Member {
    /// The place of its line's first member.
    line: u64,
    plan: Plan,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Plan {
    /// The first of its line. Its least and its greatest id follow.
    First,
    /// So many ids follow, by which it differs from the one before it in its line.
    Next { added: usize, removed: usize },
}

#[derive(Debug, Serialize, Deserialize)]
struct Line {
    number: u64,
    latest: String,
    assignments: usize,
}

impl List {
    fn push<'a>(&mut self, member: Member, words: impl Iterator<Item = &'a str>) {
        self.members.push(member);
        for word in words {
            self.words.push_str(word);
            self.word_lengths.push(word.len());
        }
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.word_lengths.iter().scan(self.words.as_str(), |rest, &len| {
            let word;
            (word, *rest) = rest.split_at_checked(len)?;
            Some(word)
        })
    }
}

impl Kinship {
    /// `plan_of` gives the plan of an earlier experiment.
    pub fn add<'a>(&mut self, new: &'a Manifest, plan_of: impl Fn(&str) -> Option<&'a Manifest>) {
        let ids = new.ids();
        let most = MOST_DIFFERENCES.min(ids.len() / 2);
        let mut near = self.recent.iter().enumerate().filter(|(_, line)| line.assignments.abs_diff(ids.len()) <= most);
        let joined = near.find_map(|(place, line)| Some((place, difference(plan_of(&line.latest)?, new, most)?)));
        let (line, (plan, spoken_of)) = match joined {
            Some((place, difference)) => (self.recent.remove(place).number, difference),
            None => (self.count, (Plan::First, ids.iter().take(1).chain(ids.iter().next_back()).collect())),
        };
        self.recent.truncate(RECENT_LINES - 1);
        self.recent.insert(0, Line { number: line, latest: new.experiment().into(), assignments: ids.len() });
        let words = std::iter::once(new.experiment()).chain(spoken_of);
        self.lists.update(self.count / MEMBERS_IN_A_LIST, |list| list.push(Member { line, plan }, words));
        self.count += 1;
    }

    /// The other experiments that share assignments with `one`, by name. `shared_with` counts them for one experiment.
    pub fn related_to(&self, one: &Manifest, shared_with: impl Fn(&str) -> u64) -> Vec<Related> {
        let own = OwnIds::of(one, self.count);
        let mut shared_by_line = BTreeMap::new();
        let mut related = Vec::new();
        self.lists.map_each(|_, list| {
            let mut words = list.words();
            for &Member { line, plan } in &list.members {
                let name = words.next().unwrap_or_default();
                let shared: &mut u64 = shared_by_line.entry(line).or_default();
                *shared = match plan {
                    Plan::First if !own.has_any_between(words.next(), words.next()) => 0,
                    Plan::First if name == one.experiment() => one.ids().len() as u64,
                    Plan::First => shared_with(name),
                    Plan::Next { added, removed } => {
                        let gained = own.count_among(words.by_ref().take(added));
                        (*shared + gained).saturating_sub(own.count_among(words.by_ref().take(removed)))
                    }
                };
                if *shared > 0 && name != one.experiment() {
                    related.push(Related { experiment: name.into(), shared: *shared });
                }
            }
        });
        related.sort_by(|first, second| first.experiment.cmp(&second.experiment));
        related
    }
}

/// How two plans differ, with the ids. `None` if those are more than `most`.
fn difference<'a>(old: &'a Manifest, new: &'a Manifest, most: usize) -> Option<(Plan, Vec<&'a str>)> {
    let mut ids = Vec::from_iter(new.not_in(old).take(most + 1));
    let added = ids.len();
    ids.extend(old.not_in(new).take(most + 1));
    (ids.len() <= most).then(|| (Plan::Next { added, removed: ids.len() - added }, ids))
}

/// One plan's ids, to look others up in.
struct OwnIds<'a> {
    plan: &'a Manifest,
    /// Made only if there will be enough lookups to pay for it.
    hashed: Option<HashSet<&'a str, RandomState>>,
}

impl<'a> OwnIds<'a> {
    fn of(plan: &'a Manifest, experiments: u64) -> Self {
        let ids = plan.ids();
        Self { plan, hashed: (experiments > ids.len() as u64 / 4).then(|| ids.iter().collect()) }
    }

    fn count_among<'b>(&self, ids: impl Iterator<Item = &'b str>) -> u64 {
        let is_own =
            |id: &&str| self.hashed.as_ref().map_or_else(|| self.plan.index_of(id).is_some(), |all| all.contains(id));
        ids.filter(is_own).count() as u64
    }

    fn has_any_between(&self, least: Option<&str>, greatest: Option<&str>) -> bool {
        let ids = self.plan.ids();
        ids.get(ids.first_from(least.unwrap_or_default())).is_some_and(|id| Some(id) <= greatest)
    }
}
