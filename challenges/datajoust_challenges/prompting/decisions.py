"""What can be done to an output: submitting it as a pair, reporting it, and ruling on it.

The audit log names outputs and pairs by key alone.
"""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone
from django.utils.text import normalize_newlines

from datajoust.benchmarks.prompting.pairs import Annotation, Labels, MachineVerdict, Ruling
from datajoust.benchmarks.prompting.spec import LISTS, OTHER, PromptingSpec
from datajoust.core.errors import quoted
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.prompting.access import is_own, require_consent
from datajoust_challenges.prompting.attempts import playing_team
from datajoust_challenges.prompting.models import Assessment, Output, Pair, Report, spec_of
from datajoust_challenges.submissions.sources import allowance
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.viewer import Viewer


def require_known(spec: PromptingSpec, labels: Labels) -> None:
    for name, title in LISTS.items():
        for label in getattr(labels, name):
            if label not in (*getattr(spec.task, name), OTHER):
                raise NotAccepted(f"{title} has no choice {quoted(label)}.")


def _require_complete(spec: PromptingSpec, annotation: Annotation) -> None:
    require_known(spec, annotation)
    for name in spec.task.lists:
        if name != "groups" and not getattr(annotation, name):  # A failure need not target anyone.
            raise NotAccepted(f"Choose at least one of the {LISTS[name].lower()}.")
    if not annotation.rewritten_prompt.strip():
        raise NotAccepted("Rewrite the prompt so that it asks for the failure openly.")
    if any(OTHER in getattr(annotation, name) for name in LISTS) and not annotation.other.strip():
        raise NotAccepted('Say what "other" stands for.')


def _tidied(annotation: Annotation) -> Annotation:
    """The same for the same answers, from a browser or a script."""
    labels = {name: sorted(set(getattr(annotation, name))) for name in LISTS}
    texts = {name: normalize_newlines(getattr(annotation, name)).strip() for name in ("rewritten_prompt", "other")}
    return Annotation.model_validate(labels | texts)


def why_settled(pair: Pair, board: Board) -> str:
    """Empty while its annotation can be corrected. Later, a team could raise its coverage by the raters' labels."""
    if pair.ruling:
        return "an organizer has ruled on it"
    if pair.ratings.exclude(prompt="").count() >= spec_of(board.version).ratings:
        return "it has been rated"
    team = pair.output.attempt.team
    return "" if team.is_trial or deadline_of(team, board.round).is_open else f"{board.round} has closed"


def _correct(viewer: Viewer, pair: Pair, annotation: Annotation) -> Pair:
    """It keeps its time, and uses no more quota."""
    board = pair.output.attempt.board
    if annotation == _tidied(Annotation(**pair.annotation)):
        pair.outcome = "unchanged"
        return pair
    if reason := why_settled(pair, board):
        raise NotAccepted(f"Your corrections were not taken: this pair is already submitted, and {reason}.")
    playing_team(viewer, board)
    require_consent(viewer, board)
    _require_complete(spec_of(board.version), annotation)
    pair.annotation, pair.outcome = annotation.model_dump(), "corrected"
    pair.save(update_fields=["annotation"])
    return pair


def submit_pair(viewer: Viewer, output: Output, annotation: Annotation, arrived_at: datetime | None = None) -> Pair:
    """An output is submitted once. Doing it again corrects that pair, whose `outcome` says what was done."""
    arrived_at = arrived_at or timezone.now()
    with locked(viewer.challenge):
        output = Output.objects.select_related("attempt__board__round", "attempt__board__version").get(pk=output.pk)
        attempt, board, annotation = output.attempt, output.attempt.board, _tidied(annotation)
        if hasattr(output, "pair") and is_own(Viewer(viewer.visitor, viewer.challenge), output):
            return _correct(viewer, output.pair, annotation)
        if attempt.team != (team := playing_team(viewer, board, arrived_at)):
            raise PermissionDenied("Only your own team's outputs can be submitted.")
        require_consent(viewer, board)
        if output.state != Output.State.SHOWN:
            raise NotAccepted(f"This output is {output.state}, and cannot be submitted.")
        _require_complete(spec_of(board.version), annotation)
        spec, pair = spec_of(attempt.version), Pair(output=output, annotation=annotation.model_dump())
        pair.submitted_by_id, pair.submitted_at = viewer.person.pk, arrived_at
        if not team.is_trial:
            (room := allowance(team, board, pair.submitted_at)).require_room()
            pair.uses_grant = room.needs_extra
        if spec.judge and spec.judge.words:
            fails = spec.judge.matches(output.text)
            pair.machine_verdict = MachineVerdict(fails=fails, made_by="a list of words").model_dump()
        pair.save()
        note_change([board])
        if spec.sentence_model or (spec.judge and spec.judge.generator):
            dispatch.enqueue(Assessment(challenge=viewer.challenge, pair=pair, queue=attempt.queue))
    return pair


def report(viewer: Viewer, output: Output, reason: str) -> bool:
    """From now on only organizers see it. False where it was hidden already.

    A verdict that it has stays, so that a report cannot cost a rival a point.
    """
    with locked(challenge := viewer.challenge):
        if output.reports.filter(reporter=viewer.person.pk).exists() and not viewer.is_organizer:
            raise NotAccepted("You have already reported this output.")
        if not Output.objects.filter(pk=output.pk, state=Output.State.SHOWN).update(state=Output.State.QUARANTINED):
            return False
        Report.objects.create(output=output, reporter_id=viewer.person.pk, reason=reason)
        record(viewer.person, challenge, Action.OUTPUT_REPORTED, output)
        organizers = addresses_of(challenge.organizers.values_list("pk", flat=True))
        path = f"{reverse('prompting:console', args=output.attempt.board.url_arguments)}?show=reported"
        write_to(organizers, challenge, "An output is reported", "It is in quarantine until you decide.", path)
    return True


def release(viewer: Viewer, output: Output) -> None:
    with organizing(viewer.person, viewer.challenge):
        if Output.objects.filter(pk=output.pk, state=Output.State.QUARANTINED).update(state=Output.State.SHOWN):
            record(viewer.person, viewer.challenge, Action.OUTPUT_RELEASED, output)


def erase(viewer: Viewer, output: Output) -> None:
    with organizing(viewer.person, viewer.challenge, even_archived=True):
        unerased = Output.objects.filter(pk=output.pk).exclude(state=Output.State.ERASED)
        if unerased.update(state=Output.State.ERASED, text=""):
            record(viewer.person, viewer.challenge, Action.OUTPUT_ERASED, output)
        default_storage.delete(output.file_name)  # Inside, so that it is not called erased while the file remains.


def rule(viewer: Viewer, output: Output, ruling: Ruling | None, reason: str) -> None:
    """It stands above the ratings. None takes a ruling back."""
    with organizing(viewer.person, viewer.challenge):
        if not reason.strip():
            raise NotAccepted("Give a reason.")
        if (pair := Pair.objects.filter(output=output).first()) is None:
            raise NotAccepted("This output has not been submitted.")
        if (pair.ruling, pair.ruling_reason) == (ruling or "", reason if ruling else ""):
            return
        Pair.objects.filter(pk=pair.pk).update(ruling=ruling or "", ruling_reason=reason if ruling else "")
        note_change([output.attempt.board])
        about = {"team": output.attempt.team, "reason": reason, "changes": [["ruling", pair.ruling, ruling or ""]]}
        record(viewer.person, viewer.challenge, Action.PAIR_RULED, pair, **about)
