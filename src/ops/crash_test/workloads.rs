//! The built-in workloads of `crash-test`, which between them make every kind of write.

use super::domains::{self, upgrade};
use crate::events::{Body, Condition, ConsumerPosition, Event, Query, TaggedEvent};
use crate::material::{self, Privacy};
use crate::sim::Step;
use crate::{Authority, Options, Result, SigningKey, Transaction};
use fastrand::Rng;

const EVENT_STEPS: usize = 24;

/// Every other domain arrives by an upgrade.
pub fn options() -> Options {
    Options::built_in().capabilities(["events"])
}

/// Events, with the steps of one other feature among them. Half of those come at the start, where
/// the checker crashes at every I/O step.
pub fn built_in(seed: u64) -> Result<Vec<Step>> {
    let features: [fn() -> Result<Vec<Step>>; _] =
        [rollout, material, authorities, domains::claim, domains::episode, domains::counterexample, domains::evolution];
    let mut random = Rng::with_seed(seed);
    let mut steps = (0..EVENT_STEPS).map(|_| events(&mut random)).collect::<Result<Vec<_>>>()?;
    let (mut at, stride) = (0, if random.bool() { 1 } else { 4 });
    for step in features.get(seed as usize % features.len()).map_or(Ok(Vec::new()), |feature| feature())? {
        at = random.usize(at..=at + stride).min(steps.len());
        steps.insert(at, step);
        at += 1;
    }
    // The others stay in the first format, whose snapshots have no vouchers.
    if !seed.is_multiple_of(3) {
        steps.insert(random.usize(..3), upgrade("vouched-cache"));
    }
    Ok(steps)
}

/// A few events of mixed sizes. Those that expect a version are mostly refused, and so are many conditions and moves.
fn events(random: &mut Rng) -> Result<Step> {
    let mut transaction = Transaction::new();
    for _ in 0..random.usize(1..=3) {
        let largest = if random.u8(..24) == 0 { 5000 } else { 120 };
        let event = Event::new(random.char('a'..='c'), Body::of(&"x".repeat(random.usize(..largest)))?);
        let event = if random.u8(..8) == 0 { event.expecting(random.u64(..4)) } else { event };
        if random.bool() {
            transaction.push(&event);
        } else {
            transaction.push(&TaggedEvent::from(event).of_type("Noted").tagged([random.char('t'..='w')]));
        }
    }
    match random.u8(..8) {
        0 => transaction.push(&Condition::fail_if(Query::tagged([random.char('t'..='w')])).after(random.u64(..24))),
        1 => transaction.push(&ConsumerPosition::new("reader", random.u64(..24))),
        _ => {}
    }
    Ok(Step::commit(transaction))
}

/// The first upgrade is refused.
fn rollout() -> Result<Vec<Step>> {
    let register = Step::job(|ledger| ledger.register_reader("old", &[]).map(drop));
    Ok(vec![register, upgrade("claims"), Step::job(|ledger| ledger.retire_reader("old").map(drop)), upgrade("claims")])
}

fn material() -> Result<Vec<Step>> {
    let put = |privacy| Step::job(move |ledger| material::put(ledger, "log", privacy, &[7; 1500][..]).map(drop));
    let forget = Step::job(|ledger| {
        let all = ledger.inspect(|state| Vec::from_iter(state.all_material()))?;
        all.iter().try_for_each(|kept| material::forget(ledger, kept.digest, "tested").map(drop))
    });
    Ok(vec![put(Privacy::Private), put(Privacy::Public), forget, put(Privacy::Public)])
}

fn authorities() -> Result<Vec<Step>> {
    let (old, new) = (SigningKey::from_seed("ci", [1; 32])?, SigningKey::from_seed("ci", [2; 32])?);
    let signed =
        Transaction::from(&Event::new("signed", Body::of(&1)?)).by(&Authority::named("ci").with_key(new.clone()));
    Ok(vec![
        Step::job(move |ledger| ledger.grant("ci", old.verifier()).map(drop)),
        Step::job(move |ledger| ledger.rotate("ci", new.verifier()).map(drop)),
        Step::commit(signed),
        Step::job(|ledger| ledger.revoke("ci").map(drop)),
    ])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::sync::Arc;

    use crate::sim::CrashTest;
    use parking_lot::Mutex;

    use super::*;

    /// The checker takes a refusal for an answer, so a workload that was always refused would pass, and test nothing.
    #[test]
    fn between_them_the_workloads_store_the_records_of_every_domain() -> Result<()> {
        let kinds = Arc::<Mutex<BTreeSet<u32>>>::default();
        let seen = kinds.clone();
        let look = Step::job(move |ledger| {
            let note = |entry: crate::Entry| seen.lock().extend(entry.records().map(|record| record.kind()));
            ledger.reader().entries(..).try_for_each(|entry| entry.map(note))
        });
        CrashTest::new(options()).runs(14).run(|seed| Ok([built_in(seed)?, vec![look.clone()]].concat()))?;
        let all = [1..=12, 32..=34, 64..=70, 96..=106, 128..=133, 160..=167, 192..=192].into_iter().flatten();
        // The checker starts new histories itself, and only a large import has parts.
        assert_eq!(Vec::from_iter(all.filter(|kind| !kinds.lock().contains(kind))), [4, 68]);
        Ok(())
    }
}
