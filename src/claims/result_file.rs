use std::collections::BTreeMap;

use wal_format::Domain;

use super::evidence::attempts_digest;
use super::experiment::Experiment;
use super::private::{self, Pack};
use super::{Attempt, Claims, Field, Source};
use crate::{Digest, Ledger, Result};

const SOURCE: Domain = Domain::new("sealbook source");

/// The attempts that one file reports, ready to be imported.
#[derive(Debug, Clone)]
pub struct ResultFile {
    pub(super) name: String,
    format: String,
    digest: Digest,
    pub(super) attempts: Vec<Attempt>,
    /// By attempt and group.
    pub(super) private: BTreeMap<(usize, String), String>,
    pub(super) warnings: Vec<String>,
}

impl ResultFile {
    /// A file that holds `bytes` and reports `attempts`. The bytes are not stored: their digest
    /// is what makes a second import of the same file change nothing.
    pub fn new(name: impl Into<String>, format: impl Into<String>, bytes: &[u8], mut attempts: Vec<Attempt>) -> Self {
        attempts.iter_mut().zip(0..).for_each(|(attempt, index)| attempt.index = index);
        let (private, warnings) = Default::default();
        Self {
            name: name.into(),
            format: format.into(),
            digest: crate::define::plain_digest(bytes),
            attempts,
            private,
            warnings,
        }
    }

    /// Gives the attempt at `index` a private field. The log gets only a salted digest of `text`.
    #[must_use]
    pub fn with_private(mut self, index: usize, group: impl Into<String>, text: impl Into<String>) -> Self {
        self.private.insert((index, group.into()), text.into());
        self
    }

    /// The attempts, in the file's order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// Where the file's own totals disagree with its contents. Only the contents are evidence.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// An id that is free, or `None` if this file was imported before, or is among `taken`.
    ///
    /// An id rests on the public part alone, and numbers the files that agree in that.
    pub(super) fn new_id(
        &self,
        ledger: &Ledger,
        experiment: &str,
        taken: &[(Digest, &Self)],
    ) -> Result<Option<Digest>> {
        if self.was_read_another_way(ledger, experiment)? {
            return Ok(None);
        }
        let public = attempts_digest(&self.attempts);
        for id in (0u64..).map(|number| SOURCE.hash_parts(&[public.as_bytes(), &number.to_le_bytes()])) {
            let known = ledger.query(|claims: &Claims| {
                claims.experiment(experiment).map(|it| it.sources.get(&id).map(|(source, _)| source.clone()))
            })??;
            let earlier = match (known, taken.iter().find(|(other, _)| *other == id)) {
                (None, None) => return Ok(Some(id)),
                (None, Some((_, file))) => Some(file.digest),
                (Some(source), _) => file_digest(ledger, &source)?,
            };
            // With its private fields gone, nothing tells the earlier file from this one.
            if earlier.is_none_or(|earlier| earlier == self.digest) {
                break;
            }
        }
        Ok(None)
    }

    /// Importing a file again by a kinder column would add attempts that never ran.
    fn was_read_another_way(&self, ledger: &Ledger, experiment: &str) -> Result<bool> {
        let others = |found: &Experiment| {
            Vec::from_iter(
                found.sources.values().map(|(source, _)| source).filter(|it| it.format != self.format).cloned(),
            )
        };
        for source in ledger.query(|claims: &Claims| claims.experiment(experiment).map(others))?? {
            if file_digest(ledger, &source)? == Some(self.digest) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn public_source(&self, id: Digest) -> Source {
        let (name, format, attempts) = (self.name.clone(), self.format.clone(), self.attempts.len() as u64);
        Source { id, name, format, attempts, file_digest: Some(self.digest), private: None }
    }

    /// Retains the private fields, and gives the attempts as the log will hold them.
    pub(super) fn seal(&self, ledger: &Ledger, id: Digest) -> Result<(Source, impl Iterator<Item = Attempt>)> {
        let (mut source, mut digests) = (self.public_source(id), Vec::new());
        if !self.private.is_empty() {
            let pack;
            (pack, digests) = private::store(ledger, self.digest, self.private.values().map(String::as_str))?;
            (source.file_digest, source.private) = (None, Some(pack));
        }
        let mut fields = self.private.keys().zip(digests).peekable();
        let attempts = self.attempts.iter().cloned().enumerate().map(move |(index, mut attempt)| {
            while let Some(((_, group), digest)) = fields.next_if(|((of, _), _)| *of == index) {
                attempt.fields.push(Field { group: group.clone(), digest });
            }
            attempt
        });
        Ok((source, attempts))
    }
}

/// The digest of a file with private fields is private too, and is forgotten with them.
fn file_digest(ledger: &Ledger, source: &Source) -> Result<Option<Digest>> {
    let pack = ledger.inspect(|state| source.private.and_then(|pack| state.material(pack)))?;
    Ok(source.file_digest.or(Pack::open(ledger.reader(), pack)?.map(|pack| pack.file)))
}
