//! How one instance compares with an earlier one: what is subject, and what is evaluator.

use std::collections::BTreeSet;

use super::{Instance, Terms};
use crate::Digest;
use crate::domain::plain_digest;

impl Instance {
    pub(super) fn succeeds(&self, earlier: &Self) -> bool {
        let is_named = |named: &String| *named == earlier.name || *named == earlier.id().to_string();
        self != earlier && (self.name == earlier.name || self.predecessor.as_ref().is_some_and(is_named))
    }

    /// This evaluator, on the subject of an earlier instance. Only that one says which of its files are subject.
    /// Files that this one has added stay.
    pub(super) fn on_subject_of(&self, earlier: &Self) -> Self {
        let mut control = self.clone();
        if let (Some(ours), Some(theirs)) = (&mut control.program, &earlier.program) {
            for (path, file) in &theirs.files {
                if earlier.subject_files.contains(path) {
                    ours.files.insert(path.clone(), *file);
                }
            }
        }
        if let (Some(ours), Some(theirs)) = (&mut control.host, &earlier.host) {
            ours.subject.clone_from(&theirs.subject);
        }
        control
    }

    /// Likewise, and without the subject files that this one has added.
    pub(super) fn on_exact_subject_of(&self, earlier: &Self) -> Self {
        let mut control = Self { subject_files: earlier.subject_files.clone(), ..self.on_subject_of(earlier) };
        if let (Some(ours), Some(theirs)) = (&mut control.program, &earlier.program) {
            ours.files.retain(|path, _| theirs.files.contains_key(path) || !self.subject_files.contains(path));
        }
        control
    }

    pub(super) fn changes_evaluator_of(&self, earlier: &Self) -> bool {
        !self.on_exact_subject_of(earlier).is_alias_of(earlier)
    }

    /// The rule of `witness/1`, by which another list of subject files is another evaluator.
    pub(super) fn changes_evaluator_or_file_list_of(&self, earlier: &Self) -> bool {
        !self.on_subject_of(earlier).is_alias_of(earlier)
    }

    pub(super) fn changes_subject_of(&self, earlier: &Self) -> bool {
        let control = self.on_exact_subject_of(earlier);
        control.program != self.program || control.host != self.host
    }

    /// Whether the two differ in nothing but their names.
    fn is_alias_of(&self, other: &Self) -> bool {
        *other == Self { name: other.name.clone(), predecessor: other.predecessor.clone(), ..self.clone() }
    }

    /// Whether the two differ in nothing but their names, their limits and how they shrink.
    pub(super) fn runs_like(&self, other: &Self) -> bool {
        let Terms { persistent, any_aperture, .. } = other.terms;
        let terms = Terms { persistent, any_aperture, ..self.terms.clone() };
        let mut alike = Self { budget: other.budget, alphabet: other.alphabet.clone(), terms, ..self.clone() };
        if let (Some(ours), Some(theirs)) = (&mut alike.program, &other.program) {
            ours.timeout_ms = theirs.timeout_ms;
            ours.output_bytes = theirs.output_bytes;
        }
        alike.is_alias_of(other)
    }

    /// The files that are added, removed or other than they were.
    pub(super) fn files_changed_since(&self, earlier: &Self) -> Vec<String> {
        let (Some(ours), Some(theirs)) = (&self.program, &earlier.program) else { return Vec::new() };
        let paths = BTreeSet::from_iter(ours.files.keys().chain(theirs.files.keys()));
        paths.into_iter().filter(|&path| ours.files.get(path) != theirs.files.get(path)).cloned().collect()
    }

    /// Whether what judges is among the subject files, so that a change to it would pass for a fix.
    pub(super) fn has_evaluator_in_subject(&self) -> bool {
        let Some(program) = self.program.as_ref().filter(|_| !self.subject_files.is_empty()) else { return false };
        let is_subject = |path: &String| self.subject_files.contains(path);
        // A later word may well be the subject, as an argument.
        let mut words = program.command.iter().flat_map(|word| word.split_whitespace());
        let started = words.find_map(|word| program.files.keys().find(|path| is_started_by(word, path)));
        started.is_some_and(is_subject) || program.files.keys().all(is_subject)
    }

    /// Whether this evaluator has no code in common with that of `first`, as far as the ledger can tell.
    pub(super) fn is_independent_of(&self, first: &Self) -> bool {
        let second = self.on_exact_subject_of(first);
        match (&second.program, &first.program, &second.host, &first.host) {
            (Some(ours), Some(theirs), ..) => {
                let own_files = second.evaluator_files();
                own_files.is_disjoint(&first.evaluator_files())
                    && (!own_files.is_empty() || ours.command != theirs.command)
            }
            (.., Some(ours), Some(theirs)) => ours.evaluator != theirs.evaluator,
            _ => false,
        }
    }

    /// An empty file, such as Python's `__init__.py`, is no code.
    fn evaluator_files(&self) -> BTreeSet<Digest> {
        let files = self.program.iter().flat_map(|program| &program.files);
        let digests = files.filter(|(path, _)| !self.subject_files.contains(*path)).map(|(_, file)| file.digest);
        digests.filter(|&digest| digest != plain_digest(&[])).collect()
    }
}

/// As by `check.py`, `node lib/check` or `python -m src.check`.
fn is_started_by(word: &str, path: &str) -> bool {
    let word = word.trim_start_matches("./");
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let module = stem.trim_end_matches("/__main__").trim_end_matches("/index");
    path == word || [stem, module].into_iter().any(|name| name == word || name == word.replace('.', "/"))
}
