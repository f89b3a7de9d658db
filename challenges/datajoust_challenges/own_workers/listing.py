"""What organizers and the operator are told of workers."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.utils import timezone

from datajoust.client.records import WorkerInfo, WorkerTokenInfo
from datajoust.core.errors import counted, listed
from datajoust.scoring.matching import Capabilities
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import State, Worker
from datajoust_challenges.own_workers.models import WorkerToken
from datajoust_challenges.submissions.models import Evaluation


def own_workers(challenge: Challenge | None) -> list[WorkerTokenInfo]:
    """That challenge's, or else the site-wide ones."""
    running, found = _described(Worker.objects.filter(is_own=True, challenge=challenge), challenge), []
    for token in WorkerToken.valid(challenge):
        workers = [one for name, one in running.items() if name.endswith(token.suffix)]
        seen_at = max(filter(None, [token.stopped_at, *(one.seen_at for one in workers)]), default=None)
        found.append(WorkerTokenInfo(name=token.name, created_at=token.created_at, seen_at=seen_at, workers=workers))
    return found


def workers_of_the_site(challenge: Challenge) -> list[WorkerInfo]:
    """Those that serve every challenge."""
    workers = _described(Worker.alive().filter(challenge=None), challenge)
    return [one.model_copy(update={"instance": name.partition("#")[0]}) for name, one in workers.items()]


def _described(workers: Iterable[Worker], challenge: Challenge | None) -> dict[str, WorkerInfo]:
    """A worker that is busy with another challenge is shown as busy, and no more."""
    jobs, since = defaultdict(list), timezone.now() - policy.lease_length()
    running = Evaluation.objects.filter(state=State.RUNNING).order_by("pk")
    for name, *job in running.values_list("worker", "submission", "version__track__challenge"):
        jobs[name].append(job)
    return {
        worker.name: WorkerInfo(
            instance=worker.name.partition("@")[2].partition("#")[0],
            state="lost" if worker.seen_at < since else "busy" if jobs[worker.name] else "idle",
            submissions=[number for number, owner in jobs[worker.name] if challenge is None or owner == challenge.pk],
            seen_at=worker.seen_at,
            queues=[queue for pool in worker.pools for queue in pool.split(",")],
            machine=_in_words(worker.has),
        )
        for worker in sorted(workers, key=str)
    }


def _in_words(has: Capabilities) -> str:
    """Without the ids of its GPUs, with which another worker could lay claim to them."""
    cards = Counter(gpu.name or "GPU" for gpu in set(has.gpus))
    parts = [
        has.processor,
        counted(has.cores, "core"),
        f"{has.memory_mb / 1024:,.0f} GB",
        *(f"{count} \N{MULTIPLICATION SIGN} {name}" for name, count in sorted(cards.items())),
        has.engine,
        f"Datajoust {has.version}" + (f" with {listed(has.plugins)}" if has.plugins else ""),
    ]
    return ", ".join(filter(None, parts))
