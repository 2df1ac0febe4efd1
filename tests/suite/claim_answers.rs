//! Finding out what failed, what changed, and how a series went.

use serde_json::{Value, json};

use crate::team::{Team, assert_near};

fn ids(team: &Team, kinds: &str) -> String {
    team.run(&format!("claim items run e --only {kinds}")).exits(0).text().replace('\n', " ")
}

#[test]
fn items_are_chosen_by_kind() {
    let team = Team::new();
    team.write("plan.txt", "absent\nbroken\nfailing\nflaky\ngood\nskipped\nstuck\n");
    team.plan("e", "--repeats best");
    team.import("e", "id,outcome\nbroken,error\nfailing,fail\nflaky,fail\nflaky,pass\ngood,pass\nskipped,skip\n")
        .exits(0);
    team.run("claim start run e stuck").exits(0);
    for (kinds, expected) in [
        ("missing", "absent stuck "),
        ("failed", "broken failing "),
        ("errored", "broken "),
        ("passed", "flaky good "),
        ("flaky", "flaky "),
        ("unfinished,skipped", "skipped stuck "),
    ] {
        assert_eq!(ids(&team, kinds), expected);
    }
    let flaky = team.run("claim items run e --only flaky --json").exits(0).lines().remove(0);
    assert_eq!((&flaky["id"], &flaky["outcome"], &flaky["attempts"]), (&json!("flaky"), &json!("passed"), &json!(2)));
    team.run("claim items run e --only broken").exits(2).says("missing");
    team.run("claim items run other").exits(2).says("no experiment named");
    team.run("claim items run e --output items.xls").exits(2).says(".csv or .parquet");
}

#[test]
fn a_check_leads_with_both_facts_and_gives_the_command_for_a_long_list() {
    let team = Team::new();
    team.write("plan.txt", String::from_iter((100..220).map(|id| format!("{id}\n"))));
    team.plan("e", "");
    let rows = |ids: std::ops::Range<u32>| String::from_iter(ids.map(|id| format!("{id},{}\n", id >= 115)));
    team.import("e", &format!("id,passed\n{}", rows(100..150))).exits(0);
    let text = team.run("claim check run e").exits(3).text();
    assert!(
        text.starts_with("INCONCLUSIVE_COVERAGE: incomplete, 70 of 120 have no result; 15 of 120 failed\n"),
        "{text}"
    );
    assert!(text.contains("  109\n  and 5 more: sealbook claim items run e --only failed\n"), "{text}");
    assert!(text.contains("  159\n  and 60 more: sealbook claim items run e --only missing\n"), "{text}");

    team.import("e", &format!("id,passed\n{}", rows(150..220))).exits(0);
    assert!(team.run("claim check run e").exits(0).text().starts_with("PASS: complete; 15 of 120 failed\n"));
}

#[test]
fn a_series_has_a_history_and_a_verdict_names_it_in_the_place_of_its_relatives() {
    let team = Team::new();
    for (name, series) in [("monday", "nightly"), ("trial", "trials"), ("tuesday", "nightly")] {
        team.plan(name, &format!("--series {series} --subject revision={name}"));
        team.all_pass(name);
    }
    let listed = team.json("claim list run --series nightly", 0)["experiments"].clone();
    let subjects = Value::from_iter(listed.as_array().unwrap().iter().map(|one| one["subject"]["revision"].clone()));
    assert_eq!(subjects, json!(["monday", "tuesday"]));
    team.run("claim list run --series weekly").exits(0).says("No experiment");

    assert_eq!(team.json("claim check run tuesday", 0)["related"].as_array().unwrap().len(), 2);
    let text = team.run("claim check run tuesday").exits(0).says("nightly, after 1 earlier plan").text();
    assert!(!text.contains("monday"), "{text}");
}

#[test]
fn a_diff_names_each_change_and_says_how_the_plans_differ() {
    let team = Team::new();
    team.write(
        "old.csv",
        "id,outcome,f1\nbroken,pass,1\nfixed,error,0\ngone,pass,1\nlost,pass,1\nsame,pass,0.5\nwoken,skip,\n",
    );
    team.write(
        "new.csv",
        "id,outcome,f1\nbroken,fail,0\nfixed,pass,1\nlost,skip,\nnew,pass,1\nsame,pass,0.75\nwoken,fail,0\n",
    );
    for (name, file, terms) in [
        ("old", "old", "--metric f1=0..1 --subject model=m1"),
        ("new", "new", "--metric f1=0..1 --subject model=m2"),
        ("unlike", "old", "--metric f1=0..2 --score-field f1 --repeats best"),
    ] {
        team.run(&format!("claim commit run {name} --assignments {file}.csv {terms}")).exits(0);
        team.run(&format!("claim import run {name} {file}.csv")).exits(0);
    }
    let diff = team.json("claim diff run old new", 0);
    let lists = ["fixed", "broken", "added", "removed", "lost", "exposed"].map(|list| diff[list].clone());
    assert_eq!(json!(lists), json!([["fixed"], ["broken"], ["new"], ["gone"], ["lost"], ["woken"]]));
    assert_near(&diff["delta"], -1.0 / 5.0);
    assert_near(&diff["metrics"]["f1"]["delta"], -0.75 / 5.0);
    assert_eq!(diff["subject"], json!({"model": ["m1", "m2"]}));
    team.run("claim diff run old new").exits(0).says("adds 1 and removes 1").says("which includes no change");

    let diff = team.json("claim diff run old unlike", 0);
    assert_eq!((&diff["delta"], &diff["interval"], &diff["metrics"]), (&Value::Null, &Value::Null, &json!({})));
    let text = team.run("claim diff run old unlike").exits(0);
    text.says("the score was the share that passed")
        .says("from 0 to 1, and is from 0 to 2")
        .says("was worst, and is best");
    team.run("claim diff run old never").exits(2).says("\"never\"");
}

#[test]
fn users_text_stays_text_in_a_terminal_in_markdown_and_in_a_spreadsheet() {
    let team = Team::new();
    let ids = ["=1+1", "@all <img src=x>", "a` [link](x) ``b", "red\u{1b}[31m", "two\n# lines"];
    team.write("rows.json", json!(ids.map(|id| json!({"id": id, "outcome": "fail"}))).to_string());
    team.run("claim commit run e --assignments rows.json --subject <b>=`x --series *s*").exits(0);
    team.run("claim import run e rows.json").exits(0);

    let markdown = team.run("claim check run e --markdown").exits(0).text();
    for line in ["- `@all <img src=x>`", "- ``` a` [link](x) ``b ```", "- **Subject:** `` <b>=`x ``"] {
        assert!(markdown.lines().any(|found| found == line), "{markdown}");
    }
    for text in [markdown, team.run("claim check run e").text(), team.run("claim items run e").text()] {
        assert!(!text.contains('\u{1b}') && !text.contains("\n# lines"), "{text}");
    }
    assert!(team.run("claim items run e --output -").exits(0).text().contains("\n'=1+1,failed,1,"));
    team.run("claim check run e --markdown --json").exits(2);
}
