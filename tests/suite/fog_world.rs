//! Maps, lifecycles, reminders and retrieval.

use std::sync::Arc;

use proptest::prelude::*;
use sealbook::Options;
use sealbook::fog::world::{self, *};
use sealbook::fog::{self, Fog};
use sealbook::sim::Disk;
use serde_json::{Value, json};

use crate::fog::{evidence, with_episode};
use crate::support::{Sandbox, cases};

fn cue(object: &str) -> Cue {
    Cue::new("build", "has", object)
}

fn record(id: &str, cues: &str) -> SemanticRecord {
    SemanticRecord {
        record_id: id.into(),
        kind: SemanticKind::Experience,
        episode_id: "episode".into(),
        producer: "scout".into(),
        authority: "harness".into(),
        cues: cues.split(' ').map(cue).collect(),
        evidence_refs: vec![evidence("seen")],
        ..SemanticRecord::default()
    }
}

fn event(id: &str, record: &str, transition: Transition) -> LifecycleEvent {
    let (episode_id, authority) = ("episode".into(), "harness".into());
    LifecycleEvent {
        event_id: id.into(),
        record_id: record.into(),
        transition,
        episode_id,
        authority,
        ..LifecycleEvent::default()
    }
}

fn projection() -> Arc<Projection> {
    let records = [
        record("a", "here oom killed"),
        record("b", "here killed"),
        record("c", "here slow"),
        record("d", "there oom killed"),
    ];
    Arc::new(Projection::compile(records.iter().map(|it| (it, &[][..]))).unwrap())
}

fn snapshot(projection: Arc<Projection>, mechanism: impl Mechanism + 'static) -> RetrievalSnapshot {
    let index = CueIndex::new(&projection, mechanism.manifest());
    RetrievalSnapshot::new(projection, mechanism, index).unwrap()
}

fn query(hard: &str, seed: &str) -> RetrievalQuery {
    RetrievalQuery::new(Query::new([cue(hard)], [Class::Active]), [cue(seed)])
}

#[test]
fn everything_can_be_recorded_changed_and_queried_as_json() {
    let sandbox = Sandbox::new();
    drop(with_episode(&Options::built_in(), sandbox.path("run")));
    let fog = |command: &str, input: Value, code| {
        sandbox.feed(&format!("fog {command} run - --json"), input.to_string()).exits(code)
    };
    let refusal = |command: &str, input: Value| fog(command, input, 1).lines().remove(0)["error"].take();
    let revision = json!({"revision": {"map": "m", "partition": "p", "entities": ["parser"]}});
    let id = fog("map", revision.clone(), 0).lines()[0]["id"].clone();
    assert_eq!(fog("map", revision, 0).lines()[0], json!({"seq": null, "duplicate": true, "id": id}));
    let foreign = refusal("map", json!({"manifest": {"map": "other", "revisions": {"p": id}}}));
    assert_eq!(foreign["code"], "unknown_reference");
    assert_eq!(foreign["id"], id);
    let manifest = fog("map", json!({"manifest": {"map": "m", "revisions": {"p": id}}}), 0).lines()[0]["id"].clone();
    fog("map", json!({"view": {"episode_id": "episode", "manifest": manifest, "partitions": ["p"]}}), 0);

    let entities = [EntityRef { map: "m".into(), partition: "p".into(), entity: "parser".into() }].into();
    fog("remember", json!(SemanticRecord { entities, ..record("a", "oom") }), 0);
    fog("remember", json!(record("b", "oom")), 0);
    let unsupported = SemanticRecord { evidence_refs: Vec::new(), ..record("c", "oom") };
    assert_eq!(refusal("remember", json!(unsupported))["code"], "insufficient_support");
    assert_eq!(refusal("remember", json!(record("b", "slow")))["code"], "already_exists");
    let exact = json!({"cues": [["build", "has", "oom"]], "classes": ["active"]});
    let found = |command, query: &Value| fog(command, query.clone(), 0).lines().remove(0);
    assert_eq!(found("activate", &exact)["entries"].as_array().unwrap().len(), 2);
    assert_eq!(found("activate --view episode", &exact)["entries"].as_array().unwrap().len(), 1);

    let before = found("activate", &exact);
    let step = |transition: Transition| json!(event(transition.name(), "a", transition));
    for transition in [Transition::Refresh, Transition::Support, Transition::Complete] {
        assert_eq!(refusal("change", step(transition))["code"], "illegal_transition");
    }
    fog("change", step(Transition::Revoke), 0);
    assert_eq!(refusal("change", step(Transition::Stale))["code"], "illegal_transition");
    let after = found("retrieve", &json!({"eligible": {"classes": ["active"]}, "seeds": exact["cues"]}));
    assert!(after["projection"] != before["projection"] && after["entries"] == json!([before["entries"][1]]));
    assert_eq!(sandbox.json("fog reminders run --record a", 0)["entries"][0]["class"], "revoked");
    fog("activate", json!({"cues": exact["cues"], "classes": ["active"], "limit": 257}), 2)
        .says("limit must be from 1 to 256");
}

