"""Status, submissions and the audit log"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import AnyTrack, RoundName
from datajoust.cli.scoring import TrackName
from datajoust.cli.submissions import SubmissionId
from datajoust.cli.verbs import Columns, Reason, Shown, ToldReason, cell, lines, table, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing

_FILES = "standings.csv, standings.json, submissions.csv, submissions.json or folder.zip."


@verb()
def status(challenge: Organizing) -> Shown:
    """Show the queue, failures and warnings.

    \b
    Example:
      datajoust organize my-challenge status
    """
    found = challenge.status()
    counts = ", ".join(f"{count:,} {state}" for state, count in found.evaluations.items() if count)
    summary = [
        f"Evaluations: {counts or 'none'}",
        f"Workers: {found.workers}",
        f"Waiting to join: {found.waiting_to_join}",
    ]
    problems = [*(f"Failed: {one}" for one in found.failures), *(f"Warning: {one}" for one in found.warnings)]
    return lines(found, *summary, *problems)


@verb()
def audit(
    challenge: Organizing,
    action: Annotated[str | None, typer.Option(metavar="NAME", help="Only this kind, such as banned.")] = None,
    who: Annotated[str | None, typer.Option(metavar="NAME", help="Only this username or team.")] = None,
) -> Shown:
    """Print the audit log, oldest first.

    \b
    Example:
      datajoust organize my-challenge audit --who ada
    """
    entries = challenge.audit(action=action, who=who)
    return lines(entries, *[f"{cell(one.at)}  {one.sentence}" for one in entries] or ["Nothing matches."])


@verb()
def submissions(
    challenge: Organizing,
    round_name: Annotated[str | None, typer.Option("--round", metavar="R", help="Default: every round.")] = None,
    track: AnyTrack = None,
) -> Shown:
    """List every team's submissions, newest first.

    \b
    Example:
      datajoust organize my-challenge submissions --json
    """
    columns: Columns = {
        "Id": "id",
        "Team": "team",
        "Board": lambda one: f"{one.track}, {one.round}",
        "State": lambda one: one.shown_state,
        "Public score": "score",
    }
    return table(challenge.submissions(round=round_name, track=track), columns, "There are no submissions yet.")


@verb()
def lookalikes(challenge: Organizing, round_name: RoundName = None, track: TrackName = None) -> Shown:
    """List pairs of teams whose submissions are nearly the same.

    \b
    Example:
      datajoust organize my-challenge lookalikes
    """
    columns = {
        "Earlier": "earlier",
        "By": "earlier_team",
        "Later": "later",
        "Then by": "later_team",
        "Overlap": "overlap",
    }
    return table(challenge.lookalikes(round=round_name, track=track), columns, "No two teams look alike.")


@verb(ask="Disqualify submission {submission}?")
def disqualify(challenge: Organizing, submission: SubmissionId, reason: ToldReason) -> Shown:
    """Take a submission off the boards. It keeps its cost.

    \b
    Example:
      datajoust organize my-challenge disqualify 41 --reason "It used the test labels."
    """
    done = challenge.disqualify(submission, reason)
    return lines(done, f"Submission {done.id} of the team {done.team} is disqualified.")


@verb()
def reinstate(challenge: Organizing, submission: SubmissionId, reason: ToldReason = "") -> Shown:
    """Take a disqualification back.

    \b
    Example:
      datajoust organize my-challenge reinstate 41
    """
    done = challenge.reinstate(submission, reason)
    return lines(done, f"Submission {done.id} of the team {done.team} is not disqualified.")


@verb(ask="Cancel submission {submission}?")
def cancel(challenge: Organizing, submission: SubmissionId, reason: Reason = "") -> Shown:
    """Stop a submission that waits or runs. It costs the team nothing.

    \b
    Example:
      datajoust organize my-challenge cancel 41
    """
    done = challenge.cancel(submission, reason)
    return lines(done, f"Submission {done.id} of the team {done.team} is cancelled.")


@verb()
def retry(
    challenge: Organizing,
    submission: Annotated[int | None, typer.Argument(metavar="[ID]", help="Default: every failed job.")] = None,
) -> Shown:
    """Queue a failed or cancelled submission again, or every failed job.

    \b
    Example:
      datajoust organize my-challenge retry
    """
    if submission is None:
        outcome = challenge.retry_failed()
        return lines(outcome, *outcome.sentences or ["There is no failed job to retry."])
    done = challenge.retry(submission)
    return lines(done, f"Submission {done.id} of the team {done.team} is {done.state}.")


@verb()
def download(
    challenge: Organizing,
    name: Annotated[str, typer.Argument(metavar="NAME", help=_FILES)],
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: NAME, in this folder.")] = None,
) -> Shown:
    """Save the standings or submissions, with private scores, or the challenge's folder.

    \b
    Example:
      datajoust organize my-challenge download standings.csv
    """
    challenge.download(name, path := output or Path(name))
    return lines({"path": str(path)}, f"Saved {path}.")
