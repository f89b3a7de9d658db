"""Class names and numbers as people and their tools spell them."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import compress

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import listed, quoted
from datajoust.data.text import Malformed

NONTARGET = "nontarget"  # the class of all rows that are not of a keyword
SEPARATOR, NO_CLASS = "|", "[]"  # in multi-label data: between a row's classes, and for a row that has none
_LIST = re.compile(r"\[(.*)\]|\{(.*)\}|c?\((.*[,'\"].*)\)")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;'"][^,;]*)""")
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

    def __init__(self, faults: Mapping[str, str], common: str) -> None:
        """`faults` has a message for each such text. `common` follows "labels that", such as "are not numbers"."""
        super().__init__(f"labels that {common}: {listed([text or '(empty)' for text in faults], 5)}")
        self.faults = dict(faults)


def class_numbers(classes: Sequence[str], texts: Sequence[str]) -> Ints:
    known, advice = ClassNumbers(classes), f"the classes are {listed(classes)}"
    numbers = {text: known.find(text) for text in dict.fromkeys(texts)}
    if unknown := [text for text, number in numbers.items() if number is None]:
        faults = {text: f"label {quoted(text)} is not a class; {advice}" for text in unknown}
        raise BadLabels(faults, "are not among the task's classes")
    return np.array([numbers[text] for text in texts], dtype=np.intp)


def items_of(label: str) -> list[str] | None:
    """Of a label that is written as a list, such as `['joy', 'fear']`."""
    if re.fullmatch(r"(<[^<>]+>){2,}|\|([^|]+\|)+", label):  # as Stack Exchange writes tags
        return re.findall(r"[^<>|]+", label)
    if (found := _LIST.fullmatch(label)) is None:
        return None
    inside = "".join(filter(None, found.groups()))
    if re.fullmatch(r"[\d. ]+", inside):  # as NumPy prints one
        return inside.split()
    return ["".join(parts).strip() for parts in _ITEM.findall(inside)]


def names_in(label: str, separator: str = SEPARATOR) -> list[str]:
    """The classes that a row of multi-label data names: in a list, or as `a|b`."""
    items = items_of(label := label.strip())
    return [name for name in map(class_name, label.split(separator) if items is None else items) if name]


def joined_flags(names: Sequence[str], cells: Sequence[str], line: int | None = None) -> str:
    """As a list, from one row's 0 or 1 under each of these headings."""
    flags = [_flag(cell) for cell in cells]
    if None in flags:
        name, cell = names[flags.index(None)], cells[flags.index(None)]
        found = f"holds {quoted(cell)}" if cell else "is empty"
        raise Malformed("unknown-label", f"column {quoted(name)} {found} here; write 0 or 1", line)
    return json.dumps(list(compress(names, flags)), ensure_ascii=False)


@lru_cache(maxsize=64)
def _flag(cell: str) -> bool | None:
    flags: dict[object, bool] = {0: False, 1: True, "no": False, "yes": True}
    return flags.get(fold_label(cell))
