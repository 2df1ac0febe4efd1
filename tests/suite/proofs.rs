//! Checkpoints, proofs and cosignatures.

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::Signer;
use sealbook::proof::{self, Checkpoint, ConsistencyProof, Expected, InclusionProof, Tree};
use sealbook::sim::{Disk, Fault};
use sealbook::{Health, SigningKey};
use sha2::{Digest, Sha256};

use crate::bank::moved;
use crate::simulated::{account, at_every_step, closed, deposit, on};
use crate::support::{Sandbox, assert_fails};

fn append(sandbox: &Sandbox, ledger: &str, body: &str) {
    sandbox.feed(&format!("append {ledger} --stream s"), format!("{body}\n").repeat(5)).exits(0);
}

/// `run` has grown from `old.note` to `new.note`. `stale` stopped at the first, and `fork` went another way.
fn forked() -> (Sandbox, String) {
    let sandbox = Sandbox::with_ledger();
    let key = sandbox.keygen("log", "");
    append(&sandbox, "run", "1");
    sandbox.save("checkpoint run --signing-key log.key", "old.note");
    ["stale", "fork"].into_iter().for_each(|copy| sandbox.copy("run", copy));
    append(&sandbox, "run", "\"kept\"");
    append(&sandbox, "fork", "3");
    sandbox.save("checkpoint run --signing-key log.key --previous old.note", "new.note");
    (sandbox, key)
}

#[test]
fn every_proof_in_every_small_tree_holds_and_no_other() {
    let key = SigningKey::generate("log").unwrap();
    let (ledger, keys) = (on(&Disk::new(0)).create("run").unwrap(), [key.verifier().clone()]);
    let (mut tree, mut all) = (Tree::of(ledger.reader()).unwrap(), Vec::<Checkpoint>::new());
    for _ in 0..20 {
        let latest = proof::checkpoint(ledger.reader(), &key, all.last()).unwrap();
        assert_eq!(latest, proof::checkpoint(ledger.reader(), &key, None).unwrap());
        all.push(latest);
        ledger.commit(&moved("a", 1)).unwrap();
        tree.refresh().unwrap();
    }
    for (index, new) in all.iter().enumerate() {
        for entry in ledger.reader().entries(..new.size()).map(Result::unwrap) {
            let proof: InclusionProof =
                tree.prove_with_transaction(entry.seq(), new).unwrap().to_string().parse().unwrap();
            assert_eq!(proof.check(&keys).unwrap().0, entry.digest());
            assert_eq!(tree.prove(entry.seq(), new).unwrap().check(&keys).unwrap().0, entry.digest());
        }
        for old in &all[..=index] {
            let proof: ConsistencyProof = tree.prove_consistency(Some(old), new).unwrap().to_string().parse().unwrap();
            proof.check(old, &keys).unwrap();
        }
        assert_fails(tree.prove(new.size(), new), "so not number");
    }
}

#[test]
fn verify_catches_a_rollback_a_fork_and_a_wrong_key() {
    let (sandbox, key) = forked();
    let found = sandbox.json(&format!("verify run --checkpoint old.note --key {key}"), 0);
    assert_eq!(found["held_checkpoint"]["trusted"], true);
    for (ledger, key, words) in [
        ("stale", key.clone(), "rolled back"),
        ("fork", key.clone(), "rewritten or forked"),
        ("run", sandbox.keygen("other", ""), "not signed by any key"),
    ] {
        let found = sandbox.json(&format!("verify {ledger} --checkpoint new.note --key {key}"), 1);
        assert!(found["status"] == "inconsistent" && found["held_checkpoint"]["trusted"] == false);
        assert!(found["findings"][0]["message"].as_str().unwrap().contains(words), "{found}");
    }
    sandbox.run("verify run --checkpoint new.note").exits(2).says("--key");
}

#[test]
fn a_stale_backup_or_a_fork_cannot_sign_past_the_previous_checkpoint() {
    let (sandbox, _) = forked();
    for ledger in ["stale", "fork"] {
        sandbox.run(&format!("checkpoint {ledger} --signing-key log.key --previous new.note")).exits(1);
    }
}

