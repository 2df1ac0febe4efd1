//! The reminder projection, and exact activation.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use wal_format::Domain;

use super::{Class, Cue, EntityRef, Lifecycle, LifecycleEvent, Query, QueryError, SemanticKind, SemanticRecord};
use crate::domain::{digest_of, names};
use crate::{Digest, Refusal};

const REMINDER: Domain = Domain::new("sealbook reminder");
const PROJECTION: Domain = Domain::new("sealbook reminder projection");

/// Points to a semantic record and its evidence, and holds only metadata.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reminder {
    /// The record.
    pub record_id: String,
    /// A digest of the record and its events, so any change gives a new version.
    pub version: Digest,
    /// What the record is.
    pub kind: SemanticKind,
    /// Where it was learned.
    pub episode_id: String,
    /// How it stands.
    pub class: Class,
    /// Why, with pointers to the evidence.
    pub lifecycle: Lifecycle,
    /// What it is found by.
    pub cues: BTreeSet<Cue>,
    /// What it is about.
    pub entities: BTreeSet<EntityRef>,
}

impl Reminder {
    /// What it counts against a byte budget: the length of its compact JSON.
    pub fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(usize::MAX, |json| json.len())
    }
}

/// One immutable version of all the reminders.
#[derive(Debug)]
pub struct Projection {
    digest: Digest,
    entries: Vec<Arc<Reminder>>,
    /// By cue, the places of its entries, ascending.
    postings: HashMap<Cue, Vec<usize>>,
}

names! {
    /// Whether a query found anything. None of these is evidence that something is false or unknown.
    #[non_exhaustive]
    pub enum Hit {
        /// It found entries.
        Hit = "hit",
        /// This activation found nothing in this version.
        NoHit = "no_hit",
        /// No entry was eligible for this retrieval, so no mechanism ran.
        EmptyEligibility = "empty_eligibility",
        /// Entries were eligible, and the mechanism chose none.
        Abstained = "abstained",
    }
}

/// The answer to a [`Query`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Activation {
    /// `hit` or `no_hit`.
    pub outcome: Hit,
    /// The version that was asked.
    pub projection: Digest,
    /// The entries, by id.
    pub entries: Vec<Arc<Reminder>>,
    /// Whether the limit left some out.
    pub truncated: bool,
}

impl Projection {
    /// Replays each record's history, and compiles the results.
    ///
    /// # Errors
    ///
    /// If a history is illegal, or two records have one id.
    pub fn compile<'a>(
        histories: impl IntoIterator<Item = (&'a SemanticRecord, &'a [LifecycleEvent])>,
    ) -> Result<Self, Refusal> {
        let compile = |(record, events): (&SemanticRecord, &[LifecycleEvent])| {
            let (lifecycle, version) = (Lifecycle::replay(record, events)?, digest_of(&REMINDER, &(record, events)));
            let SemanticRecord { record_id, kind, episode_id, cues, entities, .. } = record.clone();
            Ok(Arc::new(Reminder {
                record_id,
                version,
                kind,
                episode_id,
                class: lifecycle.class(),
                lifecycle,
                cues,
                entities,
            }))
        };
        let mut entries = histories.into_iter().map(compile).collect::<Result<Vec<_>, Refusal>>()?;
        entries.sort_by(|one, other| one.record_id.cmp(&other.record_id));
        if let Some([twice, _]) = entries.array_windows().find(|[one, other]| one.record_id == other.record_id) {
            return Err(format!("two records have the id {:?}", twice.record_id).into());
        }
        let mut postings = HashMap::<Cue, Vec<usize>>::new();
        for (place, entry) in entries.iter().enumerate() {
            for cue in &entry.cues {
                match postings.get_mut(cue) {
                    Some(places) => places.push(place),
                    None => drop(postings.insert(cue.clone(), vec![place])),
                }
            }
        }
        Ok(Self {
            digest: digest_of(&PROJECTION, &Vec::from_iter(entries.iter().map(|it| it.version))),
            entries,
            postings,
        })
    }

    /// Its version.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Every entry, by id.
    pub fn entries(&self) -> &[Arc<Reminder>] {
        &self.entries
    }

    /// The entries that have every cue and one of the classes. It never ranks.
    ///
    /// # Errors
    ///
    /// [`QueryError::OutOfBounds`].
    pub fn activate(&self, query: &Query) -> Result<Activation, QueryError> {
        query.check(1)?;
        let mut found = self.eligible(query).map(|(_, entry)| entry.clone());
        let entries = Vec::from_iter(found.by_ref().take(query.limit));
        let outcome = if entries.is_empty() { Hit::NoHit } else { Hit::Hit };
        Ok(Activation { outcome, projection: self.digest, entries, truncated: found.next().is_some() })
    }

    /// Walks the rarest cue's entries, in order.
    pub(super) fn eligible<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = (usize, &'a Arc<Reminder>)> {
        let mut lists =
            Vec::from_iter(query.cues.iter().map(|cue| self.postings.get(cue).map_or(&[][..], Vec::as_slice)));
        lists.sort_by_key(|list| usize::MAX - list.len());
        let rarest = lists.pop();
        let all = 0..if rarest.is_none() { self.entries.len() } else { 0 };
        let places = rarest.into_iter().flatten().copied().chain(all);
        let with_all_cues =
            places.filter(move |place| lists.iter().rev().all(|list| list.binary_search(place).is_ok()));
        with_all_cues
            .filter_map(|place| Some((place, self.entries.get(place)?)))
            .filter(|(_, it)| query.classes.contains(&it.class))
    }
}