#[test]
fn a_records_class_follows_its_transitions() {
    use Transition::*;
    let ledger = with_episode(&Options::built_in().disk(&Disk::new(0)), "run");
    let guess = SemanticRecord { kind: SemanticKind::Hypothesis, evidence_refs: Vec::new(), ..record("a", "x") };
    let future = SemanticRecord { kind: SemanticKind::ExecutedFuture, ..record("b", "y") };
    [guess, future].iter().for_each(|it| _ = world::remember(&ledger, it).unwrap());
    let found = |object, class| {
        let projection = ledger.read(|fog: &Fog| fog.world().reminders()).unwrap().unwrap();
        projection.activate(&Query::new([cue(object)], [class])).unwrap().entries
    };
    assert_eq!((found("x", Class::Speculative).len(), found("x", Class::Active).len()), (1, 0));
    for (id, object, transition, class) in [
        ("a", "x", Support, Class::Active),
        ("a", "x", Stale, Class::Stale),
        ("a", "x", Refresh, Class::Active),
        ("a", "x", Contradict, Class::Contradicted),
        ("a", "x", Supersede, Class::Superseded),
        ("b", "y", Diverge, Class::Active),
    ] {
        let mut event = event(transition.name(), id, transition);
        (event.successor, event.evidence_refs) =
            ((transition == Supersede).then(|| "b".into()), vec![evidence(transition.name())]);
        fog::add_evidence(&ledger, &event.evidence_refs[0], None).unwrap();
        world::change(&ledger, &event).unwrap();
        assert_eq!(found(object, class).len(), 1, "{transition}");
    }
    assert_eq!(json!(found("y", Class::Active))[0]["lifecycle"]["trajectory"], "diverged");
}

#[test]
fn activation_needs_every_cue_and_says_when_it_is_cut_short_or_finds_nothing() {
    let activate = |cues: &str, limit| {
        let mut query = Query::new(cues.split(' ').map(cue), [Class::Active]);
        query.limit = limit;
        let found = projection().activate(&query).unwrap();
        (String::from_iter(found.entries.iter().map(|it| it.record_id.as_str())), found.truncated, found.outcome)
    };
    assert_eq!(activate("here killed", 9), ("ab".into(), false, Hit::Hit));
    assert_eq!(activate("killed", 2), ("ab".into(), true, Hit::Hit));
    assert_eq!(activate("there slow", 9), (String::new(), false, Hit::NoHit));
}

#[test]
fn retrieval_finds_related_entries_and_tells_nothing_eligible_from_abstention() {
    let snapshot = snapshot(projection(), CueGraph::new(500));
    let found = snapshot.retrieve(&query("here", "oom")).unwrap();
    assert_eq!(
        (Vec::from_iter(found.entries.iter().map(|it| it.record_id.as_str())), found.scores),
        (vec!["a", "b"], vec![1000, 666])
    );
    let outcome = |query| snapshot.retrieve(&query).map(|it| (it.outcome, it.mechanism_result.is_some())).unwrap();
    assert_eq!(outcome(query("nowhere", "oom")), (Hit::EmptyEligibility, false));
    assert_eq!(outcome(query("there", "slow")), (Hit::Abstained, true));
    let mut tight = query("here", "oom");
    tight.byte_budget = found.entries[0].bytes();
    assert_eq!(snapshot.retrieve(&tight).unwrap().entries, found.entries[..1]);
}

struct Rogue(fn(&mut Vec<Ranked>));

impl Mechanism for Rogue {
    fn manifest(&self) -> MechanismManifest {
        CueGraph::new(500).manifest()
    }

    fn rank(&self, request: &Request<'_>) -> Vec<Ranked> {
        let mut ranking = CueGraph::new(500).rank(request);
        self.0(&mut ranking);
        ranking
    }

