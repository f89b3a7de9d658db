"""A timed track version is tied to the class of the first machine that runs it, whichever kind of worker that is."""

from datetime import timedelta

from datajoust.scoring.matching import machine_class, parse_needs
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State, Worker
from datajoust_challenges.own_workers.models import MachineTie
from datajoust_challenges.submissions.models import Evaluation


def keep_to_one_class(evaluation: Evaluation, **_: object) -> None:
    """As a container begins. On another class it goes back to the queue at no cost, and then needs the right one."""
    worker = Worker.objects.filter(name=evaluation.worker).first()
    if not evaluation.version.measure.is_timed or worker is None or evaluation.lease is None:
        return
    ours = machine_class(worker.has, parse_needs(evaluation.needs))
    tie, _is_new = MachineTie.objects.get_or_create(version=evaluation.version, defaults={"machine_class": ours})
    if tie.machine_class != ours:
        needs = _with_class(evaluation.needs, tie.machine_class)
        Lease(Evaluation, evaluation.pk, evaluation.lease).postpone(timedelta(), needs=needs, started_at=None)


def _with_class(needs: str, name: str) -> str:
    return parse_needs(needs).model_copy(update={"machine_class": name}).as_text()


def ties_of(challenge: Challenge) -> list[MachineTie]:
    ties = MachineTie.objects.filter(version__track__challenge=challenge)
    return list(ties.select_related("version__track").order_by("pk"))


def untie(by: Person, challenge: Challenge, tie_id: int) -> bool:
    """For when that class is gone. The next machine to run the track ties it again. False if it was untied already."""
    with organizing(by, challenge):
        if (tie := MachineTie.objects.filter(pk=tie_id, version__track__challenge=challenge).first()) is None:
            return False
        waiting = tie.version.evaluations.exclude(state=State.SCORED).exclude(stage="")
        for needs in set(waiting.values_list("needs", flat=True)):
            waiting.filter(needs=needs).update(needs=_with_class(needs, ""))
        record(by, challenge, Action.TRACK_UNTIED, f"{tie.version.track}, version {tie.version}, from {tie}")
        tie.delete()
        return True
