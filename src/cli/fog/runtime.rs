//! The commands of one episode.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::fog::{self, Admission, Effect, ElementKind, EvidenceRef, Fog, Footprint, Patch, Proposal, Withdrawal};
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::cli::access::{Reading, Writing, seconds};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::input::{self, Input};
use crate::cli::output::{Output, Text, count, list};

/// Start an episode, at version 0
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog create run episode-1 --topology topology-1 --authority harness")]
pub struct Create {
    #[command(flatten)]
    writing: Writing,
    /// The episode's id
    episode: String,
    /// The topology that its addresses belong to
    #[arg(long, value_name = "REF")]
    topology: String,
    /// Who may admit; may be repeated
    #[arg(long = "authority", value_name = "NAME", required = true)]
    authorities: Vec<String>,
}

impl Create {
    pub fn run(self, out: &mut Output) -> Outcome {
        let receipt =
            self.writing.with(|ledger| fog::create(ledger, &self.episode, &self.topology, &self.authorities))?;
        out.recorded(receipt, json!({}), format_args!("the episode {:?}", self.episode))
    }
}

/// Add an evidence reference, which can never change
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog evidence run evidence.json --bytes receipt.json")]
pub struct Evidence {
    #[command(flatten)]
    writing: Writing,
    /// JSON with evidence_id, digest, media_type and producer
    file: PathBuf,
    /// The evidence itself, up to 1 GiB, to check against the digest and retain
    #[arg(long, value_name = "FILE")]
    bytes: Option<PathBuf>,
}

impl Evidence {
    pub fn run(self, out: &mut Output) -> Outcome {
        let reference: EvidenceRef = input::json(&self.file)?;
        let bytes = self.bytes.map(|path| Input::open(&path)?.read(1024)).transpose()?;
        let receipt = self.writing.with(|ledger| fog::add_evidence(ledger, &reference, bytes.as_deref()))?;
        out.recorded(receipt, json!({}), format_args!("the evidence {:?}", reference.evidence_id))
    }
}

/// Commit a proposal with its admission or rejection
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog submit run submission.json")]
pub struct Submit {
    #[command(flatten)]
    writing: Writing,
    /// JSON with proposal and admission
    file: PathBuf,
}

impl Submit {
    pub fn run(self, out: &mut Output) -> Outcome {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Pair {
            proposal: Proposal,
            admission: Admission,
        }
        let Pair { proposal, admission } = input::json(&self.file)?;
        let result = self.writing.with(|ledger| fog::submit(ledger, &proposal, &admission))?;
        out.report(&result, |text| {
            let (id, verdict) = (&proposal.proposal_id, admission.verdict);
            text.line(format_args!(
                "{id:?} is {verdict} in transaction {}, at version {}.",
                result.seq, result.version
            ));
        })?;
        Ok(Exit::Yes)
    }
}

/// Print the changes that a worker's footprint meets, and write nothing
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog project run footprint.json --json > patch.json")]
pub struct Project {
    #[command(flatten)]
    reading: Reading,
    /// The worker's footprint, as JSON
    footprint: PathBuf,
}

impl Project {
    pub fn run(self, out: &mut Output) -> Outcome {
        let footprint = input::json(&self.footprint)?;
        print_patch(&self.reading.reader()?.state()?.get::<Fog>()?.project(&footprint)?, out).map(|()| Exit::Yes)
    }
}

/// Give a worker its patch, and record what it was given
///
/// The outcome is unchanged, advised, replan_required or deferred, each with exit 0.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog rebase run footprint.json")]
pub struct Rebase {
    #[command(flatten)]
    writing: Writing,
    /// The worker's footprint, as JSON
    footprint: PathBuf,
    /// What `project --json` printed; it is refused if it is out of date [default: the patch as of now]
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
}

impl Rebase {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (footprint, patch): (Footprint, Option<Patch>) =
            (input::json(&self.footprint)?, self.patch.as_deref().map(input::json).transpose()?);
        let done = self.writing.with(|ledger| {
            patch.map_or_else(|| fog::catch_up(ledger, &footprint), |it| fog::rebase(ledger, &footprint, &it))
        })?;
        out.report(&done, |text| {
            text.line(format_args!("{}: {:?} knows version {}.", done.outcome, footprint.worker_id, done.version));
            describe_changes(&done.effects, &done.withdrawn, text);
        })?;
        Ok(Exit::Yes)
    }
}

/// Wait until a footprint meets a change, and print the patch (exit 3 if none comes)
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog wait run footprint.json --timeout 60")]
pub struct Wait {
    #[command(flatten)]
    reading: Reading,
    /// The worker's footprint, as JSON
    footprint: PathBuf,
    /// How long to wait [default: for ever]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Wait {
    pub fn run(self, out: &mut Output) -> Outcome {
        let patch =
            fog::wait(&self.reading.reader()?, &input::json(&self.footprint)?, self.timeout.unwrap_or(Duration::MAX))?;
        print_patch(&patch, out).map(|()| if patch.is_empty() { Exit::Inconclusive } else { Exit::Yes })
    }
}

