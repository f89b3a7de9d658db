"""One team's many submissions, or a rescoring, hold up no other team's first."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from datajoust.scoring.matching import Capabilities, JobNeeds
from datajoust_challenges.jobs import dispatch, policy, sweeper, workers
from datajoust_challenges.jobs.claims import claim_next
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.submissions.models import BaselineRun, Evaluation
from datajoust_challenges.submissions.sources import EntrySource
from datajoust_worker import tasks
from tests.support.site import ago, change


def woken(queue="scoring"):
    claimed = claim_next(Evaluation, queue, lambda _: Capabilities())
    return claimed and claimed[0]


def team_of(lease):
    return Evaluation.objects.get(pk=lease.job_id).submission.team.name


def served(count, queue="scoring"):
    """The teams whose jobs one worker does next."""
    return [team_of(lease) for lease in (woken(queue) for _ in range(count)) if lease.finish("scored")]


@pytest.fixture(params=["scoring", "containers"])
def queue(request, monkeypatch):
    made = EntrySource.evaluation
    monkeypatch.setattr(EntrySource, "evaluation", lambda source, sent: made(source, sent, queue=request.param))
    return request.param


def test_a_job_that_no_worker_can_take_is_ahead_of_nobody(submit):
    change(submit("ada"), needs=JobNeeds(memory_mb=900).as_text())
    later = submit("bob")
    workers.report_alive("small", {"scoring": 1}, Capabilities(memory_mb=100))
    assert later.place_in_queue() == 1
    workers.report_alive("large", {"scoring": 1}, Capabilities(memory_mb=1000))
    assert later.place_in_queue() == 2


def test_a_first_submission_is_next_after_another_teams_many(submit, queue):
    flood = [submit("ada") for _ in range(12)]
    served(3, queue)
    running = woken(queue)
    firsts = [submit("bob"), submit("cy")]
    second = submit("bob")
    assert [one.place_in_queue() for one in (*firsts, flood[4], second, flood[-1])] == [1, 2, 3, 4, 11]
    running.finish("scored")
    assert served(6, queue) == ["bob", "cy", "ada", "bob", "ada", "ada"]


def test_teams_that_send_one_after_another_starve_nobody(submit):
    for name in ("ada", "ada", "ada", "bob", "cy"):
        submit(name)
    order = []
    for _ in range(9):
        order += served(1)
        if order[-1] != "ada":
            submit(order[-1])
    assert order == ["ada", "bob", "cy"] * 3


def test_neither_an_emptied_queue_nor_what_was_cancelled_is_held_against_a_team(submit):
    for _ in range(4):
        submit("ada")
    served(4)
    submit("bob"), submit("bob")
    dispatch.cancel(Evaluation.objects.filter(pk__in=[submit("ada").pk for _ in range(3)]), forget_start=True)
    submit("ada")
    assert served(3) == ["bob", "ada", "bob"]


def test_places_are_the_order_in_which_jobs_start(submit):
    rng = random.Random(1)
    for _ in range(30):
        one = submit(rng.choice(["ada", "ada", "ada", "bob", "cy"]))
        if rng.random() < 0.3:
            served(1)
        elif rng.random() < 0.2:
            change(one, in_background=True)
    places = {one.place_in_queue(): one.pk for one in Evaluation.objects.filter(state="queued")}
    assert len(places) > 10
    assert [woken().job_id for _ in places] == [places[place + 1] for place in range(len(places))]


def test_a_retry_that_must_wait_holds_nobody_up(submit):
    change(submit("ada"), not_before=ago(seconds=-60))
    assert submit("bob").place_in_queue() == 1
    assert (served(1), woken()) == (["bob"], None)


def test_a_message_for_a_rescoring_starts_what_someone_waits_for_under_that_jobs_time_limit(submit, monkeypatch):
    rescored, elsewhere = change(submit("ada"), in_background=True, time_limit=5), change(submit("cy"), queue="gpu")
    live, alarms = change(submit("bob"), time_limit=700), []
    monkeypatch.setattr(signal, "alarm", alarms.append)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(tasks, "close_old_connections", lambda: None)  # It would end the test's transaction.
    tasks.app.tasks[Evaluation.task_name].apply([rescored.pk], routing_key="scoring", throw=True)
    assert [change(one).state for one in (rescored, elsewhere, live)] == ["queued", "queued", "scored"]
    assert alarms == [700, 0]


def test_other_background_work_waits_for_a_submission(submit, sent, monkeypatch):
    monkeypatch.setenv(policy.WORKER_NAME_VARIABLE, "here")
    workers.report_alive("here", {"scoring": 2})
    BaselineRun.objects.update(in_background=True, due_at=ago(seconds=1))
    run = BaselineRun.objects.first()
    submit("ada")
    sweeper.sweep()
    assert (sent, Lease.claim(BaselineRun, run.pk)) == ([], None)
    woken()
    sweeper.sweep()
    assert (run.task_name, run.pk) in sent
    assert Lease.claim(BaselineRun, run.pk)


def test_after_losing_every_message_each_sweep_wakes_workers_for_the_next_jobs(submit, sent, monkeypatch):
    monkeypatch.setattr(sweeper, "BATCH", 2)
    for name in ("ada", "ada", "ada", "ada", "bob", "cy"):
        change(submit(name), due_at=ago(seconds=1))
    for expected in (["ada", "bob"], ["cy", "ada"], ["ada", "ada"]):
        sent.clear()
        sweeper.sweep()
        assert served(len(sent)) == expected


@pytest.mark.django_db(transaction=True)
def test_workers_woken_at_once_each_get_a_job(submit):
    jobs, start = {submit("ada").pk for _ in range(6)}, threading.Barrier(6)

    def claim(_):
        start.wait()
        try:
            return woken().job_id
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(claim, range(6))) == jobs
