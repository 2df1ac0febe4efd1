"""Under load and faults, every acknowledged commit appears once, in an order that agrees with real time."""

import contextlib
import itertools
import json
import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from proxy import proxy_to

# All processes on one machine share the monotonic clock.
CLIENT = """
import itertools, json, sys, time, sealbook

url, name = sys.argv[1:]
ledger = sealbook.open(url)
for number in itertools.count():
    body, asked = f"{name}/{number}", time.monotonic()
    try:
        receipt = ledger.append("s", body)
        told = {"seq": receipt.seq, "digest": receipt.digest}
    except sealbook.Error as error:
        told = {"code": error.code, "message": str(error)}
    print(json.dumps({"body": body, "asked": asked, "told": time.monotonic(), **told}), flush=True)
"""


def meddler(seed, counts):
    """Drops, delays and repeats requests and replies."""
    dice = random.Random(seed)

    def repeat_late(forward):
        with contextlib.suppress(OSError):
            forward()

    def meddle(_, forward):
        [fault] = dice.choices([None, "drop request", "drop reply", "delay", "repeat", "repeat late"], [40, *[1] * 5])
        counts[fault] = counts.get(fault, 0) + 1
        if fault == "drop request":
            return None
        if fault == "delay":
            time.sleep(dice.random() / 5)
        if fault == "repeat":
            forward()
        if fault == "repeat late":
            threading.Timer(dice.random() / 2, repeat_late, [forward]).start()
        reply = forward()
        return None if fault == "drop reply" else reply

    return meddle


class Clients:
    def __init__(self, directory):
        self.directory, self.names, self.running = directory, itertools.count(), []

    def start(self, url):
        name = f"client{next(self.names)}"
        with (self.directory / f"{name}.told").open("w") as told:
            self.running.append(subprocess.Popen([sys.executable, "-c", CLIENT, url, name], stdout=told))

    def kill(self):
        client = self.running.pop(0)
        client.kill()
        assert client.wait() == -signal.SIGKILL

    def told(self):
        texts = [path.read_text() for path in self.directory.glob("*.told")]
        return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]

    def wait_for_more(self, commits):
        acknowledged = lambda: sum("seq" in one for one in self.told())
        goal, deadline = acknowledged() + commits, time.monotonic() + 120
        while acknowledged() < goal:
            assert time.monotonic() < deadline, "the writers make no progress"
            time.sleep(0.1)

    @contextlib.contextmanager
    def pausing(self, process):
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)


@pytest.fixture
def clients(tmp_path):
    clients = Clients(tmp_path)
    yield clients
    for client in clients.running:
        client.kill()


def faults_in(told, logged):
    stored = {}
    for entry in logged:
        body = entry["records"][0]["data"]["body"]
        if body in stored:
            yield f"{body} is there twice"
        stored[body] = entry["seq"], entry["digest"]
    for one in told:
        if "seq" in one and stored.get(one["body"]) != (one["seq"], one["digest"]):
            yield f"{one['body']} is not where its receipt says"
        if one.get("code") not in [None, "outcome_unknown"] and one["body"] in stored:
            yield f"{one['body']} is there, though it failed with {one['code']}"
    latest_start = 0
    for one in sorted((one for one in told if "seq" in one), key=lambda one: one["seq"]):
        if one["told"] < latest_start:
            yield f"{one['body']} comes after a commit that began once it was acknowledged"
        latest_start = max(latest_start, one["asked"])


def check(sealbook, url, clients, counts):
    while clients.running:
        clients.kill()
    told = clients.told()
    logged = [json.loads(line) for line in sealbook(f"log {url} --stream s --unconfirmed --json").splitlines()]
    assert list(faults_in(told, logged)) == []
    assert len(counts) == 6, counts
    sealbook(f"verify {url}")
    assert sealbook.json(f"status {url}")["origin"] == "example.com/run"


def test_the_checker_finds_each_kind_of_fault():
    def entry(seq, body):
        return {"seq": seq, "digest": "d", "records": [{"data": {"body": body}}]}

    first = {"body": "a", "seq": 1, "digest": "d", "asked": 1, "told": 2}
    second = {"body": "b", "seq": 2, "digest": "d", "asked": 3, "told": 4}
    log = [entry(1, "a"), entry(2, "b")]
    assert not list(faults_in([first, second], log))
    assert list(faults_in([first, second], log[:1]))
    assert list(faults_in([first], [*log, entry(3, "b")]))
    assert list(faults_in([first | {"asked": 5, "told": 6}, second], log))
    assert list(faults_in([{"body": "a", "code": "io"}], log))


def test_through_a_server(sealbook, clients):
    server, counts = sealbook.serve("run"), {}
    with proxy_to(server.port) as proxy:
        proxy.meddle = meddler(1, counts)
        for _ in range(4):
            clients.start(proxy.url)
        for stop in [signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]:
            clients.wait_for_more(60)
            with clients.pausing(clients.running[-1]):
                server.send_signal(stop)
                server.wait()
                server = sealbook.serve("run", server.port)
                clients.wait_for_more(60)
            clients.kill()
            clients.start(proxy.url)
        clients.wait_for_more(60)
        check(sealbook, server.url, clients, counts)


def test_in_a_bucket_with_writers_of_its_own_and_a_server_in_front(sealbook, clients, s3_url, proxy):
    sealbook(f"move run {s3_url}")
    counts = {}
    proxy.meddle = meddler(2, counts)
    server = sealbook.serve(s3_url)
    for url in [s3_url, server.url, s3_url, server.url]:
        clients.start(url)
    for _ in range(2):
        # Whoever is paused wakes with an old state, and perhaps with a commit half sent.
        for paused in [clients.running[0], server]:
            clients.wait_for_more(15)
            with clients.pausing(paused):
                clients.wait_for_more(15)
        server.kill()
        server.wait()
        server = sealbook.serve(s3_url, server.port)
        for url in [s3_url, server.url]:
            clients.kill()
            clients.start(url)
    clients.wait_for_more(30)
    check(sealbook, s3_url, clients, counts)
