//! A host that changes directory. Alone in its binary, since the change affects every thread.

use std::{env, fs};

use sealbook::events::Event;
use sealbook::material::{self, Privacy};
use sealbook::{Access, Options};

#[test]
fn a_relative_path_keeps_its_meaning_after_the_host_changes_directory() {
    let scratch = tempfile::tempdir().unwrap();
    let options = Options::built_in().segment_size(4096);
    // A ledger of the same name is what a drifting path would find.
    let decoy = scratch.path().join("elsewhere/run");
    options.create(&decoy).unwrap().close().unwrap();

    env::set_current_dir(scratch.path()).unwrap();
    let ledger = options.create("run").unwrap();
    let reader = options.read("run").unwrap();
    let mut follower = reader.follow(0);
    let on_demand = options.on_demand("run");
    env::set_current_dir("elsewhere").unwrap();

    let fills_a_segment = Event::new("s", format!("{:?}", "x".repeat(3000)).parse().unwrap());
    for _ in 0..3 {
        ledger.commit(&fills_a_segment).unwrap();
    }
    let digest = material::put(&ledger, "file", Privacy::Public, &b"bytes"[..]).unwrap();
    ledger.close().unwrap();
    let last = on_demand.with(|ledger| ledger.commit(&fills_a_segment)).unwrap();

    assert_eq!(reader.replay().unwrap().digest(), last.digest);
    material::get(&reader, digest).unwrap();
    let followed = std::iter::from_fn(|| follower.try_next().unwrap());
    assert_eq!(followed.last().unwrap().digest(), last.digest);
    assert_eq!(options.verify(scratch.path().join("run")).unwrap().findings, []);
    assert_eq!(options.verify(&decoy).unwrap().transactions, 1);
    assert_eq!(fs::read_dir(decoy.join("segments")).unwrap().count(), 1);
}
