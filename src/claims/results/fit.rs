//! Matching the tests of a result file with those of the plan.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::file::ResultFile;
use super::origin::Role;
use crate::claims::{Manifest, Outcome};
use crate::domain::some_of;

impl ResultFile {
    /// The file as an experiment takes it: each test has its id in the plan, and failures that the
    /// plan does not have are reported instead of refused.
    pub(in crate::claims) fn fitted_to(&self, plan: &Manifest) -> Cow<'_, Self> {
        let mut left_out = BTreeSet::new();
        let mut renamed = BTreeMap::new();
        let mut first_rows = vec![None; if self.origins.len() == 0 { 0 } else { plan.ids().len() }];
        let mut shared = BTreeSet::new();
        for (row, whole @ (origin, _)) in (0..).map_while(|row| Some((row, self.origins.get(row)?))) {
            let id = self.rows.id(row);
            let found = origin.find(id, plan);
            let Some((planned, first)) = found.and_then(|at| plan.ids().get(at).zip(first_rows.get_mut(at))) else {
                left_out.extend(may_be_left_out(origin.role, self.rows.outcome(row)).then_some(row));
                continue;
            };
            renamed.extend((planned != id).then_some((row, planned)));
            if self.origins.get(*first.get_or_insert(row as u32) as usize) != Some(whole) {
                shared.insert(planned);
            }
        }
        let mut file = Cow::Borrowed(self);
        if !renamed.is_empty() {
            file.to_mut().rows.rename(|row, _| renamed.get(&row));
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
        let mut has_passed = BTreeMap::<_, bool>::new();
        for row in 0..self.rows.len() {
            if let Some(id) = shared.get(self.rows.id(row)) {
                *has_passed.entry((*id, self.origins.get(row))).or_default() |=
                    self.rows.outcome(row) == Outcome::Passed;
            }
        }
        let not_passed = BTreeSet::from_iter(has_passed.iter().filter(|(_, passed)| !**passed).map(|((id, _), _)| *id));
        for row in 0..self.rows.len() {
            if self.rows.outcome(row) == Outcome::Passed && not_passed.contains(self.rows.id(row)) {
                self.rows.set_outcome(row, Outcome::Unfinished, None);
            }
        }
        self.warnings.push(format!(
            "the plan has one id for several different tests, so it passes only if they all do: {}",
            some_of(shared)
        ));
    }

    fn leave_out(&mut self, rows: &BTreeSet<usize>) {
        let mut failed = BTreeSet::new();
        let mut others = BTreeSet::new();
        for &row in rows {
            let is_total = self.origins.get(row).is_some_and(|(origin, _)| origin.role == Role::Total);
            let has_failed = self.rows.outcome(row) >= Outcome::Failed && !is_total;
            if has_failed { &mut failed } else { &mut others }.insert(self.rows.id(row));
        }
        if !failed.is_empty() {
            // The source names them, so the log needs no warning.
            self.warnings.shown.push(format!("these failed, and are not in the plan: {}", some_of(&failed)));
            self.other_failures.push(some_of(&failed));
        }
        if !others.is_empty() {
            self.warnings.push(format!("these are not in the plan, and are left out: {}", some_of(&others)));
        }
        self.keep_attempts(|attempt| !rows.contains(&(attempt.index as usize)));
    }
}

fn may_be_left_out(role: Role, outcome: Outcome) -> bool {
    match role {
        Role::Test | Role::Hook => !matches!(outcome, Outcome::Passed | Outcome::Skipped),
        Role::Row => false,
        Role::Total => true,
    }
}
