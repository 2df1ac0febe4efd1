use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use wal_format::{Domain, Hasher, payload};

use crate::Digest;
use crate::claims::plan::claim::is_usable;
use crate::domain::{digest_of, encoded, names};

const ATTEMPTS: Domain = Domain::new("sealbook attempts");
const EVIDENCE: Domain = Domain::new("sealbook evidence");

names! {
    /// How one attempt at an assignment ended. Under [`Repeats::Worst`](crate::claims::Repeats), the last
    /// of these that occurs is the one that counts.
    #[derive(Default)]
    pub enum Outcome {
        /// It has no known end, so it does not account for its assignment.
        #[default]
        Unfinished = "unfinished",
        /// It was not run, and the result file says so.
        Skipped = "skipped",
        /// It ran and succeeded.
        Passed = "passed",
        /// It ran and did not succeed.
        Failed = "failed",
        /// Something went wrong around it.
        Errored = "errored",
    }
}

impl Outcome {
    pub(in crate::claims) fn ran(self) -> bool {
        self >= Self::Passed
    }
}

/// One attempt at one assignment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attempt {
    /// Its place in its source, from 0. With the source's id, that is its identity.
    pub index: u64,
    /// The assignment's id.
    pub id: String,
    /// How it ended.
    pub outcome: Outcome,
    /// The result file's own word for that, where it says more, such as `empty_patch`.
    pub label: Option<String>,
    /// The value of the field that the claim scores by.
    pub score: Option<f64>,
    /// Its private fields.
    pub fields: Vec<Field>,
}

impl Attempt {
    /// An attempt with no label, score or fields. It gets its index in a [`ResultFile`](crate::claims::ResultFile).
    pub fn new(id: impl Into<String>, outcome: Outcome) -> Self {
        Self { index: 0, id: id.into(), outcome, label: None, score: None, fields: Vec::new() }
    }

    /// Adds a label.
    #[must_use]
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Adds a score. One that is not finite counts as none.
    #[must_use]
    pub fn scored(self, score: f64) -> Self {
        Self { score: Some(score).filter(|&score| is_usable(score)), ..self }
    }

    pub(in crate::claims) fn view(&self) -> AttemptView<'_> {
        let Self { index, id, outcome, label, score, fields } = self;
        let label = label.as_deref();
        AttemptView { index: *index, id, outcome: *outcome, label, score: *score, fields: fields.into() }
    }
}

/// An [`Attempt`] that borrows its texts. The two are stored alike.
#[derive(Serialize, Deserialize)]
pub(in crate::claims) struct AttemptView<'a> {
    pub index: u64,
    pub id: &'a str,
    pub outcome: Outcome,
    pub label: Option<&'a str>,
    pub score: Option<f64>,
    pub fields: Cow<'a, [Field]>,
}

impl AttemptView<'_> {
    pub fn into_owned(self) -> Attempt {
        let Self { index, id, outcome, label, score, fields } = self;
        Attempt { index, id: id.into(), outcome, label: label.map(String::from), score, fields: fields.into() }
    }
}

/// A private text, as the ledger knows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Field {
    /// What it is, such as `prompt`.
    pub group: String,
    /// A salted digest of it.
    pub digest: Digest,
}

/// A result file that was imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Source {
    /// Its identity in the experiment.
    pub id: Digest,
    /// The name that it was imported under.
    pub name: String,
    /// How it was read, and what it reports to have failed outside the plan.
    pub format: String,
    /// How many attempts it reported.
    pub attempts: u64,
    /// The plain BLAKE3 of the file, unless it has private fields, which that would help to guess.
    pub file_digest: Option<Digest>,
    /// The retained material that holds those fields.
    pub private: Option<Digest>,
}

/// A source with its attempts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Results {
    /// The file.
    pub source: Source,
    /// What it reported, in any order.
    pub attempts: Vec<Attempt>,
}

impl Source {
    /// In `format`, this comes before the names of what failed and is no assignment.
    const OTHER_FAILURES: &str = "; failed outside the plan: ";

    pub(in crate::claims) fn format_with(read_as: &str, other_failures: &[String]) -> String {
        if other_failures.is_empty() {
            return read_as.into();
        }
        format!("{read_as}{}{}", Self::OTHER_FAILURES, other_failures.join(", "))
    }

