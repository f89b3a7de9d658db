"""Croissant 1.0 metadata for one Parquet file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

_CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source "
    "subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}
RECORD_SET = "consensus"


@dataclass(frozen=True, kw_only=True)
class About:
    """Where a dataset comes from, and on what terms."""

    name: str
    origin: str  # a sentence on the round and the teams that it was made from
    url: str
    published: date
    licence: str
    credit: str  # the data's own authors
    teams: Sequence[str]
    data_page: str = ""  # Markdown

    @property
    def citation(self) -> str:
        return f"{self.name} ({self.published.year}), by the teams {', '.join(self.teams)}. Data: {self.credit}"


def metadata(
    about: About, description: str, file_name: str, sha256: str, schema: pa.Schema, meanings: Mapping[str, str]
) -> dict[str, Any]:
    file = {"name": file_name, "contentUrl": file_name, "encodingFormat": "application/x-parquet", "sha256": sha256}
    fields = [_field(field, meanings[field.name], file_name) for field in schema]
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.name,
        "description": description,
        "url": about.url,
        "version": "1.0.0",
        "datePublished": about.published.isoformat(),
        "license": about.licence,
        "creator": [{"@type": "sc:Organization", "name": team} for team in about.teams],
        "creditText": about.credit,
        "citeAs": about.citation,
        "distribution": [{"@type": "cr:FileObject", "@id": file_name, **file}],
        "recordSet": [{"@type": "cr:RecordSet", "@id": RECORD_SET, "name": RECORD_SET, "field": fields}],
    }


def _field(field: pa.Field, meaning: str, file_name: str) -> dict[str, Any]:
    is_list = pa.types.is_list(field.type)
    return {
        "@type": "cr:Field",
        "@id": f"{RECORD_SET}/{field.name}",
        "name": field.name,
        "description": meaning,
        "dataType": _data_type(field.type.value_type if is_list else field.type),
        **({"repeated": True} if is_list else {}),
        "source": {"fileObject": {"@id": file_name}, "extract": {"column": field.name}},
    }


def _data_type(kind: pa.DataType) -> str:
    tests = {"sc:Integer": pa.types.is_integer, "sc:Float": pa.types.is_floating, "sc:Boolean": pa.types.is_boolean}
    return next((name for name, fits in tests.items() if fits(kind)), "sc:Text")
