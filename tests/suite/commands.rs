//! What every command has in common, and `init`, `status` and `replay`.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn every_command_has_help_with_an_example() {
    let sandbox = Sandbox::new();
    let (mut unvisited, mut visited) = (vec![String::new()], 0);
    while let Some(command) = unvisited.pop() {
        let help = sandbox.run(&format!("{command} --help")).exits(0).text();
        let example = help.split_once("Example").unwrap_or_else(|| panic!("{command} has no example")).1;
        assert!(example.contains(&format!("sealbook{command} ")), "{command}: {example}");
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        unvisited.extend(names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")));
        visited += 1;
    }
    assert!(visited > 10);
}

#[test]
fn no_command_harms_a_directory_that_is_not_a_ledger() {
    let sandbox = Sandbox::new();
    sandbox.write("home/head", "mine");
    sandbox.write("home/segments/notes.txt", "mine too");
    sandbox.write("plan.txt", "a");
    let before = sandbox.files("");
    for command in ["append", "log", "status", "replay", "verify", "recover"] {
        for path in ["home", "plan.txt", "nowhere"] {
            sandbox.run(&format!("{command} {path}")).exits(2).says("is not a ledger");
        }
    }
    sandbox.run("claim commit home x --assignments plan.txt").exits(2);
    sandbox.run("init home").exits(1);
    sandbox.run("init plan.txt").exits(1).says("is a file");
    sandbox.run("init new --segment-size 4095").exits(2).says("at least 4096");
    assert_eq!(sandbox.files(""), before);
    assert!(!sandbox.path("nowhere").exists() && !sandbox.path("new").exists());
}

#[test]
fn neither_init_nor_reading_changes_a_ledger() {
    let sandbox = Sandbox::with_ledger();
    sandbox.feed("append run --stream s", "1\n2\n").exits(0);
    let before = sandbox.files("run");
    sandbox.run("init run").exits(1).says("already holds a ledger");
    for command in ["log", "status", "replay", "verify", "recover"] {
        sandbox.run(&format!("{command} run")).exits(0);
    }
    assert_eq!(sandbox.files("run"), before);
}

#[test]
fn init_records_the_origin_and_capabilities() {
    let sandbox = Sandbox::new();
    sandbox.run("init deep/run --origin example.com/x --capabilities events").exits(0);
    let status = sandbox.json("status deep/run", 0);
    assert_eq!(
        [&status["origin"], &status["capabilities"], &status["transactions"]],
        [&json!("example.com/x"), &json!(["events"]), &json!(1)]
    );
    sandbox.feed("claim commit deep/run x --assignments -", "a").exits(1).says("upgrade LEDGER --enable claims");
}

#[test]
fn state_digests_depend_on_the_records_and_not_on_the_ledger() {
    let [one, other] = [Sandbox::with_ledger(), Sandbox::with_ledger()];
    one.feed("append run --stream s", "1\n2\n3\n").exits(0);
    other.feed("append run --stream s", "1\n").exits(0);
    other.feed("append run --stream s", "2\n").exits(0);
    assert_eq!(one.json("replay run --at 3", 0)["states"], other.json("replay run", 0)["states"]);
    assert_ne!(one.json("replay run", 0)["states"], other.json("replay run", 0)["states"]);
    one.run("replay run --at 99").exits(2).says("no transaction 99");
}

#[test]
fn the_lock_dies_with_its_process() {
    use std::io::{Read, Write};

    let sandbox = Sandbox::with_ledger();
    let mut holder = sandbox.command("material put run -").spawn().unwrap();
    // More than a pipe holds, so the command has the ledger open by the time that this returns.
    holder.stdin.as_mut().unwrap().write_all(&[0; 1 << 20]).unwrap();
    sandbox.run("recover run --wait 0").exits(4).says("another writer");
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(holder.stdout.unwrap().read(&mut [0]).unwrap(), 0);
    sandbox.run("recover run --wait 0").exits(0);
}

#[test]
fn output_never_replaces_a_part_of_the_ledger() {
    let sandbox = Sandbox::with_ledger();
    sandbox.feed("claim commit run e --assignments -", "a").exits(0);
    let digest = sandbox.feed("material put run -", "x").exits(0).text();
    let before = sandbox.files("run");
    for command in ["report run", "claim export run e", &format!("material get run {digest}")] {
        for output in ["run/segments/00000000000000000000.seg", "run/material/../head"] {
            sandbox.run(&format!("{command} --output {output}")).exits(2).says("the ledger's own files");
        }
    }
    assert_eq!(sandbox.files("run"), before);
}

#[test]
fn log_refuses_a_type_that_neither_the_program_nor_the_ledger_knows() {
    let sandbox = Sandbox::new();
    let ledger = crate::bank::options().capabilities(["events"]).create(sandbox.path("run")).unwrap();
    for flags in ["", "--json", "--follow --to 0"] {
        let ran = sandbox.run(&format!("log run --type evnt {flags}")).exits(2).says("\"evnt\"").says("event,");
        assert!(ran.text().lines().all(|line| flags == "--json" && line.starts_with(r#"{"error":"#)));
    }
    // Known, though no transaction holds one.
    for name in ["event", "tail_cut", "fog_delta"] {
        assert_eq!(sandbox.run(&format!("log run --type {name}")).exits(0).text(), "");
    }
    sandbox.run("log run --type moved").exits(2);
    ledger.upgrade("bank").unwrap();
    sandbox.run("log run --type moved").exits(0);
    sandbox.run("log run --type move").exits(2).says("moved");
}
