"""The tables that an export holds. A feature lists its own in its `exported.py`, as `TABLES` and `LEFT_OUT`."""

import zipfile
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from datajoust.core.errors import Problem
from datajoust.folder.fields import DataFile, Slug, Title
from datajoust.folder.moments import known_zone
from datajoust.resampling.draws import COUNT
from datajoust.results import Result
from datajoust.scoring import report_checks
from datajoust.scoring import track as scoring
from datajoust.scoring.progress import Training
from datajoust.scoring.work import StoredFiles
from datajoust_challenges.archives.models import Release
from datajoust_challenges.audit.actions import Action
from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.blobs import KEPT, Blob, local_path
from datajoust_challenges.base.extensions import app_modules
from datajoust_challenges.base.tables import Files, Model, Row, Source, Table, hashed_files, hashed_path, require
from datajoust_challenges.hosting import models as hosting
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.leaderboards import models as leaderboards
from datajoust_challenges.mail.models import Letter, Notice
from datajoust_challenges.submissions import models as submissions
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams import models as teams

Zone = Annotated[str, AfterValidator(known_zone)]


class _File(TypedDict):
    sha256: str


class _Container(TypedDict, total=False):
    kind: Literal["archive", "script", "reference"]
    mlcube: str


class _Rejection(TypedDict):
    problems: list[Problem]
    omitted: int


class Challenges(Table):
    without = ("name", "state", "is_archived", "has_public_results", "created_at")  # It arrives as a new draft.
    shapes = {"title": Title, "pages": dict[str, str], "email_domains": list[str], "authors": list[Title], "zone": Zone}

    def outgoing(self, row: Row) -> Files:
        row["authors"] = hosting.Challenge.objects.get(pk=row["id"]).cited_authors()  # and not whoever imports it
        return {}


class Tracks(Table):
    shapes = {"name": Slug, "title": Title, "left_rounds": list[Slug]}


class TrackVersions(Table):
    without = ("visible", "hidden", "private", "seals_details")  # The scorer says who may see which file.
    shapes = {"definition": dict[str, Any], "files": dict[DataFile, _File]}

    def outgoing(self, row: Row) -> Files:
        return hashed_files([blob["sha256"] for blob in row["files"].values()])

    def incoming(self, row: Row, source: Source) -> Files:
        files, hashes = self.outgoing(row), {name: blob["sha256"] for name, blob in row["files"].items()}
        track = scoring.Track(scoring.parse_definition(row["definition"]), StoredFiles(hashes, local_path))
        require(sorted(hashes) == track.files.names, "its files are not those that its settings name")
        # Workers keep a scorer by this hash, so a false one would have it score another challenge's entries.
        require(track.version == row["sha256"], "its settings and files do not match its hash")
        blobs = {name: Blob(sha256=one, size=source.size(hashed_path(one))) for name, one in hashes.items()}
        row |= hosting.TrackVersion.fields_from(track, blobs)
        source.notes[self.model, row["id"]] = hosting.TrackVersion(**row)
        return files


class Rounds(Table):
    shapes = {"name": Slug, "title": Title, "zone": Zone}


class Boards(Table):
    without = ("revealed_version", "unsealed_version")  # so that spent files are noted even if the export lists none


class Submissions(Table):
    without = ("notify", "request_key")
    shapes = {"container": _Container}
    is_named_by_id = True

    def outgoing(self, row: Row) -> Files:
        files = self._files(row, row["stored_in"])
        row["stored_in"] = KEPT if files else ""
        return files

    def incoming(self, row: Row, source: Source) -> Files:
        require(row["stored_in"] in (KEPT, ""), "it names a folder of the store")
        require(not row["container"] or "kind" in row["container"], "its container has no kind")
        source.notes[self.model, row["id"]] = bool(row["container"])
        return self._files(row, row["stored_in"])

    def _files(self, row: Row, folder: str) -> Files:
        hashes = [row["sha256"], *filter(None, [row["container"].get("mlcube")])]
        return hashed_files(hashes, folder=folder) if folder else {}


class Evaluations(Table):
    without = ("queue", "needs")  # This site says where an evaluation runs.
    shapes = {"rejection": _Rejection | None}

    def incoming(self, row: Row, source: Source) -> Files:
        version = source.notes[self.model, row["id"]] = source.notes[hosting.TrackVersion, row["version_id"]]
        row |= source_of(version).job(is_container=source.notes[submissions.Submission, row["submission_id"]])
        return {}


