"""Commands that talk to a site."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import datajoust
from datajoust.cli.folders import require_no_mistakes
from datajoust.cli.scoring import AsJson, Folder, Image, MlCube, SubmissionPath, TrackName, require_one
from datajoust.cli.terminal import print_subgroups, print_table, transfer_bars, warn, working
from datajoust.core.errors import Refused, counted, printable

if TYPE_CHECKING:
    from pydantic import BaseModel

    from datajoust.client.client import Client
    from datajoust.client.records import SubmissionInfo, TrainingInfo

ChallengeName = Annotated[str, typer.Argument(metavar="CHALLENGE", help="Its name, as in its address.")]
RoundName = Annotated[str | None, typer.Option("--round", metavar="R", help="Default: the current round.")]
AnyTrack = Annotated[str | None, typer.Option(metavar="T", help="Default: every track.")]
_STATES = "public, unlisted, invitation or draft. Default: as it is; public if new."
TracksOnly = Annotated[bool, typer.Option("--tracks-only", help="Leave settings, pages and rounds as they are.")]
ByName = Annotated[bool, typer.Option("--from-registry", help="Send only the image's name, for the site to fetch.")]
BoardSplit = Annotated[str | None, typer.Option(metavar="S", help="Default: public, and private after the reveal.")]


@contextmanager
def connected() -> Iterator[Client]:
    with transfer_bars() as progress, datajoust.Client(progress=progress) as client:
        yield client


def say(*lines: str) -> None:
    """The site's words may be other people's, so control characters are spelled out."""
    for line in lines:
        print(printable(line, 2000))


def print_json(rows: Sequence[BaseModel]) -> None:
    print(json.dumps([row.model_dump(mode="json") for row in rows], indent=2))


def ask_secret(question: str, *, may_have_lines: bool = False) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(question, hide_input=True, err=True)).strip()
    return (sys.stdin.read() if may_have_lines else sys.stdin.readline()).strip()


def login(url: Annotated[str, typer.Argument(metavar="URL", help="The site's address.")]) -> None:
    """Save a site's address and your token: from DATAJOUST_TOKEN, standard input, or a prompt.

    \b
    Example:
      datajoust login https://challenges.example.org
    """
    from datajoust.client.login import save_login, site_address

    url = site_address(url)
    if not (token := os.environ.get("DATAJOUST_TOKEN")):
        token = ask_secret(f"Token (make one at {url}/accounts/tokens/)")
    if not token.strip():
        raise Refused(f"No token was given; make one at {url}/accounts/tokens/.")
    with datajoust.Client(url, token) as client:
        name = client.account().username
    say(f"Signed in to {url} as {name}. The token is kept in {save_login(url, token.strip())}.")


def publish(
    folder: Folder,
    state: Annotated[str | None, typer.Option(metavar="S", help=_STATES)] = None,
    tracks_only: TracksOnly = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even about warnings.")] = False,
) -> None:
    """Put a challenge folder on the site, or update it. Only changed files are sent.

    \b
    Example:
      datajoust publish my-challenge
    """
    with working("Checking"):
        require_no_mistakes(datajoust.check(folder), folder)
    with connected() as client:
        plan = client.plan(folder, state=state, tracks_only=tracks_only)
        say(*plan.lines())
        if not plan.changes:
            return
        say(f"{counted(len(plan.missing), 'file')} to send{':' if plan.missing else '.'}")
        say(*(f"  {name}" for name in plan.missing))
        if dry_run:
            return
        if not yes and sys.stdin.isatty() and (plan.warnings or not plan.is_new):
            typer.confirm("Go ahead?", abort=True, err=True)
        elif not yes and plan.warnings:
            raise Refused("Nothing was published. To go ahead despite the warning, add --yes.")
        client.publish(folder, state=state, tracks_only=tracks_only, confirmed=plan.confirmation)
    say(f"Published at {client.url}/challenges/{plan.name}/ ({plan.state})")


def join(
    challenge: Annotated[str, typer.Argument(metavar="CHALLENGE", help="Its name, or your personal link to it.")],
    accept_terms: Annotated[bool, typer.Option("--accept-terms", help="Accept the challenge's current terms.")] = False,
) -> None:
    """Take part in a challenge.

    \b
    Example:
      datajoust join spoken-commands --accept-terms
    """
    with connected() as client:
        if "/invitations/" in challenge and "/challenges/" not in challenge:
            used = client.use_link(challenge)
            if used.is_draft:
                say(f"The invitation is yours. Join {used.challenge} once its organizers have opened it.")
                return
            challenge = used.challenge
        terms = client.challenge(challenge).terms
        try:
            standing = client.join(challenge, accept_terms=terms.version if terms and accept_terms else None)
        except datajoust.ApiError as refusal:
            if terms is None or refusal.code != "terms":
                raise
            say(*terms.text.splitlines())
            raise Refused(f"To accept these terms (version {terms.version}) and join, add --accept-terms.") from None
    outcomes = {
        "waiting": "Your request to join is waiting for the organizers.",
        "organizer": f"You organize {challenge}, so your submissions are trials and are not ranked.",
    }
    say(outcomes.get(standing.state, f"You are taking part in {challenge}, in the team {standing.team}."))


def download(
    challenge: ChallengeName,
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder for the kit.")],
    track: AnyTrack = None,
    round_name: RoundName = None,
    data: Annotated[bool, typer.Option(help="Whether the kit holds the data.")] = True,
) -> None:
    """Download a challenge's kit, and unpack it.

    \b
    Example:
      datajoust download spoken-commands --output kit
    """
    with connected() as client:
        client.download_kit(challenge, output, round=round_name, track=track, data=data)
    print(f"The kit is in {output}. Its README.md says how to start.")


def submit(
    challenge: ChallengeName,
    submission: SubmissionPath = None,
    image: Image = None,
    mlcube: MlCube = None,
    from_registry: ByName = False,
    track: TrackName = None,
    round_name: RoundName = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="Shown on the leaderboard.")] = "",
    description: Annotated[str, typer.Option(metavar="TEXT", help="How the method works.")] = "",
    code_url: Annotated[str, typer.Option(metavar="URL", help="A link to its code.")] = "",
    fixes: Annotated[int | None, typer.Option(metavar="ENTRY", help="In a review: the entry that it fixes.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until it is scored.")] = False,
    as_json: AsJson = False,
) -> None:
    """Send a submission to the site.

    \b
    Example:
      datajoust submit spoken-commands subset.csv --track clips-25 --wait
      datajoust submit spoken-commands --image my-method --track closed --wait
    """
    require_one(submission, image, mlcube)
    watch = _Watcher()
    with connected() as client:
        about = {"method": method, "description": description, "code_url": code_url}
        options: dict[str, Any] = {"round": round_name, "track": track, "fixes": fixes, **about}
        if submission:
            sent = client.submit(challenge, submission, **options)
        else:
            sent = client.submit_image(challenge, image or "", mlcube=mlcube, from_registry=from_registry, **options)
        if sent.repeat:
            warn(f"Your team already sent exactly this, as submission {sent.id}. It cost nothing.")
            if any(text and text != getattr(sent, name) for name, text in about.items()):
                warn("It keeps its method name and description; change those with `datajoust describe`.")
        if wait and sent.state in ("queued", "running"):
            watch(sent)
            sent = client.wait(sent.id, watch=watch)
            watch.show_logs(sent)
    if as_json:
        print(sent.model_dump_json(indent=2))
    _require_not_refused(sent)
    for note in sent.results["public"].notes if "public" in sent.results else []:
        warn(printable(note, 2000))
    if as_json:
        return
    for split, result in sent.results.items():
        say(sent.line(split))
        print_subgroups(result)
    if sent.usage:
        say(f"The container took {sent.usage}.")
    if sent.state == "scored" and sent.score is None:
        say("It did not clearly beat your team's best, so the Ladder withholds its public score.")
    say(f"Submission {sent.id} is {sent.state}: {client.url}/submissions/{sent.id}/")


class _Watcher:
    """Tells of each change in a submission once."""

    def __init__(self) -> None:
        self._told: set[str] = set()
        self._logs: dict[str, str] = {}

    def __call__(self, one: SubmissionInfo) -> None:
        self.show_logs(one)
        if one.state == "queued":
            state = f"number {one.place_in_queue} in the queue"
            state += f". {printable(one.why_no_worker, 1000).removesuffix('.')}" if one.why_no_worker else ""
        elif (training := one.training) and training.time_left:
            self._show_training(one.id, training)
            return
        else:
            state = "running on the hidden tasks" if one.stage == "hidden" else "running"
        if state not in self._told:
            warn(f"Submission {one.id} is {state}.")
            self._told.add(state)

    def _show_training(self, number: int, training: TrainingInfo) -> None:
        """Once in each tenth."""
        if (tenth := str(10 * training.step // training.steps)) not in self._told:
            self._told.add(tenth)
            losses = [f", loss {points[-1][1]:.3f}" for points in training.losses if points]
            steps = f"step {training.step:,} of {training.steps:,}{''.join(losses[-1:])}"
            warn(f"Submission {number} is training: {steps}, {training.time_left} left.")

    def show_logs(self, one: SubmissionInfo) -> None:
        for run in one.runs:
            whole_lines = run.log.rpartition("\n")[0] if one.state == "running" else run.log.rstrip("\n")
            if whole_lines and whole_lines.startswith(shown := self._logs.get(run.task, "")):
                for line in whole_lines[len(shown) :].removeprefix("\n").splitlines():
                    warn(f"{printable(run.task)} | {printable(line.expandtabs(), 2000)}")
                self._logs[run.task] = whole_lines


def _require_not_refused(sent: SubmissionInfo) -> None:
    if sent.state == "rejected":
        problems = [printable(str(one), 2000) for one in sent.problems]
        more = [f"... and {sent.problems_omitted:,} more"] if sent.problems_omitted else []
        raise Refused("\n".join([f"Submission {sent.id} is rejected.", *problems, *more]))
    if sent.state == "failed":
        raise Refused(f"The site failed to score submission {sent.id}; it cost nothing, so try again later.")
    if sent.state == "cancelled":
        raise Refused(f"Submission {sent.id} was cancelled.")


def submissions(challenge: ChallengeName, track: AnyTrack = None, as_json: AsJson = False) -> None:
    """List your team's submissions, newest first.

    \b
    Example:
      datajoust submissions spoken-commands --json
    """
    with connected() as client:
        found = client.submissions(challenge, track=track)
    if as_json:
        return print_json(found)
    from datajoust.results import SPLITS, direction

    splits = [split for split in SPLITS if split == "public" or any(split in one.scores for one in found)]
    rows = []
    for one in found:
        state = one.shown_state
        texts = {"public": "withheld" if one.state == "scored" and one.score is None else one.score} | one.score_texts
        about = (one.id, one.method or one.file_name, f"{one.track}, {one.round}", state)
        rows.append((*about, *map(texts.get, splits)))
    headings = ["Id", "Submission", "Board", "State", *map(str.capitalize, splits)]
    print_table(headings, rows, "Your team has no submissions yet.")
    directions = {one.track: direction(one.higher_is_better) for one in found}
    return say(*(f"In track {name}, {text}." for name, text in directions.items() if text))


def leaderboard(
    challenge: ChallengeName,
    track: TrackName = None,
    round_name: RoundName = None,
    split: BoardSplit = None,
    as_json: AsJson = False,
    by: Annotated[str | None, typer.Option(metavar="METRIC", help="Another ranking, such as cost_usd.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="As it stood then: 2030-01-31T18:00Z.")] = None,
) -> None:
    """Show a leaderboard.

    \b
    Example:
      datajoust leaderboard spoken-commands --track clips-25
    """
    with connected() as client:
        found = client.leaderboard(challenge, round=round_name, track=track, split=split, by=by, at=at)
    if as_json:
        return print_json(found)
    from datajoust.results import direction, dollars

    headings = ["Rank", "Team", "Method", f"{found[0].split.capitalize()} score" if found else "Score", "95% interval"]
    headings += ["Time", "Cost"] if any(one.seconds is not None for one in found) else []
    rows = []
    for one in found:
        marks = [one.baseline_title.lower()] * one.baseline + ["self-reported"] * one.self_reported + one.marks
        team = "".join([one.team, *(f" ({mark})" for mark in marks)])
        interval = one.interval and "{:.4f} to {:.4f}".format(*one.interval)
        seconds = None if one.seconds is None else f"{one.seconds:,.2f} s"
        cost = None if one.cost_usd is None else dollars(one.cost_usd)
        rows.append((one.rank, team, one.method, one.score_text or one.score, interval, seconds, cost)[: len(headings)])
    print_table(headings, rows, "There are no scores yet.")
    if found and (text := direction(found[0].higher_is_better)):
        say(f"{text.capitalize()}.")
    return None
