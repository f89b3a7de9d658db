"""Class names and numbers as people and their tools spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import listed

NONTARGET = "nontarget"  # the class of all rows that are not of a keyword
# A comma before exactly three digits may group thousands, so it is not read as a decimal comma.
_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d{0,30}|,(?!\d{3}$)\d{1,30})?(e[+-]?\d{1,3})?", re.ASCII)


def parse_number(text: str) -> Decimal | None:
    """A number with a decimal point or comma, or an exponent."""
    plain = unicodedata.normalize("NFKC", text).strip().casefold().replace("\u2212", "-")
    return Decimal(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def fold_label(text: str) -> str | Decimal:
    """Equal for `Cat` and `cat`, and for `1`, `1.0` and `True`."""
    folded = unicodedata.normalize("NFKC", text).strip().casefold()
    number = parse_number({"true": "1", "false": "0"}.get(folded, folded))
    return folded if number is None else number


def class_name(label: str) -> str:
    """Without what nobody can see: padding, and how an accent is stored."""
    return " ".join(unicodedata.normalize("NFC", label).split())


def distinct_names(names: Sequence[str]) -> list[str]:
    """For numbered classes. Two of ImageNet's are named `crane`, and their numbers keep them apart."""
    plain = list(map(class_name, names))
    counts = Counter(plain)
    return [name if name and counts[name] == 1 else f"{name} #{n}".strip() for n, name in enumerate(plain)]


class ClassNumbers:
    """A label is the class of that name. Failing that, it is the only class that it is another spelling of."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._exact = {class_name(name): number for number, name in enumerate(classes)}
        self._folded: dict[object, int | None] = {}
        for number, folded in enumerate(map(fold_label, classes)):
            self._folded[folded] = None if folded in self._folded else number

    def find(self, label: str) -> int | None:
        number = self._exact.get(class_name(label))
        return self._folded.get(fold_label(label)) if number is None else number


class BadLabels(ValueError):
    """Texts that are no labels of a task."""

    def __init__(self, texts: Sequence[str], fault: str) -> None:
        """`fault` follows "labels that", such as "are not numbers"."""
        super().__init__(f"labels that {fault}: {listed([text or '(empty)' for text in texts], 5)}")


def class_numbers(classes: Sequence[str], texts: Sequence[str]) -> Ints:
    known = ClassNumbers(classes)
    numbers = {text: known.find(text) for text in dict.fromkeys(texts)}
    if unknown := [text for text, number in numbers.items() if number is None]:
        raise BadLabels(unknown, "are not among the task's classes")
    return np.array([numbers[text] for text in texts], dtype=np.intp)
