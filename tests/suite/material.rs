//! Retained material: stored, checked, copied and forgotten.

use std::path::PathBuf;

use sealbook::material::{self, Privacy};
use sealbook::sim::{Disk, Fault};
use sealbook::{Authority, Digest, Ledger, SigningKey};
use serde_json::json;

use crate::bank::{self, moved};
use crate::simulated::{Files, at_every_step, closed, deposit, disk_of, on, segments};
use crate::support::{Sandbox, assert_fails};

fn put(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.feed(&format!("material put run - {flags}"), "the secret").exits(0).text().trim().into()
}

#[test]
fn private_material_leaves_neither_bytes_nor_salt_in_the_log_and_can_be_forgotten() {
    let sandbox = Sandbox::with_ledger();
    let (digest, again) = (put(&sandbox, "--private --role prompt"), put(&sandbox, "--private"));
    assert_ne!(digest, again);
    assert_eq!(sandbox.run(&format!("material get run {digest}")).exits(0).text(), "the secret");
    let stored = sandbox.read(&format!("run/material/{digest}"));
    for segment in sandbox.files("run/segments").values() {
        assert!(stored.chunks(8).take(5).all(|piece| !segment.windows(8).any(|window| window == piece)));
    }
    sandbox.run(&format!("material forget run {digest} --reason asked")).exits(0);
    assert_eq!(Vec::from_iter(sandbox.files("run/material").into_keys()), [PathBuf::from(again)]);
    assert_eq!(sandbox.run(&format!("material get run {digest}")).exits(3).says("forgotten").text(), "");
    sandbox.run("material list run").exits(0).says("forgotten");
    assert_eq!(sandbox.json("verify run", 0)["findings"], json!([]));
}

#[test]
fn changed_or_missing_material_is_unavailable_and_never_an_empty_read() {
    let sandbox = Sandbox::with_ledger();
    let digest = put(&sandbox, "");
    sandbox.run("backup run copy").exits(0);
    assert_eq!(sandbox.run(&format!("material get copy {digest}")).exits(0).text(), "the secret");
    let file = format!("run/material/{digest}");
    for bytes in [Some("the secreT"), Some(""), None] {
        bytes.map_or_else(|| std::fs::remove_file(sandbox.path(&file)).unwrap(), |it| sandbox.write(&file, it));
        sandbox.run(&format!("material get run {digest} --output out")).exits(3).says("unavailable");
        assert!(!sandbox.path("out").exists());
        assert_eq!(sandbox.json("verify run", 0)["unavailable"], json!([digest]));
    }
    assert_eq!(put(&sandbox, ""), digest);
    sandbox.run(&format!("material get run {digest}")).exits(0);
}

#[test]
fn storing_and_forgetting_can_be_cut_off_at_every_step() {
    let put = |disk: &Disk| material::put(&on(disk).open("run")?, "log", Privacy::Private, &[7; 2000][..]);
    at_every_step(&closed(1), Fault::Crash, put, |disk, outcome| {
        disk.cut_power();
        let ledger = on(disk).open("run").unwrap();
        assert_eq!(on(disk).verify("run").unwrap().unavailable, []);
        assert!(disk.files("run/material").keys().all(|name| !name.to_string_lossy().starts_with("draft")));
        outcome.into_iter().for_each(|digest| drop(material::get(ledger.reader(), digest).unwrap()));
    });
    let disk = disk_of(0, &closed(1));
    let digest = put(&disk).unwrap();
    let forget = |disk: &Disk| material::forget(&on(disk).open("run")?, digest, "");
    at_every_step(&disk.files("run"), Fault::Crash, forget, |disk, outcome| {
        disk.cut_power();
        let is_forgotten = on(disk).open("run").unwrap().inspect(|it| it.material(digest).unwrap().forgotten).unwrap();
        assert!(is_forgotten || outcome.is_err());
        assert_eq!(disk.files("run/material").is_empty(), is_forgotten);
    });
}

#[test]
fn lost_material_fails_verify_only_when_it_is_required() {
    let sandbox = Sandbox::with_ledger();
    sandbox.feed("material put run -", "bytes").exits(0);
    sandbox.run("verify run --require-material").exits(0);
    std::fs::remove_dir_all(sandbox.path("run/material")).unwrap();
    sandbox.run("verify run").exits(0);
    sandbox.run("verify run --require-material").exits(3);
}

const SECRET: &[u8] = b"the secret";

/// The files that hold the secret.
fn holders(files: &Files) -> Vec<PathBuf> {
    let holds = |bytes: &[u8]| bytes.windows(SECRET.len()).any(|window| window == SECRET);
    files.iter().filter(|(_, bytes)| holds(bytes)).map(|(name, _)| name.clone()).collect()
}

fn put_secret(ledger: &Ledger) -> sealbook::Result<Digest> {
    material::put(ledger, "prompt", Privacy::Private, SECRET)
}

/// Cuts the last transaction off with a repair.
fn lose_last_transaction(disk: &Disk) -> sealbook::Repair {
    let files = disk.files("run");
    let last = segments(&files).pop().unwrap();
    disk.flip_bit(PathBuf::from("run").join(&last), files[&last].len() as u64 - 9, 0);
    on(disk).repair("run", None).unwrap()
}

