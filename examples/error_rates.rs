//! Measures the gate's error rates and power by seeded simulation, through the real driver and ledger.
//!
//! `cargo run --release --example error_rates [SEARCHES]`. It fails if a rate that has a guarantee is above it.

use std::collections::BTreeMap;

use sealbook::evolve::*;
use sealbook::sim::Disk;
use sealbook::{Digest, Options, Result};
use serde::{Deserialize, Serialize};

/// The start is 0. Children are other numbers, which are all alike but for their noise.
#[derive(Clone, Serialize, Deserialize)]
struct Variant(u32);

impl Genome for Variant {
    type Space = ();

    fn start(_: &()) -> Self {
        Self(0)
    }

    fn mutate(&self, _: &(), random: &mut Prng) -> Self {
        Self(random.next_u64() as u32 | 1)
    }

    fn is_feasible(&self, _: &()) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
enum Items {
    /// So many, each won by a child with this chance, and otherwise lost.
    Independent(usize, f64),
    /// A fixed set of 500. A child wins the first half and loses the second.
    Sorted,
    /// Ten groups of 50, each of which a child mostly wins or mostly loses.
    Grouped,
    /// The same, with the mean of each group as its one item.
    GroupMeans,
}

impl Evaluator for Items {
    type Genome = Variant;
    type Metric = Measurement;

    fn fingerprint(&self) -> Digest {
        Digest::default()
    }

    fn references(&self) -> BTreeMap<String, Option<Variant>> {
        BTreeMap::new()
    }

