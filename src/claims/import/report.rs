//! What a reader finds in a file, and the limits on it.

use std::collections::BTreeMap;

use super::Parsed;
use super::text::{self, Text};
use crate::claims::evidence::private::says_nothing;
use crate::claims::plan::claim::{MOST_GROUPS, is_usable};
use crate::claims::results::file::Warnings;
use crate::claims::results::origin::{self, Origin, Origins, Role};
use crate::claims::results::rows::Rows;
use crate::claims::{Attempt, Manifest, Measures, Outcome, ResultFile};
use crate::memory;
use crate::text::{quoted, shortened};

/// Further warnings are only counted.
const MOST_WARNINGS: usize = 50;
const LONGEST_WARNING: usize = 1000;
/// Of any two values of a key, one is not the plan's, so a few are enough.
const VALUES_OF_A_KEY: usize = 3;

/// What a file says is to be run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The ids.
    pub assignments: Vec<String>,
    /// The field that the file's own score comes from, if it has one.
    pub score_field: Option<String>,
    /// What the file says that it is of, such as a task and a model.
    pub subject: BTreeMap<String, String>,
    /// The text that parts an id's item from its repeat, if the file repeats its items.
    pub repeat_separator: Option<String>,
    /// What was left out of the plan, or may be missing from it.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub(super) struct Report {
    pub attempts: Rows,
    /// One for each attempt, in formats that have them.
    origins: Origins,
    /// By attempt and group.
    private: BTreeMap<(usize, String), String>,
    /// Ids that the file names and gives no attempt for.
    pub unfinished: Vec<String>,
    /// What failed outside any test, such as a suite.
    other_failures: Vec<String>,
    /// Why the file does not name every item of its run, if it does not.
    gap: Option<String>,
    subject: BTreeMap<(String, String), Option<String>>,
    warnings: Warnings,
    further_warnings: usize,
    pub room: Room,
}

impl Report {
    /// Stray bytes are reported. In an id they are an error, since two ids could then be taken for one.
    pub fn from_text(text: Text<'_>, read: impl FnOnce(&str) -> Parsed<Self>) -> Parsed<Self> {
        let Some(fault) = text.first_fault() else { return read(text.as_str()) };
        let mut report = read(text.as_str()).map_err(|cause| format!("{cause} ({fault})"))?;
        if let Some(id) = report.ids().find(|id| id.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(format!("{fault}, and the id {id:?} is spoilt by it; save the file as UTF-8"));
        }
        report.warn(format!("{fault}; such bytes, which are in no id, were replaced"));
        Ok(report)
    }

