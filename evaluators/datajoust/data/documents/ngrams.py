"""Hashed n-grams of documents: of letters to find copies, and of words to compare their style."""

import re
import string
import unicodedata
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints

Content = bytes | NDArray[np.uint8]  # of one document
Hashes = NDArray[np.uint64]

PASSAGE = 48  # bytes of letters and digits: about 11 English words, or 16 Chinese characters
SHORTEST = 16  # bytes of the letters of a shorter document that is still looked for within others
MOST_HOLDERS = 10  # documents that hold a passage which is not boilerplate
VECTOR_WIDTH = 64
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_FILTER_BITS = 28
_OTHER_MARKS = re.compile(r"[^\w\0-\x7f]+")
_ASCII_MARKS = bytes(set(range(128)) - set((string.ascii_letters + string.digits).encode()))
# Chinese and Japanese put no spaces between words, so there each character counts as one.
_WORD = re.compile(rb"[\xe3-\xe9][\x80-\xbf]{2}|[\w\x80-\xe2\xea-\xff]+|\S")


def _mixed(parts: Iterable[Hashes]) -> Hashes:
    hashes = np.zeros(1, dtype=np.uint64)
    for part in parts:
        hashes = (hashes ^ part) * _ODD
        hashes ^= hashes >> np.uint64(32)
    return hashes


def _letters(document: Content) -> bytes:
    """Without case, spaces or punctuation, so that changing those hides no copy. One with no letters stays whole."""
    text = whole = bytes(document)
    if not text.isascii():
        folded = unicodedata.normalize("NFKC", text.decode(errors="replace")).casefold()
        text = _OTHER_MARKS.sub("", folded).encode()
    return text.lower().translate(None, _ASCII_MARKS) or whole


def letter_ngrams(document: Content, size: int = PASSAGE) -> Hashes:
    """One for each run of `size` bytes of its letters, where `size` is a multiple of 8. A shorter document has one."""
    return _ngrams(_letters(document), size)


def _ngrams(letters: bytes, size: int) -> Hashes:
    letters = letters.ljust(size)
    eights = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,)).astype(np.uint64)
    count = len(letters) - size + 1
    return _mixed(eights[start : start + count] for start in range(0, size, 8))


def word_ngrams(document: Content, *sizes: int) -> Hashes:
    """One for each run of so many words or marks. A shorter document has one of each size."""
    words = np.fromiter(map(zlib.crc32, _WORD.findall(bytes(document).lower())), np.uint64)
    words = np.concatenate([words, np.zeros(max(0, max(sizes) - len(words)), np.uint64)])
    runs = [_mixed(words[start : len(words) - size + 1 + start] for start in range(size)) for size in sizes]
    return np.concatenate(runs)


def word_buckets(document: Content, buckets: int) -> Ints:
    """The bucket of each word, and of each pair of words."""
    return (word_ngrams(document, 1, 2) % np.uint64(buckets)).astype(np.intp)


def document_vectors(documents: Iterable[Content]) -> Floats:
    """A random projection of each one's words and pairs of words, of length 1. Similar documents lie near."""
    vectors = []
    for document in documents:
        hashes, counts = np.unique(word_ngrams(document, 1, 2), return_counts=True)
        values = np.sqrt(counts) * hashes.view(np.int64) / 2**63
        vector = np.bincount((hashes % np.uint64(VECTOR_WIDTH)).astype(np.intp), values, VECTOR_WIDTH)
        vectors.append(vector / (np.linalg.norm(vector) or 1))
    return np.array(vectors, np.float32)


class _ShortDocuments:
    """Finds them within longer ones, by their first letters."""

    def __init__(self, documents: set[bytes]) -> None:
        self._by_opening: dict[int, list[bytes]] = {}
        for letters in sorted(documents):
            self._by_opening.setdefault(int(_ngrams(letters[:SHORTEST], SHORTEST)[0]), []).append(letters)
        self._openings = np.array(sorted(self._by_opening), np.uint64)

    def within(self, letters: bytes) -> list[bytes]:
        if not self._by_opening:
            return []
        hashes = _ngrams(letters, SHORTEST)
        nearest = self._openings[self._openings.searchsorted(hashes).clip(max=len(self._openings) - 1)]
        begun = (one for opening in set(hashes[nearest == hashes].tolist()) for one in self._by_opening[opening])
        return [one for one in begun if one != letters and one in letters]


class NgramIndex:
    """The distinct n-grams of letters in a few documents, numbered from 0, to stream many others past.

    The one n-gram of a shorter document is also held by any document that contains it.
    """

    def __init__(self, documents: Iterable[Content], size: int = PASSAGE) -> None:
        self.size = size
        texts = [_letters(document) for document in documents]
        self._short = _ShortDocuments({letters for letters in texts if SHORTEST <= len(letters) < size})
        hashes = np.sort(np.concatenate([_ngrams(letters, size) for letters in texts]))
        self._hashes = hashes[np.append(True, hashes[1:] != hashes[:-1])]  # `np.unique` takes many times as long.
        # A table of their first bits, which is mostly empty, spares nearly all other n-grams the search.
        self._bits = min(len(self._hashes).bit_length() + 5, _MOST_FILTER_BITS)
        self._may_hold = np.zeros(2**self._bits, dtype=bool)
        self._may_hold[self._first_bits(self._hashes)] = True

    def _first_bits(self, hashes: Hashes) -> Ints:
        return (hashes >> np.uint64(64 - self._bits)).view(np.int64)

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, document: Content) -> Ints:
        """The number of each of this document's n-grams that the index holds."""
        return self._numbers(np.concatenate(self._held_by(document)))

    def _held_by(self, document: Content) -> list[Hashes]:
        """Its own n-grams in order, and then that of each short document within it."""
        letters = _letters(document)
        return [_ngrams(one, self.size) for one in (letters, *self._short.within(letters))]

    def _numbers(self, hashes: Hashes) -> Ints:
        hashes = hashes[self._may_hold[self._first_bits(hashes)]]
        numbers = self._hashes.searchsorted(hashes).clip(max=len(self) - 1)
        return np.asarray(numbers[self._hashes[numbers] == hashes])

    def own(self, document: Content, is_known: NDArray[np.bool]) -> Ints:
        """Of one of the index's documents: the n-grams that are not known, nor half of which lies in one that is.

        Where boilerplate begins, an n-gram has so few other letters that unrelated documents share it.
        """
        (numbers, *short), reach = map(self._numbers, self._held_by(document)), self.size // 2
        near = np.convolve(is_known[numbers], np.ones(2 * reach + 1))[reach:-reach]
        return np.concatenate([numbers[near == 0], *(one[~is_known[one]] for one in short)])

    def counts(self, documents: Iterable[Content]) -> Ints:
        """For each n-gram, how many of these documents hold it."""
        counts = np.zeros(len(self), dtype=np.int64)
        for document in documents:
            counts[self.find(document)] += 1
        return counts


def ngram_count(document: Content, size: int = PASSAGE) -> int:
    return max(1, len(_letters(document)) - size + 1)
