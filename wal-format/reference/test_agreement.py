"""The reference reader and `sealbook verify` must judge every ledger alike.

Run with SEALBOOK set to the path of the binary. Seeds fix the events and the damage; ids and times are the writer's.
"""

import json
import os
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import pytest

SEALBOOK = os.environ["SEALBOOK"]
READER = Path(__file__).resolve().with_name("read_ledger.py")
VECTOR = READER.parent.parent / "vectors" / "ledger"
EXIT_CODES = {"ok": 0, "torn_tail": 0, "damaged": 1, "needs_upgrade": 3}


def run(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=30, check=False)


def agree(ledger: Path) -> dict[str, Any]:
    """Compares the two readers on a ledger, and gives the reference's report."""
    before = contents(ledger)
    reference = run(sys.executable, READER, ledger)
    assert reference.stderr == ""
    assert contents(ledger) == before
    product = run(SEALBOOK, "verify", ledger, "--json")
    ours: dict[str, Any] = json.loads(reference.stdout)
    theirs = json.loads(product.stdout)
    fields = ("status", "transactions", "digest", "unconfirmed")
    assert {f: ours[f] for f in fields} == {f: theirs[f] for f in fields}, (ours, theirs)
    assert reference.returncode == product.returncode == EXIT_CODES[ours["status"]]
    assert (ours["message"] is None) == (ours["status"] == "ok")
    if ours["status"] in ("ok", "torn_tail"):
        assert ours["root"] == signed_root(ledger)
    return ours


def signed_root(ledger: Path) -> str:
    """Signs a copy, since `checkpoint` writes to the cache."""
    with TemporaryDirectory() as scratch:
        key, copy = Path(scratch, "key"), shutil.copytree(ledger, Path(scratch, "copy"))
        run(SEALBOOK, "keygen", key, "--name", "k").check_returncode()
        return str(json.loads(run(SEALBOOK, "checkpoint", copy, "--signing-key", key, "--json").stdout)["root"])


def contents(ledger: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in ledger.rglob("*") if path.is_file()}


def segments(ledger: Path) -> list[Path]:
    return sorted((ledger / "segments").iterdir())


def frames(segment: Path) -> list[range]:
    """The bytes that each frame of an intact segment takes."""
    data, start, found = segment.read_bytes(), 72, []
    while any(data[start:]):
        end = start + 60 + struct.unpack_from("<I", data, start + 4)[0]
        found.append(range(start, end))
        start = end
    return found


def overwrite(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def flip(path: Path, offset: int, rng: Random) -> None:
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ (1 << rng.randrange(8))]))


def init(ledger: Path) -> None:
    run(SEALBOOK, "init", ledger, "--segment-size", "4096").check_returncode()


def append(ledger: Path, rng: Random, events: int) -> None:
    lines = "".join(json.dumps({"text": "é" * rng.randrange(200)}) + "\n" for _ in range(events))
    run(SEALBOOK, "append", ledger, "--stream", "s", stdin=lines).check_returncode()


