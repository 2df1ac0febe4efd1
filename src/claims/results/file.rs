use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::origin::Origins;
use super::rows::Rows;
use crate::Digest;
use crate::claims::evidence::attempt::AttemptView;
use crate::claims::evidence::details::Notes;
use crate::claims::evidence::private::says_nothing;
use crate::claims::plan::private_ids::PrivateIds;
use crate::claims::{Attempt, Source};
use crate::text::{count, shortened};

/// The log keeps so many warnings of a file, each of about so many bytes.
const WARNINGS_KEPT: usize = 20;
const LONGEST_KEPT: usize = 600;

/// The attempts that one file reports, ready to be imported.
#[derive(Debug, Clone)]
pub struct ResultFile {
    pub(in crate::claims) name: String,
    pub(in crate::claims) format: String,
    pub(in crate::claims) digest: Digest,
    pub(in crate::claims) rows: Rows,
    /// Made only for a caller of [`attempts`](Self::attempts).
    as_attempts: OnceLock<Vec<Attempt>>,
    /// By attempt and group.
    pub(in crate::claims) private: BTreeMap<(usize, String), String>,
    pub(in crate::claims) warnings: Warnings,
    /// Each key of a subject that it names and each value of that, with the first assignment that has it, if any does.
    pub(in crate::claims) subject: BTreeMap<(String, String), Option<String>>,
    /// One for each attempt, or none where an id alone tells what an attempt is at.
    pub(in crate::claims) origins: Origins,
    /// What failed and is no assignment, such as a hook.
    pub(in crate::claims) other_failures: Vec<String>,
    /// Whether more of it is understood than if it was imported before.
    pub(in crate::claims) may_fill_gaps: bool,
    /// Whether it is for a private plan, so that the log may learn only its outcomes.
    pub(in crate::claims) is_masked: bool,
}

#[derive(Debug, Clone, Default)]
pub(in crate::claims) struct Warnings {
    /// For whoever imports the file.
    pub shown: Vec<String>,
    /// For the log, and so with no text that may be private.
    pub kept: Vec<String>,
}

impl Warnings {
    pub fn push(&mut self, warning: String) {
        self.kept.push(warning.clone());
        self.shown.push(warning);
    }
}

impl ResultFile {
    /// A file that holds `bytes` and reports `attempts`. The bytes are not stored: their digest
    /// is what makes a second import of the same file change nothing.
    pub fn new(name: impl Into<String>, format: impl Into<String>, bytes: &[u8], attempts: Vec<Attempt>) -> Self {
        let mut rows = Rows::default();
        attempts.into_iter().for_each(|attempt| rows.push(attempt));
        Self::of_rows(name.into(), format.into(), bytes, rows)
    }

    pub(in crate::claims) fn of_rows(name: String, format: String, bytes: &[u8], rows: Rows) -> Self {
        Self {
            name,
            format,
            digest: crate::domain::plain_digest(bytes),
            rows,
            as_attempts: OnceLock::new(),
            private: BTreeMap::new(),
            warnings: Warnings::default(),
            subject: BTreeMap::new(),
            origins: Origins::default(),
            other_failures: Vec::new(),
            may_fill_gaps: false,
            is_masked: false,
        }
    }

    /// Gives the attempt at `index` a private field. The log gets only a salted digest of `text`. A blank text is no field.
    #[must_use]
    pub fn with_private(mut self, index: usize, group: impl Into<String>, text: impl Into<String>) -> Self {
        self.private
            .extend(Some(text.into()).filter(|text| !says_nothing(text)).map(|text| ((index, group.into()), text)));
        self
    }

    /// Says what the file is of, as in `("model", "m1")`. A plan that gives the key another value refuses the file.
    #[must_use]
    pub fn with_subject(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.subject.entry((key.into(), value.into())).or_default();
        self
    }

    /// The attempts, in the file's order.
    pub fn attempts(&self) -> &[Attempt] {
        self.as_attempts.get_or_init(|| self.rows.iter().map(AttemptView::into_owned).collect())
    }

    /// What was not understood or was left out, and where the file's own totals disagree with its contents.
    pub fn warnings(&self) -> &[String] {
        &self.warnings.shown
    }

    /// Drops some attempts, and numbers the others again.
    pub(in crate::claims) fn keep_attempts(&mut self, is_kept: impl Fn(&AttemptView<'_>) -> bool) {
        let kept = Vec::from_iter(self.rows.iter().filter(is_kept).map(|attempt| attempt.index as usize));
        self.rows = self.rows.only(&kept);
        self.origins = Origins::default();
        let renumber = |((old, group), text)| Some(((kept.binary_search(&old).ok()?, group), text));
        self.private = std::mem::take(&mut self.private).into_iter().filter_map(renumber).collect();
    }

    pub(in crate::claims) fn mask(&mut self, ids: &PrivateIds) {
        self.rows.rename(|_, id| ids.mask_if_planned(id));
        self.is_masked = true;
    }

    pub(in crate::claims) fn public_source(&self, id: Digest) -> Source {
        let (name, format) = if self.is_masked {
            let failures = Vec::from_iter(self.other_failures.first().map(|_| "something private".into()));
            (format!("file {id:.8}"), Source::format_with(&self.format, &failures))
        } else {
            (self.name.clone(), Source::format_with(&self.format, &self.other_failures))
        };
        Source { id, name, format, attempts: self.rows.len() as u64, file_digest: Some(self.digest), private: None }
    }

    pub(in crate::claims) fn notes(&self) -> Notes {
        let all = &self.warnings.kept;
        let named = all.iter().take(if self.is_masked { 0 } else { WARNINGS_KEPT });
        let mut warnings = Vec::from_iter(named.map(|warning| shortened(warning, LONGEST_KEPT).into()));
        let others = (all.len() - warnings.len()) as u64;
        warnings
            .extend((others > 0).then(|| format!("the log does not keep the text of {}", count(others, "warning"))));
        Notes { subject: self.subject.keys().cloned().collect(), warnings }
    }
}
