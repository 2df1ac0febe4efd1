//! Mirrors in a directory. `tests/interop/test_s3.py` has those on a real server.

use std::fs;
use std::io::{BufRead, BufReader};

use sealbook::events::{Body, Event};
use sealbook::mirror::Mirror;
use sealbook::proof::Expected;
use sealbook::sim::{Disk, Fault};
use sealbook::{Error, Health, Options, SigningKey};

use crate::simulated::{Files, at_every_step};
use crate::support::Sandbox;

fn url(sandbox: &Sandbox) -> String {
    format!("file://{}", sandbox.path("copy").display())
}

fn grow(sandbox: &Sandbox, ledger: &str, events: usize) {
    sandbox.feed(&format!("append {ledger} --stream s"), format!("{:?}\n", "x".repeat(200)).repeat(events)).exits(0);
}

fn with_material() -> (Sandbox, String) {
    let sandbox = Sandbox::with_ledger();
    grow(&sandbox, "run", 300);
    sandbox.feed("material put run - --role note", "for all").exits(0);
    sandbox.feed("material put run - --role note --private", "top secret").exits(0);
    let url = url(&sandbox);
    (sandbox, url)
}

#[test]
fn a_restore_gives_the_same_state_in_a_new_history_and_no_private_bytes() {
    let (sandbox, url) = with_material();
    let large = Vec::from_iter((0..9_000_000u32).map(|at| (at % 251) as u8));
    let digest = sandbox.feed("material put run - --role large --json", &large).exits(0).lines()[0]["digest"].clone();
    let pushed = sandbox.json(&format!("mirror push run {url}"), 0);
    assert_eq!((&pushed["private_left"], &pushed["private_bytes_left"]), (&1.into(), &10.into()));
    assert!(sandbox.files("copy").values().all(|bytes| !bytes.windows(10).any(|it| it == b"top secret")));
    let before = sandbox.json("replay run", 0);
    fs::remove_dir_all(sandbox.path("run")).unwrap();

    let restored = sandbox.json(&format!("mirror restore {url} run"), 0);
    assert_eq!((&restored["unavailable"], &restored["private_left"]), (&serde_json::json!([]), &1.into()));
    assert_eq!(sandbox.json(&format!("replay run --at {}", pushed["transactions"].as_u64().unwrap() - 1), 0), before);
    assert_eq!(sandbox.run(&format!("material get run {}", digest.as_str().unwrap())).exits(0).stdout, large);
    sandbox.run("log run --type history_started").exits(0).says("restore");
    sandbox.run("verify run").exits(0);
    sandbox.run(&format!("mirror restore {url} run")).exits(1).says("already holds a ledger");

    grow(&sandbox, "run", 1);
    sandbox.run(&format!("mirror push run {url}")).exits(0);
    let audit = sandbox.json(&format!("verify {url}"), 0);
    assert_eq!((audit["histories"].as_array().unwrap().len(), &audit["origin"]), (2, &restored["origin"]));
    assert_eq!(sandbox.json(&format!("mirror restore {url} again"), 0)["previous_origin"], restored["origin"]);
}

#[test]
fn a_restore_that_loses_power_at_any_step_is_whole_or_no_ledger_and_can_be_run_again() {
    let sandbox = Sandbox::with_ledger();
    grow(&sandbox, "run", 20);
    sandbox.feed("material put run - --role note", "for all").exits(0);
    let pushed = sandbox.json(&format!("mirror push run {}", url(&sandbox)), 0);
    let (mirror, on) = (Mirror::at(&url(&sandbox)).unwrap(), |disk: &Disk| Options::built_in().disk(disk));
    at_every_step(
        &Files::new(),
        Fault::Crash,
        |disk| mirror.restore(&on(disk), "run"),
        |disk, outcome| {
            disk.cut_power();
            if let Err(Error::NotALedger { .. }) = on(disk).read("run") {
                assert!(outcome.is_err());
                mirror.restore(&on(disk), "run").unwrap();
            }
            let origin = on(disk).open("run").unwrap().inspect(|state| state.origin().to_owned()).unwrap();
            let found = on(disk).verify("run").unwrap();
            assert!(found.findings.is_empty() && pushed["origin"] != origin, "{found:?}");
            assert!(Some(found.transactions) > pushed["transactions"].as_u64());
        },
    );
}