#[test]
fn a_proof_shows_its_transaction_and_no_edit_or_cut_of_it_passes() {
    let (sandbox, key) = forked();
    sandbox.save("prove run 9 --checkpoint new.note --with-transaction", "proof");
    sandbox.run(&format!("check-proof proof --key {key}")).exits(0).says("\"kept\"");
    let (text, keys) = (String::from_utf8(sandbox.read("proof")).unwrap(), [key.parse().unwrap()]);
    let holds = |text: &str| text.parse::<InclusionProof>().and_then(|proof| proof.check(&keys)).is_ok();
    assert!(holds(&format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))));
    for (at, character) in text.trim_end().char_indices() {
        let edited = format!(
            "{}{}{}",
            &text[..at],
            if character == '1' { '2' } else { '1' },
            &text[at + character.len_utf8()..]
        );
        assert!(!holds(&edited) && !holds(&text[..at]), "at byte {at}");
    }
    sandbox.feed(&format!("check-proof - --key {key}"), &text[..90]).exits(2).says("not a whole proof");
    sandbox.run(&format!("check-proof proof --key {}", sandbox.keygen("other", ""))).exits(1).says("not signed");
}

#[test]
fn a_cosigner_remembers_and_refuses_a_fork_and_a_rollback() {
    let (sandbox, key) = forked();
    let cosigner = sandbox.keygen("second", "--cosigner");
    sandbox.save("checkpoint fork --signing-key log.key", "fork.note");
    let ask = |proof: &str| {
        sandbox.save(&format!("prove-consistency {proof}"), "request");
        sandbox.run(&format!("cosign request --key {key} --signing-key second.key --state seen"))
    };
    ask("run --checkpoint old.note").exits(0);
    sandbox.write("cosigned.note", ask("run --previous old.note --checkpoint new.note").exits(0).stdout);
    sandbox.run(&format!("check-proof request --previous old.note --key {key}")).exits(0);
    ask("run --checkpoint old.note").exits(1).says("rollback");
    ask("fork --previous old.note --checkpoint fork.note").exits(1).says("ask for one from 13");
    ask("fork --previous fork.note --checkpoint fork.note").exits(1).says("fork");
    let verify = |note| sandbox.run(&format!("verify run --checkpoint {note} --key {key} --cosigner {cosigner}"));
    verify("cosigned.note").exits(0).says("second cosigned");
    verify("new.note").exits(1).says("not cosigned");

    let request = sandbox.run("prove-consistency run --previous new.note --checkpoint new.note").exits(0).text();
    let crowded = request + &String::from_iter((1..100).map(|it| format!("— other{it} AAAAAAAA\n")));
    let before = sandbox.read("seen");
    sandbox
        .feed(&format!("cosign - --key {key} --signing-key second.key --state seen"), crowded)
        .exits(2)
        .says("no room");
    assert_eq!(sandbox.read("seen"), before);
}

