"""DataComp's subset file: a NumPy array of dtype `u8,u8`, in which each entry is a 128-bit uid as two halves."""

import io
from tokenize import TokenError

import numpy as np
import pyarrow.compute as pc

from datajoust.benchmarks.id_tables import Pick, PickList
from datajoust.core.errors import printable
from datajoust.data.rows import RowSet
from datajoust.data.text import Malformed

SUBSET_SUFFIX = ".npy"
_OPENING = b"\x93NUMPY"
# 32 hexadecimal digits, a UUID, or an id that `prepare` made. In any other id, digits need not be hexadecimal.
_UID = r"^([0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|r[0-9a-f]{10})$"


def is_subset_file(content: bytes) -> bool:
    return content.startswith(_OPENING)


def read_subset_file(content: bytes, pool: RowSet, limit: int) -> PickList:
    """Each pick's line is its place in the array. A uid that names no row stands in for an id."""
    entries = _entries(content)
    uids = [f"{high:016x}{low:016x}" for high, low in entries[: limit + 1].tolist()]
    own = pc.utf8_lower(pool.columns["uid"] if "uid" in pool.columns.column_names else pool.table["id"])
    if not pc.any(is_uid := pc.match_substring_regex(own, _UID)).as_py():
        raise Malformed("file-type", "this pool has no hexadecimal uids for a subset file to name; send a table of ids")
    digits = pc.utf8_lpad(pc.replace_substring_regex(own, "^r|-", ""), 32, "0")
    rows = pool.matches(pc.if_else(is_uid, digits, None), uids)
    ids = dict(zip(rows, pool.ids(np.array(list(rows.values()), dtype=np.intp)), strict=True))
    picks = [Pick(place, ids.get(uid, uid), None) for place, uid in enumerate(uids, 1)]
    return PickList(picks, cut_short=len(entries) > limit)


def _entries(content: bytes) -> np.ndarray:
    """The header is read by itself, since `numpy.load` would set aside whatever memory it claims."""
    file = io.BytesIO(content)
    try:
        is_first = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
    except (ValueError, EOFError, SyntaxError, TokenError, TypeError, OverflowError, RecursionError):
        raise Malformed("file-type", "this is not a whole NumPy file; write it with numpy.save") from None
    if len(shape) != 1 or [dtype[name].str[1:] for name in dtype.names or ()] != ["u8", "u8"]:
        found, wanted = printable(f"{dtype} of shape {shape}"), 'a table of ids, or a subset file of dtype "u8,u8"'
        raise Malformed("file-type", f"this is an array of {found}; send {wanted}")
    if len(content) - file.tell() != shape[0] * dtype.itemsize:
        raise Malformed("file-type", "this NumPy file is cut short, or has something added; write it with numpy.save")
    return np.frombuffer(content, dtype, offset=file.tell())