/// Show the effects in force at a version, and which workers were given what
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog show run episode-1 --at 3")]
pub struct Show {
    #[command(flatten)]
    reading: Reading,
    /// The episode's id
    episode: String,
    /// The version [default: the latest]
    #[arg(long, value_name = "VERSION")]
    at: Option<u64>,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = self.reading.reader()?.replay()?;
        let episode = state.get::<Fog>()?.episode(&self.episode)?;
        let version = self.at.unwrap_or(episode.version());
        if version > episode.version() {
            return Err(crate::Error::Invalid(format!("the episode is at version {}", episode.version())));
        }
        let effects = Vec::from_iter(episode.effects_at(version));
        let rebases = Vec::from_iter(episode.rebases().iter().filter(|it| it.version <= version));
        let value = json!({
            "version": version,
            "topology_ref": episode.topology_ref(),
            "authorities": episode.authorities(),
            "next_admission_sequence": episode.next_admission_sequence(),
            "effects": effects,
            "rebases": rebases,
        });
        out.report(&value, |text| {
            text.line(format_args!("Version {version} has {} in force.", count(effects.len() as u64, "effect")));
            effects.iter().for_each(|effect| describe(effect, text));
            for it in &rebases {
                let given =
                    list(it.effects.iter().cloned().chain(it.withdrawn.iter().map(|id| format!("the end of {id}"))));
                text.line(format_args!("Transaction {}: {:?} was given {given}: {}", it.seq, it.worker_id, it.outcome));
            }
        })?;
        Ok(Exit::Yes)
    }
}

/// Say why an address is blocked, down to its evidence
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook fog explain run episode-1 edge-obstacle")]
pub struct Explain {
    #[command(flatten)]
    reading: Reading,
    /// The episode's id
    episode: String,
    /// The element's id
    element: String,
    /// node, edge or hypothesis [default: any]
    #[arg(long, value_parser = input::name::<ElementKind>)]
    kind: Option<ElementKind>,
}

impl Explain {
    pub fn run(self, out: &mut Output) -> Outcome {
        let why = self.reading.reader()?.replay()?.get::<Fog>()?.explain(&self.episode, &self.element, self.kind)?;
        out.report(&why, |text| {
            text.line(format_args!("{:?} is {}blocked.", self.element, if why.blocked { "" } else { "not " }));
            for ground in &why.effects {
                let (effect, scope) = (&ground.effect, &ground.effect.scope);
                describe(effect, text);
                let mut detail = |name: &str, value: String| text.line(format_args!("    {name:<11} {value}"));
                let (lineage, labels) = (list(&scope.checkpoint_lineage), list(&scope.context_labels));
                detail(
                    "applies in",
                    format!("{}; lineage: {lineage}; labels: {labels}", scope.environment_fingerprint),
                );
                detail(
                    "admitted",
                    format!("by {:?} as {:?}, in transaction {}", effect.authority, effect.admission_id, effect.seq),
                );
                effect.dependency_effect_ids.iter().for_each(|id| detail("depends on", format!("{id:?}")));
                ground.ended.iter().for_each(|end| {
                    detail("ended", format!("at version {}: {} by {:?}", end.version, end.cause, end.by))
                });
                for fog::Evidence { reference: it, material, .. } in &ground.evidence {
                    let retained = material.map(|digest| format!(", retained as {digest}")).unwrap_or_default();
                    detail("evidence", format!("{:?} from {:?}, {}{retained}", it.evidence_id, it.producer, it.digest));
                }
            }
        })?;
        Ok(Exit::Yes)
    }
}

fn print_patch(patch: &Patch, out: &mut Output) -> crate::Result<()> {
    out.report(patch, |text| {
        let changes = count((patch.effects.len() + patch.withdrawn.len()) as u64, "change");
        text.line(format_args!("{changes} for {:?}, up to version {}.", patch.worker_id, patch.version));
        describe_changes(&patch.effects, &patch.withdrawn, text);
    })
}

fn describe_changes(effects: &[Arc<Effect>], withdrawn: &[Arc<Withdrawal>], text: &mut Text) {
    effects.iter().for_each(|effect| describe(effect, text));
    withdrawn.iter().for_each(|it| {
        text.line(format_args!("  v{} {:?} has ended: {} by {:?}", it.version, it.effect_id, it.cause, it.by))
    });
}

fn describe(effect: &Effect, text: &mut Text) {
    let Effect { version, kind, effect_id, worker_id, summary, .. } = effect;
    let targets = list(effect.target_addresses.iter().map(|it| &it.element_id));
    text.line(format_args!("  v{version} {effect_id:?}: {kind} on {targets}, from {worker_id:?}. {summary}"));
}
