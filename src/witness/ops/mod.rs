//! The operations on witnesses.

mod find;
mod look;
mod property;
mod record;

pub(crate) use look::{Gate, List, Listed, Replay, Show};
pub(crate) use property::Property;
pub(crate) use record::{Reapply, Submit, Waive};

use crate::operation::Offered;

pub(crate) fn all() -> Vec<Offered> {
    vec![
        Offered::operation::<Property>(),
        Offered::operation::<Submit>(),
        Offered::operation::<Reapply>(),
        Offered::operation::<Waive>(),
        Offered::operation::<Gate>(),
        Offered::operation::<List>(),
        Offered::operation::<Show>(),
        Offered::operation::<Replay>(),
    ]
}
