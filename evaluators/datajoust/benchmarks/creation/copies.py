"""Uploaded rows that are copies of hidden test rows. They are not trained on, and only organizers are told."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, blocks
from datajoust.benchmarks.creation.matches import (
    LARGE_SIDE,
    Gallery,
    Matcher,
    PixelMatcher,
    VectorMatcher,
    shows_pixels,
)
from datajoust.benchmarks.creation.reading import Upload, embedder_of, encoding_of
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.core.errors import InvalidChallenge, Problem, counted, printable
from datajoust.data.documents.near_copies import MOSTLY, Samples
from datajoust.data.media.images import pixel_count, read_image
from datajoust.data.media.zips import Unreadable
from datajoust.data.raw import Documents
from datajoust.data.rows import RowSet
from datajoust.models import Rows
from datajoust.prepare.embedders import BATCH
from datajoust.prepare.embedders.standard import Pixels
from datajoust.results import Split
from datajoust.results.details import Column, Table
from datajoust.scoring.track import Track

EXACT = 0.001
_SAME_MEDIA = 0.05  # Images or clips that are this near are one, also where a track holds both.
# The aim, over all searches. It is lower for a table, whose rows are not compressed or resampled on their way here.
_HONEST_TAKEN = {"images": 1 / 500, "audio": 1 / 500, "table": 1 / 2000}
# Of that aim, where both are searched. Thumbnails find the moved copies, and a network's limit is far less sure.
_THUMBNAILS_PART, _VECTORS_PART = 0.5, 0.1
_SAMPLE = 3000
_FEWEST_NEAR = 10
MAX_LISTED = 200
_MOVES = [move for move in product(range(3), repeat=2) if move != (1, 1)]
_MOVED_MARGIN = 1.2  # Eight more tries give an honest row more chances to come near.
_MOST_ENLARGED = 8
_COLUMNS = [
    Column(name="uploaded", title="Uploaded row"),
    Column(name="test_row", title="Test row"),
    Column(name="likeness", title="Likeness"),
    Column(name="distance", title="Relative distance", decimals=3),
]


@dataclass(frozen=True)
class Nearest:
    test_rows: Ints  # negative where the nearest row is one that participants were given
    distances: Floats  # A copy's is at most 1.
    is_exact: NDArray[np.bool]

    def take_nearer(self, rows: Ints, other: "Nearest") -> None:
        """`other` is what another look at these rows found."""
        for source, row in enumerate(rows):
            if other.distances[source] < self.distances[row]:
                self.test_rows[row], self.distances[row] = other.test_rows[source], other.distances[source]
                self.is_exact[row] = other.is_exact[source]


class Search:
    """For one hidden split's rows, with a limit on distance that the track's own rows set.

    It also holds the rows that participants were given, so that a changed pool row finds its source.
    """

    def __init__(self, matcher: Matcher, given: int, least: float, honest_taken: float) -> None:
        self._matcher, self._given = matcher, given
        gallery = matcher.gallery
        sample = np.arange(0, len(gallery), -(-len(gallery) // _SAMPLE))
        _, own = matcher(gallery[sample], sample)  # To the others, each of the track's rows is an honest upload.
        # Every row shows how near rows come by chance, though only those that match a test row would be left out.
        share = honest_taken / max(0.2, float(np.mean(gallery.rows >= given)))
        limit = _low_quantile(np.sort(own[own > least]), share)
        self._limit = float(np.clip(limit, least, matcher.farthest))

    def __call__(self, vectors: Floats) -> Nearest:
        positions, distances = self._matcher(vectors)
        return Nearest(self._matcher.gallery.rows[positions] - self._given, distances / self._limit, distances <= EXACT)


def _low_quantile(ascending: Floats, share: float) -> float:
    """What this share of such values lie under. Too few may, so a power law is fitted to the lowest (Hill)."""
    if (count := len(ascending)) <= (near := max(_FEWEST_NEAR, count // 40)):
        return 0
    exponent = np.log(ascending[near] / ascending[:near]).mean() * (1 + near**-0.5)  # with a standard error to spare
    fitted = ascending[near] * (share * count / near) ** exponent
    return float(min(fitted, 0.99 * ascending[int(2 * share * count)]))  # In a table, many distances may be equal.


def _own_pixels(track: Track[CreationSpec]) -> Pixels | None:
    """The track's embedder, if its vectors are images."""
    embedder = embedder_of(track)
    is_scaled = getattr(encoding_of(track, track.spec.task).columns[0], "mean", None)
    return embedder if shows_pixels(embedder) and not is_scaled else None


def _thumbnail_pixels(track: Track[CreationSpec], split: Split) -> Pixels | None:
    """The embedder for a second search, where the vectors are no images but the split has thumbnails."""
    spec = track.spec
    if spec.medium != "images" or _own_pixels(track) or not (spec.task.tests[split].media and spec.task.pool.media):
        return None
    sample = islice(_thumbnails(track.rows(spec.task.pool)), 200)
    embedder = track.remembered(("thumbnail pixels", spec.task.pool), partial(Pixels().suited_to, sample))
    return embedder if shows_pixels(embedder) else None


def _search_for(track: Track[CreationSpec], split: Split, thumbnails: Pixels | None = None) -> Search:
    """Among the track's vectors, or what that embedder makes of its thumbnails. It is kept between submissions."""

    def make() -> Search:
        task, pixels = track.spec.task, thumbnails or _own_pixels(track)
        given = [track.rows(files) for files in (task.pool, task.dev) if files and (files.media or not thumbnails)]
        sets = (*given, track.rows(task.tests[split]))
        gallery = Gallery([_small_images(thumbnails, _thumbnails(one)) if thumbnails else one.vectors for one in sets])
        matcher = PixelMatcher(gallery, pixels.side) if pixels else VectorMatcher(gallery)
        least = EXACT if track.spec.medium == "table" else _SAME_MEDIA
        share = _HONEST_TAKEN[track.spec.medium]
        if _thumbnail_pixels(track, split):
            share *= _THUMBNAILS_PART if thumbnails else _VECTORS_PART
        return Search(matcher, sum(map(len, given)), least, share)

    return track.remembered(("search", split, thumbnails), make)


