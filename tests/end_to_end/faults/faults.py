"""Ways to break a site. Each is entered while every worker holds a job and more wait, and mends on leaving.

Each checks that it really struck, since a site that was never hurt proves nothing.
"""

import os
import signal
import time
from contextlib import contextmanager

import redis
from celery import Celery

from tests.support.deployments import wait_for


def _await_second_attempt(night, job):
    wait_for(lambda: night.state(job)[0] == "scored", seconds=90 + 4 * night.lease)
    assert night.state(job)[1] > 1


@contextmanager
def flush_redis(night):
    with redis.Redis.from_url(night.broker) as client:
        assert client.llen("scoring") > 0
        client.flushall()
    yield


@contextmanager
def double_messages(night):
    """Twice more for every job: waiting, running and long finished."""
    with Celery(broker=night.broker, set_as_current=False, fixups=[]) as app, app.connection_for_write() as broker:
        for (job,) in 2 * night.ask("SELECT id FROM submissions_evaluation"):
            app.send_task("datajoust.evaluate", [job], queue="scoring", connection=broker, ignore_result=True)
    yield


@contextmanager
def freeze_worker(night):
    job = night.job_of(worker := night.victims.pop())
    os.killpg(worker.process.pid, signal.SIGSTOP)
    yield
    _await_second_attempt(night, job)
    before = [score for score in night.scores() if score[1] == job]
    os.killpg(worker.process.pid, signal.SIGCONT)
    time.sleep(2)  # Or the next strike shuts the gate on its lost job, and it never takes another.
    night.thawed.append((job, before))


@contextmanager
def kill_scoring_process(night):
    job = night.job_of(worker := night.victims.pop())
    for process in night.scoring_processes(worker):
        process.kill()
    yield
    _await_second_attempt(night, job)


@contextmanager
def kill_worker(night):
    job = night.job_of(worker := night.victims.pop())
    worker.kill()
    night.workers[night.workers.index(worker)] = night.start_worker()
    yield
    _await_second_attempt(night, job)


@contextmanager
def kill_web_server(night):
    processes = night.web.family()
    assert len(processes) > 1
    for process in processes:
        process.kill()
    yield


@contextmanager
def _down(night, service, leases):
    night.services.run("kill", service)
    until = time.monotonic() + leases * night.lease
    yield
    time.sleep(max(0, until - time.monotonic()))
    night.services.run("resume", service)


def restart_redis(night):
    return _down(night, "redis", 0.3)


def stop_store(night):
    return _down(night, "s3", 2)  # longer than all of a job's attempts


def restart_postgres(night):
    return _down(night, "postgres", 1.2)  # so that every lease runs out meanwhile


# Faults that strike together are entered in this order, so that none needs what an earlier one has broken.
FAULTS = [
    flush_redis,
    double_messages,
    freeze_worker,
    kill_scoring_process,
    kill_worker,
    kill_web_server,
    restart_redis,
    stop_store,
    restart_postgres,
]
DEATHS = {freeze_worker, kill_scoring_process, kill_worker}
REFUSE_UPLOADS = {stop_store, restart_postgres}
