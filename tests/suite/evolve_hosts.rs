//! The driver and the gate, on Rust evaluators.

#[path = "../../examples/watermark/detector.rs"]
mod detector;
#[path = "../../examples/watermark/streams.rs"]
mod streams;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Barrier, mpsc};
use std::thread;

use sealbook::evolve::*;
use sealbook::sim::{Disk, Fault};
use sealbook::{Access, Digest, Ledger, Options, Result};
use serde::{Deserialize, Serialize};

use crate::simulated::at_every_step;
use crate::support::{Sandbox, assert_refused};

fn ledger() -> Ledger {
    Options::built_in().disk(&Disk::new(0)).create("run").unwrap()
}

#[derive(Clone, Serialize, Deserialize)]
struct Level(i32);

impl Genome for Level {
    type Space = ();

    fn start(_: &()) -> Self {
        Self(0)
    }

    fn mutate(&self, _: &(), random: &mut Prng) -> Self {
        Self(self.0 + random.below(5) as i32 - 2)
    }

    fn is_feasible(&self, _: &()) -> bool {
        self.0 >= 0
    }

    fn features(&self, _: &()) -> Vec<f64> {
        vec![f64::from(self.0) / 10.0]
    }
}

/// Higher is better, by the same on each of so many items.
#[derive(Default)]
struct Ladder {
    items: usize,
    calls: AtomicU32,
    drifts: bool,
    /// At the gate, the start's evaluation meets this once as it begins, and again before it ends.
    pause: Option<Barrier>,
}

impl Evaluator for &Ladder {
    type Genome = Level;
    type Metric = Measurement;

    fn fingerprint(&self) -> Digest {
        Digest::from_bytes([u8::from(self.drifts && self.calls.load(Ordering::Relaxed) > 2); 32])
    }

    fn references(&self) -> BTreeMap<String, Option<Level>> {
        [("floor".into(), None)].into()
    }

    fn evaluate(&self, who: Contestant<'_, Level>, trial: &Trial) -> Result<Evaluated<Measurement>> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        assert_eq!(trial.split == Split::Gate, trial.percent == 100 && trial.bar.is_none() && trial.seed == 2);
        if let (Some(pause), Split::Gate, Contestant::Genome(Level(0))) = (&self.pause, trial.split, &who) {
            pause.wait();
            pause.wait();
        }
        let score = match who {
            Contestant::Genome(level) if trial.null_replica.is_none() => f64::from(level.0),
            _ => -1.0,
        };
        let measurement = Measurement { score, items: vec![score; self.items], metrics: [("risk".into(), 2.0)].into() };
        Ok(if trial.bar > Some(score) { Evaluated::pruned() } else { Evaluated::scored(measurement) })
    }
}

fn search(evaluator: &Ladder, edit: impl FnOnce(&mut Plan)) -> Search<'_, &Ladder> {
    let mut plan = Plan::new("r", (1, 2), (3, 6), Floor::below("risk", 4.0));
    edit(&mut plan);
    Search::new(plan, (), evaluator, Elitist)
}

fn lineage(ledger: &Ledger) -> Vec<Candidate> {
    ledger.read(|all: &Evolutions| all.run("r").unwrap().candidates().to_vec()).unwrap()
}

#[test]
fn the_exact_accelerators_change_no_byte_of_the_watermark_lineage_or_verdict() {
    let [plain, fast] = [false, true].map(|fast| {
        let search = detector::search(fast, |plan| {
            (plan.generations, plan.children, plan.meta_null_replicas, plan.calibration) = (1, 2, 0, Some(16))
        });
        let ledger = ledger();
        search.run(&ledger).unwrap();
        serde_json::to_string(&search.gate(&ledger).unwrap()).unwrap()
    });
    assert_eq!(plain, fast);
}

