use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::claims::texts::Texts;
use crate::domain::{check_name, digest_of, require};
use crate::error::code::INVALID_RECORD;
use crate::{Digest, Error, Refusal, Result};

const MANIFEST: Domain = Domain::new("sealbook manifest");
const IDS: Domain = Domain::new("sealbook assignments");

/// An experiment's name, and the set of assignments that it commits to.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Manifest {
    experiment: String,
    assignments: Texts,
    /// Made only for a caller of [`assignments`](Self::assignments).
    #[serde(skip)]
    as_strings: OnceLock<Vec<String>>,
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        self.experiment == other.experiment && self.assignments == other.assignments
    }
}

impl Eq for Manifest {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    experiment: String,
    assignments: Texts,
}

impl TryFrom<Unchecked> for Manifest {
    type Error = Error;

    fn try_from(unchecked: Unchecked) -> Result<Self> {
        Self::from_any(unchecked.experiment, unchecked.assignments)
    }
}

impl Manifest {
    /// The most assignments in an experiment.
    pub const MOST_ASSIGNMENTS: usize = 10_000_000;
    /// The most bytes in an assignment's id.
    pub const LONGEST_ID: usize = 16 << 10;

    /// Ids are compared byte for byte, and their order does not matter.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there are no assignments or too many, an id is repeated, or a name is
    /// empty or too long.
    pub fn new(
        experiment: impl Into<String>,
        assignments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let ids = assignments.into_iter().take(Self::MOST_ASSIGNMENTS + 1).map(Into::<String>::into);
        Self::from_any(experiment.into(), ids.collect())
    }

    fn from_any(experiment: String, ids: Texts) -> Result<Self> {
        let ids = if ids.len() <= Self::MOST_ASSIGNMENTS { ids.sorted() } else { ids };
        Self::from_sorted(experiment, ids).map_err(|refusal| Error::Invalid(refusal.to_string()))
    }

    pub(in crate::claims) fn from_sorted(experiment: String, assignments: Texts) -> Result<Self, Refusal> {
        check_name("the name of an experiment", &experiment)?;
        require!(!assignments.is_empty(), INVALID_RECORD, "an experiment needs at least one assignment");
        require!(
            assignments.len() <= Self::MOST_ASSIGNMENTS,
            INVALID_RECORD,
            "an experiment has at most {} assignments",
            Self::MOST_ASSIGNMENTS
        );
        for len in assignments.iter().map(str::len) {
            require!(
                (1..=Self::LONGEST_ID).contains(&len),
                INVALID_RECORD,
                "an id is 1 to {} bytes, and one has {len}",
                Self::LONGEST_ID
            );
        }
        for (first, second) in assignments.iter().zip(assignments.iter().skip(1)) {
            require!(first != second, INVALID_RECORD, about second, "the assignment {first:?} is listed more than once");
            require!(first < second, INVALID_RECORD, about second, "the assignment {second:?} is out of order");
        }
        Ok(Self { experiment, assignments, as_strings: OnceLock::new() })
    }

    /// The experiment's name.
    pub fn experiment(&self) -> &str {
        &self.experiment
    }

    /// The ids, sorted.
    pub fn assignments(&self) -> &[String] {
        self.as_strings.get_or_init(|| self.assignments.iter().map(String::from).collect())
    }

    pub(in crate::claims) fn ids(&self) -> &Texts {
        &self.assignments
    }

    /// A digest of the name and the set of ids.
    pub fn digest(&self) -> Digest {
        digest_of(&MANIFEST, self)
    }

    /// A digest of the ids alone.
    pub(in crate::claims) fn ids_digest(&self) -> Digest {
        digest_of(&IDS, &self.assignments)
    }

    pub(in crate::claims) fn index_of(&self, id: &str) -> Option<usize> {
        Some(self.assignments.first_from(id)).filter(|&place| self.assignments.get(place) == Some(id))
    }

    /// How many ids the two have in common.
    pub(in crate::claims) fn shared_with(&self, other: &Self) -> u64 {
        (self.assignments.len() - self.not_in(other).count()) as u64
    }

    /// The ids that `other` lacks.
    pub(in crate::claims) fn not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let mut theirs = other.assignments.iter().peekable();
        self.assignments.iter().filter(move |id| {
            while theirs.next_if(|their| their < id).is_some() {}
            theirs.next_if_eq(id).is_none()
        })
    }
}

/// Stands in for a manifest that could not be loaded. Nothing that is worked out from it reaches a caller.
pub(in crate::claims) static UNLOADED: Manifest =
    Manifest { experiment: String::new(), assignments: Texts::new(), as_strings: OnceLock::new() };