#[test]
fn a_push_overwrites_nothing_but_the_checkpoint_and_stays_small() {
    let sandbox = Sandbox::new();
    let (options, key) = (Options::built_in(), SigningKey::generate("log").unwrap());
    let (ledger, mirror) = (options.create(sandbox.path("run")).unwrap(), Mirror::at(&url(&sandbox)).unwrap());
    let mut earlier = None;
    for round in 0..270 {
        ledger.commit(&Event::new("s", Body::of(&round).unwrap())).unwrap();
        let pushed = mirror.push(ledger.reader(), Some(&key)).unwrap();
        assert!(pushed.bytes_sent < 70_000 && pushed.requests < 50, "{pushed:?}");
        earlier = earlier.or_else(|| (round == 100).then(|| sandbox.files("copy")));
    }
    assert_eq!(mirror.push(ledger.reader(), Some(&key)).unwrap().added, 0);
    let now = sandbox.files("copy");
    assert!(earlier.unwrap().iter().all(|(name, bytes)| (now[name] == *bytes) != name.ends_with("checkpoint")));
    let signed = sealbook::proof::checkpoint(ledger.reader(), &key, None).unwrap();
    assert_eq!(sandbox.read("copy/checkpoint"), signed.to_string().as_bytes());
    let expected = Expected::new().checkpoint(signed, &[key.verifier().clone()]);
    assert_eq!(mirror.audit(&options, &expected).unwrap().audit.verification.status, Health::Ok);
    assert_eq!(mirror.restore(&options, sandbox.path("back")).unwrap().transactions, 272);
}

#[test]
fn larger_pushes_are_reached_through_an_index() {
    let (sandbox, options) = (Sandbox::new(), Options::built_in());
    let (ledger, mirror) = (options.create(sandbox.path("run")).unwrap(), Mirror::at(&url(&sandbox)).unwrap());
    for _ in 0..18 {
        ledger.commit(&Event::new("s", Body::of(&"x".repeat(100_000)).unwrap())).unwrap();
        assert!(mirror.push(ledger.reader(), None).unwrap().bytes_sent < 110_000);
    }
    assert_eq!(mirror.restore(&options, sandbox.path("back")).unwrap().transactions, 20);
}

#[test]
fn every_missing_changed_or_cut_object_is_named() {
    let (sandbox, url) = with_material();
    let key = sandbox.keygen("log", "");
    sandbox.run(&format!("mirror push run {url} --signing-key log.key")).exits(0);
    let first = sandbox.files("copy");
    grow(&sandbox, "run", 256);
    sandbox.run(&format!("mirror push run {url} --signing-key log.key")).exits(0);
    sandbox.save("checkpoint run --signing-key log.key", "note");
    let verify = format!("verify {url} --checkpoint note --key {key}");
    for (name, bytes) in sandbox.files("copy") {
        let (name, is_old) = (name.to_str().unwrap(), first.contains_key(&name));
        // A partial tile is not served once a wider one is there.
        if is_old && name.contains(".p/") {
            continue;
        }
        let (path, mut changed) = (format!("copy/{name}"), bytes.clone());
        changed[0] ^= 1;
        for spoiled in [&changed[..], &bytes[..bytes.len() / 2]] {
            sandbox.write(&path, spoiled);
            sandbox.run(&verify).exits(1).says(name);
        }
        fs::remove_file(sandbox.path(&path)).unwrap();
        match name {
            "checkpoint" => {}
            "heads/00000000000000000001" => drop(sandbox.run(&verify).exits(1).says("later heads are missing")),
            _ => drop(sandbox.run(&verify).exits(1).says(name)),
        }
        sandbox.write(&path, bytes);
    }
    sandbox.run(&verify).exits(0);
}

