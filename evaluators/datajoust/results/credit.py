"""Shared credit: what several teams have found is divided among them."""

from collections import Counter
from collections.abc import Mapping
from math import fsum
from typing import TypeVar

TeamT = TypeVar("TeamT")


def shared_credit(found: Mapping[TeamT, Mapping[str, float]]) -> dict[TeamT, float]:
    """From the `found` of one result for each team."""
    finders = Counter(name for own in found.values() for name in own)
    return {team: fsum(credit / finders[name] for name, credit in own.items()) for team, own in found.items()}
