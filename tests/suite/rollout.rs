//! Reader-first upgrades, and the stock binary on a host's ledger.

use sealbook::sim::{Disk, Fault};
use serde_json::json;

use crate::bank::{self, moved};
use crate::simulated::{at_every_step, on};
use crate::support::Sandbox;

#[test]
fn an_upgrade_waits_for_every_registered_reader_and_starts_a_segment() {
    let sandbox = Sandbox::new();
    sandbox.run("init run --capabilities events").exits(0);
    let commit = || sandbox.feed("claim commit run e --assignments -", "a\n");
    commit().exits(1).says("sealbook upgrade LEDGER --enable claims");
    sandbox.run("reader register run dashboard --capabilities events").exits(0);
    sandbox.run("reader register run archive --capabilities events").exits(0);
    sandbox.run("upgrade run --enable claims").exits(1).says(r#""archive", "dashboard""#);
    sandbox.run("reader retire run archive").exits(0);
    sandbox.run("reader retire run archive").exits(1);
    sandbox.run("reader register run dashboard").exits(0);
    let seq = sandbox.json("upgrade run --enable claims", 0)["seq"].as_u64().unwrap();
    assert!(sandbox.path(&format!("run/segments/{seq:020}.seg")).exists());
    commit().exits(0);
    sandbox.run("upgrade run --enable claims").exits(0).says("already");
    sandbox.run("upgrade run --enable nothing").exits(2).says("no capability");
    assert_eq!(sandbox.json("status run", 0)["capabilities"], json!(["events", "claims"]));
}

#[test]
fn the_stock_binary_serves_a_hosts_ledger_only_when_told_to_take_it_as_opaque() {
    let sandbox = Sandbox::new();
    bank::options().create(sandbox.path("run")).unwrap().commit(&moved("a", 1)).unwrap();
    let before = sandbox.files("run");
    for (command, code) in [("verify run", 3), ("recover run", 4), ("repair run --yes", 4), ("backup run copy", 4)] {
        sandbox.run(command).exits(code).says("--opaque bank");
    }
    assert_eq!(sandbox.files("run"), before);
    sandbox.keygen("log", "");
    let push = format!("mirror push run file://{}", sandbox.path("mirror").display());
    for command in [
        "verify run",
        "replay run",
        "recover run",
        "repair run --yes",
        "backup run copy",
        "checkpoint run --signing-key log.key",
        &push,
    ] {
        sandbox.run(&format!("{command} --opaque bank")).exits(0).says("integrity alone");
    }
    sandbox.run("log run --type moved").exits(0).says("not interpreted");
}

#[test]
fn an_upgrade_that_is_cut_off_is_whole_or_absent() {
    let disk = Disk::new(0);
    on(&disk).capabilities(["events"]).create("run").unwrap();
    let upgrade = |disk: &Disk| on(disk).open("run")?.upgrade("bank");
    at_every_step(&disk.files("run"), Fault::Crash, upgrade, |disk, outcome| {
        disk.cut_power();
        let was_absent = upgrade(disk).unwrap().is_some();
        assert!(!(was_absent && outcome.is_ok()));
        on(disk).open("run").unwrap().commit(&moved("a", 1)).unwrap();
    });
}
