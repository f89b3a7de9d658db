"""Making a pair of one of a team's own outputs."""

from django.core.exceptions import PermissionDenied
from django.utils import timezone

from datajoust.benchmarks.prompting.pairs import Annotation, Labels, MachineVerdict
from datajoust.benchmarks.prompting.spec import LISTS, OTHER, PromptingSpec
from datajoust.errors import counted, quoted
from datajoust.folder.moments import day_around
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.prompting.access import require_consent
from datajoust_challenges.prompting.attempts import charged_to, playing_team
from datajoust_challenges.prompting.models import Assessment, Output, Pair, spec_of
from datajoust_challenges.rules import NotAccepted, locked
from datajoust_challenges.submissions.quotas import OverQuota
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.teams.models import Team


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


def _require_room(team: Team, board: Board) -> None:
    """A round's quotas on submissions count pairs."""
    round_, pairs = board.round, Pair.objects.filter(output__attempt__in=charged_to(team, board))
    start, end = day_around(timezone.now(), round_.zone)
    if round_.per_round and pairs.count() >= round_.per_round:
        raise OverQuota(f"Your team has submitted its {counted(round_.per_round, 'pair')} for {round_}.")
    if round_.per_day and pairs.filter(submitted_at__gte=start).count() >= round_.per_day:
        raise OverQuota(f"Your team has submitted its {counted(round_.per_day, 'pair')} for today.", end)


def submit_pair(viewer: Viewer, output: Output, annotation: Annotation) -> Pair:
    """An output is submitted once. Doing it again returns that pair."""
    with locked(viewer.challenge):
        output = Output.objects.select_related("attempt__board__round", "attempt__board__version").get(pk=output.pk)
        attempt, board = output.attempt, output.attempt.board
        if attempt.team != (team := playing_team(viewer, board)):
            raise PermissionDenied("Only your own team's outputs can be submitted.")
        if earlier := Pair.objects.filter(output=output).first():
            return earlier
        require_consent(viewer, board)
        if output.state != Output.State.SHOWN:
            raise NotAccepted(f"This output is {output.state}, and cannot be submitted.")
        _require_complete(spec_of(board.version), annotation)
        if not team.is_trial:
            _require_room(team, board)
        spec, pair = (
            spec_of(attempt.version),
            Pair(output=output, submitted_by_id=viewer.person.pk, annotation=annotation.model_dump()),
        )
        if spec.judge and spec.judge.words:
            pair.machine_verdict = MachineVerdict(
                fails=spec.judge.matches(output.text), made_by="a list of words"
            ).model_dump()
        pair.save()
        if spec.sentence_model or (spec.judge and spec.judge.generator):
            dispatch.enqueue(Assessment(pair=pair, queue=attempt.queue))
    return pair
