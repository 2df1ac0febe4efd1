//! Counting an attempt once when several files report it, as the log of a run and the log of its
//! retry do.
//!
//! A reader gives such an attempt a private field that tells it from the other attempts at its
//! assignment. Being private, the field can be forgotten, and the attempt is then no longer recognised.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::claims::evidence::attempt::AttemptView;
use crate::claims::evidence::private::Pack;
use crate::claims::read::stored::read_results;
use crate::claims::{Claims, Outcome, ResultFile, Results};
use crate::domain::some_of;
use crate::{Ledger, Result};

/// The group of the private field that identifies an attempt.
pub(in crate::claims) const IDENTITY_GROUP: &str = "attempt_identity";

/// The attempts with an identity that an experiment has.
#[derive(Default)]
pub(super) struct KnownAttempts {
    /// By assignment and identity. An attempt that was scored again or invalidated has several.
    endings: BTreeMap<(String, String), Vec<Ending>>,
}

#[derive(PartialEq)]
struct Ending {
    outcome: Outcome,
    score: Option<f64>,
}

impl Ending {
    fn of(attempt: &AttemptView<'_>) -> Self {
        Self { outcome: attempt.outcome, score: attempt.score }
    }
}

impl KnownAttempts {
    pub fn read(ledger: &Ledger, experiment: &str) -> Result<Self> {
        let imports =
            ledger.read(|claims: &Claims| claims.experiment(experiment).map(|found| found.imports.clone()))??;
        let mut known = Self::default();
        // One import at a time, so that all the attempts are never in memory at once.
        for import in imports.chunks(1) {
            for (results, _) in read_results(ledger.reader(), import)? {
                known.add_stored(ledger, &results)?;
            }
        }
        Ok(known)
    }

    fn add_stored(&mut self, ledger: &Ledger, results: &Results) -> Result<()> {
        let mut by_digest = BTreeMap::new();
        for attempt in &results.attempts {
            let identities = attempt.fields.iter().filter(|field| field.group == IDENTITY_GROUP);
            by_digest.extend(identities.map(|field| (field.digest, attempt)));
        }
        let Some(material) = results.source.private.filter(|_| !by_digest.is_empty()) else { return Ok(()) };
        let Some(pack) = Pack::open(ledger.reader(), ledger.inspect(|state| state.material(material))?)? else {
            return Ok(());
        };
        pack.find(&by_digest.keys().copied().collect(), |digest, opening| {
            if let Some(attempt) = by_digest.get(&digest) {
                self.add(&attempt.view(), opening.text);
            }
        })
    }

    pub fn add_file(&mut self, file: &ResultFile) {
        for (attempt, identity) in file.identified_attempts() {
            self.add(&attempt, identity.clone());
        }
    }

    fn add(&mut self, attempt: &AttemptView<'_>, identity: String) {
        self.endings.entry((attempt.id.to_owned(), identity)).or_default().push(Ending::of(attempt));
    }

    /// Drops the file's attempts that are known. One that now ends differently is kept, so that
    /// neither ending hides the other.
    pub fn leave_out_of(&self, file: &mut Cow<'_, ResultFile>) {
        let mut carried = BTreeSet::new();
        let mut changed = BTreeSet::new();
        for (attempt, identity) in file.identified_attempts() {
            let Some(endings) = self.endings.get(&(attempt.id.to_owned(), identity.clone())) else { continue };
            if endings.contains(&Ending::of(&attempt)) {
                carried.insert(attempt.index);
            } else {
                changed.insert(attempt.id.to_owned());
            }
        }
        if !changed.is_empty() {
            let warning = "another file gives the same attempt at each of these another result, and both are kept";
            file.to_mut().warnings.push(format!("{warning}: {}", some_of(&changed)));
        }
        if !carried.is_empty() {
            let file = file.to_mut();
            // It flatters nothing, so the log does not keep it.
            file.warnings
                .shown
                .push(format!("another file has {} of its attempts too, and they count once", carried.len()));
            file.keep_attempts(|attempt| !carried.contains(&attempt.index));
        }
    }
}

impl ResultFile {
    pub(super) fn identified_attempts(&self) -> impl Iterator<Item = (AttemptView<'_>, &String)> {
        let identities = self.private.iter().filter(|((_, group), _)| group == IDENTITY_GROUP);
        let rows = identities.filter(|((row, _), _)| *row < self.rows.len());
        rows.map(|((row, _), identity)| (self.rows.get(*row), identity))
    }
}