#[test]
fn every_child_is_recorded_and_a_repeat_costs_nothing() {
    let (cached, plain, ledger) = (Ladder::default(), Ladder::default(), ledger());
    let summary = search(&cached, |_| ()).run(&ledger).unwrap();
    let all = lineage(&ledger);
    assert!(all.len() == 19 && all.iter().any(|it| it.repeat) && all.iter().any(|it| it.fate == Fate::Infeasible));
    assert_eq!(
        cached.calls.into_inner() as usize,
        1 + all.iter().filter(|it| !it.repeat && it.fate == Fate::Scored).count()
    );
    assert_eq!(
        search(&plain, |_| ()).cache(false).threads(4).run(&self::ledger()).unwrap().lineage_digest,
        summary.lineage_digest
    );
}

#[test]
fn a_crash_at_any_step_changes_no_lineage_and_repeats_only_unsettled_work() {
    let (disk, whole) = (Disk::new(0), Ladder::default());
    let expected = search(&whole, |plan| plan.successive_halving = true).run(&ledger()).unwrap();
    drop(Options::built_in().disk(&disk).create("run").unwrap());
    let run = |disk: &Disk, evaluator: &Ladder| {
        search(evaluator, |plan| plan.successive_halving = true).run(&Options::built_in().disk(disk).open("run")?)
    };
    let first = |disk: &Disk| Some(Ladder::default()).inspect(|evaluator| drop(run(disk, evaluator))).unwrap();
    at_every_step(&disk.files("run"), Fault::Crash, first, |disk, evaluator| {
        disk.cut_power();
        let (resumed, calls) = (run(disk, &evaluator).unwrap(), u64::from(evaluator.calls.into_inner()));
        assert!(
            resumed.lineage_digest == expected.lineage_digest
                && calls <= resumed.spent.evals
                && resumed.spent.evals <= expected.spent.evals + 1
        );
    });
}

#[test]
fn accelerators_that_steer_leave_the_gate_alone_and_the_receipt_names_them() {
    let (evaluator, ledger) = (Ladder { items: 30, ..Ladder::default() }, ledger());
    let search = search(&evaluator, |plan| {
        (plan.successive_halving, plan.adaptive_replays, plan.surrogate_pool) = (true, true, 4);
        plan.control_variate = Some(ControlVariate { metric: "risk".into(), mean: 3.0, beta: -0.5 });
    });
    let best = search.run(&ledger).unwrap().best.unwrap();
    assert!(lineage(&ledger).iter().any(|it| it.fate == Fate::Pruned && it.score.is_none()));
    let receipt = search.gate(&ledger).unwrap();
    assert_eq!((receipt.judgement.verdict, receipt.weakened.len()), (Verdict::Promote, 3));
    assert_eq!(receipt.judgement.score, best.score.map(|score| score + 0.5));
}

#[test]
fn a_meta_null_never_promotes_alone_and_the_bootstrap_only_demotes() {
    let judge = |items, edit: fn(&mut Plan)| {
        let (evaluator, ledger) = (Ladder { items, ..Ladder::default() }, ledger());
        search(&evaluator, edit).run(&ledger).and_then(|_| search(&evaluator, edit).gate(&ledger)).unwrap().judgement
    };
    let alone = judge(0, |plan| plan.meta_null_replicas = 39);
    assert_eq!(
        (alone.verdict, alone.null_evidence, alone.meta_null.unwrap().p_perm),
        (Verdict::Retain, NullEvidence::Replayed, 0.025)
    );
    assert_eq!(judge(30, |plan| plan.meta_null_replicas = 39).verdict, Verdict::Promote);
    let resampled = judge(30, |plan| plan.test = Test::Bootstrap);
    assert!(resampled.verdict == Verdict::Promote && resampled.comparisons.iter().all(|it| it.adjusted_p >= it.p));
    assert_eq!(judge(3, |_| ()).verdict, Verdict::Retain);
}