#[test]
fn a_refused_put_leaves_nothing_and_takes_nothing_that_is_recorded() {
    let sandbox = Sandbox::with_ledger();
    let key = sandbox.keygen("ci", "");
    sandbox.run(&format!("authority grant run ci --key {key}")).exits(0);
    let refuse = |flags: &str| sandbox.feed(&format!("material put run - --as ci {flags}"), SECRET).exits(1);
    for flags in ["--private", ""] {
        refuse(flags);
        assert_eq!(sandbox.files("run/material").len(), 0);
    }
    let digest = put(&sandbox, "");
    refuse("--role other");
    sandbox.run(&format!("material get run {digest}")).exits(0);
    sandbox.run(&format!("material forget run {digest}")).exits(0);
    refuse("");
    assert_eq!(sandbox.files("run/material").len(), 0);
}

#[test]
fn a_put_that_is_cut_off_is_recorded_or_is_in_neither_a_backup_nor_the_next_writers_ledger() {
    let once_repaired = disk_of(0, &closed(2));
    lose_last_transaction(&once_repaired);
    for (files, fault) in
        [(closed(1), Fault::Crash), (closed(1), Fault::DiskFull), (once_repaired.files("run"), Fault::Crash)]
    {
        let put = |disk: &Disk| put_secret(&on(disk).open("run")?);
        at_every_step(&files, fault, put, |disk, _| {
            disk.kill();
            on(disk).read("run").unwrap().backup("copy").unwrap();
            let recorded = on(disk).open("run").unwrap().inspect(|state| state.all_material().count()).unwrap();
            for ledger in ["run", "copy"] {
                assert_eq!(holders(&disk.files(ledger)).len(), recorded, "{ledger}");
                assert_eq!(disk.files(format!("{ledger}/material")).len(), recorded, "{ledger}");
            }
        });
    }
}

#[test]
fn a_file_that_was_never_recorded_is_erased_unless_an_unknown_record_may_name_it() {
    let sandbox = Sandbox::with_ledger();
    bank::options().create(sandbox.path("hosts")).unwrap();
    let digest = "ab".repeat(32);
    for ledger in ["run", "hosts"] {
        sandbox.write(&format!("{ledger}/material/{digest}"), SECRET);
        sandbox.write(&format!("{ledger}/material/README"), "foreign");
    }
    assert_eq!(sandbox.json("recover run", 0)["erased_material"], json!([digest]));
    assert_eq!(Vec::from_iter(sandbox.files("run/material").into_keys()), [PathBuf::from("README")]);
    sandbox.run("recover hosts --opaque bank").exits(0);
    sandbox.run("backup hosts copy --opaque bank").exits(0);
    assert_eq!(sandbox.read(&format!("copy/material/{digest}")), SECRET);
}

#[test]
fn material_whose_record_a_repair_cut_is_set_aside_until_it_is_forgotten() {
    let disk = disk_of(0, &closed(1));
    let put = || material::put(&on(&disk).open("run").unwrap(), "file", Privacy::Public, SECRET).unwrap();
    let forget = |digest| material::forget(&on(&disk).open("run").unwrap(), digest, "");
    let digest = put();
    let set_aside = format!("quarantine/material-{digest}");
    let done = lose_last_transaction(&disk);
    assert_eq!(done.removed.last().unwrap().file, format!("material/{digest}"));
    assert_eq!(holders(&disk.files("run")), [PathBuf::from(&set_aside)]);
    assert_fails(forget(digest), &set_aside);

    // Format 1 lets a repair leave such a file where it was.
    disk.put(format!("run/material/{}", "ab".repeat(32)), b"evidence").unwrap();
    deposit(&disk, 1).unwrap();
    assert!(disk.files("run/quarantine").values().any(|bytes| bytes == b"evidence"));

    forget(put()).unwrap();
    assert_eq!(holders(&disk.files("run")), [] as [PathBuf; 0]);
}

#[test]
fn a_snapshot_that_lacks_a_record_cannot_get_its_material_erased() {
    let disk = Disk::new(0);
    let ledger = on(&disk).create("run").unwrap();
    let digest = put_secret(&ledger).unwrap();
    ledger.commit(&moved(&"a".repeat(300_000), 1)).unwrap();
    ledger.close().unwrap();

    crate::forgery::forge_snapshot(&disk, digest.as_bytes(), &[7; 32], false);

    let misled = on(&disk).open("run").unwrap();
    assert_eq!(misled.inspect(|state| state.material(digest)).unwrap(), None);
    assert_eq!(on(&disk).verify("run").unwrap().unavailable, []);
}

#[test]
fn threads_that_put_the_same_bytes_while_some_are_refused_leave_just_what_is_recorded() {
    let sandbox = Sandbox::new();
    let (root, key) = (SigningKey::generate("root").unwrap(), SigningKey::generate("next").unwrap());
    let options = bank::options().root_key(root.verifier().clone()).authority(Authority::root(root));
    let ledger = options.create(sandbox.path("run")).unwrap();
    std::thread::scope(|scope| {
        for role in ["a", "b", "c", "d"] {
            let (ledger, key) = (&ledger, &key);
            scope.spawn(move || {
                for number in 0..20_u8 {
                    if role == "a" && number == 10 {
                        // From here on, the handle's own key is refused.
                        ledger.rotate("root", key.verifier()).unwrap();
                    }
                    let outcome = material::put(ledger, role, Privacy::Public, &[number][..]);
                    assert!(matches!(outcome, Ok(_) | Err(sealbook::Error::Refused(_))));
                }
            });
        }
    });
    let recorded = ledger.inspect(|state| Vec::from_iter(state.all_material())).unwrap();
    let names = Vec::from_iter(recorded.iter().map(|material| PathBuf::from(material.digest.to_string())));
    assert_eq!(Vec::from_iter(sandbox.files("run/material").into_keys()), names);
}
