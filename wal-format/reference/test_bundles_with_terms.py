"""The reference verifier and `sealbook claim verify` must agree on terms, figures and caveats.

Run as `test_bundles.py` is. Seeds fix the plans, the results and the edits.
"""

import json
from pathlib import Path
from random import Random

import pytest
from figures import student_quantile
from test_bundles import FIRST_VERSION, OUTCOMES, Edit, Json, agree, edit_at_random, sealbook, write


class Experiment:
    """The experiment `e`, in a new ledger whose checkpoints are signed."""

    def __init__(self, directory: Path, *options: str) -> None:
        self.directory, self.ledger, self.signer = directory, directory / "ledger", directory / "signer"
        created = json.loads(sealbook("init", self.ledger, "--new-key", self.signer, "--json", *options))
        self.key = ["--key", created["vkey"]]

    def do(self, command: str, *arguments: str | Path) -> None:
        sealbook("claim", command, self.ledger, "e", *arguments)

    def commit(self, ids: list[str], *options: str, name: str = "e") -> None:
        plan = write(self.directory / "plan.txt", "\n".join(ids))
        sealbook("claim", "commit", self.ledger, name, "--assignments", plan, "--signing-key", self.signer, *options)

    def import_text(self, name: str, lines: list[str], *options: str) -> None:
        self.do("import", write(self.directory / name, "\n".join(lines) + "\n"), *options)

    def append(self, records: list[Json]) -> None:
        sealbook("append", self.ledger, write(self.directory / "steps.jsonl", json.dumps({"records": records})))

    def export(self, *options: str | Path, close: bool = True) -> Path:
        file = self.directory / ("closed.json" if close else "open.json")
        closing = ["--close", "--signing-key", self.signer] if close else []
        # The bundle is written whatever the verdict, and a missed minimum exits 1.
        sealbook("claim", "export", self.ledger, "e", "--output", file, *closing, *options, codes=(0, 1, 3))
        return file

    def caveats(self, *options: str | Path) -> list[str]:
        return judged(self.export(*options), *self.key)["caveats"]


def judged(*arguments: str | Path) -> Json:
    verdict = agree(*arguments)
    assert verdict
    return verdict


def random_terms(random: Random) -> list[str]:
    """Every scale holds 0 to 1, so that any results fit any terms."""
    choices = [
        ["--subject=model=m1", "--subject=z=é"],  # As a map's keys, these two sort by length.
        ["--series=nightly"],
        ["--by=local", "--by=runner"],
        ["--metric=f1=0..1", "--metric=seconds=60..0"],
        ["--repeat-separator=#"],
        random.choice([["--pass-at=1"], ["--pass-at=300", "--pass-at=2"], []]),
        [f"--min-score={random.choice([0, 0.25, 0.5, 1])}"],
        random.choice([["--private-ids"], []]),
    ]
    return [option for choice in choices if random.random() < 0.65 for option in choice]


SCALES = [
    [],
    ["--score-field=points"],
    ["--score-field=points", "--best=1"],
    ["--score-field=points", "--worst=-1", "--best=2"],
    ["--score-field=points", "--direction=lower", "--worst=1"],
    ["--score-field=points", "--direction=lower", "--worst=1", "--best=0"],
]


def random_experiment(directory: Path, seed: int) -> Experiment:
    random, experiment = Random(seed), Experiment(directory)
    live, repeats, terms = seed % 4 == 3, random.choice(["worst", "best"]), random_terms(random)
    items, epochs = random.choice([1, 2, 5, 40]), random.randint(1, 3)
    ids = [f"q#{item}#{epoch}" for item in range(items) for epoch in range(epochs)]
    experiment.commit(ids, f"--repeats={repeats}", *SCALES[seed % 6], *terms, *(["--require-start"] if live else []))

    only_zero_or_one, extra = random.random() < 0.4, random.choice([0, 0, 3])
    results = []
    for id in ids[random.randrange(2) :] + random.choices(ids, k=extra) or ids:
        values = {name: random.randrange(2) if only_zero_or_one else random.random() for name in ("points", "f1")}
        values["seconds"] = random.uniform(0, 60)
        results.append({"id": id, "outcome": random.choices(OUTCOMES[:4], [6, 4, 1, 1])[0], **values})
    random.shuffle(results)
    cut = max(0, len(results) - 2) if "--private-ids" in terms else random.randrange(len(results) + 1)
    if not live and cut:
        experiment.import_text("results.jsonl", [json.dumps(result) for result in results[:cut]], "--subject=model=m1")
    # Only the commands turn a private plan's ids into their digests, and they are too slow for many steps.
    stepped = results if live else results[cut:]
    for result in stepped[:2]:
        experiment.do("start", result["id"])
        experiment.do("record", result["id"], result["outcome"], f"--metric=points={result['points']}", "--duration=2")
    records = []
    for result in [] if "--private-ids" in terms else stepped[2:]:
        step = {"experiment": "e", "id": result["id"]}
        ending = {"outcome": result["outcome"], "score": result["points"], "subject": {"model": "m1"}}
        metrics = {"f1": result["f1"], "seconds": result["seconds"]}
        records += [{"type": "claim_started", "data": step}] * random.choices([1, 2], [30, 1])[0]
        records.append({"type": "claim_finished", "data": step | ending | {"metrics": metrics}})
    if records:
        experiment.append(records)
    return experiment