#[test]
fn of_two_diverged_copies_that_race_exactly_one_wins() {
    for _ in 0..4 {
        let (sandbox, url) = with_material();
        sandbox.run(&format!("mirror push run {url}")).exits(0);
        ["rival", "stale"].iter().for_each(|name| sandbox.copy("run", name));
        ["run", "rival"].iter().for_each(|name| grow(&sandbox, name, 5));
        let racers =
            ["run", "rival"].map(|name| sandbox.command(&format!("mirror push {name} {url}")).spawn().unwrap());
        let mut codes = racers.map(|racer| racer.wait_with_output().unwrap().status.code());
        codes.sort();
        assert_eq!(codes, [Some(0), Some(1)]);
        sandbox.run(&format!("mirror push stale {url}")).exits(1).says("older copy");
        sandbox.run("init other").exits(0);
        sandbox.run(&format!("mirror push other {url}")).exits(1).says("another ledger");
        sandbox.run(&format!("verify {url}")).exits(0);
    }
}

#[test]
fn histories_that_have_parted_need_a_choice() {
    let (sandbox, url) = with_material();
    sandbox.run("backup run spare").exits(0);
    for name in ["run", "spare"] {
        grow(&sandbox, name, 3);
        sandbox.run(&format!("mirror push {name} {url}")).exits(0);
    }
    let origin = sandbox.json("status run", 0)["origin"].as_str().unwrap().to_owned();
    sandbox.run(&format!("mirror restore {url} back")).exits(1).says(&origin);
    let key = sandbox.keygen("log", "");
    sandbox.save("checkpoint run --signing-key log.key", "note");
    grow(&sandbox, "spare", 3);
    sandbox.run(&format!("mirror push spare {url}")).exits(0);
    sandbox.run(&format!("verify {url} --checkpoint note --key {key}")).exits(0);
    let later = sandbox.files("copy/histories").into_keys().next_back().unwrap();
    sandbox.write(&format!("copy/histories/{}", later.display()), "cut");
    sandbox.run(&format!("mirror restore {url} back --history other")).exits(2);
    sandbox.run(&format!("mirror restore {url} back --history {origin}")).exits(0);
}

#[test]
fn a_killed_push_or_restore_leaves_nothing_that_passes_for_whole() {
    let (sandbox, url) = with_material();
    sandbox.keygen("log", "");
    let (push, mut random) = (format!("mirror push run {url} --signing-key log.key"), fastrand::Rng::with_seed(1));
    let mut kill = |arguments: &str| {
        let mut child = sandbox.command(arguments).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..60_000)));
        child.kill().unwrap();
        child.wait().unwrap();
    };
    sandbox.run(&push).exits(0);
    for round in 0..15 {
        grow(&sandbox, "run", 100);
        kill(&push);
        let held = sandbox.json(&format!("verify {url}"), 0)["transactions"].as_u64().unwrap();
        kill(&format!("mirror restore {url} back{round}"));
        match Options::built_in().verify(sandbox.path(&format!("back{round}"))) {
            Ok(found) => assert!(found.status <= Health::TornTail && found.transactions >= held, "{found:?}"),
            Err(_) => drop(sandbox.run(&format!("mirror restore {url} back{round}")).exits(0)),
        }
    }
    assert_eq!(sandbox.json(&push, 0)["digest"], sandbox.json("status run", 0)["digest"]);
}

