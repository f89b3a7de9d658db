"""What the name of a folder or file in a dataset says, other than a class."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

TRAIN, VALIDATION, TEST, OTHER = "train", "validation", "test", "other"
UNCLEAR = "?"  # before a value that should name a split, and is not known
CONTAINERS = ("clips", "images", "image", "imgs", "img", "jpegimages", "audio", "wav", "wavs", "recordings", "data")
_ANNOTATIONS = re.compile(r"(?i)masks?|labels?|annotations?|segmentations?|thumbnails?|thumbs|ground[ _-]?truth|gt")
_PART = re.compile(r"(?i)(fold|part|batch|shard|chunk|split|set)[ _.-]?\d+")
_SPLIT_WORDS = {
    TEST: r"test(ing|s)?|tst|t10k|eval(uation)?|(hold|held)out",
    TRAIN: r"train(ing)?(val)?|trn",
    VALIDATION: r"(mini)?val(id(ation|ate)?)?|dev(el(opment)?)?",
    OTHER: r"extra|pred(ict(ion)?)?|unlabell?ed|unsup(ervised)?",
}
_SPLITS = {split: re.compile(rf"({words})(set|data|images|imgs)?") for split, words in _SPLIT_WORDS.items()}
# Several of these are also the codes of languages, so they count only as a whole name.
_ABBREVIATIONS = {"tr": TRAIN, "te": TEST, "ts": TEST, "tt": TEST} | dict.fromkeys(("va", "vl", "cv"), VALIDATION)
_NEUTRAL_WORDS = {*CONTAINERS, "x", "y", "label", "labels", "set", "split", "of"}
_SUFFIXES = re.compile(r"(\.[A-Za-z]\w*)+$")
_FLAG_WORDS = {"is", "in", "for", "used", "flag", "mask"}
_FLAG_VALUES = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True)
_FLAG_VALUES |= dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), False)
_SPLIT_HEADING_WORDS = {"split", "partition", "data", "dataset", "train", "val", "test", "name", "type", "official"}
_WORD = re.compile(r"t10k|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def words_of(name: str) -> list[str]:
    """`TrainSet_2017` has `train` and `set`."""
    return [word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", name))]


def split_of(name: str) -> str:
    """The split that a name such as `val2017` or `seg_train` speaks of. Else empty."""
    words = words_of(name)
    found = [split for split, pattern in _SPLITS.items() if any(map(pattern.fullmatch, words))]
    return found[0] if found and found[:2] != [TEST, TRAIN] else abbreviated_split(name)


def abbreviated_split(name: str) -> str:
    """Of a name such as `te`, `imagesTr` or `x_tr.npy`. Beside names that are no splits, it may be something else."""
    words = [word for word in words_of(_SUFFIXES.sub("", name)) if word not in _NEUTRAL_WORDS]
    return _ABBREVIATIONS.get(words[0], "") if len(words) == 1 else ""


def splits_of(names: Iterable[str]) -> dict[str, str]:
    """Of names that stand side by side. Beside `en` and `de`, a `tr` is no split."""
    found = {name: split_of(name) for name in set(names)}
    has_others = any(name and not split for name, split in found.items())
    return {name: "" if has_others and abbreviated_split(name) else split for name, split in found.items()}


def are_splits(names: Collection[str]) -> bool:
    """Whether these folders are parts of one dataset, as `train` and `test`, or `fold1` and `fold2`, are."""
    is_numbered = len({tuple(words_of(name)) for name in names}) == 1
    return len(names) > 1 and all(map(is_part, names)) and (is_numbered or len(set(map(split_of, names))) > 1)


def is_part(name: str) -> bool:
    return bool(split_of(name) or _PART.fullmatch(name))


def is_only_a_split(name: str) -> bool:
    """As `test` and `train2017` are. A `train` may be a vehicle, and a `test_tube` is a class."""
    words = [word for word in words_of(name) if word not in (*CONTAINERS, "set")]
    is_common_word = name.casefold() in ("train", "training", "dev", "evaluation") or abbreviated_split(name)
    return len(words) == 1 and split_of(words[0]) not in ("", OTHER) and not is_common_word


def is_container(name: str) -> bool:
    return name.casefold() in CONTAINERS


def holds_annotations(name: str) -> bool:
    return bool(_ANNOTATIONS.fullmatch(name))


def splits_among(columns: Iterable[tuple[str, Sequence[str]]]) -> list[str] | None:
    """By the first of these columns that names splits or, if they are such as `is_val` and `is_test`, by all."""
    found = {heading: splits for heading, cells in columns if (splits := splits_in(heading, cells))}
    if not found or not all(map(is_split_flag, found)):
        return next(iter(found.values()), None)
    return [max(said, key=("", TRAIN, VALIDATION, TEST).index) for said in zip(*found.values(), strict=True)]


def splits_in(heading: str, cells: Sequence[str]) -> list[str] | None:
    """Each row's split, for a column that is headed `split`, holds the names of splits, or is such as `is_test`."""
    if is_split_flag(heading) and (flagged := _flagged_splits(heading, cells)):
        return flagged
    if len(values := set(cells) - {""}) > 12:
        return None
    words, is_headed = set(words_of(heading)), is_split_heading(heading)
    may_be = is_headed or (len(words) == 1 and words <= {"set", "subset", "dataset", "usage"})
    named = {value: split_of(value) for value in values} if may_be else splits_of(values)
    known = {value: (len(words_of(value)) <= 2 and split) or UNCLEAR + value for value, split in named.items()}
    found = set(known.values())
    is_held_out = bool(found & {VALIDATION, TEST})
    if any(split.startswith(UNCLEAR) for split in found) and not may_be:
        is_known = is_held_out and TRAIN in found
    else:
        is_known = is_held_out or found == {TRAIN} or (is_headed and len(known) > 1)
    return [known.get(cell, "") for cell in cells] if is_known else None


def is_split_heading(heading: str) -> bool:
    words = set(words_of(heading))
    return bool(words & {"split", "partition"}) and words <= _SPLIT_HEADING_WORDS


def is_split_flag(heading: str) -> bool:
    return bool(_flagged_split(heading))


def _flagged_split(heading: str) -> str:
    """The split whose rows a column such as `is_test` marks. A column `test` or `training` may hold a result."""
    words = words_of(re.sub(r"(?i)^is(?=train|test|val)", "is_", heading).replace("held_out", "heldout"))
    rest = [word for word in words if word not in _FLAG_WORDS | _NEUTRAL_WORDS]
    if len(rest) != 1 or (rest == words and rest[0] not in ("train", "val", "validation", "holdout", "heldout")):
        return ""
    return split if (split := split_of(rest[0])) != OTHER and not abbreviated_split(rest[0]) else ""


def _flagged_splits(heading: str, cells: Sequence[str]) -> list[str] | None:
    if not all(cell.casefold() in _FLAG_VALUES for cell in cells if cell):
        return None
    flags, split = [_FLAG_VALUES.get(cell.casefold()) for cell in cells], _flagged_split(heading)
    # fastai marks its validation rows with `is_valid`. Where most rows have it, it says that they are sound.
    if split == VALIDATION and flags.count(True) > flags.count(False):
        return None
    meanings = {True: split, False: TEST if split == TRAIN else TRAIN, None: ""}
    return [meanings[flag] for flag in flags]
