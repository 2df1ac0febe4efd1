//! The operations on claims.

mod commit;
mod import;
mod judge;
mod list;
mod open;

pub(crate) use commit::{Commit, Layout};
pub(crate) use import::{Folder, Import, Results};
pub(crate) use judge::{Check, Close, Export, Held, Verify};
pub(crate) use list::{Experiments, List};
pub(crate) use open::Open;

pub(crate) use super::read::{Basis, Judged};
use crate::operation::Offered;

pub(crate) fn all() -> Vec<Offered> {
    vec![
        Offered::operation::<Commit>(),
        Offered::operation::<Import>(),
        Offered::operation::<Open>(),
        Offered::operation::<List>(),
        Offered::operation::<Check>(),
        Offered::operation::<Close>(),
        Offered::operation::<Export>(),
        Offered::operation::<Verify>(),
    ]
}
