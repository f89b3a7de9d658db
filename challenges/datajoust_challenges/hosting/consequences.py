"""What follows from a round's times and tracks, in words for the organizer who sets them.

None of it depends on the moment or on a count, since a confirmation holds only while its words stay the same.
"""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from datajoust.core.errors import counted
from datajoust.folder.hosting_spec import RoundSpec
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.hosting.signals import boards_inspected


def in_words(moment: datetime, zone: str | None) -> str:
    local = moment.astimezone(ZoneInfo(zone or "UTC"))
    return f"{local.day} {local:%b %Y, %H:%M} ({zone or 'UTC'})"


def deadline_warnings(before: Round | None, after: Round) -> list[str]:
    """For a change that closes a round at once, or opens it again."""
    had_closed = before is not None and before.is_past_deadline
    if had_closed == after.is_past_deadline or (before and before.closes_at == after.closes_at):
        return []
    return _reopening(after) if had_closed else _closing(before, after)


def opening_warnings(before: Round | None, after: Round) -> list[str]:
    if before is None or not before.has_opened or after.has_opened or not after.has_entries():
        return []
    return [f"{after} has submissions, and takes no more until it opens on {in_words(after.opens_at, after.zone)}."]


def removal_warnings(challenge: Challenge) -> dict[Board, str]:
    """For each board that would take something with it, if it left its round."""
    answers: Any = boards_inspected.send(Board, challenge=challenge)
    held = sorted(answer for _, answer in answers)
    warnings = {}
    for board in challenge.boards().select_related("round", "track"):
        if lost := " and ".join(name for name, board_ids in held if board.pk in board_ids):
            warnings[board] = f"As {board.track} leaves {board.round}, its {lost} there are deleted for good."
    return warnings


def _closing(before: Round | None, round_: Round) -> list[str]:
    early = f", and not on {in_words(before.closes_at, before.zone)}" if before and before.closes_at else ""
    said = [f"{round_} closes at once{early}. It takes no more submissions, and final picks are fixed."]
    if not round_.has_closed:
        said.append("Teams with an extension keep it.")
    if any(one.version.seals_details or one.version.scorer.spec.ladder for one in round_.boards.all()):
        said.append("Teams then see the sealed details of their results. Reopening cannot undo that.")
    if round_.finalists:
        said.append("Its review begins when all is scored, and the finalists are told. Reopening cancels the review.")
    if not round_.is_revealed:
        said.append(f"You can reopen it until its private scores are shown{_reveal_time(round_)}.")
    return said


def _reopening(round_: Round) -> list[str]:
    until = f"until {in_words(round_.closes_at, round_.zone)}" if round_.closes_at else "with no deadline"
    said = [f"{round_} has closed, and this opens it again, {until}. Teams can submit, and change their final picks."]
    if round_.ends_at != round_.closes_at:
        said.append("Teams with a longer extension keep it.")
    said.append(f"Its private scores are then shown{_reveal_time(round_)}.")
    later = Round.objects.filter(challenge=round_.challenge_id, opens_at__gt=round_.opens_at)
    return said + [f"{one} is open too, and gets any submission that names no round." for one in later if one.is_open]


def _reveal_time(round_: Round) -> str:
    return f" on {in_words(round_.reveal_due_at, round_.zone)}" if round_.reveal_due_at else " when you reveal them"


def ending_of(spec: RoundSpec) -> str:
    """How a planned round ends, which is easily overlooked among rules that were copied."""
    if not spec.closes:
        times = "It has no deadline."
    elif not spec.reveal:
        times = f"It closes on {in_words(spec.closes, spec.zone)}, and you reveal its private scores."
    else:
        hours = round((spec.reveal - spec.closes).total_seconds() / 3600)
        gap = counted(hours, "hour") if hours < 48 else counted(round(hours / 24), "day")
        reveal = f"{gap} later, on {in_words(spec.reveal, spec.zone)}" if hours else "straight away"
        times = f"It closes on {in_words(spec.closes, spec.zone)}, and its private scores are shown {reveal}."
    if spec.review:
        return f"{times} Before the reveal, {counted(spec.review.finalists, 'finalist')} on each track hold a review."
    return times