#[test]
fn follow_keeps_the_mirror_current() {
    let (sandbox, url) = with_material();
    let mut child = sandbox.command(&format!("mirror push run {url} --follow --interval 0 --json")).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next().unwrap();
    grow(&sandbox, "run", 3);
    let digest = sandbox.json("status run", 0)["digest"].as_str().unwrap().to_owned();
    assert!(lines.any(|line| line.contains(&digest)));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn damage_is_not_sent_and_material_that_comes_back_is() {
    let (sandbox, url) = with_material();
    let files = sandbox.files("run");
    fs::remove_dir_all(sandbox.path("run/material")).unwrap();
    let first = "run/segments/00000000000000000000.seg";
    let (good, mut bad) = (sandbox.read(first), sandbox.read(first));
    bad[400] ^= 1;
    sandbox.write(first, bad);
    sandbox.run(&format!("mirror push run {url}")).exits(1).says("damaged");
    sandbox.run(&format!("verify {url}")).exits(2);
    sandbox.write(first, good);
    assert_eq!(sandbox.json(&format!("mirror push run {url}"), 0)["unavailable"].as_array().unwrap().len(), 1);
    files.iter().for_each(|(name, bytes)| sandbox.write(&format!("run/{}", name.display()), bytes));
    assert_eq!(sandbox.json(&format!("mirror push run {url}"), 0)["unavailable"], serde_json::json!([]));
    assert_eq!(sandbox.files("copy/material").len(), 1);
}

#[test]
fn a_wrong_url_is_refused_and_not_repeated() {
    let sandbox = Sandbox::with_ledger();
    for url in ["s3://key:hunter2@bucket/run", "ftp://hunter2/run", "hunter2", "file://hunter2/relative"] {
        assert!(
            !sandbox
                .run(&format!("mirror push run {url}"))
                .exits(2)
                .says("s3://bucket/prefix")
                .stderr
                .contains("hunter2")
        );
    }
}

#[test]
fn a_history_that_only_seems_to_continue_another_is_not_restored_by_default() {
    let (sandbox, url) = with_material();
    sandbox.copy("run", "rival");
    grow(&sandbox, "run", 3);
    grow(&sandbox, "rival", 8);
    sandbox.run("backup rival later").exits(0);
    grow(&sandbox, "later", 1);
    ["run", "later"].iter().for_each(|name| drop(sandbox.run(&format!("mirror push {name} {url}")).exits(0)));
    sandbox.run(&format!("mirror restore {url} back")).exits(1).says("--history");
    sandbox.run("status back").exits(2);
}

#[test]
fn a_lost_marker_or_piece_stops_no_push_and_lets_no_other_ledger_in() {
    let (sandbox, url) = with_material();
    sandbox.run(&format!("mirror push run {url}")).exits(0);
    fs::remove_file(sandbox.path("copy/mirror")).unwrap();
    sandbox.run("init other").exits(0);
    sandbox.run(&format!("mirror push other {url}")).exits(1).says("another ledger");
    sandbox.run(&format!("mirror restore {url} back")).exits(0);
    fs::remove_dir_all(sandbox.path("copy/objects")).unwrap();
    for _ in 0..17 {
        grow(&sandbox, "run", 1);
        sandbox.run(&format!("mirror push run {url}")).exits(0);
    }
    sandbox.run(&format!("verify {url}")).exits(1).says("the object is missing");
}

#[test]
fn material_that_a_later_history_forgot_may_be_deleted() {
    let (sandbox, url) = with_material();
    sandbox.run(&format!("mirror push run {url}")).exits(0);
    sandbox.run(&format!("mirror restore {url} back")).exits(0);
    let digest = sandbox.files("copy/material").into_keys().next().unwrap();
    sandbox.run(&format!("material forget back {}", digest.display())).exits(0);
    sandbox.run(&format!("mirror push back {url}")).exits(0);
    fs::remove_dir_all(sandbox.path("copy/material")).unwrap();
    sandbox.run(&format!("verify {url}")).exits(0);
}

#[test]
fn a_served_checkpoint_with_a_wrong_signature_is_named() {
    let (sandbox, url) = with_material();
    let (key, push) = (sandbox.keygen("log", ""), format!("mirror push run {url} --signing-key log.key"));
    sandbox.run(&push).exits(0);
    let mut note = sandbox.read("copy/checkpoint");
    sandbox.write("note", &note);
    let at = note.len() - 20;
    note[at] = if note[at] == b'A' { b'B' } else { b'A' };
    sandbox.write("copy/checkpoint", note);
    sandbox.run(&format!("verify {url} --checkpoint note --key {key}")).exits(1).says("signature is wrong");
    assert!(sandbox.json(&push, 0).get("checkpoint_size").unwrap().is_null());
}
