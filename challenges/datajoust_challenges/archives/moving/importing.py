"""Making a new challenge from an export. All of it is checked first, and its rows then appear in one transaction."""

import logging
import pickle
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.contrib.auth import get_user_model
from django.core.files.base import File
from django.db import DataError, IntegrityError, OperationalError
from django.db.models import F
from django.utils import timezone

from datajoust_challenges.archives.moving.reading import ExportReader, Unusable, ids_in, references
from datajoust_challenges.archives.moving.tables import tables
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.blobs import store
from datajoust_challenges.base.tables import Model, Row, Table, require
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.models import Board, Challenge, TrackVersion
from datajoust_challenges.hosting.signals import note_change, tracks_offered
from datajoust_challenges.jobs.models import UNFINISHED, Job, State
from datajoust_challenges.leaderboards.placings import catch_up
from datajoust_challenges.leaderboards.services import board_rows
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.teams.imported import invite_members, unsaved_holder

logger = logging.getLogger(__name__)
_BATCH = 100


@contextmanager
def checked_import(export: ExportReader) -> Iterator[Callable[[Person, str], None]]:
    """Checks it all, and stores its files. What it yields inserts the draft, and needs a transaction."""
    made = export.manifest
    if made.rows.get(Challenge._meta.label_lower) != 1:
        raise Unusable("it must hold one challenge")

    def insert(by: Person, name: str) -> None:
        checked.seek(0)
        try:
            challenge = _Inserter(name, export, checked).insert_all(people)
        except (IntegrityError, DataError, OverflowError):
            raise Unusable("two of its rows contradict each other, or a value is out of range") from None
        challenge.organizers.add(by.pk)
        invite_members(challenge)
        _derive_boards(challenge)
        origin = f"{made.name} from {made.site}, as it was on {made.made_at:%Y-%m-%d}"
        record(by, challenge, Action.CHALLENGE_IMPORTED, origin)

    with tempfile.TemporaryFile() as checked:  # The rows wait here, so that the transaction only has to insert them.
        people = export.people()
        for table in tables():
            for row in export.rows(table):
                pickle.dump(row, checked)
        export.finish()
        versions = [one for (model, _), one in export.notes.items() if model is TrackVersion]
        tracks_offered.send(Challenge, tracks=[version.scorer for version in versions])
        _store_files(export)  # first, since a row must never name a file that is not stored
        yield insert


def _store_files(export: ExportReader) -> None:
    for path, name in export.files.items():
        if not store.exists(name):
            with export.open(path) as file:
                store.save(name, File(file))


class _Inserter:
    """Gives every row a new id, in the order of the old ones, which break ties."""

    def __init__(self, name: str, export: ExportReader, checked: IO[bytes]) -> None:
        self._name, self._counts, self._checked = name, export.manifest.rows, checked
        self._new_ids: dict[Model, dict[int, int]] = {}  # of the tables that are complete
        # References to a row that comes later: for each table and column, the new row and the old id that it held.
        self._postponed: dict[tuple[Model, str, Model], list[tuple[Any, int]]] = defaultdict(list)
        self._named = {table.model.__name__: table.model for table in tables() if table.is_named_by_id}

    def insert_all(self, people: dict[int, str]) -> Challenge:
        first, *others = tables()
        self._insert(first)
        challenge = Challenge.objects.get(name=self._name)
        self._insert_people(people, challenge)
        for table in others:
            self._insert(table)
        for (model, column, target), waiting in self._postponed.items():
            rows = [model(pk=row.pk, **{column: self._new_ids[target][old]}) for row, old in waiting]
            model._base_manager.bulk_update(rows, [column], _BATCH)
        return challenge

    def _insert_people(self, people: dict[int, str], challenge: Challenge) -> None:
        model = get_user_model()
        users = [unsaved_holder(name, challenge) for name in people.values()]
        model.objects.bulk_create(users, _BATCH)
        self._new_ids[model] = {old: user.pk for old, user in zip(people, users, strict=True)}

    def _insert(self, table: Table) -> None:
        rows: Iterator[Row] = (pickle.load(self._checked) for _ in range(self._counts.get(table.name, 0)))
        new_ids, targets = {}, references(table)
        while batch := list(islice(rows, _BATCH)):
            made = {row.pop("id"): self._unsaved(table.model, row, targets) for row in batch}
            table.model._base_manager.bulk_create(list(made.values()))
            new_ids.update({old: one.pk for old, one in made.items()})
        self._new_ids[table.model] = new_ids

    def _unsaved(self, model: Model, row: Row, targets: dict[str, Model]) -> Any:
        later = {}
        for column, target in targets.items():
            if row[column] is None:
                continue
            if target in self._new_ids:
                new = [self._new_ids[target][old] for old in ids_in(row[column])]
                row[column] = new if isinstance(row[column], list) else new[0]
            else:
                later[model, column, target], row[column] = row[column], None
        if model is Challenge:
            row["name"] = self._name
        elif model is Event:
            row["subject"] = self._renumbered(row["subject"])
        elif issubclass(model, Job):  # The sweeper sends out those that have not finished.
            waits = row["state"] in UNFINISHED
            row |= {"state": State.QUEUED, "due_at": timezone.now(), "started_at": None} if waits else {"due_at": None}
            row["in_background"] = waits
        unsaved = model(**row)
        for place_of_id, old in later.items():
            self._postponed[place_of_id].append((unsaved, old))
        return unsaved

    def _renumbered(self, subject: str) -> str:
        found = re.fullmatch(r"(\w+) ([0-9]{1,18})", subject)
        new = self._new_ids[self._named[found[1]]].get(int(found[2])) if found and found[1] in self._named else None
        return f"{found[1]} {new}" if found and new else subject


def _derive_boards(challenge: Challenge) -> None:
    """From the scores, whatever the export's placings say. What cannot be shown must not get in."""
    boards = challenge.boards()
    try:
        require(boards and not challenge.rounds.filter(boards=None), "it has no round, or a round without a track")
        require(not challenge.tracks.exclude(latest__track=F("pk")), "a track has no version of its own")
        require(not boards.exclude(version__track=F("track")), "a board shows another track's version")
        unevaluated = Submission.objects.filter(board__in=boards).exclude(evaluations__is_current=True)
        require(not unevaluated.exists(), "a submission has no evaluation")
        for board in boards:
            _derive(board)
    except OperationalError:
        raise
    except Exception as fault:
        logger.warning("The boards of an import could not be derived", exc_info=True)
        raise Unusable(f"its boards cannot be shown: {fault}") from None


def _derive(board: Board) -> None:
    def shown() -> set[int]:
        return set(board.placings.filter(until=None).values_list("pk", flat=True))

    before, moment = shown(), board.placed_at
    require(moment <= timezone.now() + timedelta(hours=1), "a board is dated in the future")
    note_change([board])
    catch_up(board)
    if shown() == before:  # Its citation keeps its date.
        Board.objects.filter(pk=board.pk).update(placed_at=moment)
        board.placed_at = moment
    for split in board.version.ranked_splits:
        board_rows(board, split)
