//! The commands for what outlives an episode.

use std::path::PathBuf;
use std::sync::Arc;

use crate::fog::Fog;
use crate::fog::world::{
    self, CueGraph, CueIndex, LifecycleEvent, Mechanism, Projection, Reminder, RetrievalSnapshot, SemanticRecord,
};
use crate::{Error, Result, State};
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::cli::access::{Reading, Writing};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::{Output, Text, count, list};

/// Record a partition revision, a map manifest or an episode's view; with no file, list them all
#[derive(Args)]
#[command(after_help = r#"Example:
  echo '{"revision": {"map": "repo", "partition": "core", "entities": ["parser"]}}' |
    sealbook fog map run -"#)]
pub struct Map {
    #[command(flatten)]
    writing: Writing,
    /// JSON with one key: revision, manifest or view
    file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Identity {
    Revision(world::PartitionRevision),
    Manifest(world::MapManifest),
    View(world::EpisodeView),
}

impl Map {
    pub fn run(self, out: &mut Output) -> Outcome {
        let Some(file) = &self.file else { return list_identities(&self.writing.ledger.reader()?.state()?, out) };
        let identity = input::json(file)?;
        let (what, id, receipt) = self.writing.with(|ledger| match &identity {
            Identity::Revision(it) => Ok(("revision", it.id(), world::add_revision(ledger, it)?)),
            Identity::Manifest(it) => Ok(("manifest", it.id(), world::add_manifest(ledger, it)?)),
            Identity::View(it) => Ok(("view", it.id(), world::set_view(ledger, it)?)),
        })?;
        out.recorded(receipt, json!({"id": id}), format_args!("the {what} {id}"))
    }
}

fn list_identities(state: &State, out: &mut Output) -> Outcome {
    let world = state.get::<Fog>()?.world();
    out.report(
        &json!({"revisions": world.revisions(), "manifests": world.manifests(), "views": world.views()}),
        |text| {
            world.revisions().iter().for_each(|(id, it)| {
                text.field("revision", format_args!("{id} of {:?} in {:?}", it.partition, it.map))
            });
            world.manifests().iter().for_each(|(id, it)| text.field("manifest", format_args!("{id} of {:?}", it.map)));
            world.views().iter().for_each(|(episode, it)| {
                text.field("view", format_args!("{episode:?} sees {}", list(&it.partitions)))
            });
        },
    )?;
    Ok(Exit::Yes)
}

/// Admit an experience, a hypothesis or an executed future
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog remember run record.json")]
pub struct Remember {
    #[command(flatten)]
    writing: Writing,
    /// JSON with record_id, kind, episode_id, producer, authority and cues, and perhaps entities and evidence_refs
    file: PathBuf,
}

impl Remember {
    pub fn run(self, out: &mut Output) -> Outcome {
        let record: SemanticRecord = input::json(&self.file)?;
        let receipt = self.writing.with(|ledger| world::remember(ledger, &record))?;
        out.recorded(receipt, json!({}), format_args!("the {} {:?}", record.kind, record.record_id))
    }
}

/// Admit a step in a record's lifecycle
///
/// The transition is support, contradict, stale, refresh, complete, diverge, supersede or revoke.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog change run event.json")]
pub struct Change {
    #[command(flatten)]
    writing: Writing,
    /// JSON with event_id, record_id, transition, episode_id and authority, and perhaps successor and evidence_refs
    file: PathBuf,
}

impl Change {
    pub fn run(self, out: &mut Output) -> Outcome {
        let event: LifecycleEvent = input::json(&self.file)?;
        let receipt = self.writing.with(|ledger| world::change(ledger, &event))?;
        out.recorded(receipt, json!({}), format_args!("`{}` for {:?}", event.transition, event.record_id))
    }
}

#[derive(Args)]
struct Viewing {
    #[command(flatten)]
    reading: Reading,
    /// Only the records about an entity in this episode's view
    #[arg(long, value_name = "EPISODE")]
    view: Option<String>,
}

impl Viewing {
    fn projection(&self, state: &State) -> Result<Projection> {
        let world = state.get::<Fog>()?.world();
        self.view.as_ref().map_or_else(|| world.reminders(), |episode| world.reminders_in_view(episode))
    }