def _small_images(pixels: Pixels, images: Iterator[Any]) -> Floats:
    return np.fromiter((pixels.embed_batch([image])[0] for image in images), np.dtype((np.float16, pixels.width)))


def _thumbnails(rows: RowSet) -> Iterator[Any]:
    for row_id in rows.ids(np.arange(len(rows))):
        try:
            yield read_image(io.BytesIO((rows.media(row_id) or ("", b""))[1]))
        except Unreadable as error:
            raise InvalidChallenge(Problem("media", f"the file of row {row_id} is {error}", rows.names.media)) from None


class CopyFinder:
    """For one upload, which has been embedded without fault."""

    def __init__(self, track: Track[CreationSpec], upload: Upload, rows: Rows) -> None:
        self._track, self._upload, self._vectors = track, upload, rows.vectors
        self._texts = Samples(rows.decoded) if isinstance(rows.decoded, Documents) else None
        self._small: Floats | None = None
        self._moved: dict[int, Floats] = {}

    def find(self, split: Split) -> tuple[Ints, Table | None]:
        """The rows of the upload that are copies, and any table of them for organizers."""
        if split == "dev":  # Participants have its rows, and a kit must give the site's score.
            return np.zeros(0, dtype=np.intp), None
        track, every_row = self._track, np.arange(len(self._vectors))
        found = (search := _search_for(track, split))(self._vectors)
        if pixels := _thumbnail_pixels(track, split):
            if self._small is None:
                images = (self._upload.decoded(track, row) for row in every_row.tolist())
                self._small = _small_images(pixels, images)
            found.take_nearer(every_row, _search_for(track, split, pixels)(self._small.astype(np.float32)))
        elif track.spec.medium == "images":
            rows = self._worth_moving(found)
            for block in blocks(len(rows), BATCH):
                again = search(np.vstack([self._moved_vectors(row) for row in rows[block]]))
                again = replace(again, distances=again.distances * _MOVED_MARGIN)
                found.take_nearer(rows[block].repeat(len(_MOVES)), again)
        if self._texts and isinstance(hidden := track.rows(track.spec.task.tests[split]).raw, Documents):
            samples = track.remembered(("passages", split), partial(Samples, hidden))
            test_rows, rows, shares = samples.near_copies_in(self._texts)
            found.take_nearer(rows, Nearest(test_rows, MOSTLY / shares, np.zeros(len(rows), dtype=bool)))
        copies = np.flatnonzero((found.distances <= 1) & (found.test_rows >= 0))
        return copies, self._table(split, found, copies) if len(copies) else None

    def _worth_moving(self, found: Nearest) -> Ints:
        """The images to embed again, moved by each pixel of their own, where the search cannot undo such a move."""
        rows = np.argsort(found.distances, kind="stable")
        rows = rows[found.distances[rows] > 1]
        if (pixels := _own_pixels(self._track)) is None:  # A network is slow, so only those that came nearest.
            return rows[: max(BATCH, len(self._vectors) // 20)]
        if pixels.side >= LARGE_SIDE:
            return rows[:0]
        areas = np.array([pixel_count(io.BytesIO(self._upload.files[row])) for row in rows]) / pixels.side**2
        return rows[np.flatnonzero((areas > 1) & (areas <= _MOST_ENLARGED**2))]

    def _moved_vectors(self, row: int) -> Floats:
        if row not in self._moved:
            embedder, encoding = embedder_of(self._track), encoding_of(self._track, self._track.spec.task)
            assert embedder
            embedded = embedder.embed_batch(_moved(self._upload.decoded(self._track, row)))
            self._moved[row] = encoding.apply({encoding.columns[0].name: embedded}, None)
        return self._moved[row]

    def _table(self, split: Split, found: Nearest, copies: Ints) -> Table:
        listed = copies[np.argsort(found.distances[copies], kind="stable")][:MAX_LISTED]
        test_ids = self._track.rows(self._track.spec.task.tests[split]).ids(found.test_rows[listed])
        rows: list[dict[str, str | int | float]] = [
            {
                "uploaded": printable(self._upload.origins[row]),
                "test_row": test_id,
                "likeness": "copy" if found.is_exact[row] else "near-copy",
                "distance": float(found.distances[row]),
            }
            for row, test_id in zip(listed, test_ids, strict=True)
        ]
        exact = int(found.is_exact[copies].sum())
        caption = (
            f"{counted(exact, 'copy', 'copies')} and {counted(len(copies) - exact, 'near-copy', 'near-copies')} among "
            f"{counted(len(self._vectors), 'row')}, all left out of the fit that scored this split. "
            f"{f'The nearest {MAX_LISTED} are listed. ' if len(copies) > MAX_LISTED else ''}"
            "At a distance of 1, a row is only just a near-copy. A few in 1,000 honest rows come as near by chance."
        )
        return Table(title="Copies of test rows", caption=caption, columns=_COLUMNS, rows=rows, confidential=True)


def _moved(image: Any) -> list[Any]:
    from PIL import Image

    padded = np.pad(np.asarray(image), [(1, 1), (1, 1), (0, 0)], "edge")
    return [Image.fromarray(padded[top : top + image.height, left : left + image.width]) for top, left in _MOVES]
