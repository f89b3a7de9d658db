"""Users' text in LaTeX and Markdown, where it must stay text."""

import re

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # BibTeX counts even escaped braces.
_TEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
_TEX |= {"[": "{[}", "]": "{]}", "*": "{*}"}  # which the end of a table's row would take as its own
_TEX |= {"\N{EN DASH}": "--", "\N{NO-BREAK SPACE}": "~"}
_TEX |= {sign: f"\\{sign}" for sign in "&%$#_"}
_TEX |= {'"': "\N{RIGHT DOUBLE QUOTATION MARK}"}
_OPENING = {'"': "\N{LEFT DOUBLE QUOTATION MARK}", "'": "\N{LEFT SINGLE QUOTATION MARK}"}
# pdfLaTeX stops at these.
_SIGNS = {"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd", "∈": "in", "∇": "nabla"}
_TEX |= {sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()}


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", text).strip()


def as_tex(text: str) -> str:
    """For a table's cell, or within a line. Two hyphens do not become a dash, and quotation marks face inwards."""
    text = re.sub(r"""(?<![^ (\[=])["'](?=[^ )\]])""", lambda mark: _OPENING[mark[0]], _one_line(text))
    parts = re.split("(?<=-)(?=-)", text)
    return "{}".join(part.translate(str.maketrans(_TEX)) for part in parts)


def as_markdown(text: str) -> str:
    """For a table's cell, or within a line."""
    return re.sub(r"[\\`*_{}\[\]<>#!|~&$@^]|:(?=\S)", r"\\\g<0>", _one_line(text))


def as_markdown_block(text: str) -> str:
    """With its lines, in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"
