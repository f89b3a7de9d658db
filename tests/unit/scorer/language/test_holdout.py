import numpy as np
import pytest

from datajoust.core.errors import Refused
from datajoust.data.documents.files import Document
from datajoust.data.documents.ngrams import NgramIndex
from datajoust.prepare.holdout import hold_out
from datajoust.prepare.writer import quietly
from tests.support.texts import corpus_of, documents

POEMS, NEWS = documents("poems", 40), documents("news", 40)


def split(scratch, group=None, **by_source):
    """The texts of each part, with poems as the target."""
    corpus = corpus_of(by_source, scratch, group)
    held = hold_out(corpus, [corpus.source_names.index("poems")], 10**6, 0.1, np.random.default_rng(0), quietly)
    parts = held.tests | {"pool": held.pool, "out": held.overlapping}
    assert sorted(np.concatenate(list(parts.values()))) == list(range(len(corpus)))
    return {name: list(corpus.documents[rows].texts()) for name, rows in parts.items()}


def held_out(parts):
    return [*parts["dev"], *parts["public"], *parts["private"]]


def test_only_the_target_is_tested_on_and_nothing_else_leaves_the_pool(tmp_path):
    parts = split(tmp_path, poems=POEMS, news=NEWS)
    assert [len(parts[name]) for name in ("dev", "public", "private", "out")] == [4, 4, 4, 0]
    assert set(held_out(parts)) < set(POEMS)


def test_a_disguised_passage_takes_its_document_out_of_the_pool(tmp_path):
    """The cheapest cheat in selection is to find the hidden text in the pool."""
    passages = (poem[40:130].upper().replace(" ", ",\N{ZERO WIDTH SPACE}\n") for poem in POEMS)
    quoting = [f"{story} {passage} {story}" for story, passage in zip(NEWS, passages, strict=True)]
    parts = split(tmp_path, poems=POEMS, news=quoting)
    assert sorted(parts["out"]) == sorted(quoting[POEMS.index(poem)] for poem in held_out(parts))


def test_a_short_document_is_found_within_a_longer_one(tmp_path):
    sayings = [f"Saying {number}: {poem[: 20 + number // 2]}" for number, poem in enumerate(POEMS)]
    quoting = [f"{story} {saying.upper()}! {story}" for story, saying in zip(NEWS, sayings, strict=True)]
    parts = split(tmp_path, poems=sayings, news=quoting)
    assert sorted(parts["out"]) == sorted(quoting[sayings.index(saying)] for saying in held_out(parts))


def test_copies_are_in_no_two_splits_but_stay_together_in_the_pool(tmp_path):
    parts = split(tmp_path, poems=POEMS * 2)
    assert len(set(held_out(parts))) == len(held_out(parts)) == 24
    assert sorted(parts["pool"]) == sorted(list(set(POEMS) - set(held_out(parts))) * 2)


def test_boilerplate_empties_no_pool_and_a_much_copied_document_is_never_tested_on(tmp_path):
    licence = " This text may be shared by anyone who keeps this notice with it, in any form."
    parts = split(tmp_path, poems=[poem + licence for poem in POEMS] + [f"{NEWS[0]} {n}" for n in range(20)])
    assert not any(text.startswith(NEWS[0]) for text in held_out(parts))
    assert parts["out"] == []


def test_a_group_stays_in_one_split(tmp_path):
    poems = [Document(poem, n, {"book": n % 8}) for n, poem in enumerate(POEMS)]
    parts = split(tmp_path, "book", poems=poems)
    books = [{POEMS.index(poem) % 8 for poem in parts[name]} for name in ("dev", "public", "private", "pool")]
    assert sum(map(len, books)) == len(set.union(*books)) == 8


def test_a_target_that_is_too_small_is_named(tmp_path):
    with pytest.raises(Refused, match=r'"poems" is too small to test on.*its 6 documents'):
        split(tmp_path, poems=POEMS[:2] * 3, news=NEWS)


def test_text_without_spaces_is_matched_too():
    text = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x9000, 100)))
    index = NgramIndex([text.encode()])
    assert len(index.find(f"{text[10:20]}\N{IDEOGRAPHIC COMMA}{text[20:30]}".encode()))
    assert not len(index.find(text[::-1].encode()))
