use schemars::JsonSchema;
use serde::Deserialize;

use crate::operation::Needs;

pub(super) const NEEDS: Needs = Needs::WRITE.by_admin().locally();

/// Upload what is confirmed and new to the caller's mirror, with the public material. With a
/// signing key, also write a static transparency log. Each push is an answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "mirror"), allow(dead_code, reason = "this build only refuses it"))]
pub struct Push {
    /// Keep the mirror current, and wait this many seconds between pushes.
    pub follow_every: Option<f64>,
}

/// Rebuild a verified, writable ledger from the caller's mirror. It starts a new history.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "mirror"), allow(dead_code, reason = "this build only refuses it"))]
pub struct Restore {
    /// The origin of the history to take. The default is the one that holds all that the others hold.
    pub history: Option<String>,
}

/// Make a ledger in the bucket at the caller's other path, from its ledger or mirror. The history goes on there, and a
/// directory is left as a backup.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {}