    fn read(&self) -> Result<Projection> {
        self.projection(&self.reading.reader()?.state()?)
    }
}

/// List the reminder of every record, or show one record with its events
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog reminders run --json")]
pub struct Reminders {
    #[command(flatten)]
    viewing: Viewing,
    /// The record to show
    #[arg(long, value_name = "ID", conflicts_with = "view")]
    record: Option<String>,
}

impl Reminders {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = self.viewing.reading.reader()?.replay()?;
        let history = |id: &String| {
            state.get::<Fog>()?.world().history(id).ok_or_else(|| Error::Invalid(format!("there is no record {id:?}")))
        };
        let one = self.record.as_ref().map(history).transpose()?;
        let projection = one.map_or_else(|| self.viewing.projection(&state), |one| Ok(Projection::compile([one])?))?;
        let (record, events) = one.unzip();
        let (digest, entries) = (projection.digest(), projection.entries());
        out.report(&json!({"projection": digest, "entries": entries, "record": record, "events": events}), |text| {
            describe(digest, entries, text);
            for it in events.into_iter().flatten() {
                text.line(format_args!("    {} by {:?} in {:?}", it.transition, it.authority, it.episode_id));
            }
        })?;
        Ok(Exit::Yes)
    }
}

/// Find the reminders that have every one of some cues
#[derive(Args)]
#[command(after_help = r#"Example:
  echo '{"cues": [["build", "fails_with", "oom"]], "classes": ["active"]}' |
    sealbook fog activate run -"#)]
pub struct Activate {
    #[command(flatten)]
    viewing: Viewing,
    /// JSON with cues and classes, and perhaps limit
    query: PathBuf,
}

impl Activate {
    pub fn run(self, out: &mut Output) -> Outcome {
        let query = input::json(&self.query)?;
        let found = self.viewing.read()?.activate(&query)?;
        out.report(&found, |text| describe(found.outcome, &found.entries, text))?;
        Ok(Exit::Yes)
    }
}

/// Rank the eligible reminders by the cue graph
#[derive(Args)]
#[command(after_help = r#"Example:
  echo '{"eligible": {"classes": ["active"]}, "seeds": [["build", "fails_with", "oom"]]}' |
    sealbook fog retrieve run -"#)]
pub struct Retrieve {
    #[command(flatten)]
    viewing: Viewing,
    /// JSON with eligible, which is a query as for `activate`, and seeds, and perhaps byte_budget
    query: PathBuf,
    /// The least score; an entry gets 1000 for each seed that it has, and less for a related cue
    #[arg(long, value_name = "SCORE", default_value_t = 200)]
    threshold: u64,
}

impl Retrieve {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (query, projection, mechanism) =
            (input::json(&self.query)?, self.viewing.read()?, CueGraph::new(self.threshold));
        let index = CueIndex::new(&projection, mechanism.manifest());
        let found = RetrievalSnapshot::new(Arc::new(projection), mechanism, index)?.retrieve(&query)?;
        out.report(&found, |text| describe(found.outcome, &found.entries, text))?;
        Ok(Exit::Yes)
    }
}

fn describe(heading: impl std::fmt::Display, entries: &[Arc<Reminder>], text: &mut Text) {
    text.line(format_args!("{heading}: {}", count(entries.len() as u64, "reminder")));
    for it in entries {
        let evidence = list(it.lifecycle.evidence.keys());
        text.line(format_args!(
            "  {:?}: {} {}, from {:?}; evidence: {evidence}",
            it.record_id, it.class, it.kind, it.episode_id
        ));
    }
}