    pub(in crate::claims) fn read_as(&self) -> &str {
        self.format.split_once(Self::OTHER_FAILURES).map_or(&self.format, |(read_as, _)| read_as)
    }

    /// The failures in this file that are in none of a verdict's counts.
    pub(in crate::claims) fn other_failures(&self) -> Option<&str> {
        self.format.split_once(Self::OTHER_FAILURES).map(|(_, failures)| failures)
    }
}

impl Results {
    /// Attempts that come from no ledger, numbered in the order given.
    pub fn new(name: impl Into<String>, mut attempts: Vec<Attempt>) -> Self {
        attempts.iter_mut().zip(0..).for_each(|(attempt, index)| attempt.index = index);
        let name = name.into();
        let id = digest_of(&EVIDENCE, &(&name, &attempts));
        let format = "custom".into();
        Self {
            source: Source { id, name, format, attempts: attempts.len() as u64, file_digest: None, private: None },
            attempts,
        }
    }
}

/// All that was imported for an experiment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Evidence {
    /// The manifest that it was gathered for.
    pub manifest_digest: Digest,
    /// The files, in any order.
    pub results: Vec<Results>,
}

impl Evidence {
    /// Evidence for the manifest of this digest.
    pub fn new(manifest_digest: Digest, results: Vec<Results>) -> Self {
        Self { manifest_digest, results }
    }

    /// What a receipt commits to. It does not depend on the order of files or attempts.
    pub fn digest(&self) -> Digest {
        let sources =
            self.results.iter().map(|file| (&file.source, attempts_digest(file.attempts.iter().map(Attempt::view))));
        evidence_digest(sources)
    }
}

pub(in crate::claims) fn attempts_digest<'a>(attempts: impl Iterator<Item = AttemptView<'a>> + Clone) -> Digest {
    let mut digest = AttemptsDigest::default();
    if attempts.clone().is_sorted_by_key(|attempt| attempt.index) {
        attempts.for_each(|attempt| digest.add(&attempt));
    } else {
        let mut attempts = Vec::from_iter(attempts);
        attempts.sort_by_key(|attempt| attempt.index);
        attempts.iter().for_each(|attempt| digest.add(attempt));
    }
    digest.finish()
}

/// The digest of a source's attempts, which are given one at a time: sorted, or else with no index twice.
pub(in crate::claims) struct AttemptsDigest {
    list: ListDigest,
    in_order: u64,
    /// The encodings of all from the first that was out of its place.
    waiting: Vec<(u64, Vec<u8>)>,
}

impl Default for AttemptsDigest {
    fn default() -> Self {
        Self { list: ListDigest::new(&ATTEMPTS), in_order: 0, waiting: Vec::new() }
    }
}

impl AttemptsDigest {
    pub fn add(&mut self, attempt: &AttemptView<'_>) {
        if attempt.index == self.in_order && self.waiting.is_empty() {
            self.list.add(attempt);
            self.in_order += 1;
        } else {
            self.waiting.push((attempt.index, encoded(attempt)));
        }
    }

    pub fn finish(mut self) -> Digest {
        self.waiting.sort_by_key(|(index, _)| *index);
        self.list.unhashed.extend(self.waiting.into_iter().flat_map(|(_, bytes)| bytes));
        self.list.finish()
    }
}

/// The digest of some values' encodings, end to end.
pub(super) struct ListDigest {
    hasher: Hasher,
    unhashed: Vec<u8>,
}

impl ListDigest {
    /// Hashing is quicker in large pieces.
    const PIECE: usize = 64 << 10;

    pub fn new(purpose: &Domain) -> Self {
        Self { hasher: purpose.hasher(), unhashed: Vec::new() }
    }

    pub fn add(&mut self, value: &impl Serialize) {
        // Attempts and their measures always encode.
        let _ = payload::encode(value, &mut self.unhashed);
        if self.unhashed.len() >= Self::PIECE {
            self.hasher.update(&self.unhashed);
            self.unhashed.clear();
        }
    }

    pub fn finish(mut self) -> Digest {
        self.hasher.update(&self.unhashed);
        self.hasher.finish()
    }
}

pub(in crate::claims) fn evidence_digest<'a>(sources: impl Iterator<Item = (&'a Source, Digest)>) -> Digest {
    let mut sources = Vec::from_iter(sources);
    sources.sort_by_key(|(source, _)| source.id);
    digest_of(&EVIDENCE, &sources)
}
