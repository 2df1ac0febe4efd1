//! A short job in each domain, with every kind of record that it has, but for the parts of a large import.

use std::collections::BTreeMap;

use crate::claims::{self, Attempt, Claim, Manifest, Measures, Outcome, Recorder, ResultFile, Terms};
use crate::evolve::{self, Contestant, Elitist, Evaluated, Floor, Measurement, Plan, Prng, Search, Trial};
use crate::fog::{self, Address, Admission, EffectKind, ElementKind, EvidenceRef, Footprint, Proposal, Scope, world};
use crate::sim::Step;
use crate::witness::{self, Case, HostIdentity, Hosts, Instance, Reading, Witnesses};
use crate::{Digest, Ledger, Result, SigningKey, Transaction};

pub fn upgrade(capability: &'static str) -> Step {
    Step::job(move |ledger| ledger.upgrade(capability).map(drop))
}

pub fn claim() -> Result<Vec<Step>> {
    let manifest = Manifest::new("nightly", ["a", "b"])?;
    let import = |id: &'static str| {
        let file = ResultFile::new(id, "custom", id.as_bytes(), vec![Attempt::new(id, Outcome::Passed)]);
        let file = if id == "a" { file.with_private(0, "log", "secret") } else { file };
        Step::job(move |ledger| claims::import(ledger, "nightly", std::slice::from_ref(&file)).map(drop))
    };
    let record = |key: &'static str, step: fn(Recorder) -> Transaction| {
        Step::job(move |ledger| ledger.commit(step(Recorder::new(ledger, "nightly")?).key(key)).map(drop))
    };
    Ok(vec![
        upgrade("claims"),
        Step::job(move |ledger| claims::commit_with(ledger, &manifest, &Claim::default(), &Terms::default()).map(drop)),
        import("a"),
        record("start", |recorder| recorder.started("b")),
        record("finish", |recorder| recorder.finished(Attempt::new("b", Outcome::Failed), Measures::default())),
        import("b"),
        Step::job(|ledger| claims::open(ledger, "nightly", |_, _| true).map(drop)),
        Step::job(|ledger| claims::close(ledger, "nightly").map(drop)),
    ])
}

pub fn episode() -> Result<Vec<Step>> {
    let digest = "blake3:af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262".into();
    let evidence =
        EvidenceRef { evidence_id: "empty".into(), digest, media_type: "text/plain".into(), producer: "a".into() };
    let proposal = Proposal {
        proposal_id: "out".into(),
        worker_id: "a".into(),
        episode_id: "e".into(),
        target_addresses: vec![Address::new("t", ElementKind::Edge, "bridge")],
        proposed_effect: EffectKind::BlockRoute.into(),
        applicability: Scope::new("env", [""; 0]),
        evidence_refs: vec![evidence.clone()],
        ..Proposal::default()
    };
    let worker = Footprint {
        worker_id: "b".into(),
        episode_id: "e".into(),
        topology_ref: "t".into(),
        planned_addresses: proposal.target_addresses.clone(),
        environment_fingerprint: "env".into(),
        ..Footprint::default()
    };
    Ok(vec![
        upgrade("fog"),
        Step::job(|ledger| fog::create(ledger, "e", "t", ["harness"]).map(drop)),
        Step::job(move |ledger| fog::add_evidence(ledger, &evidence, Some(b"")).map(drop)),
        Step::job(move |ledger| fog::submit(ledger, &proposal, &Admission::of(&proposal, "harness", 1)).map(drop)),
        Step::job(move |ledger| fog::catch_up(ledger, &worker).map(drop)),
        Step::job(learn),
    ])
}

fn learn(ledger: &Ledger) -> Result<()> {
    let revision = world::PartitionRevision { map: "m".into(), partition: "p".into(), ..Default::default() };
    let manifest = world::MapManifest { map: "m".into(), revisions: [("p".into(), revision.id())].into() };
    let (mut record, mut event) = (world::SemanticRecord::default(), world::LifecycleEvent::default());
    [record.record_id, record.episode_id, record.producer, record.authority] =
        ["r", "e", "a", "harness"].map(Into::into);
    [event.record_id, event.episode_id, event.event_id, event.authority] = ["r", "e", "1", "harness"].map(Into::into);
    (record.cues, event.transition) = ([world::Cue::new("bridge", "is", "weak")].into(), world::Transition::Stale);
    world::add_revision(ledger, &revision)?;
    world::add_manifest(ledger, &manifest)?;
    world::set_view(
        ledger,
        &world::EpisodeView { episode_id: "e".into(), manifest: manifest.id(), partitions: ["p".into()].into() },
    )?;
    world::remember(ledger, &record)?;
    world::change(ledger, &event).map(drop)
}

