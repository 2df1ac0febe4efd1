//! The reducer, and what it keeps of each experiment.

pub(super) mod experiment;
mod import;
mod kinship;
mod load;
pub(super) mod reducer;
mod rivals;
mod rules;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::experiment::{Closed, Experiment};
use self::kinship::Kinship;
use self::load::Load;
use self::rivals::Rivals;
use super::codes::{EXPERIMENT_CLOSED, EXPERIMENT_NOT_COMMITTED, NO_TERMS};
use super::records::Circumstances;
use super::{Claim, Manifest, Related, Terms, Verdict};
use crate::domain::{require, some_of};
use crate::ledger::{Apart, Surroundings};
use crate::{Digest, Error, Refusal, Result, Subjects};

const MOST_NAMES_LOADED: u64 = 32;

/// Every experiment in a ledger, with what is known of each of its assignments. The attempts
/// themselves stay in the log.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claims {
    pub(super) experiments: Subjects<String, Experiment>,
    /// The parts of commits and imports that are not finished, by experiment.
    staged: Subjects<String, BTreeMap<Digest, Vec<Apart<Load>>>>,
    kinship: Kinship,
    rivals: Rivals,
}

impl Claims {
    /// The names of the experiments, sorted.
    pub fn experiments(&self) -> impl Iterator<Item = &str> {
        self.experiments.keys().map(String::as_str)
    }

    /// What an experiment committed to.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the ledger has no such experiment.
    pub fn committed(&self, experiment: &str) -> Result<(&Manifest, &Claim)> {
        Ok(self.experiment(experiment).map(|found| (found.manifest(), &found.claim))?)
    }

    /// The terms that it committed to, if any.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the ledger has no such experiment.
    pub fn terms(&self, experiment: &str) -> Result<Option<&Terms>> {
        Ok(self.experiment(experiment)?.terms.as_ref())
    }

    /// The verdict as the evidence alone gives it, with recorded openings taken as asserted.
    /// [`check`](super::check) also hashes their bytes, and adds the caveats that come from the rest of the log.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the ledger has no such experiment.
    pub fn verdict(&self, experiment: &str) -> Result<Verdict> {
        let found = self.named(experiment)?;
        Ok(Verdict { related: self.related_to(found), ..found.verdict(&found.opened) })
    }

    pub(super) fn related_to(&self, one: &Experiment) -> Vec<Related> {
        let plan = one.manifest();
        self.kinship.related_to(plan, |name| self.experiments.get(name).map_or(0, |other| other.shared_with(plan)))
    }

    /// Those at its close, or else those now.
    pub(super) fn circumstances(&self, of: &Experiment, now: Surroundings) -> Circumstances {
        match &of.closed {
            Some(closed) => closed.seal.circumstances.clone(),
            None => self.rivals.circumstances(&of.entry, of.written_by.clone(), now),
        }
    }

    /// How an open experiment would end, if transaction `seq` closed it.
    pub(super) fn closing(&self, of: &Experiment, seq: u64, now: Surroundings) -> Closed {
        of.closing_at(seq, self.circumstances(of, now))
    }

    pub(super) fn named(&self, name: &str) -> Result<&Experiment> {
        self.experiment(name).map_err(|refusal| Error::Invalid(refusal.to_string()))
    }

    pub(super) fn experiment(&self, name: &str) -> Result<&Experiment, Refusal> {
        self.experiments.get(name).ok_or_else(|| {
            // Every commit of a new plan comes this way, and the names of many would take long to load.
            let known = match self.experiments.len() {
                ..=MOST_NAMES_LOADED => some_of(self.experiments()),
                many => format!("{many} others"),
            };
            let advice = "`sealbook claim commit` comes first";
            let reason = format!("no experiment named {name:?} is committed (the ledger has {known}); {advice}");
            EXPERIMENT_NOT_COMMITTED.refusal(reason).about(name)
        })
    }

    pub(super) fn still_open(&self, name: &str) -> Result<&Experiment, Refusal> {
        let found = self.experiment(name)?;
        require!(found.closed.is_none(), EXPERIMENT_CLOSED, about name, "the experiment {name:?} is closed, and takes no more evidence");
        Ok(found)
    }

    fn open_with_terms(&self, name: &str) -> Result<&Experiment, Refusal> {
        let found = self.still_open(name)?;
        require!(
            found.terms.is_some(), NO_TERMS, about name,
            "the experiment {name:?} was committed as the first format does, and takes only result files; commit a new one"
        );
        Ok(found)
    }
}
