//! The operations of FOG.

mod admit;
mod look;
mod map;
mod recall;
mod remember;
mod worker;

pub(crate) use admit::{AddEvidence, Create, Submit};
pub(crate) use look::{EpisodeAt, Explain, Show};
pub(crate) use map::{Identities, Identity, Map, Mapped};
pub(crate) use recall::{Activate, DEFAULT_THRESHOLD, Reminders, Retrieve};
pub(crate) use remember::{Change, Remember};
pub(crate) use worker::{Project, Rebase, Wait};

use crate::operation::Offered;

pub(crate) fn all() -> Vec<Offered> {
    vec![
        Offered::operation::<Create>(),
        Offered::operation::<AddEvidence>(),
        Offered::operation::<Submit>(),
        Offered::operation::<Project>(),
        Offered::operation::<Rebase>(),
        Offered::operation::<Wait>(),
        Offered::operation::<Show>(),
        Offered::operation::<Explain>(),
        Offered::operation::<Map>(),
        Offered::operation::<Remember>(),
        Offered::operation::<Change>(),
        Offered::operation::<Reminders>(),
        Offered::operation::<Activate>(),
        Offered::operation::<Retrieve>(),
    ]
}
