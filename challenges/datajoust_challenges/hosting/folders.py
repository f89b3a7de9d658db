"""From a challenge folder to the database and the file store, and back."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

import datajoust
from datajoust.data.archives import plain_member
from datajoust.data.located_yaml import dump_yaml
from datajoust.folder.hosting_spec import FORMAT, ChallengeSpec, Pages, RoundSpec
from datajoust.folder.spec import renamed_files
from datajoust.scoring import challenge as folders
from datajoust.scoring import track as scoring
from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.blobs import Blob, local_path, open_blob, store_file
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.lifecycle import holder_of
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.models import Board, Challenge, LastPublished, Track, TrackVersion
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.rounds import apply_round, as_a_reveal_allows, delete_round
from datajoust_challenges.hosting.signals import empty_board_outdated, tracks_offered
from datajoust_challenges.hosting.tracks import make_current

# Named alike in `challenge.yaml` and on the model.
SETTINGS = ("summary", "discussion_url", "needs_approval", "email_domains", "team_size", "teams_lock")
_REPLACED = "{} changed on the site, and the folder replaces that change."


@dataclass
class Publication:
    challenge: Challenge
    notes: list[str] = field(default_factory=list)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="datajoust-") as folder:
        yield Path(folder)


def publish_folder(path: Path, by: Person | None = None, **options: Any) -> Publication:
    """Create the challenge or update it, with the options of `apply_folder`. No submission is ever lost."""
    return apply_folder(*stored_folder(path, by), by, **options)


def stored_folder(path: Path, by: Person | None) -> tuple[folders.Challenge, dict[str, Blob]]:
    """Checked, and with its files in the store. That is slow, and needs no lock."""
    if problems := datajoust.check(path):
        raise datajoust.InvalidChallenge(*problems)
    folder = datajoust.load(path)
    require_right_to_publish(by, folder.name)
    # Files first: a row must never name a file that is not stored.
    blobs = {name: store_file(folder.folder / name) for track in folder.tracks for name in track.files.names}
    return folder, blobs


def apply_folder(
    folder: folders.Challenge,
    blobs: dict[str, Blob],
    by: Person | None,
    *,
    state: str | None = None,
    tracks_only: bool = False,
    is_edit: bool = False,
    confirmed: str = "",
) -> Publication:
    """The database's part of publishing, which reads no data file. A new challenge is public by default.

    With `is_edit`, the folder is the site's own export with a change, which the organizer's folder lacks.
    """
    if folder.spec.kit:
        raise NotAccepted("This is a kit, which lacks the hidden data. Publish the organizer's folder.")
    notes = [note for _, said in tracks_offered.send(Challenge, tracks=folder.tracks) for note in said or ()]
    with transaction.atomic():
        challenge = holder_of(folder.name)
        is_new = challenge is None
        if challenge is None:
            challenge = Challenge.objects.create(name=folder.name, state=state or Challenge.State.PUBLIC)
            challenge.organizers.add(*([by.pk] if by else []))
            record(by, challenge, Action.CHALLENGE_CREATED)
        publication = Publication(challenge, notes)
        with organizing(by, challenge), guarding_reveals(by, challenge, confirmed) as warnings:
            if folder.name != challenge.name:
                renamed = f"{folder.name} has been renamed to {challenge.name}, and this folder updates that challenge"
                warnings.append(f"{renamed}. Set `name` in challenge.yaml to {challenge.name}, or to a new name.")
            services.change_settings(by, challenge, state=state or challenge.state)
            tracks = [
                _save_track(by, challenge, position, source, blobs, warnings, is_edit=is_edit)
                for position, source in enumerate(folder.tracks)
            ]
            if is_new or not tracks_only:
                before = _digests(challenge)
                _save_hosting(by, folder, publication, warnings)
                warnings += _edits_replaced(challenge, before)
            _update_boards(by, tracks, publication)
            closed = (one for one in challenge.rounds.all() if is_new and one.is_past_deadline)
            notes += [f"The deadline of {one} has passed, so it takes no submissions." for one in closed]
    return publication


def require_right_to_publish(by: Person | None, name: str) -> None:
    challenge = challenge_named(name)
    if by and challenge and not challenge.is_organized_by(by):
        raise NotAccepted(f"The name {name} is taken by another challenge. Change `name` in challenge.yaml.")
    if by and not challenge and not services.has_organizer_role(by):
        raise PermissionDenied("Only organizers create challenges.")


def _save_track(
    by: Person | None,
    challenge: Challenge,
    position: int,
    source: scoring.Track[Any],
    blobs: dict[str, Blob],
    warnings: list[str],
    *,
    is_edit: bool,
) -> Track:
    details = {"title": source.spec.title or source.name, "description": source.spec.description, "position": position}
    before = challenge.tracks.filter(name=source.name).values(*details).first()
    track, _ = Track.objects.update_or_create(challenge=challenge, name=source.name, defaults=details)
    if reworded := differences(before or details, details):
        record(by, challenge, Action.TRACK_REWORDED, track, changes=reworded)
    content = TrackVersion.fields_from(source, blobs)
    version, _ = TrackVersion.objects.get_or_create(track=track, sha256=source.version, defaults=content)
    has_changed = track.latest != version or any(what != "position" for what, *_ in reworded)
    if has_changed and track.is_edited and not is_edit:
        warnings.append(_REPLACED.format(f"The track {track.name}"))
    track.is_edited = is_edit and (has_changed or track.is_edited)
    track.save(update_fields=["is_edited"])
    if track.latest != version:
        changes = differences(track.latest.described(), version.described()) if track.latest else []
        action = Action.TRACK_CHANGED if track.latest else Action.TRACK_ADDED
        record(by, challenge, action, f"{track.title}, version {version}", changes=changes)
        if version.is_discarded:
            warnings.append(f"Version {version} of {track} was discarded, and this makes it current again.")
        make_current(track, version)
    return track


def _save_hosting(by: Person | None, folder: folders.Challenge, publication: Publication, warnings: list[str]) -> None:
    challenge, spec, pages = publication.challenge, folder.spec, folder.pages()
    settings = {name: getattr(spec, name) for name in SETTINGS}
    services.change_settings(by, challenge, title=spec.title or challenge.name, zone=spec.zone or "UTC", **settings)
    terms = challenge.current_terms()
    for page in Pages.model_fields:
        services.change_page(by, challenge, page, pages.get(page, ""))
    if terms and challenge.current_terms() not in (terms, None):
        publication.notes.append("The terms change, so everyone must accept them again before they submit.")
    every_track = [track.name for track in folder.tracks]
    for round_spec in folder.rounds:
        names = list(round_spec.tracks or every_track)
        earlier = challenge.rounds.filter(name=round_spec.name).first()
        if earlier and earlier.is_revealed and round_spec.tracks is None:
            names = []  # "Every track" does not add new ones to a round that is over.
        for board in earlier.boards.exclude(track__name__in=names) if earlier else []:
            if board.round.is_revealed or board.has_entries():
                names.append(board.track.name)
                if board.track.name not in (round_spec.tracks or every_track):
                    why = "has been revealed" if board.round.is_revealed else "has submissions"
                    publication.notes.append(f"{board.round} keeps {board.track}, because it {why}.")
        wanted, kept = as_a_reveal_allows(earlier, round_spec.model_copy(update={"tracks": names}))
        if kept:
            ignored = f"these keys in the folder are ignored: {', '.join(kept)}"
            publication.notes.append(f"{earlier} has been revealed, so {ignored}.")
        apply_round(by, challenge, wanted)
    for round_ in challenge.rounds.exclude(name__in=[one.name for one in folder.rounds]):
        if round_.has_entries():
            publication.notes.append(f"{round_} is not in the folder, and stays because it has submissions.")
        else:
            warnings.append(f"The round {round_.name} is not in the folder, and will be removed.")
            delete_round(by, round_)
    for track in challenge.tracks.exclude(name__in=every_track).filter(boards=None, is_retired=False):
        lost = "will be deleted for good, with all its versions. To keep it, retire it first"
        warnings.append(f"The track {track.name} is not in the folder, and {lost}.")
        record(by, challenge, Action.TRACK_REMOVED, track)
        track.delete()


def _digests(challenge: Challenge) -> dict[str, str]:
    stored = Challenge.objects.get(pk=challenge.pk)
    texts = {"The settings": repr([getattr(stored, name) for name in ("title", *SETTINGS)])}
    texts |= {f"The page {page}": stored.page(page) for page in Pages.model_fields}
    texts |= {f"The round {one.name}": repr(_round_entry(one.as_spec())) for one in stored.rounds.all()}
    return {title: hashlib.sha256(text.encode()).hexdigest()[:16] for title, text in texts.items()}


def _edits_replaced(challenge: Challenge, before: dict[str, str]) -> list[str]:
    """A warning for each part that was edited in the browser, and that the folder has now changed."""
    after = _digests(challenge)
    last, _ = LastPublished.objects.get_or_create(challenge=challenge, defaults={"digests": before})
    replaced = [title for title, digest in after.items() if before.get(title) not in (last.digests.get(title), digest)]
    last.digests = after
    last.save()
    return [_REPLACED.format(title) for title in replaced]


def _update_boards(by: Person | None, tracks: list[Track], publication: Publication) -> None:
    for track in tracks:
        if track.is_retired:
            publication.notes.append(f"{track} is retired, so no round gains it.")
        elif not track.boards.exists():
            publication.notes.append(f"{track} is in no round yet. Edit a round to add it.")
        for board in track.boards.exclude(version=track.latest):
            if board.has_entries():
                kept = f"{board.round} keeps version {board.version} of {track}, because it has submissions"
                publication.notes.append(f"{kept}. Rescore it to use version {track.latest}.")
            else:
                empty_board_outdated.send(Board, by=by, board=board)


class Export:
    """A challenge as a folder, with the current version of each track."""

    def __init__(self, challenge: Challenge) -> None:
        self.name = challenge.name
        self.blobs: dict[str, str] = {}  # the hash of each data file
        self.pages = {f"pages/{page}.md": f"{text}\n" for page in Pages.model_fields if (text := challenge.page(page))}
        settings = {name: getattr(challenge, name) for name in ("name", "title", *SETTINGS)}
        header = ChallengeSpec.model_construct(
            format=FORMAT,
            pages=Pages(**{Path(name).stem: name for name in self.pages}),
            zone=None if challenge.zone == "UTC" else challenge.zone,
            tracks=[self._track_entry(track) for track in challenge.tracks.select_related("latest")],
            rounds=[_round_entry(round_.as_spec()) for round_ in challenge.rounds.all()],
            **settings,
        )
        self.document = header.model_dump(mode="json", exclude_defaults=True)

    def _track_entry(self, track: Track) -> dict[str, Any]:
        assert track.latest is not None
        spec, files = track.latest.scorer.spec, track.latest.files
        entry = {"name": track.name, "title": track.title}
        if track.description:
            entry["description"] = track.description
        # A track that the last upload left out may have other content under the same names.
        clashes = any(self.blobs.get(name, blob["sha256"]) != blob["sha256"] for name, blob in files.items())
        paths = {name: f"{track.name}-{track.latest}/{name}" if clashes else name for name in files}
        self.blobs |= {paths[name]: blob["sha256"] for name, blob in files.items()}
        entry |= renamed_files(spec, paths)
        entry["tasks"] = entry.pop("tasks")
        return entry

    def texts(self) -> dict[str, str]:
        return {"challenge.yaml": dump_yaml(self.document), **self.pages}

    def link_into(self, folder: Path) -> None:
        """Write the folder with links to the stored data, which must not be written through."""
        for name in [*self.texts(), *self.blobs]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in self.texts().items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, sha256 in self.blobs.items():
            (folder / name).symlink_to(local_path(sha256))


def write_zip(file: IO[bytes], top: str, texts: Mapping[str, str], blobs: Mapping[str, str]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in sorted(texts.items()):
            archive.writestr(plain_member(f"{top}/{name}"), text)
        for name, sha256 in sorted(blobs.items()):
            member = plain_member(f"{top}/{name}")
            with open_blob(sha256) as source, archive.open(member, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target, 2**20)


def _round_entry(spec: RoundSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True) | {"quota": spec.quota.as_typed()}
