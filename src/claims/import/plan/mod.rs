//! Files that list ids and hold no results.

mod json;
mod list;
mod runners;

pub(super) use json::{NotIds, json, why_keys_are_not_ids};
pub(super) use list::{check_unpadded, is_total, list};
pub(super) use runners::{nextest, pytest};
