use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::domain::{check_name, digest_of, require};
use crate::error::code::INVALID_RECORD;
use crate::{Digest, Error, Refusal, Result};

const MANIFEST: Domain = Domain::new("sealbook manifest");

/// An experiment's name, and the set of assignments that it commits to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Manifest {
    experiment: String,
    assignments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    experiment: String,
    assignments: Vec<String>,
}

impl TryFrom<Unchecked> for Manifest {
    type Error = Error;

    fn try_from(unchecked: Unchecked) -> Result<Self> {
        Self::new(unchecked.experiment, unchecked.assignments)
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
        let mut assignments = Vec::from_iter(assignments.into_iter().take(Self::MOST_ASSIGNMENTS + 1).map(Into::into));
        if assignments.len() <= Self::MOST_ASSIGNMENTS {
            assignments.sort_unstable();
        }
        Self::from_sorted(experiment.into(), assignments).map_err(|refusal| Error::Invalid(refusal.to_string()))
    }

    pub(super) fn from_sorted(experiment: String, assignments: Vec<String>) -> Result<Self, Refusal> {
        check_name("the name of an experiment", &experiment)?;
        require!(!assignments.is_empty(), INVALID_RECORD, "an experiment needs at least one assignment");
        require!(
            assignments.len() <= Self::MOST_ASSIGNMENTS,
            INVALID_RECORD,
            "an experiment has at most {} assignments",
            Self::MOST_ASSIGNMENTS
        );
        for len in assignments.iter().map(String::len) {
            require!(
                (1..=Self::LONGEST_ID).contains(&len),
                INVALID_RECORD,
                "an id is 1 to {} bytes, and one has {len}",
                Self::LONGEST_ID
            );
        }
        for [first, second] in assignments.array_windows() {
            require!(first != second, INVALID_RECORD, about second, "the assignment {first:?} is listed more than once");
            require!(first < second, INVALID_RECORD, about second, "the assignment {second:?} is out of order");
        }
        Ok(Self { experiment, assignments })
    }

    /// The experiment's name.
    pub fn experiment(&self) -> &str {
        &self.experiment
    }

    /// The ids, sorted.
    pub fn assignments(&self) -> &[String] {
        &self.assignments
    }

    /// A digest of the name and the set of ids.
    pub fn digest(&self) -> Digest {
        digest_of(&MANIFEST, self)
    }

    pub(super) fn index_of(&self, id: &str) -> Option<usize> {
        self.assignments.binary_search_by(|assignment| assignment.as_str().cmp(id)).ok()
    }

    /// How many ids the two have in common.
    pub(super) fn shared_with(&self, other: &Self) -> u64 {
        (self.assignments.len() - self.not_in(other).count()) as u64
    }

    /// The ids that `other` lacks.
    pub(super) fn not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let mut theirs = other.assignments.iter().peekable();
        self.assignments.iter().filter(move |id| {
            while theirs.next_if(|their| their < id).is_some() {}
            theirs.next_if_eq(id).is_none()
        })
    }
}

/// Stands in for a manifest that could not be loaded. Nothing that is worked out from it reaches a caller.
pub(super) static UNLOADED: Manifest = Manifest { experiment: String::new(), assignments: Vec::new() };
