//! The reminder projection, and exact activation.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use wal_format::Domain;

use super::{Class, Cue, EntityRef, Lifecycle, LifecycleEvent, Query, QueryError, SemanticKind, SemanticRecord};
use crate::domain::{digest_of, names};
use crate::error::code::ALREADY_EXISTS;
use crate::{Digest, Refusal};

const REMINDER: Domain = Domain::new("sealbook reminder");
const PROJECTION: Domain = Domain::new("sealbook reminder projection");

/// Points to a semantic record and its evidence, and holds only metadata.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
    fn of(record: &SemanticRecord, events: &[LifecycleEvent]) -> Result<Self, Refusal> {
        let lifecycle = Lifecycle::replay(record, events)?;
        Ok(Self {
            record_id: record.record_id.clone(),
            version: digest_of(&REMINDER, &(record, events)),
            kind: record.kind,
            episode_id: record.episode_id.clone(),
            class: lifecycle.class(),
            lifecycle,
            cues: record.cues.clone(),
            entities: record.entities.clone(),
        })
    }

    /// What it counts against a byte budget: the length of its compact JSON.
    pub fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(usize::MAX, |json| json.len())
    }
}

/// One immutable version of all the reminders. [`World::reminders`](super::World::reminders) gives a ledger's.
///
/// ```
/// use sealbook::fog::world::{Class, Cue, Hit, Projection, Query, SemanticRecord};
///
/// let cue = Cue::new("build", "fails_with", "out_of_memory");
/// let guess = SemanticRecord { record_id: "greedy-linker".into(), cues: [cue.clone()].into(), ..Default::default() };
/// let projection = Projection::compile([(&guess, &[][..])])?;
/// assert_eq!(projection.activate(&Query::new([cue], [Class::Speculative]))?.outcome, Hit::Hit);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

/// The answer to an exact query.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
        let mut entries = Vec::new();
        for (record, events) in histories {
            entries.push(Arc::new(Reminder::of(record, events)?));
        }
        entries.sort_by(|one, other| one.record_id.cmp(&other.record_id));
        if let Some([twice, _]) = entries.array_windows().find(|[one, other]| one.record_id == other.record_id) {
            let id = &twice.record_id;
            return Err(ALREADY_EXISTS.refusal(format!("two records have the id {id:?}")).about(id));
        }
        let versions = Vec::from_iter(entries.iter().map(|entry| entry.version));
        Ok(Self { digest: digest_of(&PROJECTION, &versions), postings: postings_of(&entries), entries })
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
        query.check_for_activation()?;
        let mut found = self.eligible(query).map(|(_, entry)| entry.clone());
        let entries = Vec::from_iter(found.by_ref().take(query.limit));
        let outcome = if entries.is_empty() { Hit::NoHit } else { Hit::Hit };
        Ok(Activation { outcome, projection: self.digest, entries, truncated: found.next().is_some() })
    }

    /// The entries that a query allows, in order, each with its place. It walks only those of the rarest cue.
    pub(super) fn eligible<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = (usize, &'a Arc<Reminder>)> {
        let mut postings = Vec::from_iter(query.cues.iter().map(|cue| self.places_of(cue)));
        postings.sort_by_key(|places| Reverse(places.len()));
        let rarest = postings.pop();
        // With no cue to narrow them, all entries are candidates.
        let unnarrowed = if rarest.is_none() { 0..self.entries.len() } else { 0..0 };
        let candidates = rarest.unwrap_or_default().iter().copied().chain(unnarrowed);
        candidates
            .filter(move |place| postings.iter().rev().all(|places| places.binary_search(place).is_ok()))
            .filter_map(|place| Some((place, self.entries.get(place)?)))
            .filter(|(_, entry)| query.classes.contains(&entry.class))
    }

    fn places_of(&self, cue: &Cue) -> &[usize] {
        self.postings.get(cue).map_or(&[], Vec::as_slice)
    }
}

fn postings_of(entries: &[Arc<Reminder>]) -> HashMap<Cue, Vec<usize>> {
    let mut postings = HashMap::<Cue, Vec<usize>>::new();
    for (place, entry) in entries.iter().enumerate() {
        for cue in &entry.cues {
            // The entry API would copy the cue each time.
            if let Some(places) = postings.get_mut(cue) {
                places.push(place);
            } else {
                postings.insert(cue.clone(), vec![place]);
            }
        }
    }
    postings
}
