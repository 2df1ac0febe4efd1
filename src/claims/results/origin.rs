//! Keeping apart different tests that have the same id.
//!
//! A test keeps its plain id unless another test in the plan's file has it too. Then each gets its
//! place after it, as in `cart.spec.js::adds an item [mobile]`.

use std::sync::Arc;

use crate::claims::Manifest;

/// Where an attempt stands in its file. Two attempts with one id and one origin are tries of one test.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::claims) struct Origin {
    /// The project and the suites around it, outermost first.
    pub suites: Arc<str>,
    /// Its source file.
    pub file: Arc<str>,
    /// Differs for tests that are known to be different, even though their places are the same.
    pub occurrence: usize,
    pub role: Role,
}

/// The origins of a file's attempts. Neighbours mostly differ only in their occurrence, and share the rest.
#[derive(Debug, Clone, Default)]
pub(in crate::claims) struct Origins {
    places: Vec<Origin>,
    /// For each attempt, its place and its occurrence. A file has too few attempts for either to overflow.
    each: Vec<(u32, u32)>,
}

impl Origins {
    pub fn len(&self) -> usize {
        self.each.len()
    }

    #[cfg(feature = "import")]
    pub fn push(&mut self, origin: Origin) {
        let occurrence = origin.occurrence as u32;
        let place = Origin { occurrence: 0, ..origin };
        if self.places.last() != Some(&place) {
            self.places.push(place);
        }
        self.each.push((self.places.len() as u32 - 1, occurrence));
    }

    /// Where an attempt stands, with its occurrence apart. The two together tell tests apart.
    pub fn get(&self, row: usize) -> Option<(&Origin, u32)> {
        let &(place, occurrence) = self.each.get(row)?;
        Some((self.places.get(place as usize)?, occurrence))
    }
}

/// What an attempt is, which decides what happens if the plan does not have its id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(feature = "import"), allow(dead_code, reason = "the importers make them"))]
pub(in crate::claims) enum Role {
    /// A test. If it did not pass, it is shown and left out. Otherwise the import is refused.
    #[default]
    Test,
    /// A failed hook, or a file that did not load. It is no part of a plan.
    Hook,
    /// A row of a spreadsheet. The import is refused.
    Row,
    /// A row that looks like a total. It is left out.
    Total,
}

/// How much of its place an id shows. A file's path may differ between machines, so it comes last.
#[derive(Clone, Copy)]
enum Detail {
    Suites,
    FileAndSuites,
}

impl Origin {
    /// The suites of what lies in the suite `name`, which lies in `outer`.
    #[cfg(feature = "import")]
    pub fn within(outer: &str, name: &str) -> Arc<str> {
        joined(outer, name).into()
    }

    fn id_with(&self, id: &str, detail: Detail) -> String {
        let place = match detail {
            Detail::Suites => self.suites.to_string(),
            Detail::FileAndSuites => joined(&self.file, &self.suites),
        };
        if place.is_empty() { id.into() } else { format!("{id} [{place}]") }
    }

    /// The index in the plan of the test that has this origin and the plain id `id`.
    pub fn find(&self, id: &str, plan: &Manifest) -> Option<usize> {
        let ids = plan.ids();
        let next = ids.first_from(id);
        let plain = ids.get(next).filter(|planned| *planned == id).map(|_| next);
        // An id with a place sorts after the plain one, so most need no second search.
        let after = ids.get(next + usize::from(plain.is_some()));
        let rest = after.and_then(|planned| planned.strip_prefix(id));
        if rest.is_none_or(|rest| rest.as_bytes().first() > Some(&b' ')) {
            return plain;
        }
        let with_place = |detail| plan.index_of(&self.id_with(id, detail));
        with_place(Detail::FileAndSuites).or_else(|| with_place(Detail::Suites)).or(plain)
    }
}

fn joined(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() { format!("{outer}{inner}") } else { format!("{outer} > {inner}") }
}

/// An id for each different test. `check` sees each id that is made here, and may refuse it.
#[cfg(feature = "import")]
pub(in crate::claims) fn tell_apart<'a>(
    mut tests: Vec<(&'a str, (&'a Origin, u32))>,
    mut check: impl FnMut(&str) -> Result<(), String>,
) -> Result<Vec<String>, String> {
    use std::collections::BTreeSet;

    tests.sort_unstable();
    tests.dedup();
    let mut ids = Vec::with_capacity(tests.len());
    let mut with_places = BTreeSet::new();
    for namesakes in tests.chunk_by(|one, other| one.0 == other.0) {
        if let [(id, _)] = namesakes {
            ids.push(String::from(*id));
            continue;
        }
        let differ_by_suites =
            namesakes.array_windows().all(|[(_, (one, _)), (_, (other, _))]| one.suites != other.suites);
        let detail = if differ_by_suites { Detail::Suites } else { Detail::FileAndSuites };
        for (plain, (origin, _)) in namesakes {
            let id = origin.id_with(plain, detail);
            check(&id)?;
            if !with_places.insert(id) {
                return Err(cannot_tell_apart(plain));
            }
        }
    }
    if let Some(taken) = ids.iter().find(|id| with_places.contains(*id)) {
        return Err(cannot_tell_apart(taken));
    }
    ids.extend(with_places);
    Ok(ids)
}

#[cfg(feature = "import")]
fn cannot_tell_apart(id: &str) -> String {
    format!(
        "different tests have the id {}, and the file does not tell them apart; rename one, or have the runner \
         write each test's file (for jest-junit, JEST_JUNIT_ADD_FILE_ATTRIBUTE=true)",
        crate::domain::quoted(id)
    )
}
