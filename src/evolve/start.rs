//! What comes before a gate: creating a family, and starting or resuming a search.

use super::book::LedgerBook;
use super::driver::Driver;
use super::records::FamilyCreated;
use super::{Evaluator, Evolutions, Run, Search, Selection, Spec, Summary};
use crate::domain::commit_once;
use crate::{Access, Ledger, Receipt, Result};

/// Creates a further family of gates. Every receipt lists it. Returns its receipt, or `None` if it exists just so.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn create_family(ledger: &Ledger, name: &str, alpha: f64) -> Result<Option<Receipt>> {
    let exists = |all: &Evolutions| all.families().get(name).is_some_and(|family| family.alpha == alpha);
    commit_once(ledger, &FamilyCreated { name: name.into(), alpha }, exists)
}

impl<'a, E: Evaluator, S: Selection> Search<'a, E, S> {
    /// Commits the spec and runs the search, or resumes it with no settled work repeated. It never promotes.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) if the run has another spec or evaluator, or a seed is taken, and those of
    /// the evaluator and of [`Ledger::commit`].
    pub fn run(&self, access: &impl Access) -> Result<Summary> {
        let spec = self.spec()?;
        let unfinished = access.with(|ledger| {
            self.commit_spec(ledger, &spec)?;
            self.look(ledger, |run| {
                run.ending
                    .is_none()
                    .then(|| (LedgerBook::new(access, run, self.is_sandboxed()), run.candidates().to_vec()))
            })
        })?;
        if let Some((book, recorded)) = unfinished {
            Driver::new(self, &spec, book).drive(&recorded)?;
        }
        access.with(|ledger| self.look(ledger, Run::summary))
    }

    fn commit_spec(&self, ledger: &Ledger, spec: &Spec) -> Result<()> {
        let name = &self.plan.name;
        let is_new = ledger.query(|all: &Evolutions| all.find(name).is_none())?;
        if is_new {
            // A run keeps its name for good, so one that could not work is not started.
            self.plan.check_affordable(spec.references.len())?;
            self.check_can_succeed(ledger)?;
        }
        commit_once(ledger, spec, |all: &Evolutions| all.find(name).is_some_and(|run| run.spec == *spec))?;
        if let Some(program) = self.evaluator.program() {
            program.retain(ledger)?;
        }
        Ok(())
    }
}