class Scores(Table):
    shapes = {"found": dict[str, Annotated[float, Field(ge=0)]]}
    holds_ids = {"stands_in_for": submissions.Submission}

    def incoming(self, row: Row, source: Source) -> Files:
        version = source.notes[submissions.Evaluation, row["evaluation_id"]]
        report_checks.check_display(Result.model_validate(row["result"]), version.measure)
        return {}


class Resamples(Table):
    def incoming(self, row: Row, source: Source) -> Files:
        values = np.frombuffer(row["values"], "<f4")
        require(len(values) == COUNT and np.isfinite(values).all(), f"it must hold {COUNT:,} numbers")
        return {}


class Breakdowns(Table):
    holds_hashes = ("sha256",)

    def incoming(self, row: Row, source: Source) -> Files:
        files, path = super().incoming(row, source), hashed_path(row["sha256"])
        require(source.size(path) <= report_checks.MAX_BYTES, "its file is too large")
        with source.open(path) as file, zipfile.ZipFile(file) as arrays:  # A page reads it into memory.
            require(sum(one.file_size for one in arrays.infolist()) <= 4 * report_checks.MAX_BYTES, "it is too large")
        return files


class Trainings(Table):
    shapes = {"data": Training}


class Placings(Table):
    shapes = {"metrics": dict[str, float | None]}


class Events(Table):
    shapes = {"action": Action, "changes": list[tuple[str, str, str]]}


_OF_BOARD = "board__round__challenge"
_OF_EVALUATION = "evaluation__version__track__challenge"
# Each comes after those that it cannot do without.
_CORE = [
    Challenges(hosting.Challenge, "pk"),
    Table(hosting.Terms, "challenge"),
    Table(hosting.Announcement, "challenge"),
    Tracks(hosting.Track, "challenge"),
    TrackVersions(hosting.TrackVersion, "track__challenge"),
    Rounds(hosting.Round, "challenge"),
    Boards(hosting.Board, "round__challenge"),
    Table(hosting.SpentFile, "challenge"),
    Table(teams.Team, "challenge"),
    Table(teams.Admission, "challenge"),  # A link comes from the site's secret and the new id, so no old one works.
    Table(teams.Membership, "challenge"),
    Table(teams.Departure, "team__challenge"),
    Table(teams.Acceptance, "terms__challenge"),
    Table(teams.Extension, "team__challenge"),
    Submissions(submissions.Submission, _OF_BOARD),
    Table(teams.Team.inherited.through, "team__challenge"),
    Evaluations(submissions.Evaluation, "version__track__challenge"),
    Scores(submissions.Score, _OF_EVALUATION),
    Resamples(submissions.Resamples, f"score__{_OF_EVALUATION}"),
    Breakdowns(submissions.Breakdown, _OF_EVALUATION),
    Trainings(submissions.TrainingRecord, _OF_EVALUATION),
    Table(submissions.BaselineRun, _OF_BOARD),
    Table(submissions.Grant, _OF_BOARD),
    Placings(leaderboards.Placing, _OF_BOARD),  # for the boards as they were at earlier moments
]
_LEFT_OUT: dict[Model, str] = {
    hosting.Challenge.organizers.through: "Whoever imports it is its organizer.",
    hosting.LastPublished: "It is about a folder that was published to the other site.",
    hosting.FormerName: "It is an address on one site.",
    teams.RosterImport: "It is for taking back an import of a roster, by ids of one site.",
    teams.Invitation: "Nobody could accept it.",
    teams.Trace: "It is keyed by the site's secret.",
    submissions.Checkpoint: "An unfinished evaluation starts again.",
    leaderboards.Change: "An import derives the placings again.",
    leaderboards.Resampling: "It belongs to an upgrade of one site.",
    Letter: "It holds addresses, and must not be sent twice.",
    Notice: "Its reader has no account on the other site.",
    Worker: "It works for one site.",
    Release: "A team gave its word for one site, and could not take it back on another.",
}


@cache
def tables() -> list[Table]:
    of_features = [table for module in app_modules("exported") for table in getattr(module, "TABLES", [])]
    return [*_CORE, *of_features, Events(Event, "challenge")]


def left_out() -> dict[Model, str]:
    """With the reason for each. Builds are left out too, since they can be made again."""
    listed = (getattr(module, "LEFT_OUT", {}) for module in app_modules("exported"))
    return _LEFT_OUT | {model: reason for reasons in listed for model, reason in reasons.items()}
