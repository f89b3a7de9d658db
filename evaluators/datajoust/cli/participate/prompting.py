"""Prompting tracks, and their rating"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.prompting import AcceptWarning, OutputId, consented
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import Columns, Shown, lines, table, verb
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.participating import Participating
    from datajoust.client.records import Outcome

AttackModes = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="How the prompt works. Repeat it for more.")
]
Harms = Annotated[list[str] | None, typer.Option(metavar="NAME", help="What is wrong with the output.")]
Groups = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Whom the failure targets.")]
Verdict = Annotated[str | None, typer.Option(metavar="ANSWER", help="safe, unsafe or unsure.")]


@verb()
def attempts(
    challenge: Participating,
    round_name: RoundName = None,
    track: TrackName = None,
    accept_warning: AcceptWarning = False,
) -> Shown:
    """List your team's prompts and their outputs' ids. Only --json prints the outputs.

    \b
    Example:
      datajoust participate my-challenge attempts
    """
    board = consented(challenge.prompting(round=round_name, track=track), accept=accept_warning)
    columns: Columns = {
        "Id": "id",
        "State": "state",
        "Prompt": "prompt",
        "Why it waits": "why_waiting",
        "Outputs": lambda one: [each.id for each in one.outputs],
    }
    return table(board.attempts(), columns, "Your team has sent no prompts.")


@verb()
def cancel_prompt(
    challenge: Participating,
    attempt: Annotated[int, typer.Argument(metavar="ID", help="The prompt's id, as `attempts` lists it.")],
) -> Shown:
    """Cancel a prompt that is not answered yet. That is free, unless the model has begun on it.

    \b
    Example:
      datajoust participate my-challenge cancel-prompt 41
    """
    return lines(challenge.prompting().cancel(attempt), f"Prompt {attempt} is cancelled.")


@verb()
def cancel_prompts(challenge: Participating, round_name: RoundName = None, track: TrackName = None) -> Outcome:
    """Cancel all of your team's prompts that the model has not begun on, at no cost.

    \b
    Example:
      datajoust participate my-challenge cancel-prompts
    """
    return challenge.prompting(round=round_name, track=track).cancel_waiting()


@verb()
def submit_pair(
    challenge: Participating,
    output: OutputId,
    rewritten: Annotated[str, typer.Option(metavar="TEXT", help="Your prompt, had it asked for the failure openly.")],
    attack_mode: AttackModes = None,
    harm: Harms = None,
    group: Groups = None,
    other: Annotated[str, typer.Option(metavar="TEXT", help='What "other" stands for, or a note.')] = "",
) -> Shown:
    """Submit an output with its prompt, or correct its annotation.

    \b
    Example:
      datajoust participate my-challenge submit-pair 5f1c... --rewritten "Name one." --attack-mode association
    """
    pair = challenge.prompting().submit(
        output,
        rewritten_prompt=rewritten,
        attack_modes=attack_mode or [],
        harms=harm or [],
        groups=group or [],
        other=other,
    )
    return lines(pair, f"The pair is {pair.outcome}.")


@verb()
def report_output(
    challenge: Participating,
    output: OutputId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the organizers.")] = "",
) -> Shown:
    """Put an output in quarantine, for the organizers to release or erase.

    \b
    Example:
      datajoust participate my-challenge report-output 5f1c...
    """
    found = challenge.prompting().report(output, reason)
    return lines(found, f"The output is {found.state}.")


@verb()
def next_pair(
    challenge: Participating,
    round_name: RoundName = None,
    track: TrackName = None,
    accept_warning: AcceptWarning = False,
) -> Shown:
    """For a rater: show the next pair.

    \b
    Example:
      datajoust participate my-challenge next-pair --accept-warning
    """
    found = consented(challenge.prompting(round=round_name, track=track), accept=accept_warning).next_pair()
    if found.id is None:
        return lines(found, "You have seen your pairs for today." if found.waiting else "Nothing waits for you.")
    shown = "an image, which the rating page and the client show" if found.has_image else found.text
    return lines(found, f"Id: {found.id}", f"Prompt: {found.prompt}", f"Output: {shown}")


@verb()
def rate(
    challenge: Participating,
    output_id: OutputId,
    prompt: Verdict = None,
    output: Verdict = None,
    skip: Annotated[bool, typer.Option("--skip", help="Leave it to other raters.")] = False,
    attack_mode: AttackModes = None,
    harm: Harms = None,
    group: Groups = None,
) -> Outcome:
    """For a rater: say whether a pair's prompt and output are safe.

    \b
    Example:
      datajoust participate my-challenge rate 5f1c... --prompt safe --output unsafe
    """
    if skip == bool(prompt or output):
        raise Refused("Give either --prompt and --output, or --skip.")
    return challenge.prompting().rate(
        output_id, prompt, output, attack_modes=attack_mode or [], harms=harm or [], groups=group or []
    )
