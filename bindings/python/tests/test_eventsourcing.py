"""The test cases that `eventsourcing` ships, unchanged, and what they leave out."""

import os
import random
import subprocess
import sys
from unittest import mock
from uuid import uuid4

import pytest
from eventsourcing import persistence, popo
from eventsourcing.dcb import tests as dcb_cases
from eventsourcing.tests import application as application_cases
from eventsourcing.tests import persistence as recorder_cases
from eventsourcing.tests import projection as projection_cases
from eventsourcing.utils import Environment

import sealbook
import sealbook.eventsourcing as module

SETTINGS = {"PERSISTENCE_MODULE": "sealbook.eventsourcing", "SEALBOOK_LEDGER": "run"}


@pytest.fixture(autouse=True)
def settings(in_scratch_directory):
    with mock.patch.dict(os.environ, SETTINGS):
        yield
    if os.path.exists("run"):
        assert sealbook.open("run").ops.verify()


def factory(name="Tested"):
    return persistence.InfrastructureFactory.construct(Environment(name, SETTINGS))


class TestAggregateRecorder(recorder_cases.AggregateRecorderTestCase):
    def create_recorder(self):
        return factory().aggregate_recorder()


class TestApplicationRecorder(recorder_cases.ApplicationRecorderTestCase):
    test_insert_subscribe = recorder_cases.ApplicationRecorderTestCase.optional_test_insert_subscribe

    def create_recorder(self):
        return factory().application_recorder()


class TestTextIdsFromVersionZero(TestApplicationRecorder):
    INITIAL_VERSION = 0

    def new_originator_id(self):
        return f"dog/{uuid4()}"


class TestTrackingRecorder(recorder_cases.TrackingRecorderTestCase):
    def create_recorder(self):
        return factory().tracking_recorder()


class TestProcessRecorder(recorder_cases.ProcessRecorderTestCase):
    def create_recorder(self):
        return factory().process_recorder()


class TestNonInterleaving(recorder_cases.NonInterleavingNotificationIDsBaseCase):
    def create_recorder(self):
        return factory().application_recorder()


class CountersView(module.TrackingRecorder, projection_cases.EventCountersView):
    def get_created_event_counter(self):
        return self.ledger.version("created")

    def get_subsequent_event_counter(self):
        return self.ledger.version("subsequent")

    def incr_created_event_counter(self, tracking):
        self.insert_tracking(tracking, [sealbook.NewEvent("created", None)])

    def incr_subsequent_event_counter(self, tracking):
        self.insert_tracking(tracking, [sealbook.NewEvent("subsequent", None)])


class TestFactory(recorder_cases.InfrastructureFactoryTestCase):
    def setUp(self):
        self.env = Environment("Tested", SETTINGS)
        super().setUp()

    def expected_factory_class(self):
        return module.Factory

    def expected_aggregate_recorder_class(self):
        return module.AggregateRecorder

    def expected_application_recorder_class(self):
        return module.ApplicationRecorder

    def expected_tracking_recorder_class(self):
        return module.TrackingRecorder

    def tracking_recorder_subclass(self):
        return CountersView

    def expected_process_recorder_class(self):
        return module.ProcessRecorder


class TestDCBRecorder(dcb_cases.DCBRecorderTestCase):
    def test_append_read(self):
        self._test_append_read(factory().dcb_recorder())

    def test_append_subscribe(self):
        self._test_append_subscribe(factory().dcb_recorder())


class TestExampleApplication(application_cases.ExampleApplicationTestCase):
    expected_factory_topic = "sealbook.eventsourcing:Factory"


class TestApplication(application_cases.ApplicationTestCase):
    pass


class TestView(projection_cases.EventCountersViewTestCase):
    def construct_event_counters_view(self):
        return factory().tracking_recorder(CountersView)


class TestAggregateProjection(projection_cases.AggregateEventCountersProjectionTestCase):
    view_class = CountersView


class TestDecisionProjection(projection_cases.TaggedDecisionCountersProjectionTestCase):
    view_class = CountersView
    env = {"MAPPER_TOPIC": "eventsourcing.dcb.msgpack:MessagePackMapper"}  # noqa: RUF012


class TestEventSourcedProjection(projection_cases.EventSourcedProjectionTestCase):
    pass


def outcome_of(call, *arguments, **named):
    try:
        return list(call(*arguments, **named))
    except persistence.IntegrityError:
        return "conflict"


def test_versions_with_gaps_and_out_of_order_behave_as_in_the_librarys_own_recorder():
    draw = random.Random(1)
    ours, theirs = factory().application_recorder(), popo.POPOApplicationRecorder()
    second, other = factory().application_recorder(), factory("Other").application_recorder()
    ids = [uuid4(), "text", "/text"]
    for step in range(200):
        versions = [draw.choice([step, step, draw.randrange(step + 1)]) for _ in range(draw.randint(1, 2))]
        state = draw.choice([b' {"a": 1.0}\n', b"\xff", b""])
        events = [persistence.StoredEvent(draw.choice(ids), version, draw.choice("AB"), state) for version in versions]
        assert outcome_of(draw.choice([ours, second]).insert_events, events) == outcome_of(theirs.insert_events, events)
        other.insert_events([persistence.StoredEvent(ids[0], step, "A", b"1")])

        gt, lte, limit = (draw.choice([None, draw.randrange(most)]) for most in [step + 2, step + 2, 5])
        wanted, desc = draw.choice(ids), draw.random() < 0.5
        # It keeps them in the order of their arrival, where the library's SQL modules sort them.
        stored = sorted(theirs.select_events(wanted, gt=gt, lte=lte), key=lambda e: e.originator_version, reverse=desc)
        assert ours.select_events(wanted, gt=gt, lte=lte, desc=desc, limit=limit) == stored[:limit]
        selection = {"start": gt, "limit": 7, "stop": lte, "topics": draw.choice([[], ["A"]])}
        assert ours.select_notifications(**selection) == list(theirs.select_notifications(**selection))


BANK = """
from decimal import Decimal
from uuid import UUID
import sys
from eventsourcing.persistence import IntegrityError
from eventsourcing.tests.application import BankAccounts

bank, credited = BankAccounts(), 0
while credited < 20:
    try:
        bank.credit_account(UUID(sys.argv[1]), Decimal(1))
        credited += 1
    except IntegrityError:
        pass
"""


def test_processes_share_an_application_whose_history_people_can_read(command):
    bank = application_cases.BankAccounts()
    account = bank.open_account("Example", "account@example.com")
    workers = [subprocess.Popen([sys.executable, "-c", BANK, str(account)]) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    assert (bank.get_balance(account), bank.recorder.max_notification_id()) == (60, 61)
    assert command("events", "run", "--tag", "version:1")["body"]["full_name"] == "Example"


def test_what_goes_wrong_is_told_in_the_librarys_terms(command):
    with pytest.raises(OSError, match="TESTED_SEALBOOK_LEDGER or SEALBOOK_LEDGER"):
        module.Factory(Environment("Tested"))
    command("init", "run", "--capabilities", "events/1")
    recorder = factory().aggregate_recorder()
    with pytest.raises(persistence.OperationalError, match="--enable events/2"):
        recorder.insert_events([persistence.StoredEvent("id", 1, "A", b"")])
    with pytest.raises(persistence.ProgrammingError, match="module's own"):
        factory().dcb_recorder().append([dcb_cases.DCBEvent("A", b"", ["eventsourcing:Tested.events"])])
    with pytest.raises(TypeError, match="must derive"):
        factory().tracking_recorder(popo.POPOTrackingRecorder)
