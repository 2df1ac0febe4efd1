//! A hang or a crash as a violation, where the instance declares a class for it.

use super::{Reading, Terms};
use crate::program::Failure;

/// A shell's codes for a command that it could not run, and our words for a status that was lost.
const NOT_THE_PROGRAMS_OWN: [&str; 3] = ["exit status: 126", "exit status: 127", "an unknown status"];

pub(super) fn as_violation(failure: &Failure, stderr: &str, terms: &Terms) -> Option<Reading> {
    match failure {
        Failure::TimedOut => terms.hang_class.as_ref().map(Reading::violated),
        Failure::Crashed(status) if !NOT_THE_PROGRAMS_OWN.iter().any(|start| status.starts_with(start)) => {
            // Whether a core is dumped depends on the machine.
            let status = status.trim_end_matches(" (core dumped)");
            let how = exception_in(stderr).map_or(status.into(), |name| format!("{status}, {name}"));
            Some(Reading { coordinate: Some(how), ..Reading::violated(terms.crash_class.as_ref()?) })
        }
        _ => None,
    }
}

/// The last line such as `KeyError: 'x'`, up to its colon. The rest may differ from run to run.
fn exception_in(stderr: &str) -> Option<&str> {
    stderr.lines().rev().filter_map(|line| line.split(':').next()).find(|name| {
        let is_word = name.len() <= 200 && name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
        is_word && name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase))
    })
}
