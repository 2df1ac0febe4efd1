"""Go's sumdb packages accept our checkpoints and proofs. Needs Debian's golang-go and golang-golang-x-mod-dev."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def tlogcheck(tmp_path_factory):
    built = tmp_path_factory.mktemp("go")
    env = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOCACHE": str(built / "cache")}
    subprocess.run(["go", "build", "-o", built], cwd=Path(__file__).with_name("tlogcheck"), env=env, check=True)
    return built / "tlogcheck"


@pytest.fixture
def accepts(tlogcheck, sealbook):
    def run(*arguments, key=sealbook.key):
        return subprocess.run([tlogcheck, key, *arguments], cwd=sealbook.directory, check=False).returncode == 0

    return run


def grow(sealbook, events, note):
    sealbook("append run --stream s", stdin="1\n" * events)
    sealbook.save("checkpoint run --signing-key log.key", note)


def test_inclusion_proofs(sealbook, accepts):
    grow(sealbook, 299, "note")
    for seq in [0, 1, 127, 255, 256, 300]:
        sealbook.save(f"prove run {seq} --checkpoint note", "proof")
        assert accepts("inclusion", "proof")
    assert not accepts("inclusion", "proof", key=sealbook("keygen other.key --name example.com/run").strip())
    proof = sealbook.directory / "proof"
    proof.write_text(proof.read_text().replace("index 300", "index 299"))
    assert not accepts("inclusion", "proof")


def test_consistency_proofs(sealbook, accepts):
    for step, events in enumerate([2, 1, 9, 240, 77]):
        grow(sealbook, events, f"{step}.note")
        for earlier in range(step + 1):
            sealbook.save(f"prove-consistency run --previous {earlier}.note --checkpoint {step}.note", f"{earlier}")
            assert accepts("consistency", f"{earlier}", f"{earlier}.note")
    assert not accepts("consistency", "1", "2.note")


def test_a_cosigned_checkpoint_still_opens(sealbook, accepts):
    grow(sealbook, 5, "note")
    sealbook("keygen second.key --name second --cosigner")
    sealbook.save("prove-consistency run --checkpoint note", "request")
    sealbook.save(f"cosign request --key {sealbook.key} --signing-key second.key --state seen", "cosigned")
    sealbook.save("prove run 3 --checkpoint cosigned", "proof")
    assert accepts("inclusion", "proof")


def test_proofs_from_a_mirrors_tiles(sealbook, accepts):
    sealbook("init plain --origin example.com/run --segment-size 65536 --capabilities events")
    # Sizes on both sides of a full tile, at two levels.
    for size in [100, 256, 300, 65_536, 65_800]:
        # One transaction opens the writer's epoch, and this ledger has no others of its own.
        lines = "1\n" * (size - sealbook.json("status plain")["transactions"] - 1)
        (sealbook.directory / "lines").write_text(lines)
        sealbook("append plain lines --stream s")
        pushed = sealbook.json(f"mirror push plain file://{sealbook.directory}/site --signing-key log.key")
        assert pushed["checkpoint_size"] == size
        for seq in [0, size // 2, size - 1]:
            digest = sealbook.json(f"log plain --from {seq} --to {seq}")["digest"]
            assert accepts("tiles", "site", str(seq), digest)
            assert not accepts("tiles", "site", str(seq ^ 1), digest)
    bundle = (sealbook.directory / "site/tile/entries/257.p/8").read_bytes()
    assert (len(bundle), bundle[-34:].hex()) == (8 * 34, "0020" + digest)
