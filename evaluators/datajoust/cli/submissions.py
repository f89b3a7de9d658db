"""Commands on a submission that has been sent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import connected, say
from datajoust.cli.scoring import AsJson

if TYPE_CHECKING:
    from datajoust.client.records import SubmissionInfo

SubmissionId = Annotated[int, typer.Argument(metavar="ID", help="The submission's number.")]


def pick(
    submission: SubmissionId,
    undo: Annotated[bool, typer.Option("--undo", help="Take the pick back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Choose a submission as one of your team's final picks.

    \b
    Example:
      datajoust pick 41
    """
    with connected() as client:
        done = client.set_final_pick(submission, not undo)
    state = "a final pick" if done.chosen_as_pick else "not chosen" + ", but is a pick by default" * done.final_pick
    _tell(done, state, as_json=as_json)


def cancel(submission: SubmissionId, as_json: AsJson = False) -> None:
    """Stop a submission. It costs nothing if it has not started.

    \b
    Example:
      datajoust cancel 41
    """
    with connected() as client:
        _tell(client.cancel(submission), "cancelled", as_json=as_json)


def describe(
    submission: SubmissionId,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Shown on the leaderboard.")] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="How the method works.")] = None,
    code_url: Annotated[str | None, typer.Option(metavar="URL", help="A link to its code.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a submission's method name, description or code link.

    \b
    Example:
      datajoust describe 41 --method "Margin sampling"
    """
    with connected() as client:
        done = client.describe(submission, method=method, description=description, code_url=code_url)
    _tell(done, f'described as "{done.method}"' if done.method else "described", as_json=as_json)


def _tell(submission: SubmissionInfo, state: str, *, as_json: bool) -> None:
    if as_json:
        print(submission.model_dump_json(indent=2))
    else:
        say(f"Submission {submission.id} is {state}.")
