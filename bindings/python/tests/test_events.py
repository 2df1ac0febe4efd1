"""Events, material and proofs."""

import asyncio
import inspect
import pickle
import stat
from pathlib import Path

import numpy
import pytest

import sealbook
import sealbook.aio


def test_events_come_back_as_they_went_in(ledger, command):
    bodies = [{"z": 1, "é": [0.1, None, True]}, 2**80, "\u2028\0", [], None]
    receipts = [ledger.append("s", body) for body in bodies]
    ledger.append_many("other", iter([numpy.float32(0.5), numpy.arange(2)]))
    assert [(event.seq, event.body) for event in ledger.events("s")] == [(r.seq, b) for r, b in zip(receipts, bodies)]
    assert [event.body for event in ledger.events(after=receipts[-2].seq)] == [None, 0.5, [0, 1]]
    assert command("status", "run")["digest"] == ledger.ops.status().digest


def test_a_transaction_is_stored_whole_once_or_not_at_all(ledger):
    first = ledger.append_many("s", [1, 2], expected_version=0, key="once")
    again = ledger.append_many("s", [1, 2], expected_version=0, key="once")
    assert (again.seq, again.duplicate, ledger.version("s")) == (first.seq, True, 2)
    events = [{"type": "event", "data": {"stream": name, "body": 3, "expected_version": 0}} for name in ["t", "s"]]
    with pytest.raises(sealbook.Refused) as refused:
        ledger.commit(events)
    assert (refused.value.code, refused.value.id, ledger.version("t")) == ("wrong_expected_version", "s", 0)
    assert pickle.loads(pickle.dumps(refused.value)).code == "wrong_expected_version"


def looped():
    value = []
    value.append(value)
    return value


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("call", "raised", "words"),
    [
        (lambda ledger: ledger.append(7, 1), TypeError, "str"),
        (lambda ledger: ledger.append("s", {1, 2}), TypeError, "set is no JSON value"),
        (lambda ledger: ledger.append("s", Path("file")), TypeError, "no JSON value"),
        (lambda ledger: ledger.append_many("s", {"a": 1}), TypeError, "`append` takes one"),
        (lambda ledger: ledger.append("s", float("nan")), sealbook.BadInput, "JSON"),
        (lambda ledger: ledger.append("s", "\ud800"), sealbook.BadInput, "surrogate"),
        (lambda ledger: ledger.append("s", looped()), sealbook.BadInput, "Circular"),
        (lambda ledger: ledger.append("s", nested(200)), sealbook.BadInput, "deep|recursion"),
        (lambda ledger: ledger.append("s", nested(100_000)), sealbook.BadInput, "recursion"),
        (lambda ledger: ledger.append("s", "x" * (17 << 20)), sealbook.BadInput, "limit"),
        (lambda ledger: ledger.append("s", 1, expected_version=-1), sealbook.BadInput, "negative"),
        (lambda ledger: ledger.append("", 1), sealbook.Error, "stream"),
        (lambda ledger: ledger.append_many("s", []), sealbook.BadInput, "record"),
        (lambda ledger: ledger.commit([{"type": "nothing", "data": 1}]), sealbook.BadInput, "unknown record type"),
        (lambda ledger: list(ledger.events(after="first")), sealbook.BadInput, "not a position"),
        (lambda ledger: ledger.events(tags="course:1"), TypeError, "list of strings"),
        (lambda ledger: ledger.events(any_of=[]), sealbook.BadInput, "needs an item"),
        (lambda ledger: ledger.events(any_of=[{"tags": ["a"]}]), TypeError, "sealbook.Match"),
        (lambda ledger: ledger.events(backwards=True, follow=True), sealbook.BadInput, "follow"),
        (lambda ledger: ledger.events(limit=-1), sealbook.BadInput, "negative"),
        (lambda ledger: ledger.append("s", 1, tags="course:1"), TypeError, "list of strings"),
        (lambda ledger: ledger.append("s", 1, tags=[""]), sealbook.BadInput, "a tag is 1 to"),
        (lambda ledger: ledger.append("s", "\ud800", tags=["a"]), sealbook.BadInput, "surrogate"),
        (lambda ledger: ledger.append("s", 1, condition={"fail_if": []}), TypeError, "sealbook.Condition"),
        (lambda ledger: ledger.append_events([("s", 1)]), TypeError, "sealbook.NewEvent"),
        (lambda ledger: ledger.append_events([]), sealbook.BadInput, "record"),
        (lambda ledger: ledger.material.put("text"), TypeError, "bytes or a pathlib.Path"),
        (lambda ledger: ledger.material.get("abc"), sealbook.BadInput, "digest"),
        (lambda ledger: ledger.proofs.checkpoint(), sealbook.BadInput, "signing key"),
        (lambda ledger: sealbook.open("nowhere"), sealbook.BadInput, "nowhere"),
        (lambda ledger: sealbook.open(None), TypeError, "PathLike"),
        (lambda ledger: sealbook.open("run", wait=-1), sealbook.BadInput, "seconds"),
        (lambda ledger: sealbook.open("ftp://127.0.0.1/run", create=True), sealbook.BadInput, "URL"),
    ],
)
def test_bad_input_says_what_to_change_and_stores_nothing(ledger, call, raised, words):
    with pytest.raises(raised, match=words):
        call(ledger)
    assert ledger.ops.status().transactions == 1