@pytest.fixture(scope="module")
def history(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """Copies of one ledger, from its creation until it has four segments."""
    directory, rng = tmp_path_factory.mktemp("history"), Random(0)
    live = directory / "live"
    init(live)
    copies = [shutil.copytree(live, directory / "0")]
    while len(segments(live)) < 4 or len(frames(segments(live)[-1])) < 3:
        append(live, rng, rng.randint(1, 4))
        copies.append(shutil.copytree(live, directory / str(len(copies))))
    return copies


@pytest.fixture
def fresh(history: list[Path], tmp_path: Path) -> Path:
    return shutil.copytree(history[-1], tmp_path / "fresh")


@pytest.fixture(params=["vector", "fresh"])
def ledger(request: pytest.FixtureRequest, fresh: Path, tmp_path: Path) -> Path:
    return shutil.copytree(VECTOR, tmp_path / "vector") if request.param == "vector" else fresh


def test_intact(ledger: Path) -> None:
    assert agree(ledger)["status"] == "ok"


def test_every_stage_of_a_fresh_ledger(history: list[Path]) -> None:
    assert {agree(copy)["status"] for copy in history} == {"ok"}


def flip_anywhere(ledger: Path, rng: Random) -> None:
    segment = rng.choice(segments(ledger))
    flip(segment, rng.randrange(frames(segment)[-1].stop), rng)


def flip_segment_header(ledger: Path, rng: Random) -> None:
    flip(rng.choice(segments(ledger)), rng.randrange(72), rng)


def flip_frame_header(ledger: Path, rng: Random) -> None:
    segment = rng.choice(segments(ledger))
    flip(segment, rng.choice(rng.choice(frames(segment))[:60]), rng)


def cut_segment(ledger: Path, rng: Random) -> None:
    segment = rng.choice(segments(ledger))
    os.truncate(segment, rng.randrange(frames(segment)[-1].stop))


def cut_between_frames(ledger: Path, rng: Random) -> None:
    segment = rng.choice(segments(ledger))
    os.truncate(segment, rng.choice(frames(segment)).start)


def remove_segment(ledger: Path, rng: Random) -> None:
    rng.choice(segments(ledger)).unlink()


def swap_segments(ledger: Path, rng: Random) -> None:
    a, b = rng.sample(segments(ledger), 2)
    first, second = a.read_bytes(), b.read_bytes()
    a.write_bytes(second)
    b.write_bytes(first)


def write_after_seal(ledger: Path, rng: Random) -> None:
    segment = rng.choice(segments(ledger)[:-1])
    overwrite(segment, frames(segment)[-1].stop + rng.randrange(100), b"\1")


DAMAGE = [
    flip_anywhere,
    flip_segment_header,
    flip_frame_header,
    cut_segment,
    cut_between_frames,
    remove_segment,
    swap_segments,
    write_after_seal,
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage(ledger: Path, damage: Callable[[Path, Random], None], seed: int) -> None:
    damage(ledger, Random(f"{damage.__name__} {seed}"))
    assert agree(ledger)["status"] == "damaged"
    # Without the head less is proven, so the same bytes may be only a tail.
    (ledger / "head").unlink()
    agree(ledger)


def test_missing_head(ledger: Path) -> None:
    (ledger / "head").unlink()
    report = agree(ledger)
    assert report["status"] == "ok" and report["unconfirmed"] > 0


@pytest.mark.parametrize("slots", [[0], [512], [0, 512]])
def test_torn_head(ledger: Path, slots: list[int]) -> None:
    rng = Random(0)
    for slot in slots:
        flip(ledger / "head", slot + rng.randrange(84), rng)
    assert agree(ledger)["status"] == "ok"


def test_stale_head(fresh: Path, history: list[Path]) -> None:
    for older in history[0], history[len(history) // 2], history[-2]:
        shutil.copy(older / "head", fresh)
        report = agree(fresh)
        assert report["status"] == "ok" and report["unconfirmed"] > 0


def test_head_of_a_later_copy(history: list[Path], tmp_path: Path) -> None:
    older = shutil.copytree(history[-2], tmp_path / "older")
    shutil.copy(history[-1] / "head", older)
    assert agree(older)["status"] == "damaged"


def test_foreign_head(fresh: Path) -> None:
    shutil.copy(VECTOR / "head", fresh)
    assert agree(fresh)["status"] == "damaged"


@pytest.mark.parametrize("number", [0, 1000])
def test_foreign_segment(fresh: Path, number: int) -> None:
    shutil.copy(segments(VECTOR)[0], fresh / f"segments/{number:020}.seg")
    assert agree(fresh)["status"] == "damaged"


@pytest.mark.parametrize(("zeros", "debris"), [(1, 0), (5000, 0), (0, 3), (0, 500), (5000, 1)])
def test_bytes_after_the_end(ledger: Path, zeros: int, debris: int) -> None:
    newest = segments(ledger)[-1]
    overwrite(newest, frames(newest)[-1].stop, bytes(zeros) + bytes(Random(0).choices(range(1, 256), k=debris)))
    assert agree(ledger)["status"] == ("torn_tail" if debris else "ok")


@pytest.mark.parametrize(("gap", "data", "status"), [(0, b"x", "torn_tail"), (1, b"x", "damaged"), (1, b"\0", "ok")])
def test_later_segment(ledger: Path, gap: int, data: bytes, status: str) -> None:
    number = agree(ledger)["transactions"] + gap
    (ledger / f"segments/{number:020}.seg").write_bytes(data * 200)
    assert agree(ledger)["status"] == status


def test_seal_with_no_segment_after_it(ledger: Path) -> None:
    (ledger / "head").unlink()
    segments(ledger)[-1].unlink()
    assert agree(ledger)["status"] == "ok"


def test_unconfirmed_batch_that_is_torn_and_saved(ledger: Path) -> None:
    (ledger / "head").unlink()
    whole = agree(ledger)
    newest = segments(ledger)[-1]
    last = frames(newest)[-1]
    start = 0 if last.start == 72 else last.start  # A segment's header is one write with its first batch.
    batch = newest.read_bytes()[start : last.stop]
    flip(newest, last[-1], Random(0))
    torn = agree(ledger)
    assert (torn["status"], torn["transactions"], torn["unconfirmed"]) == ("torn_tail", whole["transactions"], 0)
    (ledger / "saved-tail").write_bytes(batch)
    assert agree(ledger) == whole


@pytest.mark.parametrize("keep_head", [True, False])
@pytest.mark.parametrize("index", [0, -1])
def test_newer_version(ledger: Path, index: int, keep_head: bool) -> None:
    for segment in segments(ledger)[index:]:
        overwrite(segment, 8, struct.pack("<I", 2))
        overwrite(segment, 68, struct.pack("<I", crc32(segment.read_bytes()[:68])))
        os.truncate(segment, 72)
    if not keep_head:
        (ledger / "head").unlink()
    report = agree(ledger)
    assert (report["status"], report["transactions"]) == ("needs_upgrade", int(segments(ledger)[index].stem))


def test_a_newer_version_hides_no_earlier_damage(fresh: Path) -> None:
    *_, before, newest = segments(fresh)
    overwrite(newest, 8, struct.pack("<I", 2))
    overwrite(newest, 68, struct.pack("<I", crc32(newest.read_bytes()[:68])))
    os.truncate(newest, 72)
    os.truncate(before, before.stat().st_size - 60)
    (fresh / "head").unlink()
    assert agree(fresh)["status"] == "damaged"


def test_a_segment_between_two_others(fresh: Path) -> None:
    (fresh / "segments" / f"{1:020}.seg").touch()
    assert agree(fresh)["status"] == "damaged"


def test_not_a_ledger(tmp_path: Path) -> None:
    assert run(sys.executable, READER, tmp_path).returncode == run(SEALBOOK, "verify", tmp_path).returncode == 2


@pytest.mark.parametrize(
    "name", ["format-1/engine", "format-1/domains", "claims-2/terms", "events-2/tags", "witness-2/guarded"]
)
def test_the_golden_ledgers(name: str) -> None:
    golden = READER.parents[2] / "fixtures"
    found = agree(golden / name)
    assert (found["status"], found["digest"]) == (
        "ok",
        json.loads((golden / f"{name}.json").read_text())["digests"][-1],
    )