    pub fn push<'a>(&mut self, attempt: Attempt, private: impl IntoIterator<Item = (&'a str, String)>) -> Parsed<()> {
        let index = self.attempts.len();
        if index == Manifest::MOST_ASSIGNMENTS {
            return Err(format!("a file holds at most {index} attempts"));
        }
        self.room.take_id(&attempt.id)?;
        for (count, (group, text)) in private.into_iter().filter(|(_, text)| !says_nothing(text)).enumerate() {
            if count == MOST_GROUPS {
                return Err(format!("an attempt has at most {MOST_GROUPS} private fields"));
            }
            self.room.take(text.len())?;
            self.private.insert((index, group.into()), text);
        }
        self.attempts.push(attempt);
        Ok(())
    }

    /// Adds an attempt of a test runner. All that the file says of it is its private `log`.
    pub fn push_test(&mut self, attempt: Attempt, origin: Origin, log: &str) -> Parsed<()> {
        let log = Some(log.trim()).filter(|log| !log.is_empty());
        self.push(attempt, log.map(|log| ("log", log.to_owned())))?;
        self.origins.push(origin);
        Ok(())
    }

    /// Gives the last attempt its origin, in a format whose attempts all have one.
    pub fn came_from(&mut self, origin: Origin) {
        self.origins.push(origin);
    }

    /// Gives the last attempt its duration, if the file has one that can be read.
    pub fn took(&mut self, seconds: Option<f64>) {
        self.measured(seconds, Measures::default());
    }

    /// The same, with its metrics.
    pub fn measured(&mut self, seconds: Option<f64>, metrics: Measures) {
        let duration = seconds.filter(|&seconds| seconds >= 0.0 && is_usable(seconds));
        self.attempts.measure_last(Measures { duration, ..metrics });
    }

    /// Notes what the file says that it is of, or that the assignment `id` is.
    pub fn names_subject(&mut self, key: &str, value: String, id: Option<&str>) {
        let has_room = self.subject.keys().filter(|(known, _)| known == key).count() < VALUES_OF_A_KEY;
        if has_room && !value.is_empty() {
            self.subject.entry((key.into(), value)).or_insert_with(|| id.map(String::from));
        }
    }

    pub fn warn(&mut self, warning: impl AsRef<str>) {
        self.warn_in_part(warning.as_ref(), Some(warning.as_ref()));
    }

    /// For a line that is left out. It may be private, so the log keeps only the words before it.
    pub fn warn_of_line(&mut self, warning: String, line: &str) {
        self.warn_in_part(&format!("{warning}: {}", quoted(line)), Some(&warning));
    }

    /// For what the importer should know, and casts no doubt on the results. The log does not keep it.
    pub fn remark(&mut self, remark: String) {
        self.warn_in_part(&remark, None);
    }

    fn warn_in_part(&mut self, shown: &str, kept: Option<&str>) {
        if self.warnings.shown.len() < MOST_WARNINGS {
            self.warnings.shown.push(shortened(shown, LONGEST_WARNING).into());
            self.warnings.kept.extend(kept.map(|kept| shortened(kept, LONGEST_WARNING).into()));
        } else {
            self.further_warnings += 1;
        }
    }

    /// The attempt of a test about which the file says something that is not known here.
    pub fn not_understood(&mut self, id: String, what: &str) -> Attempt {
        self.warn(format!("{} has {what}, which is not understood, so it counts as having no result", quoted(&id)));
        Attempt::new(id, Outcome::Unfinished).labelled("not_understood")
    }

    /// Notes a failure that belongs to no test. Only `what` is stored, since the cause may be private.
    pub fn failed_outside(&mut self, what: &str, cause: &str) {
        let cause = text::lines(cause).next().map_or(String::new(), |(_, line)| format!(": {}", line.trim()));
        self.remark(format!("{what} failed, outside any test{cause}"));
        if self.other_failures.len() < MOST_WARNINGS {
            self.other_failures.push(shortened(what, LONGEST_WARNING).into());
        }
    }

    pub fn has_other_failures(&self) -> bool {
        !self.other_failures.is_empty()
    }

    /// Notes that the run had items that the file does not name. Its results count, and it gives no plan.
    pub fn is_not_whole(&mut self, why: String) {
        self.warn(&why);
        self.gap.get_or_insert(why);
    }

    /// A file's own totals are never evidence.
    pub fn compare_total(&mut self, what: &str, declared: Option<u64>, found: u64) {
        if let Some(declared) = declared.filter(|&declared| declared != found) {
            self.warn(format!("the header says {declared} {what}, and the file holds {found}, which are what counts"));
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        (0..self.attempts.len()).map(|row| self.attempts.id(row)).chain(self.unfinished.iter().map(String::as_str))
    }

    pub fn into_plan(self) -> Parsed<Plan> {
        if let Some(gap) = self.gap {
            return Err(format!("it gives no whole plan: {gap}"));
        }
        let mut warnings = Vec::from_iter(self.other_failures.iter().map(|what| may_be_missing(what)));
        let mut ids = self.unfinished;
        let mut tests = Vec::new();
        for (row, id) in (0..self.attempts.len()).map(|row| (row, self.attempts.id(row))) {
            match self.origins.get(row) {
                None => ids.push(id.into()),
                Some((Origin { role: Role::Hook, .. }, _)) => warnings.push(may_be_missing(&quoted(id))),
                Some(origin) => tests.push((id, origin)),
            }
        }
        let mut room = self.room;
        let mut of_tests = origin::tell_apart(tests, |id| room.take_id(id))?;
        of_tests.append(&mut ids);
        let mut ids = of_tests;
        ids.sort_unstable();
        ids.dedup();
        warnings.truncate(MOST_WARNINGS);
        Ok(Plan { assignments: ids, warnings, ..Plan::default() })
    }

    pub fn into_results(mut self, name: &str, read_as: String, bytes: &[u8]) -> ResultFile {
        if self.further_warnings > 0 {
            self.warnings.push(format!("there are {} more warnings", self.further_warnings));
        }
        if self.attempts.is_empty() {
            self.warnings.push("it holds no attempts".into());
        }
        let mut file = ResultFile::of_rows(name.into(), read_as, bytes, self.attempts);
        file.subject = self.subject;
        file.private = self.private;
        file.origins = self.origins;
        file.other_failures = self.other_failures;
        file.warnings = self.warnings;
        file
    }
}

fn may_be_missing(failed: &str) -> String {
    format!("{failed} failed and is no test, so it is left out; tests that it stopped may be missing from the plan")
}

/// Counts what a file expands to, and stops it before it passes a limit or the memory runs out.
#[derive(Default)]
pub(super) struct Room {
    id_bytes: usize,
    taken: usize,
    /// How much may be taken before the system is asked again.
    granted: usize,
}

impl Room {
    /// The most bytes in all the ids of one file.
    pub const ID_BYTES: usize = 2 << 30;
    /// What an item takes besides its id.
    const ITEM_BYTES: usize = 128;
    /// What was read is copied as it is recorded, folded into the state and cached.
    const COPIES: usize = 4;

    pub fn take_id(&mut self, id: &str) -> Parsed<()> {
        if id.len() > Manifest::LONGEST_ID {
            return Err(format!(
                "an id is at most {} bytes, and {} has {}",
                Manifest::LONGEST_ID,
                quoted(id),
                id.len()
            ));
        }
        self.take_ids(1, id.len())
    }

    /// For `count` ids that have `bytes` in all.
    pub fn take_ids(&mut self, count: usize, bytes: usize) -> Parsed<()> {
        self.id_bytes = self.id_bytes.saturating_add(bytes);
        if self.id_bytes > Self::ID_BYTES {
            return Err(format!("its ids come to more than the limit of {} GiB", Self::ID_BYTES >> 30));
        }
        self.take(count.saturating_mul(Self::ITEM_BYTES).saturating_add(bytes))
    }

    pub fn take(&mut self, bytes: usize) -> Parsed<()> {
        self.taken = self.taken.saturating_add(bytes);
        if self.taken > self.granted {
            self.granted = self.taken.saturating_add(self.taken / 8).max(memory::SMALL / Self::COPIES);
            memory::check_room(self.granted.saturating_mul(Self::COPIES))?;
        }
        Ok(())
    }
}
