//! Names that are bound to keys.

use serde_json::json;
use wal_format::{FrameHeader, Place, SegmentHeader, TransactionView};

use crate::support::Sandbox;

const ROOT: &str = "--as root --signing-key root.key";

fn rooted() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let root = sandbox.keygen("root", "");
    sandbox.run(&format!("init run --root-key {root}")).exits(0);
    (sandbox, root)
}

#[test]
fn only_the_root_binds_keys_and_only_the_bound_key_writes() {
    let (sandbox, root) = rooted();
    let (first, second) = (sandbox.keygen("first", ""), sandbox.keygen("second", ""));
    let write = |flags: &str| sandbox.feed(&format!("append run --stream s --as ci {flags}"), "1");
    sandbox.run(&format!("authority grant run ci --key {first}")).exits(1).says("only the authority \"root\"");
    sandbox.run(&format!("authority grant run ci --key {first} {ROOT}")).exits(0);
    write("").exits(1).says("must sign");
    write("--signing-key second.key").exits(1).says("must sign");
    write("--signing-key first.key").exits(0);
    sandbox.run(&format!("authority rotate run ci --key {second} {ROOT}")).exits(0);
    write("--signing-key first.key").exits(1);
    write("--signing-key second.key").exits(0);
    sandbox.run(&format!("authority revoke run ci {ROOT}")).exits(0);
    write("--signing-key second.key").exits(1).says("revoked");

    let used = |verified| json!({"name": "ci", "transactions": 2, "signed_transactions": 2, "verified": verified});
    assert_eq!(sandbox.json(&format!("verify run --root-key {root}"), 0)["written_by"][0], used(true));
    assert_eq!(sandbox.json("verify run", 0)["written_by"][0], used(false));
    sandbox.run(&format!("verify run --root-key {first}")).exits(1).says("not with the one supplied");
}

/// Replaces text in a one-segment ledger, and mends every checksum and digest.
pub fn rewrite(sandbox: &Sandbox, from: &[u8], to: &[u8]) {
    const SEGMENT: &str = "run/segments/00000000000000000000.seg";
    let mut bytes = sandbox.read(SEGMENT);
    let at = bytes.windows(from.len()).rposition(|window| window == from).unwrap();
    bytes[at..at + to.len()].copy_from_slice(to);
    let SegmentHeader { ledger, start: mut tip } = SegmentHeader::decode(&bytes).unwrap();
    let mut offset = SegmentHeader::LEN;
    while offset < bytes.len() {
        let place = Place::start_of(0).plus(offset);
        let old = FrameHeader::decode(&bytes[offset..], ledger, place).unwrap();
        let body = &bytes[offset + FrameHeader::LEN..offset + old.frame_len()];
        let mut rest = body;
        while let Ok((view, after)) = TransactionView::split(rest) {
            (tip, rest) = (tip.extend(view.content_digest(), view.signature), after);
        }
        let header = FrameHeader::batch(body, old.count, tip).encode(ledger, place);
        bytes[offset..offset + FrameHeader::LEN].copy_from_slice(&header);
        offset += old.frame_len();
    }
    sandbox.write(SEGMENT, bytes);
    std::fs::remove_file(sandbox.path("run/head")).unwrap();
    sandbox.run("recover run");
}

#[test]
fn a_key_that_was_bound_by_editing_the_files_is_caught() {
    let (sandbox, root) = rooted();
    let (honest, forged) = (sandbox.keygen("aaaa", ""), sandbox.keygen("bbbb", ""));
    sandbox.copy("run", "before");
    sandbox.run(&format!("authority grant run ci --key {honest} {ROOT}")).exits(0);
    sandbox.feed("append run --stream s", "1").exits(0);
    rewrite(&sandbox, honest.as_bytes(), forged.as_bytes());
    sandbox.run("verify run").exits(1).says("lacks a valid signature");

    // A forger who swaps the root key too gets a ledger that holds together.
    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    sandbox.copy("before", "run");
    rewrite(&sandbox, root.as_bytes(), forged.as_bytes());
    sandbox.run(&format!("authority grant run ci --key {forged} --as root --signing-key bbbb.key")).exits(0);
    sandbox.run("verify run").exits(0).says("no root key shows it");
    sandbox.run(&format!("verify run --root-key {root}")).exits(1);
}

#[test]
fn a_repeated_request_is_answered_only_for_the_holder_of_the_key() {
    let (sandbox, _) = rooted();
    let key = sandbox.keygen("ci", "");
    sandbox.keygen("other", "");
    sandbox.run(&format!("authority grant run ci --key {key} {ROOT}")).exits(0);
    let line = |body| json!({"key": "job", "type": "event", "data": {"stream": "s", "body": body}}).to_string();
    let requests = [("append run", line(1)), ("material put run -", "bytes".into())];
    for (command, input) in &requests {
        let send = |flags: &str| sandbox.feed(&format!("{command} --as ci {flags}"), input);
        send("--signing-key ci.key").exits(0);
        send("").exits(1).says("must sign");
        send("--signing-key other.key").exits(1).says("must sign");
        send("--signing-key ci.key").exits(0);
    }
    // Nor does a stranger learn that the retry key is taken.
    sandbox.feed("append run --as ci", line(2)).exits(1).says("must sign");

    sandbox.run(&format!("authority revoke run ci {ROOT}")).exits(0);
    for (command, input) in &requests {
        sandbox.feed(&format!("{command} --as ci --signing-key ci.key"), input).exits(1).says("revoked");
    }
}

#[test]
fn a_transaction_with_a_forged_signature_can_be_backed_up_and_set_aside() {
    let (sandbox, _) = rooted();
    let (honest, forged) = (sandbox.keygen("aaaa", ""), sandbox.keygen("bbbb", ""));
    let digest = sandbox.feed("material put run -", "early").exits(0).text();
    sandbox.run(&format!("authority grant run ci --key {honest} {ROOT}")).exits(0);
    sandbox.feed("append run --stream s", "1").exits(0);
    rewrite(&sandbox, honest.as_bytes(), forged.as_bytes());
    sandbox.feed("append run --stream s", "2").exits(1).says("`sealbook repair`");

    sandbox.run("backup run copy").exits(1).says("intact but inconsistent");
    for folder in ["segments", "material"] {
        assert_eq!(sandbox.files(&format!("copy/{folder}")), sandbox.files(&format!("run/{folder}")));
    }
    sandbox.run("repair run --from copy --yes").exits(1).says("repair without one");
    let before = sandbox.files("run");
    let plan = sandbox.json("repair run", 1);
    assert_eq!((&plan["kept"], &plan["lost"], &plan["new_history"]), (&json!(4), &json!(3), &json!(true)));
    assert_eq!(sandbox.files("run"), before);

    sandbox.run("repair run --yes").exits(0);
    sandbox.feed("append run --stream s", "2").exits(0);
    assert_eq!(sandbox.json("verify run", 0)["findings"], json!([]));
    assert_eq!(sandbox.run(&format!("material get run {digest}")).exits(0).text(), "early");
}
