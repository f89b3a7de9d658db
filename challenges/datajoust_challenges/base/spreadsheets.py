"""Rows as a CSV or JSON download."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.utils.http import content_disposition_header

from datajoust.data.tables.delimited import write_spreadsheet


def as_file(name: str, kind: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> HttpResponse:
    response: HttpResponse
    if kind == "json":
        response = JsonResponse([dict(zip(columns, row, strict=True)) for row in rows], safe=False)
    else:
        response = HttpResponse(write_spreadsheet(columns, rows), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{kind}") or ""
    response["ETag"] = f'"{hashlib.sha256(response.content).hexdigest()}"'
    return response
