//! The commands for what outlives an episode.

use std::path::PathBuf;

use clap::Args;

use super::describe;
use crate::cli::access::{Reading, Writing};
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::Output;
use crate::fog::ops::{self, Identity, Mapped};
use crate::fog::world::{LifecycleEvent, SemanticRecord};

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

impl Map {
    pub fn run(self, out: &mut Output) -> Outcome {
        let identity: Option<Identity> = self.file.as_deref().map(input::json).transpose()?;
        let what = match &identity {
            Some(Identity::Revision(_)) => "revision",
            Some(Identity::Manifest(_)) => "manifest",
            Some(Identity::View(_)) => "view",
            None => "list",
        };
        // A listing signs nothing, so the key's file is left unread.
        let caller = if identity.is_some() { self.writing.caller()? } else { self.writing.ledger.caller() };
        out.answer(&caller, ops::Map { identity }, |mapped, text| match mapped {
            Mapped::One { recorded, id } => text.recorded(recorded, format_args!("the {what} {id}")),
            Mapped::All(identities) => describe::identities(identities, text),
        })
    }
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
        let what = format!("the {} {:?}", record.kind, record.record_id);
        out.answer(&self.writing.caller()?, ops::Remember { record }, |recorded, text| text.recorded(recorded, what))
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
        let what = format!("`{}` for {:?}", event.transition, event.record_id);
        out.answer(&self.writing.caller()?, ops::Change { event }, |recorded, text| text.recorded(recorded, what))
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
        let request = ops::Reminders { view: self.viewing.view, record: self.record };
        out.answer(&self.viewing.reading.caller(), request, |recalled, text| {
            describe::reminders(recalled.projection, &recalled.entries, text);
            for event in recalled.events.iter().flatten() {
                text.line(format_args!("    {} by {:?} in {:?}", event.transition, event.authority, event.episode_id));
            }
        })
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
        let request = ops::Activate { query: input::json(&self.query)?, view: self.viewing.view };
        out.answer(&self.viewing.reading.caller(), request, |found, text| {
            describe::reminders(found.outcome, &found.entries, text);
        })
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
    #[arg(long, value_name = "SCORE", default_value_t = ops::DEFAULT_THRESHOLD)]
    threshold: u64,
}

impl Retrieve {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request =
            ops::Retrieve { query: input::json(&self.query)?, view: self.viewing.view, threshold: self.threshold };
        out.answer(&self.viewing.reading.caller(), request, |found, text| {
            describe::reminders(found.outcome, &found.entries, text);
        })
    }
}