def edit_details(bundle: Json, random: Random) -> None:
    """Keeps each value's type, since `edit_at_random` seldom gets past the parser with a whole new value."""
    details, id = bundle["details"], random.choice([*bundle["manifest"]["assignments"][:3], "undeclared"])
    number = random.choice([-1.5, -0.0, 0, 0.5, 1, 1.5, 61, 1e300, -1e301])
    setting = random.choice([["model", "m1"], ["model", "m2"], ["seed", "1"], ["", "1"], ["seed", "x" * 4_097]])
    measures = {"metrics": {random.choice(["f1", "seconds", "points", ""]): number}}
    measures |= random.choice([{}, {}, {"duration": number}])
    ending = {
        "outcome": random.choice(OUTCOMES),
        "score": random.choice([None, number]),
        "measures": random.choice([{}, measures]),
        "subject": random.choice([{}, dict([setting])]),
    }
    terms = {
        "subject": dict([setting]),
        "planned_from": dict([setting]),
        "by": [random.choice(["local", "runner", ""])],
        "require_start": True,
        "best": random.choice([None, number]),
        "min_score": number,
        "metrics": {"f1": {"worst": random.randrange(2), "best": number}},
        "pass_at": [random.choice([0, 1, 2, 3, 1_000_000, 1_000_001])],
        "repeat_separator": random.choice(["#", "q", "1", "", None]),
    }
    term, entries = random.choice(list(terms)), details["sources"]
    notes = random.choice([{"subject": [setting]}, {"warnings": [random.choice(["odd", ""])]}])
    match random.randrange(8):
        case 0 | 1:
            details["terms"][term] = terms[term]
        case 2:
            details["terms"].pop(term, None)
        case 3 if entries:
            entries[0]["notes"] = notes
        case 4 if entries:
            entries[0]["measures"] = [measures] * random.choice([0, 1, len(entries[0]["measures"])])
        case 5 if entries:
            entry = {"id": random.choice([entries[0]["id"], "00" * 32]), "notes": notes, "measures": []}
            entries.insert(random.randrange(2), entry)
        case _:
            steps = random.choice([[None], [ending], [None, ending]])
            at = random.randint(0, len(details["steps"]))
            details["steps"][at:at] = [{"id": id, "ending": each} for each in steps]


@pytest.mark.parametrize("seed", range(8))
def test_random_experiments_and_edits(tmp_path: Path, seed: int) -> None:
    experiment, random = random_experiment(tmp_path, seed), Random(seed)
    still_open, closed = experiment.export(close=False), experiment.export()
    assert judged(still_open)["status"] != "INVALID"
    assert judged(closed, *experiment.key)["anchored"]
    for _ in range(16):
        bundle = json.loads(random.choice([still_open, closed]).read_bytes())
        for _ in range(random.randint(0, 3)):
            edit_details(bundle, random)
        if random.random() < 0.4:
            edit_at_random(random.choice([bundle, bundle["details"]]), random)
        file, given = write(tmp_path / "edited.json", json.dumps(bundle)), random.choice([[], experiment.key])
        agree(file, *given)


BOTH_PASS = ["id,outcome,points", "a,passed,1", "b,passed,7"]
PLAN_CAVEATS = {
    "score_without_range": ["--score-field=points"],
    "uneven_attempts": ["--pass-at=2"],
    "unsigned_evidence": ["--by=local"],
}


@pytest.mark.parametrize("code", PLAN_CAVEATS)
def test_caveats_that_follow_from_the_plan(tmp_path: Path, code: str) -> None:
    experiment = Experiment(tmp_path)
    experiment.commit(["a", "b"], *PLAN_CAVEATS[code])
    experiment.import_text("results.csv", BOTH_PASS)
    assert experiment.caveats() == [code]


def test_caveats_that_follow_from_the_evidence(tmp_path: Path) -> None:
    experiment = Experiment(tmp_path)
    experiment.commit(["a", "b"])
    experiment.import_text("results.csv", BOTH_PASS, "--subject=model=m1")
    experiment.do("start", "a")
    cases = '<testcase name="a"/><testcase name="unplanned"><failure/></testcase>'
    experiment.import_text("results.xml", [f'<testsuite tests="2" failures="2">{cases}</testsuite>'])
    expected = ["failed_outside_plan", "import_warning", "uncommitted_subject", "unfinished_attempts"]
    assert experiment.caveats() == expected


