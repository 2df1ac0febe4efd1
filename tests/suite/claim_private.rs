//! Plans whose ids stay out of the log and of bundles.

use serde_json::json;

use crate::team::Team;

const RESULTS: &str = r#"<testsuite tests="9">
    <testcase name="secret-1"><failure message="secret-1 is wrong"/></testcase>
    <testcase name="secret-2" time="2"/>
    <testcase name="secret-unplanned"><error/></testcase></testsuite>"#;

fn with_private_plan(name: &str) -> Team {
    let team = Team::new();
    team.write("plan.txt", "secret-1\nsecret-2\nsecret-3\n");
    team.write("secret-shard.xml", RESULTS);
    team.plan(name, "--private-ids");
    team
}

#[test]
fn completeness_is_shown_and_no_id_is() {
    let team = with_private_plan("e");
    team.run("claim import run e secret-shard.xml").exits(0).says("secret-unplanned");
    team.run("claim import run e secret-shard.xml").exits(0).says("Imported before");
    assert_eq!(team.run("claim items run e --only missing --reveal").exits(0).text(), "secret-3\n");
    team.run("claim start run e secret-3").exits(0);
    team.run("claim record run e secret-3 passed").exits(0);
    team.is_refused("undeclared_assignment", |team| team.run("claim start run e secret-4 --json")).says("secret-4");

    let verdict = team.audit("e", 3);
    assert_eq!((&verdict["status"], &verdict["counts"]["passed"]), (&json!("PASS"), &json!(2)));
    let printed = ["claim check run e", "claim items run e --json", "log run", "report run --output -"];
    let printed = printed.map(|command| team.run(command).exits(0).stdout);
    for bytes in team.files("run/segments").into_values().chain([team.read("e.json")]).chain(printed) {
        assert!(!String::from_utf8_lossy(&bytes).contains("secret"), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_field_is_opened_by_its_real_id_with_a_warning_if_it_gives_that_away() {
    let team = with_private_plan("e");
    team.import("e --private answer", "id,outcome,answer\nsecret-1,pass,four\nsecret-2,pass,as in secret-2\n").exits(0);
    assert_eq!(team.run("claim open run e --id secret-1").exits(0).says("four").stderr, "");
    team.run("claim open run e --id secret-2").exits(0).says("holds its assignment's private id");
}

#[test]
fn two_private_plans_share_no_digest_and_are_compared_by_their_owner() {
    let team = with_private_plan("old");
    team.plan("old", "--private-ids");
    team.plan("new", "--private-ids");
    team.import("old", "id,outcome\nsecret-1,pass\n").exits(0);
    team.import("new", "id,outcome\nsecret-1,fail\n").exits(0);
    assert_eq!(team.json("claim diff run old new", 0)["shared"], 0);
    team.run("claim diff run old new").exits(0).says("--reveal");
    assert_eq!(team.json("claim diff run old new --reveal", 0)["broken"], json!(["secret-1"]));

    team.write("plan.txt", "secret-1\n");
    team.is_refused("experiment_committed", |team| {
        team.run("claim commit run old --assignments plan.txt --private-ids --json")
    });
}

#[test]
fn repeats_stay_grouped_and_a_verdict_outlives_the_ids() {
    let team = Team::new();
    team.write("plan.txt", "secret/a#1\nsecret/a#2\nsecret/b#1\nsecret/b#2\n");
    team.plan("e", "--private-ids --repeat-separator #");
    let ids = team.json("material list run", 0)["material"][0]["digest"].as_str().unwrap().to_owned();
    team.import("e", "id,outcome\nsecret/a#1,pass\nsecret/a#2,fail\nsecret/b#1,fail\nsecret/b#2,fail\n").exits(0);
    team.run(&format!("material forget run {ids}")).exits(0);

    team.run("claim items run e --reveal").exits(3);
    team.run("claim record run e secret/a#1 passed").exits(3);
    let verdict = team.audit("e", 0);
    assert_eq!((&verdict["items"], &verdict["pass_at"][1]["any"]["mean"]), (&json!(2), &json!(0.5)));
}