    fn evaluate(&self, who: Contestant<'_, Variant>, trial: &Trial) -> Result<Evaluated<Measurement>> {
        let Contestant::Genome(&Variant(variant)) = who else { return Ok(Evaluated::failed("unknown")) };
        let mut random = Prng::at(trial.seed, trial.null_replica.map_or(1000, |replica| 1001 + replica), variant);
        let chances: Vec<f64> = match *self {
            Self::Independent(count, chance) => vec![if trial.null_replica.is_some() { 0.5 } else { chance }; count],
            Self::Sorted => [[1.0; 250], [0.0; 250]].concat(),
            Self::Grouped | Self::GroupMeans => (0..10).flat_map(|_| [0.2 + 0.6 * random.unit(); 50]).collect(),
        };
        let mut items = Vec::from_iter(
            chances.iter().map(|&chance| if variant == 0 { 0.5 } else { f64::from(random.unit() < chance) }),
        );
        if matches!(self, Self::GroupMeans) {
            items = items.chunks(50).map(|group| group.iter().sum::<f64>() / 50.0).collect();
        }
        let score = items.iter().sum::<f64>() / items.len() as f64 + 0.001 * random.bell();
        Ok(Evaluated::scored(Measurement { score, items, metrics: [("risk".into(), 0.0)].into() }))
    }
}

/// Whether any of `gates` searches in one ledger is promoted, has a significant meta-null, or beats the start.
fn ledger_of(number: u64, gates: u64, items: Items, edit: fn(&mut Plan)) -> Result<[bool; 3]> {
    let (ledger, mut any) = (Options::built_in().disk(&Disk::new(0)).create("run")?, [false; 3]);
    for seed in (0..gates).map(|gate| 2 * (number * gates + gate)) {
        let mut plan = Plan::new(seed.to_string(), (seed, seed + 1), (3, 4), Floor::below("risk", 1.0));
        edit(&mut plan);
        let search = Search::new(plan, (), items, Elitist);
        let has_new_best = search.run(&ledger)?.best.is_some_and(|best| best.generation > 0);
        let GateReceipt { judgement, alpha, .. } = search.gate(&ledger)?;
        let found = [
            judgement.verdict == Verdict::Promote,
            judgement.meta_null.is_some_and(|it| it.p_perm <= alpha),
            has_new_best,
        ];
        any.iter_mut().zip(found).for_each(|(any, found)| *any |= found);
    }
    Ok(any)
}

/// Prints a rate with its 95% Wilson interval, and returns whether that reaches down to `bound`.
fn row(name: &str, hits: usize, trials: usize, bound: Option<f64>) -> bool {
    let (rate, spread) = (hits as f64 / trials as f64, 1.96 * 1.96 / trials as f64);
    let margin = (spread * rate * (1.0 - rate) + spread * spread / 4.0).sqrt();
    let [low, high] = [-margin, margin].map(|margin| ((rate + spread / 2.0 + margin) / (1.0 + spread)).max(0.0));
    let limit = bound.map(|bound| format!("{:.2}%", 100.0 * bound)).unwrap_or_default();
    println!(
        "| {name} | {hits}/{trials} | {:.2}% ({:.2} to {:.2}) | {limit} |",
        100.0 * rate,
        100.0 * low,
        100.0 * high
    );
    bound.is_none_or(|bound| low <= bound)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let searches: usize = std::env::args().nth(1).map_or(Ok(2000), |text| text.parse())?;
    println!("| Case | Count | Rate (95% interval) | Guarantee |\n|---|---|---|---|");

    // The greatest of twenty exponentials is skewed as an alignment score is.
    let skewed = |random: &mut Prng| (0..20).map(|_| -(1.0 - random.unit()).ln()).fold(0.0, f64::max);
    let trial = |mut random: Prng| calibrate(skewed(&mut random), 99, |_| skewed(&mut random));
    let (nulls, mut holds) = (Vec::from_iter((0..200_000).map(|number| trial(Prng::at(1, 0, number)))), true);
    for (level, z) in [(0.05, 1.645), (0.01, 2.326), (0.001, 3.090)] {
        let count = |is_hit: &dyn Fn(&Standardized) -> bool| nulls.iter().filter(|it| is_hit(it)).count();
        holds &= row(
            &format!("Null trials with `p_perm` ≤ {level}"),
            count(&|it| it.p_perm <= level),
            nulls.len(),
            Some(level),
        );
        row(&format!("Null trials with `z` ≥ {z}, nominally {level}"), count(&|it| it.z >= z), nulls.len(), None);
    }

    let (first, fair, plain) = (Some(0.0304), Items::Independent(500, 0.5), (|_| ()) as fn(&mut Plan));
    let bootstrap: fn(&mut Plan) = |plan| plan.test = Test::Bootstrap;
    let meta_null: fn(&mut Plan) = |plan| plan.meta_null_replicas = 39;
    let [promoted, significant, best_wins] = [0, 1, 2];
    for (name, gates, items, edit, what, bound) in [
        ("No gain: the best score wins, with no gate", 1, fair, plain, best_wins, None),
        ("No gain: 500 independent items", 1, fair, plain, promoted, first),
        ("No gain: a fixed set, sorted by category", 1, Items::Sorted, plain, promoted, first),
        ("No gain: any of five gates in one ledger", 5, fair, plain, promoted, Some(0.05)),
        ("No gain: the meta-null alone is significant", 1, Items::Independent(100, 0.5), meta_null, significant, first),
        (
            "No gain: the bootstrap, on 100 items (approximate)",
            1,
            Items::Independent(100, 0.5),
            bootstrap,
            promoted,
            None,
        ),
        ("No gain: ten correlated groups of 50 items", 1, Items::Grouped, plain, promoted, None),
        ("No gain: one item for each of ten groups", 1, Items::GroupMeans, plain, promoted, first),
        ("Power: wins 55% of 500 items", 1, Items::Independent(500, 0.55), plain, promoted, None),
        ("Power: wins 60% of 500 items", 1, Items::Independent(500, 0.6), plain, promoted, None),
        ("Power: wins 70% of 500 items", 1, Items::Independent(500, 0.7), plain, promoted, None),
    ] {
        let all =
            (0..searches as u64).map(|number| ledger_of(number, gates, items, edit)).collect::<Result<Vec<_>>>()?;
        holds &= row(name, all.iter().filter(|it| it.get(what) == Some(&true)).count(), searches, bound);
    }
    if holds { Ok(()) } else { Err("a rate is above its guarantee".into()) }
}