    fn verify(&self, request: &Request<'_>, ranking: &[Ranked]) -> bool {
        CueGraph::new(500).verify(request, ranking)
    }
}

#[test]
fn a_misbehaving_mechanism_is_caught() {
    let caught = |rogue, query: &RetrievalQuery| snapshot(projection(), Rogue(rogue)).retrieve(query).unwrap_err();
    let (mut query, extra) =
        (query("here", "oom"), |all: &mut Vec<Ranked>| all.push(Ranked { record_id: "c".into(), score: 0 }));
    assert_eq!(caught(|all| all[1].record_id = "d".into(), &query), QueryError::Ineligible("d".into()));
    assert_eq!(caught(|all| all[1].record_id = "a".into(), &query), QueryError::Repeated("a".into()));
    assert_eq!(caught(|all| all.reverse(), &query), QueryError::Misranked);
    assert_eq!(sealbook::Error::from(QueryError::Misranked).code().name(), "faulty_mechanism");
    assert_eq!(caught(|all| all[1].score = 999, &query), QueryError::Unverified);
    query.eligible.limit = 2;
    assert_eq!(caught(extra, &query), QueryError::OverBudget);
    query.byte_budget = 1;
    assert_eq!(caught(extra, &query), QueryError::OverBudget);
}

#[test]
fn a_snapshot_must_match_and_a_call_in_flight_keeps_the_old_one() {
    let (empty, graph) = (Arc::new(Projection::compile([]).unwrap()), CueGraph::new(1));
    for index in [CueIndex::new(&empty, graph.manifest()), CueIndex::new(&projection(), CueGraph::new(2).manifest())] {
        assert_eq!(RetrievalSnapshot::new(projection(), graph, index).unwrap_err(), QueryError::SnapshotMismatch);
    }
    let published = std::sync::RwLock::new(Arc::new(snapshot(projection(), graph)));
    let in_flight = published.read().unwrap().clone();
    std::thread::scope(|scope| drop(scope.spawn(|| *published.write().unwrap() = Arc::new(snapshot(empty, graph)))));
    assert_eq!(in_flight.retrieve(&query("here", "oom")).unwrap().outcome, Hit::Hit);
    assert_eq!(published.read().unwrap().retrieve(&query("here", "oom")).unwrap().outcome, Hit::EmptyEligibility);
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn a_revoked_record_is_never_active_and_replay_gives_the_same_projection(steps in prop::collection::vec((0..3u8, 0..8usize, 0..3u8), 0..30)) {
        use Transition::*;
        let (ledger, mut revoked) = (with_episode(&Options::built_in().disk(&Disk::new(0)), "run"), Vec::new());
        for (id, kind) in [("0", SemanticKind::Experience), ("1", SemanticKind::Hypothesis), ("2", SemanticKind::ExecutedFuture)] {
            world::remember(&ledger, &SemanticRecord { kind, ..record(id, "x") }).unwrap();
        }
        for (number, (id, transition, other)) in steps.into_iter().enumerate() {
            let transition = [Support, Contradict, Stale, Refresh, Complete, Diverge, Supersede, Revoke][transition];
            let mut event = event(&number.to_string(), &id.to_string(), transition);
            (event.successor, event.evidence_refs) = ((transition == Supersede).then(|| other.to_string()), vec![evidence(&event.event_id)]);
            fog::add_evidence(&ledger, &event.evidence_refs[0], None).unwrap();
            let is_taken = world::change(&ledger, &event).is_ok();
            let is_right = if revoked.contains(&event.record_id) { !is_taken } else { is_taken || transition != Revoke };
            prop_assert!(is_right);
            revoked.extend((transition == Revoke).then_some(event.record_id));
        }
        let live = Arc::new(ledger.read(|fog: &Fog| fog.world().reminders()).unwrap().unwrap());
        prop_assert_eq!(ledger.reader().replay().unwrap().get::<Fog>().unwrap().world().reminders().unwrap().digest(), live.digest());
        let exact = live.activate(&Query::new([cue("x")], [Class::Active])).unwrap().entries;
        prop_assert_eq!(&snapshot(live, CueGraph::new(1)).retrieve(&query("x", "x")).unwrap().entries, &exact);
        prop_assert!(exact.iter().all(|it| !revoked.contains(&it.record_id)));
    }
}