/// Fails on any action, unless it is the fixed one.
struct Fragile;

impl witness::Host for Fragile {
    fn evaluate(&mut self, instance: &Instance, case: &Case) -> Reading {
        let is_fixed = instance.host.as_ref().is_some_and(|host| host.subject == "fixed");
        if is_fixed || case.actions::<u8>().is_ok_and(|all| all.is_empty()) {
            Reading::holds()
        } else {
            Reading::violated("broken")
        }
    }
}

pub fn counterexample() -> Result<Vec<Step>> {
    let instance = |subject| Instance::of_host("sturdy", ["broken"], HostIdentity::new("check", subject));
    let hosts = || {
        ["broken", "fixed"]
            .into_iter()
            .fold(Hosts::default(), |all, it| all.factory(HostIdentity::new("check", it), || Fragile))
    };
    let proposal = witness::Proposal::new(instance("broken").id(), Case::of(&[1, 2])?, "checker");
    let reapply = move |ledger: &Ledger| {
        for id in ledger.read(|all: &Witnesses| Vec::from_iter(all.witnesses().keys().copied()))? {
            witness::reapply(ledger, &hosts(), id, instance("fixed").id())?;
            witness::waive(ledger, id, None, "retired")?;
        }
        Ok(())
    };
    Ok(vec![
        upgrade("witness"),
        Step::job(move |ledger| {
            ["broken", "fixed"]
                .into_iter()
                .try_for_each(|subject| witness::install(ledger, &instance(subject)).map(drop))
        }),
        Step::job(move |ledger| witness::submit(ledger, &hosts(), &proposal).map(drop)),
        Step::job(reapply),
    ])
}

/// The genome, and its evaluator: higher is better.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Height(u8);

impl evolve::Genome for Height {
    type Space = ();

    fn start(_: &()) -> Self {
        Self(0)
    }

    fn mutate(&self, _: &(), _: &mut Prng) -> Self {
        Self(self.0 + 1)
    }

    fn is_feasible(&self, _: &()) -> bool {
        true
    }
}

impl evolve::Evaluator for Height {
    type Genome = Self;
    type Metric = Measurement;

    fn fingerprint(&self) -> Digest {
        Digest::default()
    }

    fn references(&self) -> BTreeMap<String, Option<Self>> {
        BTreeMap::new()
    }

    fn evaluate(&self, who: Contestant<'_, Self>, _: &Trial) -> Result<Evaluated<Measurement>> {
        let score = if let Contestant::Genome(height) = who { height.0.into() } else { 0.0 };
        let mut evaluated =
            Evaluated::scored(Measurement { score, items: vec![score; 12], metrics: [("risk".into(), 0.0)].into() });
        // A measured time would be stored, and no run would repeat.
        evaluated.cost.microseconds = 1;
        Ok(evaluated)
    }
}

pub fn evolution() -> Result<Vec<Step>> {
    let search = || Search::new(Plan::new("climb", (1, 2), (1, 2), Floor::below("risk", 1.0)), (), Height(0), Elitist);
    let key = SigningKey::from_seed("release", [3; 32])?;
    let public = key.verifier().clone();
    Ok(vec![
        upgrade("evolve"),
        Step::job(move |ledger| {
            evolve::create_family(ledger, "other", 0.01).and_then(|_| search().run(ledger)).map(drop)
        }),
        Step::job(move |ledger| search().gate(ledger).map(drop)),
        Step::job(move |ledger| ledger.grant(evolve::RELEASE_AUTHORITY, &public).map(drop)),
        Step::job(move |ledger| evolve::promote(ledger, "climb", &key).map(drop)),
    ])
}
