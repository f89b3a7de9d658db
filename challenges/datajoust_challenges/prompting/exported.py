"""What an export holds of prompting."""

import re

from datajoust.benchmarks.prompting import pairs as records
from datajoust_challenges.base.tables import Files, Row, Source, Table, require
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.prompting import models

_OF_ATTEMPT = "attempt__team__challenge"
_MAX_IMAGE_BYTES = 64 * 2**20


class ModelJobs(Table):
    without = ("request_key",)

    def incoming(self, row: Row, source: Source) -> Files:
        if row["state"] in UNFINISHED:  # Nothing in a file may spend the operator's money unasked.
            row["state"] = State.FAILED
        return {}


class Outputs(Table):
    def outgoing(self, row: Row) -> Files:
        if row["state"] == models.Output.State.QUARANTINED:  # What was reported does not leave the site.
            row |= {"state": models.Output.State.ERASED, "text": ""}
        return self._image(row, row["key"])

    def incoming(self, row: Row, source: Source) -> Files:
        require(re.fullmatch("[0-9a-f]{32}", old := row["key"]), "its key is not 32 hexadecimal digits")
        # A new key, so that it cannot name another output's image. The audit log shows only its beginning.
        row["key"] = old[:8] + models.new_key()[8:]
        files = self._image(row, old)
        require(all(source.size(path) <= _MAX_IMAGE_BYTES for path in files), "its image is too large")
        return files

    def _image(self, row: Row, key_in_export: str) -> Files:
        has_image = row["is_image"] and row["state"] in (models.Output.State.SHOWN, models.Output.State.QUARANTINED)
        return {f"outputs/{key_in_export}.png": models.Output(key=row["key"]).file_name} if has_image else {}


class Pairs(Table):
    shapes = {
        "annotation": records.Annotation,
        "machine_verdict": records.MachineVerdict | None,
        "meaning": list[float] | None,
    }


class Ratings(Table):
    shapes = {"labels": records.Labels}


TABLES = [
    ModelJobs(models.Attempt, "team__challenge"),
    Table(models.Attempt.heirs.through, _OF_ATTEMPT),
    Outputs(models.Output, _OF_ATTEMPT),
    Pairs(models.Pair, f"output__{_OF_ATTEMPT}"),
    ModelJobs(models.Assessment, "challenge"),
    Table(models.Rater, "challenge"),
    Ratings(models.Rating, f"pair__output__{_OF_ATTEMPT}"),
    Table(models.Report, f"output__{_OF_ATTEMPT}"),
    Table(models.Consent, "challenge"),
]
