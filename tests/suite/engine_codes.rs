//! The refusals of the ledger and of proofs have codes, and say what they are about.

use sealbook::claims::{self, Claim, Manifest};
use sealbook::proof::{self, Tree};
use sealbook::sim::Disk;
use sealbook::{Authority, Options, Result, SigningKey, Transaction};

use crate::bank::moved;
use crate::simulated;

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, code: &str, about: &str) {
    let error = outcome.err().expect("it should have been refused");
    assert_eq!((error.code().name(), error.place().id.as_deref()), (code, Some(about)), "{error}");
}

#[test]
fn the_ledgers_own_rules_have_codes() {
    let ledger = simulated::on(&Disk::new(0)).capabilities(["bank"]).create("run").unwrap();
    let deposit = |amount| Transaction::from(&moved("a", amount));
    ledger.commit(deposit(1).key("k")).unwrap();
    assert_refused(ledger.commit(deposit(2).key("k")), "retry_key_reused", "k");

    let manifest = Manifest::new("nightly", ["a"]).unwrap();
    assert_refused(claims::commit(&ledger, &manifest, &Claim::default()), "capability_not_in_force", "claims/1");
    ledger.register_reader("dashboard", &[]).unwrap();
    assert_refused(ledger.upgrade("claims/1"), "readers_lagging", "claims/1");
    assert_refused(ledger.retire_reader("nobody"), "unknown_reference", "nobody");

    let key = SigningKey::generate("ci").unwrap();
    let as_ci = || ledger.commit(deposit(1).by(&Authority::named("ci")));
    assert_refused(ledger.revoke("ci"), "authority_not_bound", "ci");
    ledger.grant("ci", key.verifier()).unwrap();
    assert_refused(ledger.grant("ci", key.verifier()), "authority_bound", "ci");
    assert_refused(as_ci(), "wrong_key", "ci");
    ledger.revoke("ci").unwrap();
    assert_refused(as_ci(), "authority_revoked", "ci");
    assert_refused(ledger.commit(deposit(1).by(&Authority::named("sealbook"))), "not_authorised", "sealbook");
}

#[test]
fn a_repair_from_another_history_names_the_copy_as_the_fault() {
    let disk = Disk::new(0);
    let options = simulated::on(&disk);
    options.create("run").unwrap().close().unwrap();
    options.read("run").unwrap().backup("copy").unwrap();
    options.open("copy").unwrap().commit(&moved("b", 2)).unwrap();
    simulated::deposit(&disk, 1).unwrap();
    let segment = "segments/00000000000000000000.seg";
    let len = disk.files("run")[std::path::Path::new(segment)].len() as u64;
    disk.flip_bit(format!("run/{segment}"), len - 10, 0);

    let error = options.repair("run", Some("copy".as_ref())).unwrap_err();
    assert_eq!(error.code().name(), "unsuitable_copy", "{error}");
    assert!(error.to_string().contains("another history"), "{error}");
}

#[test]
fn a_rollback_a_fork_and_a_missing_signature_have_codes() {
    const ORIGIN: &str = "example.com/evals";
    let key = SigningKey::generate("log").unwrap();
    let create = |seed| Options::new().origin(ORIGIN).disk(&Disk::new(seed)).create("run").unwrap();
    let ledger = create(0);
    let stale = Tree::of(ledger.reader()).unwrap();
    let early = proof::checkpoint(ledger.reader(), &key, None).unwrap();
    ledger.register_reader("dashboard", &[]).unwrap();
    let late = proof::checkpoint(ledger.reader(), &key, None).unwrap();
    let tree = Tree::of(ledger.reader()).unwrap();

    assert_refused(stale.check_extends(&late), "rolled_back", ORIGIN);
    assert_refused(proof::checkpoint(create(1).reader(), &key, Some(&early)), "forked", ORIGIN);
    assert_refused(tree.prove(1, &early), "not_covered", "1");
    assert_refused(tree.prove_consistency(None, &late).unwrap().check_path(&early), "wrong_proof_start", "1");
    assert_refused(late.check_origin(&["other".into()]), "wrong_origin", ORIGIN);
    assert_refused(late.check(&[]), "not_signed", ORIGIN);
    let cosigner = SigningKey::generate_cosigner("cosigner").unwrap().verifier().clone();
    assert_refused(late.check(&[key.verifier().clone(), cosigner.clone()]), "not_cosigned", &cosigner.to_string());
}
