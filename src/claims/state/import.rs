//! Admitting an import, whose attempts may lie in many transactions.

use super::experiment::{Experiment, Kept};
use super::load::Load;
use crate::Refusal;
use crate::claims::evidence::attempt::{AttemptView, AttemptsDigest};
use crate::claims::evidence::details::{MeasuresDigest, Notes};
use crate::claims::records::Imported;
use crate::claims::verdict::review::Review;
use crate::claims::verdict::tally::Addition;
use crate::claims::{Measures, Rule, Source};
use crate::domain::require;
use crate::error::code::INVALID_RECORD;
use crate::ledger::Apart;

/// An import that keeps every rule.
pub struct Import {
    transactions: Vec<u64>,
    sources: Vec<Kept>,
    addition: Addition,
}

impl Experiment {
    pub(super) fn check_import<'a>(
        &self,
        imported: Imported,
        notes: Vec<Notes>,
        loads: impl Iterator<Item = &'a Apart<Load>>,
        authority: &str,
    ) -> Result<Import, Refusal> {
        let Imported { manifest_digest, sources, .. } = imported;
        let reported = sources.iter().try_fold(0u64, |sum, source| sum.checked_add(source.attempts));
        require!(
            notes.is_empty() || notes.len() == sources.len(),
            INVALID_RECORD,
            "each source has its notes, or none has"
        );
        let mut review = self.review(authority);
        if manifest_digest != self.manifest_digest {
            review.reasons.note(Rule::ManifestMismatch, manifest_digest.to_string());
        }
        for again in sources.iter().filter(|source| self.sources.contains_key(&source.id)) {
            review.reasons.note(Rule::DuplicateEvidence, &again.name);
        }
        let notes = notes.into_iter().chain(std::iter::repeat_with(Notes::default));
        let mut sharing = Sharing::new(review, sources.into_iter().zip(notes));
        let transactions = loads.map(|load| load.peek(|load| sharing.take(load))).collect();
        let Sharing { attempts, measured, is_in_order, .. } = sharing;
        let (sources, review) = sharing.finish();

        let adds_up = !sources.is_empty() && reported == Some(attempts);
        require!(adds_up, INVALID_RECORD, "an import names one or more sources, which account for all its attempts");
        require!(
            measured == 0 || (measured == attempts && is_in_order),
            INVALID_RECORD,
            "either no attempt has measures, or all have and come in the order of their indexes"
        );
        self.check_room_for(attempts)?;
        let (addition, reasons) = review.finish();
        reasons.refuse()?;
        Ok(Import { transactions, sources, addition })
    }

    pub(super) fn add_import(&mut self, Import { transactions, sources, addition }: Import) {
        self.imports.push(transactions);
        self.add(sources.iter().map(|kept| kept.source.attempts).sum(), addition);
        self.sources.extend(sources.into_iter().map(|kept| (kept.source.id, kept)));
    }
}

/// Shares attempts out among their sources, in order.
struct Sharing<'a, Sources> {
    review: Review<'a>,
    coming: Sources,
    current: Option<Share>,
    done: Vec<Kept>,
    attempts: u64,
    /// How many attempts had measures, and whether each of those had its place as its index.
    measured: u64,
    is_in_order: bool,
}

struct Share {
    source: Source,
    notes: Notes,
    taken: u64,
    attempts: AttemptsDigest,
    measures: MeasuresDigest,
}

impl<'a, Sources: Iterator<Item = (Source, Notes)>> Sharing<'a, Sources> {
    fn new(review: Review<'a>, coming: Sources) -> Self {
        let mut sharing =
            Self { review, coming, current: None, done: Vec::new(), attempts: 0, measured: 0, is_in_order: true };
        sharing.next_source();
        sharing
    }

    /// Returns the load's transaction.
    fn take(&mut self, load: &Load) -> u64 {
        let (attempts, measures) = load.decode();
        for (number, attempt) in attempts.iter().enumerate() {
            self.take_attempt(attempt, measures.get(number));
        }
        self.attempts += load.attempts;
        load.seq
    }

    fn take_attempt(&mut self, attempt: &AttemptView<'_>, measures: Option<&Measures>) {
        while self.current.as_ref().is_some_and(|share| share.taken == share.source.attempts) {
            self.next_source();
        }
        let Some(share) = &mut self.current else { return };
        self.review.attempt(attempt, measures.unwrap_or(&Measures::default()));
        share.attempts.add(attempt);
        if let Some(measures) = measures {
            share.measures.add(measures);
            self.measured += 1;
            self.is_in_order &= attempt.index == share.taken;
        }
        share.taken += 1;
    }

    fn next_source(&mut self) {
        if let Some(Share { source, notes, attempts, measures, .. }) = self.current.take() {
            self.done.push(Kept {
                source,
                notes,
                attempts_digest: attempts.finish(),
                measures_digest: measures.finish(),
            });
        }
        if let Some((source, notes)) = self.coming.next() {
            self.review.source(&source, &notes);
            let (attempts, measures) = Default::default();
            self.current = Some(Share { source, notes, taken: 0, attempts, measures });
        }
    }

    fn finish(mut self) -> (Vec<Kept>, Review<'a>) {
        while self.current.is_some() {
            self.next_source();
        }
        (self.done, self.review)
    }
}
