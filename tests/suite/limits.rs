//! The limits that are cheap to reach, each at its value and just past it. Past one is bad input.

use serde_json::json;

use crate::support::Sandbox;

const SPEC: &str = include_str!("../../examples/tune/spec.toml");
const PROPERTY: &str = "name = 'p'\ncommand = ['true']\nclasses = ['bad']\n";

/// `make` gives a command and its input, for a size.
#[track_caller]
fn holds(most: usize, make: impl Fn(usize) -> (String, String)) {
    let sandbox = Sandbox::with_ledger();
    let (command, input) = make(most + 1);
    sandbox.feed(&command, input).exits(2);
    assert_eq!(sandbox.json("status run", 0)["transactions"], 1);
    let (command, input) = make(most);
    sandbox.feed(&command, input).exits(0);
    sandbox.run("verify run").exits(0);
}

#[test]
fn names() {
    for (most, command, input) in [
        (1024, "append run --stream NAME", "1"),
        (255, "append run --stream s --as NAME", "1"),
        (255, "reader register run NAME", ""),
        (255, "init other --origin NAME", ""),
        (255, "keygen key --name NAME", ""),
        (64, "material put run - --role NAME", ""),
        (1024, "claim commit run NAME --assignments -", "a"),
        (1024, "claim commit run e --assignments - --protocol-version NAME", "a"),
        (16_384, "claim commit run e --assignments -", "NAME"),
        (1024, "fog create run NAME --topology t --authority a", ""),
        (255, "fog create run e --topology t --authority NAME", ""),
        (1024, "evolve family run NAME", ""),
        (1024, "witness property run -", &PROPERTY.replace("'p'", "'NAME'")),
    ] {
        holds(most, |len| (command.replace("NAME", &"x".repeat(len)), input.replace("NAME", &"x".repeat(len))));
    }
}

#[test]
fn counts_and_depths() {
    let numbered = |count: usize, each: &str| Vec::from_iter((0..count).map(|it| each.replace('#', &it.to_string())));
    holds(64, |depth| ("append run --stream s".into(), "[".repeat(depth) + &"]".repeat(depth)));
    holds(64, |count| {
        (format!("claim commit run e --assignments - --require-group {}", numbered(count, "g#").join(",")), "a".into())
    });
    holds(256 << 20, |bytes| ("witness property run -".into(), format!("{PROPERTY}output_bytes = {bytes}")));
    let spec = SPEC.replace("[\"python3\", \"score.py\"]", &json!(["echo", r#"{"score": 1}"#]).to_string());
    let spec = spec.replace("files = [\"score.py\"]", "").replace("generations = 4", "generations = 0");
    let run = |spec| ("evolve run run -".into(), spec);
    holds(10_000, |children| run(spec.replace("children = 6", &format!("children = {children}"))));
    holds(1000, |pool| run(format!("{spec}surrogate_pool = {pool}")));
    holds(15, |count| run(spec.clone() + &numbered(count, "references.r#.x = 2.0\n").concat()));
}
