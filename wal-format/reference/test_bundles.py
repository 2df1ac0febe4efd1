"""The reference verifier and `sealbook claim verify` must judge every bundle alike.

Run with SEALBOOK set to the path of the binary, and EXAMPLES to the directory of the built examples.
Seeds fix the claims, the results and the edits; keys, salts and times are the writer's.
"""

import json
import math
import os
import subprocess
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from copy import deepcopy
from hashlib import sha256
from io import StringIO
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import pytest
import verify_bundle

SEALBOOK = os.environ["SEALBOOK"]
CLAIMS_COMPARISON = os.environ["EXAMPLES"] + "/claims_comparison"
EXIT_CODES = {"PASS": 0, "INVALID": 1, "INCONCLUSIVE_COVERAGE": 3, "INCONCLUSIVE_SUFFICIENCY": 3}
OUTCOMES = ["passed", "failed", "errored", "skipped", "unfinished"]
FIRST_VERSION = ["--capabilities", "events,claims/1"]

Json = dict[str, Any]
Edit = Callable[[Json], object]


class Study(NamedTuple):
    file: Path
    key: list[str]
    cosigner: list[str]
    anchor: Path
    checkpoint: Path


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)


def sealbook(*arguments: str | Path, codes: tuple[int, ...] = (0, 3)) -> str:
    done = run(SEALBOOK, *arguments)
    assert done.returncode in codes, done
    return done.stdout


def reference(*arguments: str | Path) -> Json | None:
    """Runs in this process, since starting Python for each of hundreds of bundles is slow."""
    with redirect_stdout(StringIO()) as output:
        code = verify_bundle.main([str(argument) for argument in arguments])
    verdict = json.loads(output.getvalue() or "null")
    assert code == (EXIT_CODES[verdict["status"]] if verdict else 2)
    return verdict


def alike(ours: Any, theirs: Any, magnitude: float = 0) -> bool:
    """Verifiers may differ in a figure's sixth digit. For an interval, that is the sixth of its larger end."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(alike(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        larger_end = max((abs(end) for end in ours if isinstance(end, float)), default=0)
        return len(ours) == len(theirs) and all(alike(a, b, larger_end) for a, b in zip(ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-5 * magnitude + 1e-14)
    return ours == theirs


def compare(ours: Json, theirs: Json, context: object) -> None:
    theirs = theirs | {
        "rules": sorted({reason["rule"] for reason in theirs["reasons"]}),
        "caveats": sorted({caveat["code"] for caveat in theirs["caveats"]}),
    }
    judged = theirs["assignments"] > 0  # A bundle that departs from its table has nothing else judged.
    fields = ["status", "rules", "caveats"]
    fields += ["missing", "counts", "score", "meets_min_score", "anchored"] if judged else []
    assert {f: ours[f] for f in fields} == {f: theirs[f] for f in fields}, context
    for figure in ["standard_error", "interval", "metrics", "pass_at"] if judged else []:
        assert alike(ours[figure], theirs[figure]), (figure, ours[figure], theirs[figure], context)


def agree(*arguments: str | Path) -> Json | None:
    """Compares the two verifiers, and gives the reference's verdict."""
    ours, product = reference(*arguments), run(SEALBOOK, "claim", "verify", "--json", *arguments)
    if not ours:
        assert product.returncode == 2, product
        return None
    compare(ours, json.loads(product.stdout), arguments)
    # The product also exits 1 for a missed minimum. Exit codes are no part of the specification.
    missed_minimum = ours["meets_min_score"] is False and product.returncode == 1
    assert missed_minimum or product.returncode == EXIT_CODES[ours["status"]], (ours, product)
    return ours


def write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def make_study(
    directory: Path, version: int, claim: list[str], ids: list[str], shards: list[list[str]], opens: bool = True
) -> Study:
    """A closed experiment, with cosigned checkpoints before and after. A row is `id,outcome,points,answer`."""
    ledger, signer, witness, bundle = (directory / name for name in ("ledger", "signer", "witness", "bundle.json"))
    key = ["--key", json.loads(sealbook("keygen", signer, "--name", "study", "--json"))["vkey"]]
    cosigner = ["--cosigner", json.loads(sealbook("keygen", witness, "--name", "w", "--cosigner", "--json"))["vkey"]]

    def cosigned(name: str, *previous: str | Path) -> Path:
        note = write(directory / name, sealbook("checkpoint", ledger, "--signing-key", signer))
        request = write(directory / "request", sealbook("prove-consistency", ledger, "--checkpoint", note, *previous))
        return write(note, sealbook("cosign", request, *key, "--signing-key", witness, "--state", directory / "seen"))

    sealbook("init", ledger, "--origin", "study", *(FIRST_VERSION if version == 1 else []))
    sealbook("claim", "commit", ledger, "e", "--assignments", write(directory / "plan.txt", "\n".join(ids)), *claim)
    anchor = cosigned("anchor")
    for number, rows in enumerate(shards):
        results = write(directory / f"{number}.csv", "\n".join(["id,outcome,points,answer", *rows]) + "\n")
        sealbook("claim", "import", ledger, "e", results, "--private", "answer")
    if opens:
        sealbook("claim", "open", ledger, "e", "--group", "answer")
    sealbook("claim", "close", ledger, "e")
    checkpoint = cosigned("checkpoint", "--previous", anchor)
    sealbook("claim", "export", ledger, "e", "--output", bundle, "--anchor", anchor, "--checkpoint", checkpoint)
    assert json.loads(bundle.read_bytes())["format"] == f"sealbook-claim-bundle/{version}"
    return Study(bundle, key, cosigner, anchor, checkpoint)


