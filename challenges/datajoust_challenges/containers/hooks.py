"""What the operator's settings allow a closed track, and the logs of its runs."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from datajoust.core.errors import counted
from datajoust.sandbox.spec import NoScriptImage, Resources
from datajoust.scoring.track import Track
from datajoust.scoring.work import Progress
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.containers.models import RegistryLogin, TaskRun
from datajoust_challenges.containers.source import ImageSource
from datajoust_challenges.hosting.signals import tracks_offered
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.signals import container_began, container_progressed
from datajoust_challenges.submissions.sources import SOURCES
from datajoust_challenges.teams.signals import account_deleted

KIND = "image"
SOURCES[KIND] = ImageSource


@receiver(container_began)
def begin_runs(evaluation: Evaluation, **_: object) -> None:
    _require_allowed_script_image(evaluation.version.scorer, NoScriptImage)
    evaluation.runs.all().delete()  # of an earlier attempt


@receiver(container_progressed)
def keep_run(evaluation_id: int, progress: Progress, **_: object) -> None:
    TaskRun.objects.update_or_create(evaluation_id=evaluation_id, task=progress.task, defaults=dict(progress))


@receiver(account_deleted)
def forget_logins(person: Person, **_: object) -> None:
    RegistryLogin.objects.filter(person=person.pk).delete()


@receiver(tracks_offered)
def check_tracks(tracks: Sequence[Track[Any]], **_: object) -> list[str]:
    ours = [track for track in tracks if track.spec.entry_kind == KIND]
    for track in ours:
        _require_within_ceilings(track, track.spec.container, "its containers")
        _require_allowed_script_image(track, NotAccepted)
    for track in tracks:
        if isinstance(track.model, Resources):
            _require_within_ceilings(track, track.model, "its fixed model")
    return list(_seen_inputs(ours, tracks))


def _require_within_ceilings(track: Track[Any], spec: Resources, user: str) -> None:
    ceilings = settings.CONTAINER_CEILINGS
    if excess := [
        f"{name} is {getattr(spec, name):g}, over {getattr(ceilings, name):g}" for name in spec.beyond(ceilings)
    ]:
        raise NotAccepted(
            f"Track {track.name} asks more for {user} than this site allows: {'; '.join(excess)}. "
            "Lower it, or ask the operator to raise DATAJOUST_CONTAINER_CEILINGS."
        )


def _require_allowed_script_image(track: Track[Any], refusal: type[Exception]) -> None:
    """Otherwise a script could read out any image that the engine holds."""
    name = track.spec.container.script_image
    if name and not any(fnmatchcase(name, pattern) for pattern in settings.SCRIPT_IMAGES):
        raise refusal(
            f"Track {track.name} runs scripts in {name}, and this site allows {', '.join(settings.SCRIPT_IMAGES)}. "
            "Choose one of those, or ask the operator to add it to DATAJOUST_SCRIPT_IMAGES."
        )


def _seen_inputs(closed: Sequence[Track[Any]], tracks: Sequence[Track[Any]]) -> Iterator[str]:
    """Notes on closed tracks whose tasks participants will have seen."""
    given = {track.files.sha256(name): track for track in tracks for name in track.files.visible}
    for track in closed:
        if not track.spec.hides_tasks:
            yield f"Track {track.name} has no practice task, so participants get the input of the tasks that count."
        hidden = [track.files.sha256(name) for name in track.files.inputs if name not in track.files.visible]
        if seen := [given[sha256] for sha256 in hidden if sha256 in given]:
            files = counted(len(seen), "file")
            yield f"Track {track.name} hides its tasks, but track {seen[0].name} gives out {files} of theirs."
