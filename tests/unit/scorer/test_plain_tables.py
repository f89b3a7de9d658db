"""A large table of rows is read by PyArrow only where that gives what reading it line by line gives."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from datajoust.data.rows import ID_COLUMNS
from datajoust.data.tables import plain
from datajoust.data.tables.delimited import TextTable

CELLS = ["a", "007", "1.0", "NA", "null", "two words", "#", "\\", "", " a", "a ", "\ta", '"a"', "ID", "label", "\xa0"]
LINES = st.lists(st.lists(st.sampled_from(CELLS[:9] * 4 + CELLS), min_size=1, max_size=3), min_size=1, max_size=3)


def columns_of(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain, "_WORTHWHILE_FROM", 0)
        found = plain.plain_columns(text, TextTable(text, ID_COLUMNS), {"id": 0, "label": 1})
    return found and [list(row) for row in zip(*(column.to_pylist() for column in found.values()), strict=True)]


def test_cells_stay_text():
    assert columns_of("id,label\n007,NA\n\n1.0,\n") == [["007", "NA"], ["1.0", ""]]


@given(LINES, st.sampled_from(["", "\n"]))
@example([["a", "b"], ["ID", "label"]], "")
@example([["a", "b"], ["", ""]], "")
@example([["a", "b "]], "")
def test_any_quirk_is_left_to_the_careful_reader(lines, ending):
    text = "\n".join(["id,label", *map(",".join, lines)]) + ending
    if (found := columns_of(text)) is not None:
        table = TextTable(text, ID_COLUMNS)
        assert found == [[table.cell(line, 0), table.cell(line, 1)] for line in table.body()]
