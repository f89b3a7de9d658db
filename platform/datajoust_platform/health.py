"""What load balancers and monitors ask. Metrics come from the database, so any process answers for the whole site."""

import logging
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from celery import current_app
from django.conf import settings
from django.db.models import Count, Min, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from datajoust_challenges.base.blobs import store
from datajoust_challenges.base.web import View, middleware
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import UNFINISHED, State, Worker, job_types
from datajoust_challenges.submissions.models import Evaluation

logger = logging.getLogger(__name__)
OK = "ok"
LEAST_FREE_BYTES = 64 * 2**20
RECENT = 1000  # finished evaluations, over which times are given
QUANTILES = (0.5, 0.95, 1.0)
Samples = dict[tuple[str, ...], float]


def unfinished_jobs() -> list[dict[str, Any]]:
    """Counted in groups. Either condition says the same, and each kind of job has an index for one."""
    return [
        dict(row)
        for kind in job_types()
        for row in kind.objects.filter(state__in=UNFINISHED, due_at__isnull=False)
        .values("queue", "state", "in_background", "attempts")
        .annotate(count=Count("pk"), ready_at=Min("not_before"))
        .order_by()
    ]


def _gauge(name: str, meaning: str, labels: list[str], samples: Samples) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"datajoust_{name}", meaning, labels=labels)
    for values, value in sorted(samples.items()):
        family.add_metric(values, value)
    return family


def _queues() -> Iterator[GaugeMetricFamily]:
    rows, now, processes = unfinished_jobs(), timezone.now(), Counter[str]()
    for worker in Worker.alive().filter(challenge=None):
        for shared, count in worker.pools.items():
            processes.update(dict.fromkeys(shared.split(","), count))
    queues = {policy.QUEUE, *processes, *(row["queue"] for row in rows)}
    depth: Samples = {(queue, priority): 0 for queue in queues for priority in ("normal", "background")}
    running: Samples = {(queue,): 0 for queue in queues}
    oldest, retried = dict(depth), dict(running)
    for row in rows:
        queue, key = (row["queue"],), (row["queue"], "background" if row["in_background"] else "normal")
        if row["state"] == State.QUEUED:
            depth[key] += row["count"]
            oldest[key] = max(oldest[key], (now - row["ready_at"]).total_seconds())
        else:
            running[queue] += row["count"]
        if row["attempts"] > (row["state"] == State.RUNNING):
            retried[queue] += row["count"]
    yield _gauge("queue_depth", "Jobs that wait.", ["queue", "priority"], depth)
    yield _gauge("oldest_wait_seconds", "The longest that a job has been ready to run.", ["queue", "priority"], oldest)
    yield _gauge("jobs_running", "Jobs that a worker holds.", ["queue"], running)
    yield _gauge("jobs_retrying", "Unfinished jobs of which an attempt has failed.", ["queue"], retried)
    serving: Samples = {(queue,): processes[queue] for queue in queues - {policy.OUTGOING}}
    yield _gauge("worker_processes", "Live processes that serve the queue.", ["queue"], serving)


def _times() -> Iterator[GaugeMetricFamily]:
    scoring, waiting = defaultdict(list), defaultdict(list)
    recent = Evaluation.objects.filter(due_at=None).order_by("-pk")[:RECENT]  # By state, SQLite would sort them all.
    for row in recent.values("state", "queue", "in_background", "created_at", "started_at", "finished_at"):
        if row["state"] == State.SCORED and row["started_at"] and row["finished_at"]:
            scoring[row["queue"]].append((row["finished_at"] - row["started_at"]).total_seconds())
            if not row["in_background"]:
                waiting[row["queue"]].append((row["started_at"] - row["created_at"]).total_seconds())
    for name, meaning, times in (("scoring", "Time to score", scoring), ("wait", "Time before scoring", waiting)):
        samples: Samples = {(queue, str(at)): np.quantile(times[queue], at) for queue in times for at in QUANTILES}
        yield _gauge(
            f"{name}_seconds", f"{meaning}, over the newest {RECENT} finished.", ["queue", "quantile"], samples
        )


class SiteCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _queues()
        yield from _times()
        failed: Samples = {(kind.__name__,): kind.objects.filter(state=State.FAILED).count() for kind in job_types()}
        yield _gauge("jobs_failed", "Jobs that were given up, and not retried since.", ["kind"], failed)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        return HttpResponse("This needs DATAJOUST_METRICS_TOKEN, as a bearer token.\n", "text/plain", status=403)
    return HttpResponse(generate_latest(SiteCollector()), CONTENT_TYPE_PLAIN_0_0_4)


def _database() -> str:
    Evaluation.objects.exists()
    return OK


def _file_store() -> str:
    store.probe()
    return OK


def _broker() -> str:
    with current_app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
    return OK


def _disk() -> str:
    free = min(shutil.disk_usage(folder).free for folder in (settings.HOME, tempfile.gettempdir()))
    return OK if free >= LEAST_FREE_BYTES else "is full"


def _workers() -> str:
    """An own worker counts only for evaluations, and an organizer's only for that challenge's."""
    for_the_site, unserved = {policy.QUEUE}, set[str]()
    for kind in job_types():
        waiting = kind.objects.filter(state=State.QUEUED, due_at__isnull=False).order_by()
        if kind is Evaluation:
            wanted = cast("QuerySet[Evaluation]", waiting).values_list("queue", "version__track__challenge").distinct()
            unserved.update(queue for queue, challenge_id in wanted if not Worker.serving(queue, challenge_id))
        else:
            for_the_site.update(waiting.values_list("queue", flat=True).distinct())
    unserved.update(queue for queue in for_the_site - {policy.OUTGOING} if not Worker.doing_chores(queue))
    return f"none serves {', '.join(sorted(unserved))}" if unserved else OK


def _finding(name: str, probe: Callable[[], str]) -> str:
    """The reason goes to the log alone, since it may name hosts."""
    try:
        return probe()
    except Exception as error:
        logger.warning("The %s does not answer: %s", name, error)
        return "does not answer"


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 once the site can take a submission. That needs no broker and no worker: scoring can wait."""
    for name, probe in {"database": _database, "file store": _file_store}.items():
        if (finding := _finding(name, probe)) != OK:
            return HttpResponse(f"The {name} {finding}.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    """200 if a submission would also be scored."""
    probes = {"database": _database, "file store": _file_store, "broker": _broker, "disk": _disk}
    found = {name: _finding(name, probe) for name, probe in probes.items()}
    if found["database"] == OK:  # Workers report there.
        found["workers"] = _finding("database", _workers)
    down = [name for name, finding in found.items() if finding != OK]
    return JsonResponse({"down": down, "checks": found}, status=503 if down else 200)


PROBES: dict[str, View] = {view.__name__: never_cache(view) for view in (healthz, readyz, metrics)}


@middleware
def answer_probes(request: HttpRequest, view: View) -> HttpResponse:
    """Ahead of the checks of host and scheme, since monitors call each server by its own address, without TLS."""
    return PROBES.get(request.path_info.removeprefix("/"), view)(request)
