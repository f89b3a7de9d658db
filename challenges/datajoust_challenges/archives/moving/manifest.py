"""The layout of an export. It is a stored format: docs/reference/exports.md describes it, and tests/kept has one."""

from typing import Annotated

from django.db import models
from pydantic import AwareDatetime, BaseModel, Field

from datajoust.folder.fields import Slug, Title
from datajoust_challenges.base.tables import Table
from datajoust_challenges.jobs.models import Job

FORMAT = 1
MANIFEST = "export.json"
PEOPLE = "people"  # a table of ids and usernames, which is all that an export says of accounts
# What a job has of one site's workers. A log may quote anything that a worker knew.
_OF_WORKERS = ("attempts", "due_at", "gpus", "in_background", "lease", "log", "not_before", "time_limit", "turn")


class Manifest(BaseModel):
    format: int
    made_by: Title  # the version of Datajoust
    made_at: AwareDatetime
    name: Slug
    site: Title
    rows: dict[Title, Annotated[int, Field(ge=0)]]  # how many each table has


def rows_path(table_name: str) -> str:
    return f"rows/{table_name}.jsonl"


def fields_of(table: Table) -> "dict[str, models.Field[object, object]]":
    """Those that are exported, by column."""
    without = {*table.without, *((*_OF_WORKERS, "worker") if issubclass(table.model, Job) else ())}
    return {field.attname: field for field in table.model._meta.concrete_fields if field.name not in without}
