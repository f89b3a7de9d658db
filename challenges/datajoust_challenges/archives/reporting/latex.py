"""A table in LaTeX that stays on the paper, with no package that a document must load."""

import textwrap
from collections.abc import Iterator, Sequence

from datajoust_challenges.base.markup import as_tex

_TEXT_WIDTH, _HEADING_WIDTH = 24, 8  # in characters
_LINES_ON_A_PAGE = 42  # A float does not break, and what is too much runs off the page with only a warning.
# The table is in box 0. Only graphicx can scale it.
_FITTED = r"""\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\makebox[\linewidth]{\usebox0}"""
Cells = list[list[str]]  # a row: the lines of each cell


def latex_table(caption: str, label: str, alignment: str, head: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    """`alignment` has `l` or `r` for each column. A long table is continued on further pages, under the same number."""
    headings = [textwrap.wrap(title, _HEADING_WIDTH, break_long_words=False) for title in head]
    rows = [[textwrap.wrap(text, _TEXT_WIDTH, break_on_hyphens=False) for text in row] for row in body]
    lines = []
    for number, page in enumerate(_pages(rows)):
        if number == 0:
            lines += [r"\begin{table}", rf"\caption{{{as_tex(caption)}}}\label{{{label}}}"]
        else:
            lines += [r"\clearpage", r"\begin{table}", r"\addtocounter{table}{-1}\caption{Continued.}"]
        lines += [r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}", rf"\sbox0{{\begin{{tabular}}{{{alignment}}}"]
        lines += [r"\hline", _row(headings, alignment), r"\hline", *(_row(row, alignment) for row in page)]
        lines += [r"\hline", r"\end{tabular}}", _FITTED, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _pages(rows: list[Cells]) -> Iterator[list[Cells]]:
    page: list[Cells] = []
    used = 0
    for row in rows:
        height = max(map(len, row))
        if page and used + height > _LINES_ON_A_PAGE:
            yield page
            page, used = [], 0
        page.append(row)
        used += height
    yield page


def _row(cells: Cells, alignment: str) -> str:
    return " & ".join(_cell(lines, side) for lines, side in zip(cells, alignment, strict=True)) + r" \\"


def _cell(lines: list[str], side: str) -> str:
    text = r"\\".join(map(as_tex, lines))
    return text if len(lines) < 2 else rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
