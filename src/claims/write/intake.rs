//! Telling the files of an import that are new from those that were imported before.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use wal_format::Domain;

use super::carried::KnownAttempts;
use crate::claims::evidence::attempt::attempts_digest;
use crate::claims::evidence::private::Pack;
use crate::claims::state::experiment::Experiment;
use crate::claims::{Claims, ResultFile, Source};
use crate::{Digest, Ledger, Result};

const SOURCE: Domain = Domain::new("sealbook source");

/// The sources that an experiment has, and those that one import adds to them.
pub(super) struct Intake<'a> {
    ledger: &'a Ledger,
    experiment: &'a str,
    sources: BTreeMap<Digest, Source>,
    /// The digest of each source's file, once it is known. `None` if it was forgotten.
    file_digests: BTreeMap<Digest, Option<Digest>>,
    /// The files of this import so far.
    seen: BTreeSet<Digest>,
    /// For the files of this import that report the same, the next number to try.
    next_numbers: BTreeMap<Digest, u64>,
    /// Read when the first file that identifies its attempts comes.
    known_attempts: Option<KnownAttempts>,
}

impl<'a> Intake<'a> {
    pub fn new(ledger: &'a Ledger, experiment: &'a str) -> Result<Self> {
        let sources_of =
            |found: &Experiment| found.sources.iter().map(|(id, kept)| (*id, kept.source.clone())).collect();
        let sources = ledger.read(|claims: &Claims| claims.experiment(experiment).map(sources_of))??;
        Ok(Self {
            ledger,
            experiment,
            sources,
            file_digests: BTreeMap::new(),
            seen: BTreeSet::new(),
            next_numbers: BTreeMap::new(),
            known_attempts: None,
        })
    }

    /// The id of the source that a file becomes, or `None` if it was imported before.
    pub fn admit(&mut self, file: &mut Cow<'_, ResultFile>) -> Result<Option<Digest>> {
        if !self.seen.insert(file.digest) {
            return Ok(None);
        }
        // Importing a file again by a kinder column would add attempts that never ran.
        if self.was_read_another_way(file)? && !(file.may_fill_gaps && self.keep_only_gaps(file.to_mut())?) {
            return Ok(None);
        }
        if file.identified_attempts().next().is_some() { self.admit_new_attempts(file) } else { self.free_id(file) }
    }

    /// For a file that may share attempts with others. It is left with those that are its own.
    fn admit_new_attempts(&mut self, file: &mut Cow<'_, ResultFile>) -> Result<Option<Digest>> {
        // What was stored of this file may be only a part, or have no identities, so its bytes decide.
        if self.is_among(file, self.sources.keys().copied().collect())? {
            return Ok(None);
        }
        let mut known = match self.known_attempts.take() {
            Some(known) => known,
            None => KnownAttempts::read(self.ledger, self.experiment)?,
        };
        known.leave_out_of(file);
        let id = if file.rows.is_empty() { None } else { self.free_id(file)? };
        if id.is_some() {
            known.add_file(file);
        }
        self.known_attempts = Some(known);
        Ok(id)
    }

    fn was_read_another_way(&mut self, file: &ResultFile) -> Result<bool> {
        let others = self.sources.values().filter(|source| source.read_as() != file.format);
        self.is_among(file, others.map(|source| source.id).collect())
    }

    fn is_among(&mut self, file: &ResultFile, sources: Vec<Digest>) -> Result<bool> {
        for id in sources {
            if self.file_digest(id)? == Some(file.digest) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Keeps the results of assignments that have none yet, and tells whether there are any.
    fn keep_only_gaps(&self, file: &mut ResultFile) -> Result<bool> {
        self.ledger.query(|claims: &Claims| {
            let found = claims.experiment(self.experiment)?;
            file.keep_attempts(|attempt| attempt.outcome.ran() && !found.has_result(attempt.id));
            Ok(!file.rows.is_empty())
        })?
    }

    /// An id rests on the public part alone, and numbers the files that agree in that.
    fn free_id(&mut self, file: &ResultFile) -> Result<Option<Digest>> {
        let public = attempts_digest(file.rows.iter());
        let id_of = |number: u64| SOURCE.hash_parts(&[public.as_bytes(), &number.to_le_bytes()]);
        let mut number = 0;
        while self.sources.contains_key(&id_of(number)) {
            // With its private fields gone, nothing tells the earlier file from this one.
            if self.file_digest(id_of(number))?.is_none_or(|earlier| earlier == file.digest) {
                return Ok(None);
            }
            number += 1;
        }
        let next = self.next_numbers.entry(public).or_insert(number);
        *next += 1;
        Ok(Some(id_of(*next - 1)))
    }

    /// The digest of a file with private fields is private too, and is forgotten with them.
    fn file_digest(&mut self, id: Digest) -> Result<Option<Digest>> {
        let Some(source) = self.sources.get(&id) else { return Ok(None) };
        if let Some(&known) = self.file_digests.get(&id) {
            return Ok(known);
        }
        let pack = self.ledger.inspect(|state| source.private.and_then(|pack| state.material(pack)))?;
        let digest = source.file_digest.or(Pack::open(self.ledger.reader(), pack)?.map(|pack| pack.file));
        self.file_digests.insert(id, digest);
        Ok(digest)
    }
}
