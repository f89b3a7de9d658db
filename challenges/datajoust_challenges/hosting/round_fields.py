"""A round's rules as flat fields, which is how its form and the API take them."""

from collections.abc import Mapping
from typing import Any

from django.utils.text import capfirst

from datajoust.folder.hosting_spec import Quota, RoundSpec
from datajoust.folder.validation import salvage


def fields_of(spec: RoundSpec) -> dict[str, Any]:
    finalists = spec.review.finalists if spec.review else None
    values = {name: value for name, value in spec if name not in ("quota", "review")}
    return values | dict(spec.quota) | {"finalists": finalists, "zone": spec.zone or "UTC"}


def spec_from(fields: Mapping[str, Any]) -> tuple[RoundSpec | None, list[tuple[str, str]]]:
    """With each mistake's field and message. The spec is of use only if there is none."""
    data = dict(fields)
    quota = {name: data.pop(name) for name in Quota.model_fields}
    review = None if (count := data.pop("finalists")) is None else {"finalists": count}
    spec, findings = salvage(RoundSpec, data | {"quota": quota, "review": review})
    mistakes = []
    for finding in findings:
        field = str(finding.location[-1 if finding.location[0] == "quota" else 0])
        mistakes.append(("finalists" if field == "review" else field, f"{capfirst(finding.message)}."))
    return spec, mistakes
