"""Every acknowledged submission ends with one score, the right one, and is charged once, whatever breaks."""

import os
import random
import time
from contextlib import ExitStack

import pytest

from datajoust_challenges.jobs.policy import MAX_ATTEMPTS
from tests.end_to_end.faults.faults import DEATHS, FAULTS, REFUSE_UPLOADS
from tests.end_to_end.faults.night import WORKERS, Night
from tests.end_to_end.faults.own_workers import OWN_FAULTS, OwnNight
from tests.support import require_program
from tests.support.deployments import wait_for
from tests.support.services import OwnServices

pytestmark = pytest.mark.thorough
SEED = int(os.environ.get("TEST_SEED", 1))
AHEAD = 7  # entries before each strike: enough to fill the workers, what they reserve, and the broker


@pytest.fixture
def own_services():
    for program in ("weed", "redis-server"):
        require_program(program)
    with OwnServices() as services:
        yield services


def strikes(rng, faults, *sizes):
    """Every fault once for each size, in random groups of that size."""
    for size in sizes:
        shuffled = rng.sample(faults, len(faults))
        yield from (sorted(shuffled[n : n + size], key=faults.index) for n in range(0, len(faults), size))


def strike(night, faults, count):
    """Send `count` entries around these faults. Print a row of figures, and return its seconds."""
    entries = night.new_entries(count)
    night.gate.touch()
    list(night.senders.map(night.send, entries[:AHEAD]))
    night.held = wait_for(lambda: len(held := night.running()) == WORKERS and held)
    night.victims = night.rng.sample(night.workers, WORKERS)
    in_flight = [night.senders.submit(night.send, entry) for entry in entries[AHEAD:-1]]
    time.sleep(night.rng.uniform(0, 0.1))
    start = time.monotonic()
    with ExitStack() as broken:
        for fault in faults:
            broken.enter_context(fault(night))
        in_flight.append(night.senders.submit(night.send, entries[-1]))
        night.gate.unlink()
    for sending in in_flight:
        sending.result()
    night.settle(but=night.fatal.id)
    seconds, repeats = time.monotonic() - start, sum(entry.tries - 1 for entry in entries)
    assert repeats or not REFUSE_UPLOADS.intersection(faults)
    query = "SELECT sum(attempts - 1) FROM submissions_evaluation WHERE submission_id = ANY(%s)"
    [(lost,)] = night.ask(query, [entry.id for entry in entries])
    names = ", ".join(fault.__name__.replace("_", " ") for fault in faults)
    print(f"| {names} | {count} | {repeats} | {lost} | {seconds:.0f} s |", flush=True)
    return seconds


@pytest.mark.parametrize(
    ("count", "lease", "sizes"),
    [pytest.param(52, 5, [2], id="short"), pytest.param(200, 30, [1, 2], id="full", marks=pytest.mark.slow)],
)
def test_nothing_is_lost(own_services, tmp_path, count, lease, sizes):
    live_through(Night(own_services, tmp_path, random.Random(SEED), lease), FAULTS, count, sizes)


@pytest.mark.slow
def test_nothing_is_lost_with_own_workers(own_services, tmp_path):
    live_through(OwnNight(own_services, tmp_path, random.Random(SEED), 10), OWN_FAULTS, 200, [1, 2])


def live_through(night, every_fault, count, sizes):
    plan, lease = list(strikes(night.rng, every_fault, *sizes)), night.lease
    try:
        night.begin()
        print(f"\nSeed {SEED}, a lease of {lease} s\n")
        print("| Fault | Entries | Uploads repeated | Attempts lost | All scored after |\n|---|---|---|---|---|")
        for number, faults in enumerate(plan):
            seconds = strike(night, faults, len(range(number, count - WORKERS, len(plan))))
            if lease == 30 and DEATHS.issuperset(faults):
                assert seconds < 60
        night.settle()

        # Every worker is at work again, so a thawed one has by now tried to record the job that it lost.
        night.gate.touch()
        list(night.senders.map(night.send, night.new_entries(WORKERS)))
        wait_for(lambda: len(night.running()) == WORKERS, seconds=90 + lease)
        night.gate.unlink()
        night.settle()
        assert night.thawed
        for job, before in night.thawed:
            assert [score for score in night.scores() if score[1] == job] == before

        query = "SELECT state, attempts, finished_at FROM submissions_evaluation WHERE submission_id = %s"
        [(state, attempts, given_up_at)] = night.ask(query, night.fatal.id)
        assert (state, attempts) == ("failed", MAX_ATTEMPTS)
        query = "SELECT count(*) FROM submissions_evaluation WHERE submission_id > %s AND finished_at < %s"
        [(meanwhile,)] = night.ask(query, night.fatal.id, given_up_at)
        assert meanwhile > 0
        night.check()
        print(f"\n{len(night.entries)} entries have one right score and one charge each.")
        print(f"The fatal entry was given up after {attempts} attempts, while {meanwhile} later ones were scored.")
    finally:
        night.end()
