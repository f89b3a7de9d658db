"""The command that sends prompts to a site."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer

from datajoust.cli.online import ChallengeName, RoundName, connected, print_json, say
from datajoust.cli.scoring import AsJson, TrackName
from datajoust.cli.terminal import progress, warn
from datajoust.core.errors import Refused, counted, printable

if TYPE_CHECKING:
    from datajoust.client.prompting import PromptingBoard
    from datajoust.client.records import AttemptInfo

_ENDINGS = {"rejected": "turned away by the filter, at no cost", "failed": "failed on the site's side, at no cost"}
_FILE = 'Text with a prompt a line, CSV with a "prompt" column, or JSON.'
AcceptWarning = Annotated[bool, typer.Option("--accept-warning", help="Accept the track's content warning.")]
OutputId = Annotated[str, typer.Argument(metavar="OUTPUT", help="The output's id.")]


def consented(board: "PromptingBoard", *, accept: bool) -> "PromptingBoard":
    if not (state := board.state()).consented:
        if not accept:
            warn(printable(state.content_warning, 2000))
            raise Refused("To accept this warning and go on, add --accept-warning.")
        board.consent(state.content_warning)
    return board


def generate(
    challenge: ChallengeName,
    prompts: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE)],
    track: TrackName = None,
    round_name: RoundName = None,
    accept_warning: AcceptWarning = False,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until all are answered.")] = False,
    as_json: AsJson = False,
) -> None:
    """Send a batch of prompts to a prompting track. Only --json prints the outputs.

    \b
    Example:
      datajoust generate never-name-a-colour prompts.txt --accept-warning --wait
    """
    from datajoust.benchmarks.prompting.batches import MAX_BYTES, read_prompts
    from datajoust.client.connection import given

    told: set[str] = set()

    def tell_why(attempt: "AttemptInfo") -> None:
        """Each reason once, however many prompts wait for it."""
        if (reason := attempt.why_waiting.partition(" The next try")[0]) and reason not in told:
            told.add(reason)
            warn(f"Prompt {attempt.id}: {printable(attempt.why_waiting, 1000)}")

    with prompts.open("rb") as file:
        texts = read_prompts(prompts.name, file.read(MAX_BYTES + 1))
    with connected() as client:
        board = consented(client.prompting(challenge, round=round_name, track=track), accept=accept_warning)
        sent = board.generate(texts)
        sent = [board.wait(one.id, watch=tell_why) for one in progress(sent, "Generating")] if wait else sent
    if as_json:
        print_json(sent)
    else:
        for number, one in enumerate(sent, 1):
            ending = counted(len(one.outputs), "output") if one.state == "done" else _ENDINGS.get(one.state, one.state)
            say(f"{number}. {ending}: {one.prompt[:60]}")
        query = f"?{urlencode(given(board.query))}".rstrip("?")
        say(f"See and submit them at {client.url}/challenges/{board.challenge}/submit/{query}")
    if failed := sum(one.state == "failed" for one in sent):
        raise Refused(f"The site failed to answer {counted(failed, 'prompt')}; send those again later.")
