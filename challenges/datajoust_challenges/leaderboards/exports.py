"""A leaderboard away from its page: as records, as a file, as a permanent link and as a citation."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils import timezone

from datajoust.client import records
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.leaderboards.services import Leaderboard
from datajoust_challenges.submissions.ranking.entries import Standing

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # BibTeX counts even escaped braces.
_PAIRS = {"interval": ("interval_low", "interval_high"), "rank_range": ("rank_best", "rank_worst")}


def as_record(board: Leaderboard, row: Standing) -> records.Standing:
    known = vars(row.certainty) if row.certainty else {}
    about = {"baseline": row.is_baseline, "split": board.split, "self_reported": board.layout.is_self_reported}
    shown = {"score_text": board.score_measure.format(row.score), "baseline_title": board.layout.baseline_title}
    unranked = {"rank": None, "public_rank": None} if row.is_baseline else {}
    return records.Standing.model_validate(vars(row) | known | about | shown | unranked)


def download(board: Leaderboard, kind: str) -> HttpResponse:
    rows = [as_record(board, row).model_dump() for row in board]
    rows = rows if kind == "json" else list(map(_flat, rows))
    columns = list(dict.fromkeys(name for row in rows for name in row)) or ["rank", "team", "score"]
    name = "-".join([*board.board.url_arguments, board.split])
    return as_file(name, kind, columns, ([row.get(column) for column in columns] for row in rows))


def _flat(row: dict[str, object]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in row.items():
        if name in _PAIRS:
            flat |= zip(_PAIRS[name], value if isinstance(value, tuple) else [None, None], strict=True)
        elif isinstance(value, dict):
            flat |= {f"{name}.{key}": part for key, part in value.items()}
        else:
            flat[name] = " ".join(value) if isinstance(value, list) else value
    return flat


def moment_of(board: Leaderboard) -> datetime:
    """The earliest at which the board was as it is shown."""
    round_ = board.board.round
    passed = [one for one in (round_.ends_at, round_.revealed_at) if one and one <= timezone.now()]
    return (board.view.at or max([board.board.placed_at, *passed])).astimezone(UTC)


def permanent_path(board: Leaderboard) -> str:
    query = {"split": board.split, **({"by": board.by} if board.by else {})}
    moment = moment_of(board).isoformat().replace("+00:00", "Z")
    return f"{board.board.get_absolute_url()}?{urlencode(query | {'at': moment}, safe=':')}"


def citation(board: Leaderboard, address: str) -> dict[str, str] | None:
    """None until the round is finished: revealed or, with nothing to reveal or review, closed."""
    round_, moment = board.board.round, moment_of(board)
    had_closed = round_.has_closed and round_.ends_at is not None and round_.ends_at <= moment
    has_nothing_to_reveal = "private" not in board.version.ranked_splits and not round_.finalists
    if not (round_.was_revealed(board.view.at) or (had_closed and has_nothing_to_reveal)):
        return None
    title = f"{round_.challenge.title}, {round_.title}: {board.board.track.title}"
    note = f"The {board.split} leaderboard of {moment.day} {moment:%B %Y}, track version {board.version}"
    escaped = re.sub(r"[\\~^{}&%$#_]", lambda found: _TEX.get(found[0], f"\\{found[0]}"), title)
    fields = {"title": f"{{{escaped}}}", "year": moment.year, "note": note, "url": address}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    key = "-".join(board.board.url_arguments)
    return {"text": f"{title}. {note}. {address}", "bibtex": f"@misc{{{key},\n{lines}}}"}
