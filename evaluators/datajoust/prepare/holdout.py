"""Which documents are tested on, and which others must leave the pool because they share text with those.

A passage that many documents hold is boilerplate, such as a licence. It takes no document out of the pool, but a
document that is mostly boilerplate is never tested on. That also covers a document with many copies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import Refused, counted, quoted
from datajoust.data.documents.ngrams import MOST_HOLDERS, NgramIndex
from datajoust.prepare.corpus import Corpus
from datajoust.prepare.writer import Progress
from datajoust.results import SPLITS

MOST_SHARED = 0.5  # of the passages of a document that is tested on
_SPARE = 3  # candidates for each place, since some turn out to be copies


@dataclass(frozen=True)
class Holdout:
    tests: dict[str, Ints]  # documents, by split
    pool: Ints
    overlapping: Ints  # in neither


def hold_out(
    corpus: Corpus, targets: Sequence[int], size: int, most_share: float, rng: np.random.Generator, progress: Progress
) -> Holdout:
    """Each split gets about `size` bytes, equally from each target source, but at most `most_share` of a source."""
    documents, sizes = corpus.documents, corpus.documents.sizes
    groups = np.arange(len(corpus)) if corpus.groups is None else corpus.groups
    order = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")  # A group's documents are adjacent.
    candidates, wanted = {}, {}
    for source in targets:
        members = order[corpus.sources[order] == source]
        fitting = size / len(targets) / sizes[members].mean()
        wanted[source] = max(1, int(min(fitting, most_share * len(members))))
        candidates[source] = list(_turns(members, groups, wanted[source], _SPARE * len(SPLITS)))
    index = NgramIndex(documents[np.concatenate([part for parts in candidates.values() for _, part in parts])])
    holders = index.counts(_watched(corpus, progress))
    is_common, is_secret = holders > MOST_HOLDERS, np.zeros(len(index), dtype=bool)

    tests: dict[str, list[int]] = {split: [] for split in SPLITS}
    split_of_group: dict[int, str] = {}
    for source, parts in candidates.items():
        counts = dict.fromkeys(tests, 0)
        for group, rows in parts:
            split = split_of_group.get(group) or min(counts, key=counts.__getitem__)
            for row, document in zip(rows.tolist(), documents[rows], strict=True):
                ngrams, own = index.find(document), index.own(document, is_common)
                is_fresh = len(own) > (1 - MOST_SHARED) * len(ngrams) and not is_secret[ngrams].any()
                if is_fresh and counts[split] < wanted[source]:
                    is_secret[own] = True
                    tests[split].append(row)
                    counts[split] += 1
                    split_of_group[group] = split
        if not all(counts.values()):
            raise Refused(_too_few(corpus, source))

    is_tested = np.isin(np.arange(len(corpus)), np.concatenate(list(tests.values())))
    is_out = np.isin(groups, list(split_of_group))
    shared = is_secret & (holders > 1)
    if shared.any():
        is_out |= np.array([shared[index.find(document)].any() for document in _watched(corpus, progress)])
    if is_out.all():
        raise Refused("No document is left for the pool: each is tested on, or shares text with one that is. Add more.")
    shuffled = {split: rng.permutation(rows) for split, rows in tests.items()}
    return Holdout(shuffled, rng.permutation(np.flatnonzero(~is_out)), np.flatnonzero(is_out & ~is_tested))


def _turns(members: Ints, groups: Ints, wanted: int, splits: int) -> Iterator[tuple[int, Ints]]:
    """The first groups among these documents, with as many of each as one split takes, to fill so many splits."""
    room = wanted * splits
    for rows in np.split(members, np.flatnonzero(np.diff(groups[members]))[:room] + 1):
        yield int(groups[rows[0]]), rows[:wanted]
        if (room := room - len(rows[:wanted])) <= 0:
            return


def _watched(corpus: Corpus, progress: Progress) -> Iterator[np.ndarray]:
    for start in progress(range(0, len(corpus), 1000), "Looking for shared text"):
        yield from corpus.documents[start : start + 1000]


def _too_few(corpus: Corpus, source: int) -> str:
    held = counted(int((corpus.sources == source).sum()), "document")
    apart = "do not share their text" + ("" if corpus.groups is None else " or their group")
    need = f"dev, public and private each need documents that {apart}, and its {held} cannot give them that"
    advice = "Add text, or name the other sources in --target."
    return f"The source {quoted(corpus.source_names[source])} is too small to test on: {need}. {advice}"
