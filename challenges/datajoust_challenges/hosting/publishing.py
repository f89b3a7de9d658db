"""From a challenge folder to the database and the file store."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction

import datajoust
from datajoust import track as scoring
from datajoust.folder.spec import RoundSpec
from datajoust_challenges.blobs import Blob, store_file
from datajoust_challenges.hosting.models import Board, Challenge, Round, Track, TrackVersion
from datajoust_challenges.submissions.baselines import request_baselines


@dataclass
class Publication:
    challenge: Challenge
    notes: list[str] = field(default_factory=list)


def publish_folder(path: Path) -> Publication:
    """Create the challenge, or bring the one of that name up to date. Nothing is ever removed."""
    if problems := datajoust.check(path):
        raise datajoust.InvalidChallenge(*problems)
    folder = datajoust.load(path)
    # Files first: a row must never name a file that is not stored.
    names = {name for track in folder.tracks for name in track.file_names}
    blobs = {name: store_file(folder.folder / name) for name in names}
    details = {
        "title": folder.spec.title or folder.name,
        "summary": folder.spec.summary,
        "pages": folder.pages(),
    }
    with transaction.atomic():
        challenge, _ = Challenge.objects.update_or_create(name=folder.name, defaults=details)
        publication = Publication(challenge)
        versions = {
            track.name: _save_track(challenge, position, track, blobs) for position, track in enumerate(folder.tracks)
        }
        for spec in folder.rounds:
            round_ = _save_round(challenge, spec)
            for name in spec.tracks or versions:
                _save_board(round_, versions[name], publication)
    return publication


def _save_track(
    challenge: Challenge, position: int, source: scoring.Track[Any], blobs: dict[str, Blob]
) -> TrackVersion:
    details = {
        "title": source.spec.title or source.name,
        "description": source.spec.description,
        "position": position,
    }
    track, _ = Track.objects.update_or_create(challenge=challenge, name=source.name, defaults=details)
    content = {
        "definition": source.spec.definition(),
        "files": {name: blobs[name] for name in source.file_names},
    }
    return TrackVersion.objects.get_or_create(track=track, sha256=source.version, defaults=content)[0]


def _save_round(challenge: Challenge, spec: RoundSpec) -> Round:
    times = {"opens_at": spec.opens, "closes_at": spec.closes, "reveal_at": spec.reveal}
    details = {"title": spec.title or spec.name, **times}
    return Round.objects.update_or_create(challenge=challenge, name=spec.name, defaults=details)[0]


def _save_board(round_: Round, version: TrackVersion, publication: Publication) -> None:
    boards = Board.objects.select_for_update(of=["self"])
    board, _ = boards.get_or_create(round=round_, track=version.track, defaults={"version": version})
    if board.version != version:
        if board.submissions.filter(team__is_baseline=False).exists():
            publication.notes.append(
                f"{round_.name} keeps version {board.version} of track {version.track.name}, because it has "
                f"submissions. Add a round to use version {version}."
            )
        else:
            board.version = version
            board.save()
    request_baselines(board)
