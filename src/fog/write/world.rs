//! Recording maps, semantic records and their changes.

use crate::domain::commit_once;
use crate::fog::Fog;
use crate::fog::world::{EpisodeView, LifecycleEvent, MapManifest, PartitionRevision, SemanticRecord};
use crate::{Ledger, Receipt, Result, Transaction};

/// Records a revision. Returns its receipt, or `None` if it exists.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. Its parent must exist.
pub fn add_revision(ledger: &Ledger, revision: &PartitionRevision) -> Result<Option<Receipt>> {
    commit_once(ledger, revision, |fog: &Fog| fog.world.revisions.contains_key(&revision.id()))
}

/// Records a manifest. Returns its receipt, or `None` if it exists.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. Its revisions must exist.
pub fn add_manifest(ledger: &Ledger, manifest: &MapManifest) -> Result<Option<Receipt>> {
    commit_once(ledger, manifest, |fog: &Fog| fog.world.manifests.contains_key(&manifest.id()))
}

/// Gives an episode its view. Returns its receipt, or `None` if it has just that one.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. The episode, the manifest and the partitions must exist.
pub fn set_view(ledger: &Ledger, view: &EpisodeView) -> Result<Option<Receipt>> {
    commit_once(ledger, view, |fog: &Fog| fog.world.views.get(&view.episode_id) == Some(view))
}

/// Admits a semantic record, under its authority. Returns its receipt, or `None` if it exists just so.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. Its evidence must exist.
pub fn remember(ledger: &Ledger, record: &SemanticRecord) -> Result<Option<Receipt>> {
    let is_known = |fog: &Fog| fog.world.history(&record.record_id).is_some_and(|(known, _)| known == record);
    commit_once(ledger, Transaction::from(record).by(&ledger.acting_as(&record.authority)), is_known)
}

/// Admits a lifecycle event, under its authority. Returns its receipt, or `None` if it exists just so.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. An illegal transition is refused.
pub fn change(ledger: &Ledger, event: &LifecycleEvent) -> Result<Option<Receipt>> {
    let is_known = |fog: &Fog| fog.world.history(&event.record_id).is_some_and(|(_, events)| events.contains(event));
    commit_once(ledger, Transaction::from(event).by(&ledger.acting_as(&event.authority)), is_known)
}
