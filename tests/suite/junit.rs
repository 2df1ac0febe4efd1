//! JUnit XML, as different runners write it.

use proptest::prelude::*;
use sealbook::claims::{Claim, Importer, Outcome};

use crate::results::{Job, plan_of};
use crate::support::{assert_fails, cases};

fn suite(attributes: &str, cases: &str) -> String {
    format!("<testsuites><testsuite {attributes}>{cases}</testsuite></testsuites>")
}

fn outcome_of(attributes: &str, children: &str) -> (Outcome, Vec<String>) {
    let xml = suite("", &format!("<testcase name='t' {attributes}>{children}</testcase>"));
    let file = Importer::default().results("r.xml", xml.as_bytes(), &Claim::default()).unwrap();
    (file.attempts()[0].outcome, file.warnings().into())
}

#[test]
fn a_status_counts_in_any_attribute_and_letter_case() {
    for (attributes, children, outcome) in [
        ("status='run' result='completed' file='t.cc' line='3' assertions='1'", "", Outcome::Passed),
        ("status='Passed'", "<system-out>FAILED &amp; <![CDATA[<failure/>]]></system-out>", Outcome::Passed),
        ("status='run' result='SUPPRESSED'", "", Outcome::Skipped),
        ("Result='Not Run'", "", Outcome::Skipped),
        ("status='passed' status='Failure'", "", Outcome::Failed),
        ("outcome='timed_out'", "", Outcome::Errored),
        ("status='passed'", "<Failure/>", Outcome::Failed),
        ("status='odd' odd='1'", "<error/>", Outcome::Errored),
        ("failure='no'", "<skipped type='todo'/><failure/>", Outcome::Skipped),
        ("", "<skipped type='pytest.xfail'/><failure/>", Outcome::Failed),
    ] {
        assert_eq!(outcome_of(attributes, children), (outcome, vec![]), "{attributes} {children}");
    }
}

#[test]
fn what_is_not_understood_is_named_and_is_no_pass() {
    for (attributes, children, words) in [
        ("status='so-so'", "", "so-so"),
        ("result='interrupted'", "", "interrupted"),
        ("verdict='red'", "", "`verdict`"),
        ("", "<timeout/>", "<timeout>"),
        ("", "it broke", "text that is in no element"),
        ("", "<properties><failure/></properties>", "<failure> inside <properties>"),
    ] {
        let (outcome, warnings) = outcome_of(attributes, children);
        assert!(outcome == Outcome::Unfinished && warnings[0].contains(words), "{warnings:?}");
    }
    let job = Job::planned(&["t"], "");
    job.import("r.xml", suite("", "<aborted><testcase name='t'/></aborted>")).exits(0).says("<aborted>");
    job.has([0, 0, 0, 0], &["t"]);
}

#[test]
fn markup_that_is_named_as_harmless_fills_only_the_gaps() {
    let xml = suite("", "<testcase name='a' ticket='7'><note/></testcase><testcase name='b'/>");
    let job = Job::planned(&["a", "b"], "--repeats single");
    job.import("r.xml", &xml).exits(0).says("--harmless");
    job.has([1, 0, 0, 0], &["a"]);
    job.import("r.xml --harmless ticket,note", &xml).exits(0).says("Imported 1 attempt");
    job.import("r.xml --harmless ticket,note", &xml).exits(0).says("Imported before");
    job.has([2, 0, 0, 0], &[]);
}

#[test]
fn the_failed_tries_of_pytest_are_failures() {
    let try_of = |name| format!("<testcase classname='m' name='{name}'/>");
    let cases = [try_of("flaky"), try_of("never"), try_of("flaky"), try_of("never")].concat()
        + "<testcase classname='m' name='never'><failure/></testcase>";
    let renamed = "name='mine' errors='0' failures='1' skipped='0' tests='2' time='1'";
    for (header, repeats, counts) in [
        ("name='pytest' tests='2' failures='1'", "best", [1, 1, 0, 0]),
        (renamed, "best", [1, 1, 0, 0]),
        (renamed, "worst", [0, 2, 0, 0]),
    ] {
        let job = Job::planned(&["m::flaky", "m::never"], &format!("--repeats {repeats}"));
        job.import("r.xml", suite(header, &cases)).exits(0).says("earlier tries count as failed");
        job.has(counts, &[]);
    }
    Job::of("r.xml", suite("name='pytest' tests='2'", &try_of("twice").repeat(2))).has([1, 0, 0, 0], &[]);
}