#[test]
fn a_key_is_private_is_never_overwritten_and_never_appears_in_output() {
    let (sandbox, _) = forked();
    let secret = String::from_utf8(sandbox.read("log.key")).unwrap();
    assert_eq!(sandbox.path("log.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.run("keygen log.key --name log").exits(1);
    assert_eq!(sandbox.read("log.key"), secret.as_bytes());
    for mistake in [
        format!("verify run --checkpoint new.note --key {secret}"),
        format!("checkpoint run --signing-key {secret}"),
        "prove run 1 --checkpoint log.key".into(),
        "check-proof log.key --key x".into(),
        "append run log.key".into(),
    ] {
        assert!(!sandbox.run(&mistake).exits(2).stderr.contains(&secret.trim()[30..]), "{mistake}");
    }
}

#[test]
fn no_checkpoint_covers_a_transaction_that_a_power_cut_then_removes() {
    let key = SigningKey::generate("log").unwrap();
    let write = |disk: &Disk| on(disk).open("run")?.commit(&moved(&account(), 1));
    for fault in [Fault::Crash, Fault::Error] {
        at_every_step(&closed(6), fault, write, |disk, _| {
            disk.kill();
            let signed = proof::checkpoint(&on(disk).read("run").unwrap(), &key, None).unwrap();
            disk.cut_power();
            deposit(disk, 1).unwrap();
            let expected = Expected::new().checkpoint(signed, std::slice::from_ref(key.verifier()));
            assert_eq!(proof::audit(&on(disk), "run", &expected).unwrap().verification.status, Health::Ok);
        });
    }
}

#[test]
fn a_pinned_origin_refuses_every_other_that_the_same_key_signed() {
    let sandbox = Sandbox::new();
    let key = sandbox.keygen("log", "");
    sandbox.keygen("second", "--cosigner");
    sandbox.run("init real --origin example.com/evals").exits(0);
    sandbox.run("init decoy --origin example.com/evals2").exits(0);
    sandbox.run("backup real later").exits(0);
    append(&sandbox, "later", "1");

    for ledger in ["decoy", "later", "real"] {
        let origin = sandbox.json(&format!("status {ledger}"), 0)["origin"].as_str().unwrap().to_owned();
        let note = format!("{ledger}.note");
        sandbox.save(&format!("checkpoint {ledger} --signing-key log.key"), &note);
        sandbox.save(&format!("prove {ledger} 0 --checkpoint {note}"), "inclusion");
        sandbox.save(&format!("prove-consistency {ledger} --checkpoint {note}"), "first");
        sandbox.save(&format!("prove-consistency {ledger} --checkpoint {note} --previous {note}"), "same");
        let mut commands = vec![
            "check-proof inclusion".to_owned(),
            format!("check-proof same --previous {note}"),
            format!("cosign first --signing-key second.key --state {ledger}.seen"),
            format!("verify {ledger} --checkpoint {note}"),
            format!("report {ledger} --output page --checkpoint {note}"),
        ];
        if cfg!(feature = "mirror") {
            let url = format!("file://{}.mirror", sandbox.path(ledger).display());
            sandbox.run(&format!("mirror push {ledger} {url}")).exits(0);
            commands.push(format!("verify {url} --checkpoint {note}"));
        }
        for command in commands {
            let pinned = format!("{command} --key {key} --origin example.com/evals --json");
            if ledger == "real" {
                sandbox.run(&pinned).exits(0);
            } else {
                sandbox.run(&pinned).exits(1).says("the checkpoint's origin is");
                // This also shows that the cosigner remembered nothing of what it refused.
                sandbox.run(&format!("{pinned} --origin {origin}")).exits(0);
            }
        }
    }

    // A later history is still held to the checkpoints of an earlier one.
    sandbox.run(&format!("verify later --checkpoint real.note --key {key} --origin example.com/evals")).exits(0);
    sandbox.save("prove-consistency later --previous real.note --checkpoint later.note", "across");
    let later = sandbox.json("status later", 0)["origin"].as_str().unwrap().to_owned();
    let across = format!("check-proof across --previous real.note --key {key}");
    sandbox.run(&format!("{across} --origin {later}")).exits(1);
    sandbox.run(&format!("{across} --origin example.com/evals")).exits(1);
    sandbox.run(&format!("{across} --origin example.com/evals --origin {later}")).exits(0);

    sandbox.run("verify real --origin example.com/evals").exits(2).says("--key");
    sandbox.run(&format!("verify real --key {key} --origin example.com/evals")).exits(2).says("--checkpoint");
}

#[test]
fn a_checkpoint_of_size_zero_counts_only_with_the_empty_root_and_any_tree_extends_it() {
    let (sandbox, seed) = (Sandbox::new(), [7; 32]);
    let signing_key = SigningKey::from_seed("log", seed).unwrap();
    let key = signing_key.verifier().to_string();
    sandbox.write("log.key", signing_key.to_secret_text());
    sandbox.keygen("second", "--cosigner");
    sandbox.run("init run --origin log").exits(0);
    // No ledger is empty, so Sealbook itself never signs such a note.
    let note_with = |root: &[u8]| {
        let body = format!("log\n0\n{}\n", BASE64_STANDARD.encode(root));
        let id = u32::from_str_radix(key.split('+').nth(1).unwrap(), 16).unwrap().to_be_bytes();
        let signature = ed25519_dalek::SigningKey::from_bytes(&seed).sign(body.as_bytes()).to_bytes();
        format!("{body}\n— log {}\n", BASE64_STANDARD.encode([&id[..], &signature].concat()))
    };
    let (empty, wrong) = (note_with(&Sha256::digest([])), note_with(&[1; 32]));
    sandbox.write("empty.note", &empty);
    sandbox.write("wrong.note", &wrong);
    let cosign = format!("cosign - --key {key} --signing-key second.key --state seen");
    let check_from = |previous: &str| format!("check-proof - --key {key} --previous {previous}");

    sandbox.feed(&cosign, format!("old 0\n\n{wrong}")).exits(1).says("empty tree");
    assert!(!sandbox.path("seen").exists());
    sandbox.feed(&check_from("empty.note"), format!("old 0\n\n{wrong}")).exits(1).says("empty tree");
    sandbox.feed(&cosign, format!("old 0\n\n{empty}")).exits(0);

    sandbox.save("checkpoint run --signing-key log.key", "note");
    let request = sandbox.run("prove-consistency run --checkpoint note").exits(0).text();
    let padded = request.replacen('\n', &format!("\n{}\n", BASE64_STANDARD.encode([1; 32])), 1);
    sandbox.feed(&check_from("wrong.note"), &request).exits(1).says("empty tree");
    sandbox.feed(&check_from("empty.note"), &request).exits(0);
    sandbox.feed(&cosign, padded).exits(1).says("edited proof");
    sandbox.feed(&cosign, &request).exits(0);
    sandbox.feed(&cosign, format!("old 0\n\n{empty}")).exits(1).says("rollback");
}
