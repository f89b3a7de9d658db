"""Exports, reports, static archives and imports."""

from typing import Literal

from datajoust.client.records import Answer, BuildInfo, JobState

BundleKind = Literal["export", "report", "static-archive"]


class BundleInfo(BuildInfo):
    """A zip that a worker makes."""

    id: int
    problem: str  # why it could not be made


class ImportInfo(Answer):
    id: int
    state: JobState
    name: str
    problem: str  # why it was rejected
