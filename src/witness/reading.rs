//! What an evaluator answers.

use serde::{Deserialize, Serialize};

use super::Posture;
use crate::domain::names;

names! {
    /// How one evaluation ended. Only a violation can become a witness.
    pub enum Outcome {
        /// This case does not falsify the property. That proves nothing of other cases.
        HoldsForCase = "holds_for_case",
        /// It does, in a declared class.
        Violated = "violated",
        /// The evaluation could not be completed, which says nothing of the property.
        Obstructed = "obstructed",
        /// The evaluator crashed, ran past a limit or answered out of form.
        RuntimeFault = "runtime_fault",
    }
}

/// What an evaluator says of a case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reading {
    /// The answer.
    pub outcome: Outcome,
    /// For a violation: its class.
    pub class: Option<String>,
    /// For a violation: where it was seen. It is part of the witness's identity.
    pub coordinate: Option<String>,
    /// For an obstruction or a fault: why.
    pub reason: Option<String>,
    /// Whether the subject's guard was on.
    #[serde(default)]
    pub guard: Posture,
}

impl Reading {
    /// The case does not falsify the property.
    pub fn holds() -> Self {
        Self { outcome: Outcome::HoldsForCase, class: None, coordinate: None, reason: None, guard: Posture::Enforced }
    }

    /// It does.
    pub fn violated(class: impl Into<String>) -> Self {
        Self { outcome: Outcome::Violated, class: Some(class.into()), ..Self::holds() }
    }

    /// It could not be evaluated.
    pub fn obstructed(reason: impl ToString) -> Self {
        Self { outcome: Outcome::Obstructed, reason: Some(reason.to_string()), ..Self::holds() }
    }

    pub(super) fn fault(reason: impl ToString) -> Self {
        Self { outcome: Outcome::RuntimeFault, ..Self::obstructed(reason) }
    }
}
