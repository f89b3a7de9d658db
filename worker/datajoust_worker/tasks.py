"""A Celery task for each kind of job. Each goes through the loop."""

from contextlib import nullcontext
from typing import Any

from django.db import close_old_connections

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.jobs.models import Job, State, job_types
from datajoust_worker import loop
from datajoust_worker.app import app
from datajoust_worker.database import Database
from datajoust_worker.machine import this_host


def work_on(job_type: type[Job], job_id: int, queue: str = "") -> None:
    def perform(_: object, lease: loop.Lease) -> None:
        if lease.order:
            loop.evaluate(source, lease, this_host(lease.token))
        else:
            with nullcontext() if policy.is_for_generation(queue) else loop.seeing_only(source.held.gpus):
                HANDLERS[job_type](source.held)

    loop.work(source := Database(job_type, job_id, queue), perform)


def _register(job_type: type[Job]) -> None:
    def receive(task: Any, job_id: int) -> None:
        close_old_connections()
        if (queue := task.request.delivery_info["routing_key"]) == policy.LONG_QUEUE:
            loop.volunteer_for_oom_killer()
        work_on(job_type, job_id, queue)

    app.task(receive, name=job_type.task_name, bind=True, ignore_result=True)


for _job_type in job_types():
    _register(_job_type)


def run_queued_here() -> None:
    """Do every queued job in this process, and those they give rise to. Generators are left to their own workers."""
    tried: set[tuple[type[Job], int]] = set()
    while waiting := [job for job in _queued() if job not in tried]:
        for job in waiting:
            work_on(*job)
        tried.update(waiting)


def _queued() -> list[tuple[type[Job], int]]:
    found: list[tuple[type[Job], int]] = []
    for job_type in job_types():
        jobs = job_type.objects.filter(state=State.QUEUED).exclude(queue__startswith=policy.generation_queue(""))
        found += [(job_type, job_id) for job_id in jobs.order_by("pk").values_list("pk", flat=True)]
    return found