#[test]
fn no_alpha_is_spent_on_a_gate_that_no_result_could_pass() {
    let (evaluator, ledger) = (Ladder { items: 30, ..Ladder::default() }, ledger());
    assert_refused(
        search(&evaluator, |plan| plan.meta_null_replicas = 9).run(&ledger),
        "gate_unpassable",
        "needs 32 `meta_null_replicas`",
    );
    create_family(&ledger, "strict", 0.0001).unwrap();
    let resampled = |plan: &mut Plan| (plan.test, plan.family) = (Test::Bootstrap, "strict".into());
    assert_refused(search(&evaluator, resampled).run(&ledger), "gate_unpassable", "below any p of the bootstrap");

    // The share shrinks between this run's start and its gate.
    let late = search(&evaluator, |plan| (plan.name, plan.gate_seed, plan.meta_null_replicas) = ("late".into(), 3, 39));
    late.run(&ledger).and_then(|_| search(&evaluator, |_| ()).run(&ledger)).unwrap();
    search(&evaluator, |_| ()).gate(&ledger).unwrap();
    assert_refused(late.gate(&ledger), "gate_unpassable", "needs 131");
    assert_eq!(ledger.read(|all: &Evolutions| all.families()["default"].gates).unwrap(), 1);
}

/// Tells each time that a gate has been to the ledger and let go of it.
struct Watched<'a, A> {
    access: &'a A,
    visited: mpsc::Sender<()>,
}

impl<A: Access> Access for Watched<'_, A> {
    fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        self.access.with(job).inspect(|_| self.visited.send(()).unwrap())
    }
}

fn a_second_gate_waits_for_the_verdict(access: &impl Access) {
    let evaluator = Ladder { items: 30, pause: Some(Barrier::new(2)), ..Ladder::default() };
    let pause = evaluator.pause.as_ref().unwrap();
    let search = search(&evaluator, |_| ());
    search.run(access).unwrap();
    let (visited, visits) = mpsc::channel();
    let watched = Watched { access, visited };
    thread::scope(|scope| {
        let first = scope.spawn(|| search.gate(access).unwrap());
        pause.wait();
        let second = scope.spawn(|| search.gate(&watched).unwrap());
        visits.recv().unwrap();
        // Other writers get in, although one gate runs and another waits.
        access.with(|ledger| create_family(ledger, "meanwhile", 0.01)).unwrap();
        pause.wait();
        let receipt = first.join().unwrap();
        assert_eq!(receipt.judgement.verdict, Verdict::Promote);
        assert_eq!(second.join().unwrap(), receipt);
    });
}

#[test]
fn gates_take_turns_between_threads_on_a_real_and_a_simulated_disk() {
    a_second_gate_waits_for_the_verdict(&ledger());
    let sandbox = Sandbox::with_ledger();
    a_second_gate_waits_for_the_verdict(&Options::built_in().on_demand(sandbox.path("run")));
}

#[test]
fn a_gate_spends_nothing_while_the_first_releases_lock_is_held() {
    let sandbox = Sandbox::with_ledger();
    let ledger = Options::built_in().open(sandbox.path("run")).unwrap();
    let evaluator = Ladder { items: 30, ..Ladder::default() };
    let search = search(&evaluator, |_| ());
    search.run(&ledger).unwrap();
    let segments = std::fs::File::open(sandbox.path("run/segments")).unwrap();
    segments.lock().unwrap();
    let (visited, visits) = mpsc::channel();
    let watched = Watched { access: &ledger, visited };
    thread::scope(|scope| {
        let gate = scope.spawn(|| search.gate(&watched).unwrap());
        visits.recv().unwrap();
        let gates_opened = ledger.read(|all: &Evolutions| all.families()["default"].gates).unwrap();
        segments.unlock().unwrap();
        assert_eq!(gates_opened, 0);
        assert_eq!(gate.join().unwrap().judgement.verdict, Verdict::Promote);
    });
}

#[test]
fn wrong_keys_destroy_the_watermarks_signal() {
    let search = detector::search(true, |plan| {
        (plan.generations, plan.children, plan.calibration) = (0, 1, Some(16));
        (plan.family, plan.meta_null_replicas) = ("loose".into(), 3);
    });
    let ledger = ledger();
    create_family(&ledger, "loose", 0.5).and_then(|_| search.run(&ledger)).unwrap();
    let null = search.gate(&ledger).unwrap().judgement.meta_null.unwrap();
    assert!(null.p_perm == 0.25 && null.null_mean < 0.0 && null.observed > 0.0, "{null:?}");
}

/// Scores are luck alone, with or without the signal.
struct Noise;

impl Evaluator for Noise {
    type Genome = Level;
    type Metric = Measurement;

