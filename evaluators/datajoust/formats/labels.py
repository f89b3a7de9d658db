"""Class names as people and their tools spell them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

# A comma before exactly three digits may group thousands, so it is not read as a decimal comma.
_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d{0,30}|,(?!\d{3}$)\d{1,30})?(e[+-]?\d{1,3})?", re.ASCII)


def fold_label(text: str) -> str | Decimal:
    """Equal for `Cat` and `cat`, and for `1`, `1.0` and `True`."""
    folded = unicodedata.normalize("NFKC", text).strip().casefold().replace("\u2212", "-")
    folded = {"true": "1", "false": "0"}.get(folded, folded)
    return Decimal(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else folded


class ClassNumbers:
    def __init__(self, classes: Sequence[str]) -> None:
        self._numbers = {fold_label(name): number for number, name in enumerate(classes)}

    def find(self, label: str) -> int | None:
        return self._numbers.get(fold_label(label))
