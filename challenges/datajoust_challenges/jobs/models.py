import re
from datetime import timedelta
from typing import Any, ClassVar

from django.apps import apps
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from datajoust.scoring.matching import Capabilities, JobNeeds, lacks
from datajoust_challenges.jobs import policy


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    DONE = "done"  # the good ending of a job that gives no score
    REJECTED = "rejected"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    """A row that a worker claims, holds under a lease, and finishes exactly once."""

    task_name: ClassVar[str]
    max_attempts: ClassVar[int] = policy.MAX_ATTEMPTS
    failures_route: ClassVar[str] = "console"  # the page of its challenge that says why it failed

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    queue = models.CharField(max_length=64, default=policy.QUEUE)
    time_limit = models.PositiveIntegerField(null=True, blank=True)  # seconds for an attempt; empty is the site's own
    needs = models.TextField(blank=True, default="", db_default="")  # a `JobNeeds` as text; empty if any worker will do
    gpus = models.TextField(blank=True, default="", db_default="")  # the ids of its last attempt's, which commas join
    attempts = models.PositiveSmallIntegerField(default=0)
    in_background = models.BooleanField(default=False)  # Nobody is watching it, so it gives way to other jobs.
    worker = models.CharField(max_length=200, blank=True)  # the last to claim it
    lease = models.UUIDField(null=True, blank=True)
    # Running: when the lease runs out. Queued: when to send its message again. Finished: empty.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    # A retry waits until then, however many messages for it arrive sooner.
    not_before = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Tracebacks of failed attempts. They may quote hidden data, so participants never see them.
    log = models.TextField(blank=True)

    objects = models.Manager()

    class Meta:
        abstract = True

    @classmethod
    def retry_delay(cls, attempts: int) -> timedelta:
        return policy.retry_delay(attempts)

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def last_failure(self) -> str:
        """In one line, for organizers."""
        return re.sub(r"^Attempt \d+, .*? UTC: ", "", self.log.strip().rpartition("\n")[2])


class TeamJob(Job):
    """A job of which one team can queue many. Teams take turns, as `turns` describes."""

    team_path: ClassVar[str]  # for a query

    turn = models.PositiveBigIntegerField(db_default=0)

    class Meta:
        abstract = True


class OutgoingJob(Job):
    """Something to hand to another server, which may be slow, or down for days. No process that scores does it."""

    longest_delay: ClassVar[timedelta]  # between two attempts
    receiver_field: ClassVar[str]  # Jobs with the same value go to one server, one after another.

    queue = models.CharField(max_length=64, default=policy.OUTGOING)

    class Meta:
        abstract = True

    @classmethod
    def retry_delay(cls, attempts: int) -> timedelta:
        return policy.outgoing_delay(attempts, cls.longest_delay)

    @property
    def progress(self) -> dict[str, Any]:
        """The fields of a `records.outgoing.Outgoing`."""
        return {
            "id": self.pk,
            "state": self.state,
            "created_at": self.created_at,
            "attempts": self.attempts,
            "next_attempt_at": self.not_before if self.state == State.QUEUED and self.attempts else None,
            "failure": "" if self.state == State.DONE else self.last_failure,
        }


def job_types() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def chores_of(challenge: models.Model) -> list[models.QuerySet[Job]]:
    """Its jobs that belong to no board."""
    kinds: list[Any] = [kind for kind in job_types() if hasattr(kind, "challenge_id")]
    return [kind.objects.filter(challenge=challenge) for kind in kinds]


class Worker(models.Model):
    """One running `datajoust worker` or `serve`, as it last reported."""

    name = models.CharField(max_length=200, unique=True)
    pools = models.JSONField(default=dict)  # How many processes serve each set of queues, which commas join.
    capabilities = models.JSONField(default=dict)
    is_own = models.BooleanField(default=False, db_default=False)  # It asks the site for jobs, and gets no messages.
    # The only one that it works for, if any.
    challenge = models.ForeignKey("hosting.Challenge", models.CASCADE, null=True, blank=True, related_name="workers")
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def has(self) -> Capabilities:
        return Capabilities.model_validate(self.capabilities)

    @classmethod
    def alive(cls) -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen_at__gte=timezone.now() - policy.lease_length())

    @classmethod
    def serving(cls, queue: str, challenge_id: int = 0) -> list["Worker"]:
        """Those that work for every challenge, and any that are that challenge's own."""
        alive = cls.alive().filter(models.Q(challenge=None) | models.Q(challenge=challenge_id))
        return [one for one in alive if one.pool_of(queue)[1]]

    @classmethod
    def serves(cls, queue: str) -> bool:
        return bool(cls.serving(queue))

    @classmethod
    def doing_chores(cls, queue: str) -> list["Worker"]:
        """Those that take its jobs other than evaluations, which own workers never do."""
        only_chores = cls.serving(policy.CHORES) if queue in (policy.QUEUE, policy.LONG_QUEUE) else []
        return only_chores + [one for one in cls.serving(queue) if not one.is_own]

    @classmethod
    def why_unserved(cls, queue: str, needs: JobNeeds, challenge_id: int) -> str:
        """A sentence for teams and organizers. Empty where a live worker could take such a job, once it is free."""
        return cls.why_none_of(cls.serving(queue, challenge_id), needs)

    @staticmethod
    def why_none_of(workers: list["Worker"], needs: JobNeeds) -> str:
        shortfalls = []
        for worker in workers:
            if not (lacking := lacks(needs, worker.has)):
                return ""
            shortfalls.append(lacking)
        lacking = min(shortfalls, key=len, default=["a Docker engine"] if needs.engine else [])
        return f"No worker{' with ' * bool(lacking)}{' and '.join(lacking)} is running for this track now."

    def pool_of(self, queue: str) -> tuple[list[str], int]:
        """The queues that share processes with this one, and how many those are."""
        pools = ((queues.split(","), processes) for queues, processes in self.pools.items())
        return next((pool for pool in pools if queue in pool[0]), ([], 0))