#[test]
fn an_interrupted_pytest_keeps_what_finished_and_passes_nothing_that_did_not() {
    let cases = "<testcase name='a'/><testcase name='b'/>";
    for (tests, last, counts, missing) in [
        (2, "<testcase time='0'/>", [2, 0, 0, 0], &["c"][..]),
        // One of the two was a failed try, and its rerun was interrupted.
        (1, "<testcase time='0'/>", [0; 4], &["a", "b", "c"]),
        (1, "", [0; 4], &["a", "b", "c"]),
        // Under --setup-only.
        (0, "", [0; 4], &["a", "b", "c"]),
    ] {
        let job = Job::planned(&["a", "b", "c"], "");
        job.import("r.xml", suite(&format!("name='pytest' tests='{tests}'"), &format!("{cases}{last}"))).exits(0);
        job.has(counts, missing);
    }
    assert_fails(plan_of("r.xml", suite("", "<testcase name='a'/><testcase/>")), "no whole plan");
}

#[test]
fn a_failure_that_node_gives_no_case_for_is_reported() {
    for (child, fail, words) in [("", 1, "failed, outside any test"), ("<failure/>", 2, "counts 2 failures")] {
        let case = format!("<testcase classname='test' name='t'>{child}</testcase>");
        let xml = format!("<testsuites>{case}<!-- fail {fail} --><!-- cancelled 0 --></testsuites>");
        Job::planned(&["test::t"], "").import("r.xml", xml).exits(0).says(words);
    }
}

#[test]
fn a_todo_of_jest_is_no_pass() {
    let report = |time| {
        let cases = format!("<testcase name='done' time='{time}'/><testcase name='later' time='0'/>");
        format!("<testsuites name='jest tests' tests='1'><testsuite tests='1'>{cases}</testsuite></testsuites>")
    };
    Job::of("r.xml", report("0.002")).has([1, 0, 0, 1], &[]);
    Job::of("r.xml", report("0")).has([0; 4], &["done", "later"]);
}

