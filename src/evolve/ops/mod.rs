//! The operations on searches, whose evaluator is a program and whose genome is a spec's parameters.

mod decide;
mod look;
mod objectives;
mod parameters;
mod run;
mod spec;

pub(crate) use decide::{CheckPromotion, CreateFamily, Gate, Promote};
pub(crate) use look::{Budget, Lineage, Spending, WholeLineage};
pub(crate) use run::Run;

use crate::operation::Offered;

pub(crate) fn all() -> Vec<Offered> {
    vec![
        Offered::operation::<Run>(),
        Offered::operation::<Lineage>(),
        Offered::operation::<Budget>(),
        Offered::operation::<Gate>(),
        Offered::operation::<Promote>(),
        Offered::operation::<CheckPromotion>(),
        Offered::operation::<CreateFamily>(),
    ]
}
