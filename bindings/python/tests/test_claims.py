"""Experiments."""

from pathlib import Path

import duckdb
import pytest

import sealbook


def test_a_verdict_has_the_keys_that_the_command_prints(ledger, command):
    nightly = ledger.claims.commit("nightly", ["a", "b"], subject={"model": "m1"}, metrics={"tokens": (100, 0)})
    nightly.record("a", "passed", metrics={"tokens": 20})
    verdict = nightly.check()
    assert verdict == command("claim", "check", "run", "nightly", code=3)
    assert (verdict.status, verdict.missing, verdict.subject) == ("INCONCLUSIVE_COVERAGE", ["b"], {"model": "m1"})
    assert (verdict.counts.passed, verdict.metrics["tokens"].mean, verdict.caveats[0].code) == (1, 60, "not_anchored")
    assert not verdict and "1 of 2 has no result" in repr(verdict)
    with pytest.raises(AttributeError, match="mising"):
        _ = verdict.mising

    ledger.claims["nightly"].record("b", False)
    assert nightly.check() and not nightly.check(strict=True)
    assert ("nightly" in ledger.claims, "weekly" in ledger.claims, list(ledger.claims)) == (True, False, ["nightly"])


def test_a_key_makes_an_anchored_bundle():
    key = sealbook.keygen("evals.key", "evals")
    Path("plan.txt").write_text("a\nb\n")
    Path("results").mkdir()
    Path("results/shard.csv").write_text("id,outcome\na,pass\nb,fail\n")
    with sealbook.open("run", create=True, signing_key="evals.key") as ledger:
        nightly = ledger.claims.commit("nightly", Path("plan.txt"))
        assert nightly.import_files("results").attempts == 2
        nightly.close()
        nightly.export("nightly.json")
    verdict = sealbook.verify_bundle("nightly.json", key, anchor=nightly.anchor, strict=True)
    assert verdict and verdict.anchored
    Path("nightly.json").write_text(Path("nightly.json").read_text().replace('"failed"', '"passed"'))
    assert not sealbook.verify_bundle("nightly.json", key)


def test_a_block_is_recorded_however_it_ends(ledger):
    experiment = ledger.claims.commit("e", list("abcde"), require_start=True, score_field="f1")
    with experiment.attempt("a") as attempt:
        attempt.outcome, attempt.score = True, 0.5
    for id, error in [("b", AssertionError), ("c", OSError), ("d", KeyboardInterrupt)]:
        with pytest.raises(error), experiment.attempt(id) as attempt:
            attempt.outcome = True
            raise error
    with pytest.raises(sealbook.BadInput, match="never set"), experiment.attempt("e"):
        pass
    items = list(experiment.items())
    assert [item.outcome for item in items] == ["passed", "failed", "errored", "unfinished", "unfinished"]
    assert items[0].score == 0.5 and items[0].duration > 0


@pytest.mark.parametrize(
    ("call", "raised", "words"),
    [
        (lambda claims: claims["e"].record("z", True), sealbook.Refused, '"z"'),
        (lambda claims: claims["e"].record(1, True), TypeError, "str"),
        (lambda claims: claims["e"].record("a", "good"), sealbook.BadInput, "passed, failed"),
        (lambda claims: claims["e"].record("a", 1), TypeError, "str"),
        (lambda claims: claims["e"].record("a", True, metrics={"f1": "high"}), TypeError, "number"),
        (lambda claims: claims["e"].record("a", True, duration=-1), sealbook.Refused, '"a"'),
        (lambda claims: claims["other"], sealbook.BadInput, "no experiment named 'other'"),
        (lambda claims: claims.commit("e", ["b"]), sealbook.Refused, "cannot change"),
        (lambda claims: claims.commit("new", "plan.txt"), TypeError, "list of strings"),
        (lambda claims: claims.commit("new", range(3)), TypeError, r"str\(\)"),
        (lambda claims: claims.commit("new", ["a", "a"]), sealbook.BadInput, "more than once"),
        (lambda claims: claims.commit("new", ["a"], subject={"seed": 1}), sealbook.BadInput, "subject.seed"),
        (lambda claims: claims.commit("new", ["a"], metrics={"f1": 1}), TypeError, "worst, best"),
        (lambda claims: list(claims["e"].items("broken")), sealbook.BadInput, "missing"),
    ],
)
def test_bad_input_says_what_to_change_and_stores_nothing(ledger, call, raised, words):
    ledger.claims.commit("e", ["a"])
    before = ledger.ops.status().digest
    with pytest.raises(raised, match=words):
        call(ledger.claims)
    assert ledger.ops.status().digest == before


def test_results_go_to_each_kind_of_table_and_to_a_diff(ledger):
    for name, outcome in [("old", True), ("new", False)]:
        experiment = ledger.claims.commit(name, ["=a", "b"], private_ids=True)
        experiment.record("=a", outcome, metrics={"tokens": 3})
    expected = [("=a", "failed", 3.0), ("b", "missing", None)]
    columns = ["id", "outcome", "metrics.tokens"]
    assert experiment.to_polars(reveal=True).select(columns).rows() == expected
    assert experiment.to_pandas(reveal=True)[columns].fillna(0).values.tolist() == [
        ["=a", "failed", 3],
        ["b", "missing", 0],
    ]
    for connection in [None, duckdb.connect()]:
        relation = experiment.to_duckdb(connection, table='odd " name', reveal=True)
        assert relation.select('id, outcome, "metrics.tokens"').fetchall() == expected
    assert ledger.claims.diff("old", "new", reveal=True).broken == ["=a"]


def test_a_notebook_shows_users_text_as_text(ledger):
    page = ledger.claims.commit("<b>", ["<script>"]).check()._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page