#[test]
fn a_failure_outside_the_plan_costs_no_result_and_stays_in_the_verdict() {
    for (failure, words) in [
        (r#"<testcase classname="db" name='"after each" hook for "a"'><failure/></testcase>"#, "after each"),
        ("<testcase name='test_io'><error message='collection failure'/></testcase>", "test_io"),
        ("<testcase classname='Test suite failed to run' name='io.test.js'><error/></testcase>", "io.test.js"),
        ("<testcase classname='IoTest' name=''><error/></testcase>", "IoTest"),
        ("<testcase><error/></testcase>", "no name"),
        ("<error>the pool leaks</error>", "shop"),
    ] {
        let xml = suite("name='shop'", &format!("<testcase name='a'/>{failure}"));
        assert_eq!(plan_of("r.xml", &xml).unwrap(), ["a"]);
        let job = Job::planned(&["a", "b"], "");
        job.import("r.xml", &xml).exits(0).says(words);
        job.has([1, 0, 0, 0], &["b"]).names_outside(words);
    }
}

#[test]
fn the_logs_stay_with_their_attempts_when_one_is_left_out() {
    let job = Job::planned(&["a"], "");
    job.import(
        "r.xml",
        suite("", "<testcase name='x'><failure>x</failure></testcase><testcase name='a'><error/></testcase>"),
    )
    .exits(0);
    assert_eq!(job.0.json("claim open run e --id a", 0)["opened"][0]["text"], "<error/>");
}

#[test]
fn different_tests_with_one_name_get_their_places() {
    let project = |name| format!("<testsuite name='a.spec.ts' hostname='{name}'><testcase name='t'/></testsuite>");
    let nested =
        |name| format!("<testsuite name='{name}'><testsuite name='in'><testcase name='t'/></testsuite></testsuite>");
    let file = |name| format!("<testsuite name='s'><testcase name='t' file='{name}'/></testsuite>");
    let alone = "<testsuite name='other'><testcase name='t too'/></testsuite>";
    for (one, other, ids) in [
        (project("phone"), project("wide"), ["t [phone]", "t [wide]"]),
        (nested("in"), nested("out"), ["t [in > in]", "t [out > in]"]),
        (file("a.js"), file("b.js"), ["t [a.js > s]", "t [b.js > s]"]),
    ] {
        let plan = format!("<testsuites>{one}{other}{alone}</testsuites>");
        assert_eq!(plan_of("plan.xml", &plan).unwrap(), [ids[0], ids[1], "t too"]);
        let job = Job::planned_by("plan.xml", &plan, "");
        job.import("r.xml", format!("<testsuites>{other}{alone}</testsuites>")).exits(0);
        job.has([2, 0, 0, 0], &ids[..1]);
    }
}

#[test]
fn one_test_that_ran_twice_keeps_its_id_and_two_that_cannot_be_told_apart_give_no_plan() {
    let on = |suite, host| {
        format!("<testsuite name='{suite}' hostname='{host}'><testcase classname='C' name='t'/></testsuite>")
    };
    for twice in [on("C", "one") + &on("C", "two"), on("pytest", "one") + &on("pytest", "two")] {
        assert_eq!(plan_of("plan.xml", format!("<testsuites>{twice}</testsuites>")).unwrap(), ["C::t"]);
    }
    let jest = format!("<testsuites name='jest tests'>{}</testsuites>", on("C", "one").repeat(2));
    assert_fails(plan_of("plan.xml", jest), "different tests have the id \"C::t\"");
    assert_fails(plan_of("plan.xml", suite("", &"<testcase classname='test' name='t'/>".repeat(2))), "\"test::t\"");
}

#[test]
fn where_the_plan_has_one_id_for_two_tests_the_pass_of_one_does_not_stand_for_both() {
    for (second, counts) in [("", [1, 0, 0, 0]), ("<failure/>", [0, 1, 0, 0]), ("<skipped/>", [0, 0, 0, 1])] {
        let job = Job::planned(&["t"], "--repeats best");
        let suites = format!(
            "<testsuite name='a'><testcase name='t'/></testsuite><testsuite name='b'><testcase name='t'>{second}</testcase></testsuite>"
        );
        job.import("r.xml", format!("<testsuites>{suites}</testsuites>")).exits(0).says("one id for several");
        job.has(counts, &[]);
    }
}

#[test]
fn the_declared_encoding_is_honoured_and_stray_bytes_spoil_only_an_id() {
    let xml = |encoding: &str, name: &[u8], output: &[u8]| {
        let start = format!("<?xml version='1.0' encoding='{encoding}'?><testsuite><testcase name='");
        [start.as_bytes(), name, b"'><system-out>", output, b"</system-out></testcase></testsuite>"].concat()
    };
    for bytes in [
        xml("windows-1252", b"\xe9t\xe9", b""),
        xml("utf-16", "été".as_bytes(), b""),
        xml("UTF-8", "été".as_bytes(), b"\xc3\x28 \x00 \x1b[0m & &#0;"),
    ] {
        let job = Job::planned(&["été"], "");
        job.import("r.xml", bytes).exits(0);
        job.has([1, 0, 0, 0], &[]);
    }
    assert_fails(plan_of("r.xml", xml("UTF-8", b"\xe9t\xe9", b"")), "line 1 is not valid UTF-8");
}

/// Each has one test, which did not pass.
const FAILING: [(&str, &str, &str, &str); 9] = [
    ("r.xml", "<testsuite>", r#"<testcase name="t"><failure message="no">no</failure></testcase>"#, "</testsuite>"),
    ("r.xml", "<testsuite>", r#"<testcase name="t" time="1"><error/></testcase>"#, "</testsuite>"),
    ("r.xml", "<testsuite>", r#"<testcase classname="c" name="t" status="failed"/>"#, "</testsuite>"),
    ("r.xml", "<testsuite>", r#"<testcase name="t" result="error"><system-out/></testcase>"#, "</testsuite>"),
    ("r.trx", "<TestRun><Results>", r#"<UnitTestResult testName="t" outcome="Failed"/>"#, "</Results></TestRun>"),
    ("r.xml", "<test-run>", r#"<test-case fullname="t" result="Failed" label="Error"/>"#, "</test-run>"),
    ("r.xml", "<assembly>", r#"<test name="t" result="Fail"><failure/></test>"#, "</assembly>"),
    ("r.json", r#"{"results": {"tests": ["#, r#"{"name": "t", "status": "failed"}"#, "]}}"),
    ("r.jsonl", "", r#"{"Action": "fail", "Package": "p", "Test": "t"}"#, "\n"),
];

/// Changes a word everywhere, so that tags still match, or else one byte. None takes a whole mark away.
fn mutated(case: &str, at: prop::sample::Index, how: u8, letters: &str) -> String {
    let words = Vec::from_iter(case.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| word.len() > 1));
    let word = at.get(&words);
    let (before, after) = case.split_at(at.index(case.len()));
    match how {
        0 => case.replace(word, &word.to_uppercase()),
        1 => case.replace(word, &format!("{word}{letters}")),
        2 => case.replace(word, &format!("{letters}{word}")),
        3 => case.replace(word, &word[1..]),
        4 => case.replace(word, &format!("x{letters}")),
        5 => format!("{before}{}", &after[1..]),
        6 => format!("{before}{letters}{after}"),
        _ => format!("{before}{letters}{}", &after[1..]),
    }
}

proptest! {
    #![proptest_config(cases(5000))]

    #[test]
    fn no_mutation_of_a_failing_case_passes(
        (name, start, case, end) in prop::sample::select(&FAILING[..]),
        at: prop::sample::Index,
        how in 0..8u8,
        letters in "[a-zA-Z:<>/ \"=&!_-]{1,3}",
    ) {
        let text = format!("{start}{}{end}", mutated(case, at, how, &letters));
        if let Ok(file) = Importer::default().results(name, text.as_bytes(), &Claim::default()) {
            let has_pass = file.attempts().iter().any(|attempt| attempt.outcome == Outcome::Passed);
            prop_assert!(!has_pass || !file.warnings().is_empty(), "{text}");
        }
    }
}