def test_a_closed_handle_says_so():
    with sealbook.open("run", create=True) as ledger:
        experiment = ledger.claims.commit("e", ["a"])
    ledger.close()
    for call in [lambda: ledger.append("s", 1), ledger.events, ledger.ops.status, lambda: experiment.record("a", True)]:
        with pytest.raises(sealbook.CouldNotAct, match="is closed"):
            call()
    assert "closed" in repr(ledger)


def test_material_goes_in_and_out_and_is_forgotten(ledger):
    Path("weights").write_bytes(bytes(range(256)) * 1000)
    digest, secret = ledger.material.put(Path("weights")), ledger.material.put(b"secret", private=True)
    ledger.material.save(digest, "copy")
    assert (Path("copy").read_bytes(), ledger.material.get(secret)) == (Path("weights").read_bytes(), b"secret")
    with pytest.raises(sealbook.BadInput, match="ledger's own files"):
        ledger.material.save(digest, "run/head")
    ledger.material.forget(secret, reason="expired")
    assert {piece.digest: piece.available for piece in ledger.material.list()} == {digest: True, secret: False}
    with pytest.raises(sealbook.Inconclusive):
        ledger.material.get(secret)


def test_a_stranger_checks_a_proof():
    key, other = sealbook.keygen("log.key", "log"), sealbook.keygen("other.key", "log")
    assert stat.S_IMODE(Path("log.key").stat().st_mode) == 0o600
    with pytest.raises(sealbook.Refused, match="never overwritten"):
        sealbook.keygen("log.key", "log")
    with sealbook.open("run", create=True, signing_key="log.key") as ledger:
        Path("before").write_text(ledger.proofs.checkpoint())
        receipt = ledger.append("s", 1)
        now = ledger.proofs.checkpoint(previous=Path("before"))
        proof, extends = ledger.proofs.inclusion(receipt.seq, now), ledger.proofs.consistency(Path("before"), now)
    assert sealbook.check_proof(proof, key).digest == receipt.digest
    assert sealbook.check_proof(extends, [key], previous=Path("before")).previous_size == 1
    with pytest.raises(sealbook.Refused):
        sealbook.check_proof(proof, other)


def test_an_authority_signs_what_it_writes(ledger):
    ledger.ops.authority_grant(name="runner", key=sealbook.keygen("runner.key", "runner"))
    with pytest.raises(sealbook.Refused), sealbook.open("run", authority="runner") as keyless:
        keyless.append("s", 1)
    with sealbook.open("run", authority="runner", signing_key="runner.key") as runner:
        [transaction] = runner.ops.log(from_=runner.append("s", 1).seq)
    assert (transaction.authority, transaction.signed, transaction.records[0].data["body"]) == ("runner", True, 1)


def test_asyncio_tasks_write_follow_and_are_cancelled():
    async def main():
        async with await sealbook.aio.open("run", create=True) as ledger:
            seen, has_all = [], asyncio.Event()

            async def follow():
                async for event in ledger.events("s", follow=True):
                    seen.append(event.body)
                    if len(seen) == 20:
                        has_all.set()

            follower = asyncio.create_task(follow())
            await asyncio.gather(*(ledger.append("s", number) for number in range(20)))
            await asyncio.wait_for(has_all.wait(), 60)
            follower.cancel()
            assert sorted(seen) == list(range(20)) and seen == [event.body async for event in ledger.events("s")]

            experiment = await ledger.claims.commit("e", ["a", "b"])
            async with experiment.attempt("a") as attempt:
                attempt.outcome = "passed"
            assert [item.id async for item in (await ledger.claims.get("e")).items("missing")] == ["b"]
            assert await ledger.material.get(await ledger.material.put(b"x")) == b"x"

    asyncio.run(main())


def test_every_operation_is_a_documented_method(command):
    for operation in command("schema")["operations"]:
        method = getattr(sealbook.Operations, operation["name"].replace(".", "_").replace("-", "_"))
        parameters = {name.rstrip("_") for name in inspect.signature(method).parameters} - {"self"}
        assert method.__doc__ and parameters == set(operation["request"].get("properties", {}))
    for answer in sealbook.Answer.__subclasses__():
        assert all(getattr(answer({}), name) is None for name in dir(answer({})) if name != "to_dict"), answer


def test_other_domains_work_through_their_operations(ledger):
    ledger.ops.fog_create(episode="crossing", topology="valley", authorities=["harness"])
    assert ledger.ops.fog_show(episode="crossing")
    assert [bool(line) for line in ledger.ops.append(lines=b"1\n{\n2\n", stream="s", keep_going=True)] == [1, 0, 1]
    ledger.ops.using(other_path="copy").backup()
    mirror = f"file://{Path('mirror').absolute()}"
    ledger.ops.using(mirror=mirror).mirror_push()
    sealbook.Operations("restored").using(mirror=mirror).mirror_restore()
    for name in ["copy", "restored"]:
        assert [event.body for event in sealbook.open(name).events()] == [1, 2]
    with pytest.raises(sealbook.BadInput, match="has not allowed"):
        ledger.ops.evolve_gate(name="tune")
