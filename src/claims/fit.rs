//! Matching the tests of a result file with those of the plan.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::origin::{Origin, Role};
use super::{Manifest, Outcome, ResultFile};
use crate::domain::some_of;

impl ResultFile {
    /// The file as an experiment takes it: each test has its id in the plan, and failures that the
    /// plan does not have are reported instead of refused.
    pub(super) fn fitted_to(&self, plan: &Manifest) -> Cow<'_, Self> {
        let mut file = Cow::Borrowed(self);
        let mut left_out = BTreeSet::new();
        let mut first_origins = vec![None; if self.origins.is_empty() { 0 } else { plan.assignments().len() }];
        let mut shared = BTreeSet::new();
        for (index, (attempt, origin)) in self.attempts.iter().zip(&self.origins).enumerate() {
            let found = origin.find(&attempt.id, plan);
            let Some((planned, first)) = found.and_then(|at| plan.assignments().get(at).zip(first_origins.get_mut(at)))
            else {
                left_out.extend(may_be_left_out(origin.role, attempt.outcome).then_some(index));
                continue;
            };
            if *planned != attempt.id
                && let Some(attempt) = file.to_mut().attempts.get_mut(index)
            {
                attempt.id.clone_from(planned);
            }
            if *first.get_or_insert(origin) != origin {
                shared.insert(planned.as_str());
            }
        }
        if !shared.is_empty() {
            file.to_mut().pass_only_together(&shared);
        }
        if !left_out.is_empty() {
            file.to_mut().leave_out(&left_out);
        }
        file
    }

    /// Where the plan has one id for different tests, the pass of one must not stand for the others.
    fn pass_only_together(&mut self, shared: &BTreeSet<&str>) {
        let mut has_passed = BTreeMap::<(&str, &Origin), bool>::new();
        for (attempt, origin) in self.attempts.iter().zip(&self.origins) {
            if let Some(id) = shared.get(attempt.id.as_str()) {
                *has_passed.entry((id, origin)).or_default() |= attempt.outcome == Outcome::Passed;
            }
        }
        let not_passed = BTreeSet::from_iter(has_passed.iter().filter(|(_, passed)| !**passed).map(|((id, _), _)| *id));
        for attempt in &mut self.attempts {
            if attempt.outcome == Outcome::Passed && not_passed.contains(attempt.id.as_str()) {
                attempt.outcome = Outcome::Unfinished;
            }
        }
        self.warnings.push(format!(
            "the plan has one id for several different tests, so it passes only if they all do: {}",
            some_of(shared)
        ));
    }

    fn leave_out(&mut self, indexes: &BTreeSet<usize>) {
        let mut failed = BTreeSet::new();
        let mut others = BTreeSet::new();
        for (attempt, origin) in indexes.iter().filter_map(|&at| self.attempts.get(at).zip(self.origins.get(at))) {
            if attempt.outcome >= Outcome::Failed && origin.role != Role::Total {
                failed.insert(attempt.id.clone());
            } else {
                others.insert(attempt.id.clone());
            }
        }
        if !failed.is_empty() {
            self.warnings.push(format!("these failed, and are not in the plan: {}", some_of(&failed)));
            self.other_failures.push(some_of(&failed));
        }
        if !others.is_empty() {
            self.warnings.push(format!("these are not in the plan, and are left out: {}", some_of(&others)));
        }
        self.keep_attempts(|attempt| !indexes.contains(&(attempt.index as usize)));
    }
}

fn may_be_left_out(role: Role, outcome: Outcome) -> bool {
    match role {
        Role::Test | Role::Hook => !matches!(outcome, Outcome::Passed | Outcome::Skipped),
        Role::Row => false,
        Role::Total => true,
    }
}
