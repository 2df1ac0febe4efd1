"""The figures of a verdict against SciPy's, and the tables of items against pandas."""

import itertools
import json
import random
import statistics

import pandas
import pytest
from scipy import stats


def experiment(sealbook, name, rows, flags=""):
    (sealbook.directory / "rows.json").write_text(json.dumps(rows))
    sealbook(f"claim commit run {name} --assignments rows.json {flags}")
    sealbook(f"claim import run {name} rows.json")
    return sealbook.json(f"claim check run {name}")


def repeated(values):
    """A row for each of an item's values."""
    return [
        {"id": f"{item}/{repeat}", "passed": value > 0.5, "reward": value}
        for item, repeats in enumerate(values)
        for repeat, value in enumerate(repeats)
    ]


def random_values(seed, items, repeats):
    draw = random.Random(seed)
    return [[(level + draw.random()) / 2 for _ in range(repeats)] for level in (draw.random() for _ in range(items))]


@pytest.mark.parametrize(("passed", "total"), [(0, 1), (0, 20), (1, 3), (117, 120), (500, 1000), (40, 40)])
def test_a_share_has_wilsons_interval(sealbook, passed, total):
    verdict = experiment(sealbook, "e", [{"id": str(id), "passed": id < passed} for id in range(total)])
    assert verdict["interval"] == pytest.approx(stats.binomtest(passed, total).proportion_ci(method="wilson"), abs=1e-9)


@pytest.mark.parametrize(("items", "repeats"), [(2, 1), (3, 5), (30, 1), (200, 4)])
def test_a_mean_has_students_interval_over_its_items(sealbook, items, repeats):
    values = random_values(items, items, repeats)
    verdict = experiment(sealbook, "e", repeated(values), "--score-field reward --worst -100 --repeat-separator /")
    means = list(map(statistics.mean, values))
    assert (verdict["score"], verdict["standard_error"]) == pytest.approx((statistics.mean(means), stats.sem(means)))
    assert verdict["interval"] == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


def test_a_diff_has_the_paired_interval(sealbook):
    old, new = random_values(1, 40, 3), random_values(2, 40, 3)
    for name, values in [("old", old), ("new", new)]:
        experiment(sealbook, name, repeated(values), "--score-field reward --repeat-separator /")
    paired = stats.ttest_rel(list(map(statistics.mean, new)), list(map(statistics.mean, old))).confidence_interval()
    diff = sealbook.json("claim diff run old new")
    assert (diff["delta"], *diff["interval"]) == pytest.approx((statistics.mean(paired), *paired))


def test_pass_at_k_is_the_mean_over_every_choice_of_k_tries(sealbook):
    values = random_values(3, 25, 6)
    verdict = experiment(sealbook, "e", repeated(values), "--repeat-separator / --pass-at 1,3,6")
    assert [figures["k"] for figures in verdict["pass_at"]] == [1, 3, 6]
    for figures, rule in itertools.product(verdict["pass_at"], [any, all]):
        choices = [chosen for tries in values for chosen in itertools.combinations(tries, figures["k"])]
        expected = statistics.mean(rule(value > 0.5 for value in chosen) for chosen in choices)
        assert figures[rule.__name__]["mean"] == pytest.approx(expected)


def test_items_are_the_same_in_csv_parquet_and_json(sealbook, tmp_path):
    rows = [
        {"id": 'é, "quoted"\nand broken', "outcome": "pass", "tokens": 12.5, "duration_seconds": 0.25},
        {"id": "plain", "outcome": "fail"},
        {"id": "plain", "outcome": "pass", "tokens": 3},
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    (tmp_path / "plan.json").write_text(json.dumps([rows[0]["id"], "plain", "unrun"]))
    sealbook("claim commit run e --assignments plan.json --metric tokens=100..0 --repeats best")
    sealbook("claim import run e rows.json")
    for name in ["items.csv", "items.parquet"]:
        sealbook(f"claim items run e --output {name}")

    lines = pandas.json_normalize(list(map(json.loads, sealbook("claim items run e --json").splitlines())))
    expected = lines.rename(columns={"passed": "attempts_passed", "duration": "duration_seconds"}).drop(columns="label")
    assert list(expected["metrics.tokens"].fillna(-1)) == [3, -1, 12.5]
    for table in [pandas.read_csv(tmp_path / "items.csv"), pandas.read_parquet(tmp_path / "items.parquet")]:
        pandas.testing.assert_frame_equal(table.drop(columns="label"), expected, check_like=True)