@pytest.mark.parametrize("version", [1, 2])
def test_caveats_that_follow_from_the_ledger(tmp_path: Path, version: int) -> None:
    experiment = Experiment(tmp_path, *(FIRST_VERSION if version == 1 else []))
    anchor = tmp_path / "anchor"
    experiment.commit(["a", "b"], name="rival")
    experiment.commit(["a", "b"])
    experiment.import_text("results.csv", BOTH_PASS)
    write(anchor, sealbook("checkpoint", experiment.ledger, "--signing-key", experiment.signer))
    sealbook("backup", experiment.ledger, tmp_path / "copy")
    experiment.ledger = tmp_path / "copy"
    expected = {
        "late_anchor",
        "new_history",
        "not_anchored",
        "other_runs",
        "no_terms" if version == 1 else "rival_plans",
    }
    assert set(experiment.caveats("--anchor", anchor)) == expected


@pytest.fixture(scope="module")
def plain(tmp_path_factory: pytest.TempPathFactory) -> Experiment:
    experiment = Experiment(tmp_path_factory.mktemp("plain"))
    experiment.commit(["a", "b"], "--subject=model=m1", "--metric=f1=0..1", "--min-score=0.5")
    experiment.import_text("results.csv", ["id,outcome,f1", "a,passed,0.5"])
    experiment.do("start", "b")
    experiment.do("record", "b", "failed")
    assert experiment.caveats() == []
    return experiment


def edited(experiment: Experiment, directory: Path, edit: Edit) -> Path:
    bundle = json.loads((experiment.directory / "closed.json").read_bytes())
    edit(bundle)
    return write(directory / "edited.json", json.dumps(bundle))


def ending(**changes: object) -> Edit:
    return lambda b: b["details"]["steps"][1]["ending"].update(changes)


def terms(**changes: object) -> Edit:
    return lambda b: b["details"]["terms"].update(changes)


def as_first_format(bundle: Json) -> None:
    del bundle["details"]
    bundle["format"] = "sealbook-claim-bundle/1"


OTHER_TERMS = ["checkpoint_mismatch", "receipt_mismatch"]
EDGES: dict[str, tuple[Edit, list[str]]] = {
    "no details": (lambda b: b.pop("details"), ["malformed"]),
    "details in the first format": (lambda b: b.update(format="sealbook-claim-bundle/1"), ["malformed"]),
    "passed off as the first format": (as_first_format, ["checkpoint_mismatch", "missing_assignment"]),
    "an empty term left out": (lambda b: b["details"]["terms"].pop("pass_at"), []),
    "a minimum out of bounds": (terms(min_score=1.5), ["malformed"]),
    "a lower minimum": (terms(min_score=0.25), OTHER_TERMS),
    "another author": (terms(by=["runner"]), [*OTHER_TERMS, "wrong_authority"]),
    "an import where starts are required": (terms(require_start=True), [*OTHER_TERMS, "not_started"]),
    "another seal": (lambda b: b["details"]["seal"]["circumstances"].update(has_keys=True), ["checkpoint_mismatch"]),
    "a source with no entry": (lambda b: b["details"]["sources"].clear(), ["malformed", "receipt_mismatch"]),
    "an entry with no source": (
        lambda b: b["evidence"]["results"].clear(),
        ["missing_assignment", "receipt_mismatch", "withheld_attempts"],
    ),
    "an undeclared start, beside an unanswered one": (
        lambda b: b["details"]["steps"].extend([{"id": "undeclared"}, {"id": "a"}]),
        ["receipt_mismatch", "undeclared_assignment"],
    ),
    "a score that overflows": (
        lambda b: b["claim"].update(score={"field": "points", "direction": "higher", "worst": -1.7e308}),
        ["malformed", *OTHER_TERMS],
    ),
    "another subject": (ending(subject={"model": "m2"}), ["other_subject", "receipt_mismatch"]),
    "a metric out of range": (
        ending(measures={"metrics": {"f1": 2}}),
        ["missing_assignment", "out_of_range", "receipt_mismatch"],
    ),
}


@pytest.mark.parametrize("name", EDGES)
def test_edges(plain: Experiment, tmp_path: Path, name: str) -> None:
    edit, rules = EDGES[name]
    file = edited(plain, tmp_path, edit)
    assert judged(file, *plain.key)["rules"] == sorted(rules)


@pytest.mark.parametrize(
    ("text", "empty"), [("", True), (" [] ", True), ("\x85{}\u3000", True), ("[ ]", False), ("\x1c", False)]
)
def test_an_empty_opening(plain: Experiment, tmp_path: Path, text: str, empty: bool) -> None:
    """An import leaves an empty field out, so this takes an edit."""
    file = edited(plain, tmp_path, lambda b: b["openings"].append({"salt": "00" * 32, "text": text}))
    assert ("empty_opening" in judged(file)["caveats"]) == empty


def test_a_start_that_the_manifest_lacks(plain: Experiment, tmp_path: Path) -> None:
    file = edited(plain, tmp_path, lambda b: b["details"]["steps"].append({"id": "undeclared", "ending": None}))
    judged(file)


@pytest.mark.parametrize(
    ("degrees", "tabled"), [(1, 12.706205), (2, 4.302653), (9, 2.262157), (1_000, 1.962339), (10_000, 1.960201)]
)
def test_students_quantile(degrees: int, tabled: float) -> None:
    assert student_quantile(degrees) == pytest.approx(tabled, abs=1e-6)
