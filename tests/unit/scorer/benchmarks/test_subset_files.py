import io
import uuid

import numpy as np
import pytest

import datajoust
from datajoust import Rejected
from datajoust.data.submission import Submission
from tests.support import selection_folder

UIDS = [number * 0x0123456789ABCDEF_FEDCBA9876543211 for number in range(6)]


def saved(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def subset(uids, dtype="u8,u8"):
    return saved(np.array([divmod(uid, 2**64) for uid in uids], dtype))


def track_of(tmp_path, ids=None, **settings):
    folder = selection_folder(tmp_path / "new", pool_ids=ids or [f"{uid:032x}" for uid in UIDS], **settings)
    return datajoust.load(folder).track()


@pytest.mark.parametrize(
    ("uids", "spelling"),
    [(UIDS, "{:032X}".format), (UIDS, lambda uid: str(uuid.UUID(int=uid))), (range(6), "r{:010x}".format)],
)
def test_it_scores_as_a_table_of_the_same_rows(tmp_path, uids, spelling):
    track = track_of(tmp_path, ids := list(map(spelling, uids)))
    for name, dtype in {"subset.npy": "u8,u8", "first.NPY": ">u8,>u8"}.items():
        files = Submission.of_files({name: subset(uids[1:], dtype), "README.md": b"Ours."})
        assert track.evaluate(files).tasks == track.evaluate(ids[1:]).tasks


def test_each_task_may_have_either_form(tmp_path):
    track, table = track_of(tmp_path, tasks=["a", "b"]), "\n".join(["uid", *map("{:032x}".format, UIDS)]).encode()
    mixed = Submission.of_files({"a.npy": subset(UIDS), "b.csv": table})
    assert track.evaluate(mixed).tasks == track.evaluate(Submission.of_files({"a.csv": table, "b.csv": table})).tasks


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (subset([*UIDS, 7]), {}, f'line 7: id "{7:032x}" is not in the pool'),
        (subset([*UIDS, UIDS[0]]), {}, "line 7: .* already listed on line 1"),
        (subset(UIDS), {"cap": 5}, "6 rows are listed, and the cap is 5"),
        (subset([]), {}, "lists no rows"),
        (subset(UIDS)[:-1], {}, "cut short"),
        (subset(UIDS)[:20], {}, "not a whole NumPy file"),
        (saved(np.array(["a"], object)), {}, "an array of object"),
        (subset(UIDS), {"labels": "supplied"}, "a subset file has no labels"),
        (subset(range(6)), {"ids": list("012345")}, "no hexadecimal uids"),
    ],
    ids=range(9),
)
def test_a_faulty_one_is_rejected(tmp_path, content, settings, message):
    with pytest.raises(Rejected, match=message):
        track_of(tmp_path, **settings).validate(Submission("subset.npy", content))
