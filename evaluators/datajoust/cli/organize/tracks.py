"""Tracks, their versions, and rescoring"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import BoardSplit, RoundName, say
from datajoust.cli.verbs import Shown, cell, lines, table, verb
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome, RescoringInfo
    from datajoust.client.records.tracks import VersionInfo

Track = Annotated[str, typer.Argument(metavar="TRACK", help="The track's name, as in challenge.yaml.")]
Version = Annotated[str, typer.Argument(metavar="VERSION", help="Its number, or the start of its hash.")]
Wait = Annotated[bool, typer.Option("--wait", help="Stay until every submission is scored.")]


@verb()
def tracks(challenge: Organizing) -> Shown:
    """List the tracks, each with its current version.

    \b
    Example:
      datajoust organize my-challenge tracks
    """
    columns = {"Track": "name", "Title": "title", "Rounds": "rounds", "Retired": "retired"}
    return table(challenge.tracks(), {**columns, "Version": lambda one: one.version[:12]}, "")


@verb()
def track_settings(challenge: Organizing, track: Track) -> Shown:
    """Print a track's entry in challenge.yaml, for edit-track.

    \b
    Example:
      datajoust organize my-challenge track-settings main > main.yaml
    """
    text = challenge.track_settings(track)
    return Shown({"text": text}, lambda: print(text, end=""))


@verb()
def edit_track(
    challenge: Organizing,
    track: Track,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The track's entry in challenge.yaml.")],
) -> Outcome:
    """Replace a track's settings. To change its data, publish the folder.

    \b
    Example:
      datajoust organize my-challenge edit-track main main.yaml
    """
    from datajoust.data.text import Malformed, decode

    try:
        return challenge.edit_track(track, decode(file.read_bytes()))
    except Malformed as fault:
        raise Refused(str(fault.in_file(str(file)))) from None


@verb()
def retire(challenge: Organizing, track: Track) -> Outcome:
    """Stop a track from taking submissions, and leave it out of new rounds. Its scores are kept.

    \b
    Example:
      datajoust organize my-challenge retire spare
    """
    return challenge.retire(track)


@verb()
def restore_track(challenge: Organizing, track: Track) -> Outcome:
    """Bring back a retired track.

    \b
    Example:
      datajoust organize my-challenge restore-track spare
    """
    return challenge.restore_track(track)


@verb()
def versions(challenge: Organizing, track: Track) -> Shown:
    """List a track's versions, newest first, each with its differences from the one before.

    \b
    Example:
      datajoust organize my-challenge versions main
    """
    found = challenge.versions(track)
    return lines(found, *(line for one in found for line in _described(one)))


def _described(one: VersionInfo) -> list[str]:
    facts = [one.state, f"made {cell(one.created_at)}"]
    facts += [f"shown in {name}" for name in one.shown_in] + [f"rescoring {name}" for name in one.rescoring_in]
    changes = (f"  {change.what}: {change.before or '(none)'} -> {change.after or '(none)'}" for change in one.changes)
    return [f"Version {one.number}, {one.version[:12]}: {', '.join(facts)}", *changes]


@verb()
def discard(challenge: Organizing, track: Track, version: Version) -> Outcome:
    """Discard a version on which no team is ranked yet. The one before it is current again.

    \b
    Example:
      datajoust organize my-challenge discard main 2
    """
    return challenge.discard(track, version)


@verb()
def rollback(challenge: Organizing, track: Track, version: Version, wait: Wait = False) -> Outcome:
    """Go back to a version, with the scores that it had. Only what was sent since is scored again.

    \b
    Example:
      datajoust organize my-challenge rollback main 1 --wait
    """
    done = challenge.rollback(track, version, wait=wait)
    for name in done.waiting:
        done.sentences.append(f"The board of {name} waits for newer submissions' scores. Run this again, with --wait.")
    return done


def _progress(state: RescoringInfo) -> str:
    shown = f"The board shows version {state.version[:12]}"
    if not state.pending_version and state.version == state.latest_version:
        return f"{shown}, the current one."
    if not state.pending_version:
        return f"{shown}, and the track's current version is {state.latest_version[:12]}."
    counts = f"{state.done} of {state.total} done, {state.rejected} rejected, {state.failed} failed"
    return f"{shown}, and is being rescored on {state.pending_version[:12]}: {counts}."


@verb()
def rescore(challenge: Organizing, track: Track, round_name: RoundName = None, wait: Wait = False) -> Shown:
    """Score a board's submissions on the track's current version. The board stays as it is until you switch.

    \b
    Example:
      datajoust organize my-challenge rescore main --wait
    """
    challenge.rescore(track, round=round_name)
    state = challenge.rescoring(track, round=round_name, wait=wait)
    return lines(state, _progress(state))


@verb()
def rescoring(challenge: Organizing, track: Track, round_name: RoundName = None, split: BoardSplit = None) -> Shown:
    """Show how far a rescoring has come, and how each team's rank would change.

    \b
    Example:
      datajoust organize my-challenge rescoring main
    """
    state = challenge.rescoring(track, round=round_name)
    changes = challenge.rank_changes(track, round=round_name, split=split) if state.pending_version else []
    ranks = {"Team": "team", "Rank now": "old_rank", "New rank": "new_rank"}
    shown = table(changes, ranks | {"Score now": "old_score", "New score": "new_score"}, "")

    def show() -> None:
        say(_progress(state))
        shown.show()

    return Shown({**dict(state), "changes": changes}, show)


@verb(ask="Switch the board of {track} to its new scores?")
def switch(challenge: Organizing, track: Track, round_name: RoundName = None) -> Shown:
    """Make a rescored board show its new scores, all at once.

    \b
    Example:
      datajoust organize my-challenge switch main
    """
    state = challenge.switch(track, round=round_name)
    return lines(state, _progress(state))


@verb()
def abandon(challenge: Organizing, track: Track, round_name: RoundName = None) -> Shown:
    """Stop a rescoring. Its version is discarded too, unless another board uses it.

    \b
    Example:
      datajoust organize my-challenge abandon main
    """
    state = challenge.abandon(track, round=round_name)
    return lines(state, _progress(state))