def random_study(directory: Path, version: int, seed: int) -> Study:
    random = Random(seed)
    repeats, direction = ["worst", "best", "single"][seed % 3], [None, "higher", "lower"][seed // 3 % 3]
    claim = ["--repeats", repeats, *random.choice([[], ["--require-group=answer"], ["--require-opening=answer"]])]
    if direction:
        claim += ["--score-field=points", f"--direction={direction}", f"--worst={-5 if direction == 'higher' else 5}"]
    # The last two characters sort differently in UTF-8 and UTF-16, and 300 needs a longer length.
    ids = [random.choice("aZé\uff5e\U0001f600") + str(n) for n in range(random.choice([3, 8, 8, 300]))]
    planned = ids[1:] if random.random() < 0.25 else ids
    rows = []
    for id in planned:
        outcomes = [random.choice(OUTCOMES[:4]), *random.choices(OUTCOMES, k=random.randrange(3))]
        for outcome in outcomes[:1] if repeats == "single" else outcomes:
            points = random.choice(["", random.randint(-5, 5), random.uniform(-5, 5), random.uniform(-1e-9, 1e-9)])
            rows.append(f"{id},{outcome},{points},text {len(rows)}")
    random.shuffle(rows)
    cut = random.randrange(1, len(rows))
    return make_study(directory, version, claim, ids, [rows[:cut], rows[cut:]], opens=random.random() < 0.75)


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container and key within a value, but only the start of a long list, so that edits reach the rest."""
    for key in value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def edit_at_random(bundle: Json, random: Random) -> None:
    """Keeps clear of the spellings that a verifier may either read or refuse."""
    parent, key = random.choice(list(slots(bundle)))
    value = parent[key]
    if random.random() < 0.1:
        parent[key] = random.choice([None, True, -1, 1.5, "", {}, {"unknown": 1}])
    elif isinstance(parent, list) and random.random() < 0.5:
        del parent[key]
    elif isinstance(value, dict) and isinstance(parent, list) and "authority" not in value:  # `written_by` is a set.
        parent.append(deepcopy(value))
    elif isinstance(value, list):
        random.shuffle(value)
    elif key in ("outcome", "repeats", "direction"):
        words = {"outcome": OUTCOMES, "repeats": ["worst", "best", "single"], "direction": ["higher", "lower"]}
        parent[key] = random.choice(words[key])
    elif isinstance(value, str) and value:
        at = random.randrange(len(value))
        parent[key] = value[:at] + random.choice("0123456789abcdef") + value[at + 1 :]
    elif isinstance(value, float):
        parent[key] = random.choice([random.uniform(-6, 6), 1e300, -1e301, None])
    elif isinstance(value, bool):
        parent[key] = not value
    elif isinstance(value, int):
        parent[key] += random.choice([-1, 1, 2**32])
    elif key == "label":
        parent[key] = "x" * random.choice([0, 64, 65])
    else:
        parent[key] = None


def test_the_cases_of_the_comparison(tmp_path: Path) -> None:
    run(CLAIMS_COMPARISON, tmp_path).check_returncode()
    cases = json.loads((tmp_path / "cases.json").read_text())
    assert {case["verdict"]["status"] for case in cases} == set(EXIT_CODES)
    for case in cases:
        ours = reference(tmp_path / case["file"], *(f"--key={key}" for key in case["keys"]))
        assert ours, case["name"]
        compare(ours, case["verdict"], case["name"])


@pytest.mark.parametrize(("version", "seed"), [*((1, seed) for seed in range(9)), (2, 0), (2, 4), (2, 8)])
def test_random_studies_and_edits(tmp_path: Path, version: int, seed: int) -> None:
    study, random = random_study(tmp_path, version, seed), Random(seed)
    everything = [*study.key, *study.cosigner, "--anchor", study.anchor, "--checkpoint", study.checkpoint]
    options = [[], study.key, study.key + study.cosigner, everything]
    for given in options:
        verdict = agree(study.file, *given)
        assert verdict and verdict["status"] != "INVALID" and verdict["anchored"] == bool(given)
    for _ in range(25):
        bundle = json.loads(study.file.read_bytes())
        if random.random() < 0.4:  # Otherwise nearly every edit ends as a mismatch.
            bundle |= {"receipt": None, "proofs": {}}
        for _ in range(random.randint(1, 3)):
            edit_at_random(bundle, random)
        agree(write(tmp_path / "edited.json", json.dumps(bundle)), *random.choice(options))


@pytest.fixture(scope="module", params=[1, 2])
def study(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Study:
    claim = ["--score-field=points", "--require-opening=answer"]
    rows = ["a,passed,1,x", "b,failed,0.5,y"]
    return make_study(tmp_path_factory.mktemp("study"), request.param, claim, ["a", "b"], [rows])


def edited(study: Study, directory: Path, edit: Edit) -> Path:
    bundle = json.loads(study.file.read_bytes())
    edit(bundle)
    return write(directory / "edited.json", json.dumps(bundle))


def proofs(**changes: Callable[[str], str | None]) -> Edit:
    return lambda b: b["proofs"].update({name: change(b["proofs"][name]) for name, change in changes.items()})


def first_attempt(**changes: object) -> Edit:
    return lambda b: b["evidence"]["results"][0]["attempts"][0].update(changes)


DROPPED = ["missing_assignment", "receipt_mismatch"]
EDGES: dict[str, tuple[Edit, list[str]]] = {
    "no commit": (proofs(commit=lambda _: None), []),
    "no consistency": (proofs(consistency=lambda _: None), []),
    "no close": (proofs(close=lambda _: None), ["missing_proof"]),
    "no receipt": (lambda b: b.pop("receipt"), ["checkpoint_mismatch"]),
    "an unused proof is no proof": (proofs(commit=lambda _: None, consistency=lambda _: "x"), ["malformed"]),
    "a leading zero": (proofs(close=lambda text: text.replace("\nindex ", "\nindex 0")), ["malformed"]),
    "too many signatures": (proofs(close=lambda text: text + "— x AAAAAAAA\n" * 99), ["malformed"]),
    "an unsigned line": (proofs(close=lambda text: text.replace("\n\n—", "\nmore\n\n—")), ["checkpoint_mismatch"]),
    "the other zero": (lambda b: b["claim"]["score"].update(worst=-0.0), ["checkpoint_mismatch", "receipt_mismatch"]),
    "evidence with no place": (
        lambda b: b.update(proofs={}, receipt={**b["receipt"], "first_evidence": None}),
        ["missing_proof", "receipt_mismatch"],
    ),
    "an unknown key": (lambda b: b["related"].append({"experiment": "x", "shared": 1, "more": 1}), ["malformed"]),
    "an unknown status": (lambda b: b["receipt"].update(status="FINE"), ["malformed"]),
    "undeclared, and not withheld": (first_attempt(id="z"), [*DROPPED, "undeclared_assignment"]),
    "undeclared and worse than worst": (first_attempt(id="z", score=-1), [*DROPPED, "worse_than_worst"]),
    "malformed and a duplicate": (first_attempt(index=1, label=""), ["duplicate_evidence", "malformed", *DROPPED]),
}


@pytest.mark.parametrize("name", EDGES)
def test_edges(study: Study, tmp_path: Path, name: str) -> None:
    edit, rules = EDGES[name]
    verdict = agree(edited(study, tmp_path, edit), *study.key)
    assert verdict and (verdict["rules"], verdict["anchored"]) == (rules, False)


def test_what_the_verifier_is_given(study: Study, tmp_path: Path) -> None:
    def rules(*arguments: str | Path) -> list[str]:
        verdict = agree(*arguments)
        assert verdict
        return verdict["rules"]

    stranger = ["--key", json.loads(sealbook("keygen", tmp_path / "key", "--name", "study", "--json"))["vkey"]]
    assert rules(study.file, *stranger) == ["checkpoint_mismatch"]
    assert rules(study.file, *stranger, *study.key) == []
    assert rules(study.file, "--anchor", study.checkpoint) == ["checkpoint_mismatch", "missing_proof"]
    assert rules(study.file, "--anchor", study.anchor) == ["missing_proof"]
    uncosigned = edited(study, tmp_path, proofs(close=lambda text: text[: text.index("— w ")]))
    assert rules(uncosigned, *study.key, *study.cosigner) == ["checkpoint_mismatch"]
    assert rules(uncosigned, *study.key, *study.cosigner, "--checkpoint", study.checkpoint) == []


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": "sealbook-claim-bundle/3"}'])
def test_text_that_is_no_bundle(tmp_path: Path, text: str) -> None:
    assert agree(write(tmp_path / "text", text)) is None


ORDER_8 = "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"


@pytest.mark.parametrize("point", ["00" * 32, "01" + "00" * 31, ORDER_8])
def test_a_weak_key_is_refused(study: Study, point: str) -> None:
    data = bytes.fromhex("01" + point)
    id = sha256(b"study\n" + data).hexdigest()[:8]
    assert agree(study.file, "--key", f"study+{id}+{b64encode(data).decode()}") is None


def test_as_a_program(study: Study) -> None:
    done = run(sys.executable, verify_bundle.__file__, study.file, *study.key)
    assert (done.returncode, done.stderr) == (0, "")
    counts = {"passed": 1, "failed": 1, "errored": 0, "skipped": 0}
    expected = {"status": "PASS", "rules": [], "missing": [], "counts": counts, "score": 0.75, "anchored": True}
    assert json.loads(done.stdout).items() >= expected.items()
