use std::collections::BTreeMap;

use super::origin::Origin;
use super::{Attempt, Field, Source, private};
use crate::{Digest, Ledger, Result};

/// The attempts that one file reports, ready to be imported.
#[derive(Debug, Clone)]
pub struct ResultFile {
    pub(super) name: String,
    pub(super) format: String,
    pub(super) digest: Digest,
    pub(super) attempts: Vec<Attempt>,
    /// By attempt and group.
    pub(super) private: BTreeMap<(usize, String), String>,
    pub(super) warnings: Vec<String>,
    /// One for each attempt, or none where an id alone tells what an attempt is at.
    pub(super) origins: Vec<Origin>,
    /// What failed and is no assignment, such as a hook.
    pub(super) other_failures: Vec<String>,
    /// Whether more of it is understood than if it was imported before.
    pub(super) may_fill_gaps: bool,
}

impl ResultFile {
    /// A file that holds `bytes` and reports `attempts`. The bytes are not stored: their digest
    /// is what makes a second import of the same file change nothing.
    pub fn new(name: impl Into<String>, format: impl Into<String>, bytes: &[u8], mut attempts: Vec<Attempt>) -> Self {
        attempts.iter_mut().zip(0..).for_each(|(attempt, index)| attempt.index = index);
        Self {
            name: name.into(),
            format: format.into(),
            digest: crate::domain::plain_digest(bytes),
            attempts,
            private: BTreeMap::new(),
            warnings: Vec::new(),
            origins: Vec::new(),
            other_failures: Vec::new(),
            may_fill_gaps: false,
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

    /// What was not understood or was left out, and where the file's own totals disagree with its contents.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Drops some attempts, and numbers the others again.
    pub(super) fn keep_attempts(&mut self, is_kept: impl Fn(&Attempt) -> bool) {
        self.attempts.retain(is_kept);
        self.origins.clear();
        let old_indexes = Vec::from_iter(self.attempts.iter().map(|attempt| attempt.index as usize));
        let renumber = |((old, group), text)| Some(((old_indexes.binary_search(&old).ok()?, group), text));
        self.private = std::mem::take(&mut self.private).into_iter().filter_map(renumber).collect();
        self.attempts.iter_mut().zip(0..).for_each(|(attempt, index)| attempt.index = index);
    }

    pub(super) fn public_source(&self, id: Digest) -> Source {
        Source {
            id,
            name: self.name.clone(),
            format: Source::format_with(&self.format, &self.other_failures),
            attempts: self.attempts.len() as u64,
            file_digest: Some(self.digest),
            private: None,
        }
    }

    /// Retains the private fields, and gives the attempts as the log will hold them.
    pub(super) fn seal(&self, ledger: &Ledger, id: Digest) -> Result<(Source, impl Iterator<Item = Attempt>)> {
        let mut source = self.public_source(id);
        let mut digests = Vec::new();
        if !self.private.is_empty() {
            let pack;
            (pack, digests) = private::store(ledger, self.digest, self.private.values().map(String::as_str))?;
            source.file_digest = None;
            source.private = Some(pack);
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