    fn fingerprint(&self) -> Digest {
        Digest::default()
    }

    fn references(&self) -> BTreeMap<String, Option<Level>> {
        BTreeMap::new()
    }

    fn evaluate(&self, who: Contestant<'_, Level>, trial: &Trial) -> Result<Evaluated<Measurement>> {
        let Contestant::Genome(level) = who else { unreachable!() };
        let mut random = Prng::at(trial.seed, trial.null_replica.map_or(0, |it| it + 1), level.0 as u32);
        let items = Vec::from_iter((0..40).map(|_| random.unit()));
        Ok(Evaluated::scored(Measurement { score: items.iter().sum(), items, metrics: [("risk".into(), 0.0)].into() }))
    }
}

#[test]
fn with_no_real_gain_the_meta_null_holds_its_level_and_promotion_stays_within_alpha() {
    let (mut significant, mut promoted, mut has_new_best) = (0, 0, 0);
    for seed in 0..300 {
        let (mut plan, ledger) =
            (Plan::new("r", (2 * seed, 2 * seed + 1), (2, 3), Floor::below("risk", 1.0)), ledger());
        (plan.family, plan.meta_null_replicas) = ("loose".into(), 9);
        create_family(&ledger, "loose", 0.2).unwrap();
        let search = Search::new(plan, (), Noise, Elitist);
        has_new_best += u32::from(search.run(&ledger).unwrap().best.unwrap().generation > 0);
        let judgement = search.gate(&ledger).unwrap().judgement;
        let is_significant = judgement.meta_null.unwrap().p_perm <= 0.1;
        assert_eq!(judgement.clauses.iter().find(|it| it.name == "null_evidence").unwrap().holds, is_significant);
        assert!(is_significant || judgement.verdict == Verdict::Retain);
        significant += u32::from(is_significant);
        promoted += u32::from(judgement.verdict == Verdict::Promote);
    }
    // A tenth of 300, within three standard deviations. A promotion needs the test of the items as well.
    assert!(
        (15..=45).contains(&significant) && promoted < 10 && has_new_best > 120,
        "{significant} {promoted} {has_new_best}"
    );
}

#[test]
fn an_evaluator_that_drifts_is_refused() {
    assert_refused(
        search(&Ladder { drifts: true, ..Ladder::default() }, |_| ()).run(&ledger()),
        "evaluator_changed",
        "changed while it ran",
    );
}

#[test]
fn pareto_keeps_what_the_score_alone_would_drop() {
    let pool = [3.0, 1.0, 2.0, 3.0].map(|score| Measurement { score, ..Measurement::default() });
    assert_eq!(Pareto::front(&pool.each_ref(), |one, other| (one, other) == (0, 2)), [0, 1]);
    assert_eq!(Elitist.parents::<Measurement>(&pool.each_ref()), [0]);
}

#[test]
fn replay_recomputes_the_verdict() {
    let (sandbox, evaluator) = (Sandbox::with_ledger(), Ladder { items: 30, ..Ladder::default() });
    let (search, access) = (search(&evaluator, |_| ()), Options::built_in().on_demand(sandbox.path("run")));
    assert_eq!(search.run(&access).and_then(|_| search.gate(&access)).unwrap().judgement.verdict, Verdict::Promote);
    #[derive(Serialize, Deserialize)]
    struct Forged(String, Vec<()>, Vec<()>, Cost, Verdict);
    impl sealbook::Record for Forged {
        const KIND: u32 = 166;
        const NAME: &'static str = "evolve_gate_closed";
    }
    #[derive(Serialize, Deserialize)]
    struct Opened(String, Cost);
    impl sealbook::Record for Opened {
        const KIND: u32 = 165;
        const NAME: &'static str = "evolve_gate_opened";
    }
    let (ledger, cost) = (ledger(), Cost { evals: 3, ..Cost::default() });
    search.run(&ledger).and_then(|_| ledger.commit(&Opened("r".into(), cost))).unwrap();
    assert_refused(
        ledger.commit(&Forged("r".into(), vec![], vec![], cost, Verdict::Promote)),
        "invalid_record",
        "give the verdict `retain`",
    );
}
