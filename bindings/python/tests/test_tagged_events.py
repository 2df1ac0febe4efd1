"""Types, tags, conditions and consumers."""

import asyncio
import multiprocessing
import sys
import threading

import pytest

import sealbook
import sealbook.aio
from sealbook import Condition, ConsumerPosition, Match, NewEvent, Position


def test_events_are_found_by_type_and_tag_in_any_process(ledger, command):
    plain = ledger.append("s", "plain").seq
    both = ledger.append_events([NewEvent("s", b"\xff", "A", {"x"}), NewEvent("t", None, "B", ["y", "x"])]).seq
    ledger.append("t", 3, event_type="A", tags=["y"])
    for reader in [ledger, sealbook.open("run")]:

        def bodies(*stream, reader=reader, **query):
            return [event.body for event in reader.events(*stream, **query)]

        assert bodies() == ["plain", b"\xff", None, 3] == bodies(backwards=True)[::-1]
        assert (bodies(tags=["x"]), bodies(tags=["x", "y"]), bodies("t", types=["A"])) == ([b"\xff", None], [None], [3])
        assert bodies(any_of=[Match(types=["B"]), Match(["A"], ["y"])], backwards=True, limit=1) == [3]
        assert bodies(after=plain, before=Position(both, 2)) == [b"\xff"] == bodies(before=f"{both}:2", tags=["x"])
    [event] = ledger.events(types=["B"])
    printed = command("events", "run", "--type", "B")
    assert (str(event.position), event.seq, event.tags, event.time) == tuple(
        printed[key] for key in ["position", "seq", "tags", "time"]
    )


def test_a_long_read_keeps_to_what_was_there_when_it_began(ledger):
    ledger.append_events([NewEvent("s", number, tags=["n"]) for number in range(3000)])
    events = ledger.events(tags=["n"])
    first = next(events)
    with pytest.raises(sealbook.BadInput, match="read all"):
        _ = events.condition
    late = ledger.append("s", "late", tags=["n"])
    assert [event.body for event in [first, *events]] == list(range(3000))
    with pytest.raises(sealbook.Refused) as refused:
        ledger.append("s", 1, condition=events.condition)
    assert (refused.value.code, refused.value.id, ledger.version("s")) == ("condition_failed", f"{late.seq}:1", 3001)
    ledger.append("s", 1, condition=Condition([Match(tags=["n"])], after=late.seq))


def test_a_read_that_was_interrupted_skips_nothing(ledger):
    def interrupt(_frame, event, called):
        if event == "c_return" and called.__name__ == "some":
            raise KeyboardInterrupt

    ledger.append("s", 1, tags=["x"])
    events = ledger.events(tags=["x"])
    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        next(events)
    for go_on in [lambda: next(events), lambda: events.condition]:
        with pytest.raises(sealbook.CouldNotAct, match="cut short"):
            go_on()


def test_an_event_with_nothing_new_suits_a_first_format_ledger(command):
    command("init", "old", "--capabilities", "events/1")
    with sealbook.open("old") as ledger:
        first = ledger.append("s", 1, key="once")
        assert ledger.append("s", 1, tags=[], key="once").seq == first.seq
        following = ledger.events(follow=True, limit=1)
        assert [event.position for event in following] == [following.condition.after]


def take_seats(ledger):
    while len(list(seats := ledger.events(tags=["course:1"]))) < 12:
        try:
            ledger.append(str(threading.get_native_id()), None, tags=["course:1"], condition=seats.condition)
        except sealbook.Refused as refusal:
            assert refusal.code == "condition_failed"


def test_racing_processes_keep_a_limit(ledger):
    with multiprocessing.get_context("spawn").Pool(4) as pool:
        pool.map(take_seats, [ledger] * 4)
    assert len(list(ledger.events(tags=["course:1"]))) == 12


def test_a_consumer_catches_up_follows_and_handles_each_event_once(ledger):
    def handle(event):
        ledger.append_events([NewEvent("outbox", event.body)], consumer=ConsumerPosition("mailer", event.position))

    ledger.append_events([NewEvent("s", 1, "Enrolled"), NewEvent("s", 2, "Enrolled")])
    handle(first := next(ledger.events(types=["Enrolled"])))
    with pytest.raises(sealbook.Refused, match="mailer"):
        handle(first)
    later = threading.Timer(0.05, lambda: sealbook.open("run").append("s", 3, event_type="Enrolled"))
    later.start()
    for event in ledger.events(types=["Enrolled"], after=ledger.position_of("mailer"), follow=True, limit=2):
        handle(event)
    later.join()
    assert [event.body for event in ledger.events("outbox")] == [1, 2, 3]


def test_asyncio_reads_decides_and_loses_nothing_to_timeouts():
    async def main():
        async with await sealbook.aio.open("run", create=True) as ledger:
            following = ledger.events(tags=["x"], follow=True)
            for number in range(20):
                with pytest.raises(asyncio.TimeoutError):
                    await asyncio.wait_for(anext(following), number / 10_000)
                events = ledger.events(tags=["x"])
                assert len([event async for event in events]) == number
                await ledger.append("s", number, tags=["x"], condition=events.condition)
                assert (await anext(following)).body == number

    asyncio.run(main())
