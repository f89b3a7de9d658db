"""A leaderboard away from its page: as records, as a file, as a permanent link and as a citation."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from datajoust.client import records
from datajoust_challenges.base.markup import as_tex
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.leaderboards.services import Leaderboard
from datajoust_challenges.submissions.ranking.entries import Standing

_PAIRS = {"interval": ("interval_low", "interval_high"), "rank_range": ("rank_best", "rank_worst")}


def as_record(board: Leaderboard, row: Standing) -> records.Standing:
    known = vars(row.certainty) if row.certainty else {}
    about = {"baseline": row.is_baseline, "split": board.split, "self_reported": board.layout.is_self_reported}
    shown: dict[str, object] = {
        "score_text": board.score_measure.format(row.score),
        "baseline_title": board.layout.baseline_title,
    }
    shown["higher_is_better"] = board.score_measure.higher_is_better
    unranked = {"rank": None, "public_rank": None} if row.is_baseline else {}
    return records.Standing.model_validate(vars(row) | known | about | shown | unranked)


def download(board: Leaderboard, kind: str) -> HttpResponse:
    rows = [as_record(board, row).model_dump() for row in board]
    rows = rows if kind == "json" else list(map(flat, rows))
    columns = list(dict.fromkeys(name for row in rows for name in row)) or ["rank", "team", "score"]
    name = "-".join([*board.board.url_arguments, board.split])
    return as_file(name, kind, columns, ([row.get(column) for column in columns] for row in rows))


def flat(row: dict[str, object]) -> dict[str, object]:
    """A record with a column for each value."""
    cells: dict[str, object] = {}
    for name, value in row.items():
        if name in _PAIRS:
            cells |= zip(_PAIRS[name], value if isinstance(value, tuple) else [None, None], strict=True)
        elif isinstance(value, dict):
            cells |= {f"{name}.{key}": part for key, part in value.items()}
        else:
            cells[name] = " ".join(value) if isinstance(value, list) else value
    return cells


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
    challenge = round_.challenge
    title = f"{challenge.title}, {round_.title}: {board.board.track.title}"
    note = f"The {board.split} leaderboard of {moment.day} {moment:%B %Y}, track version {board.version}"
    authors = challenge.cited_authors() or [f"The organizers of {challenge.title}"]
    address = _for_strangers(board, address)
    fields = {"author": " and ".join(map(_bibtex_name, authors)), "title": f"{{{as_tex(title)}}}"}
    fields |= {"year": str(moment.year), "note": note, "url": address}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    key = "-".join(board.board.url_arguments)
    text = f"{'; '.join(authors)} ({moment.year}). {title}. {note}. {address}".strip()
    return {"text": text, "bibtex": f"@misc{{{key},\n{lines}}}"}


def _bibtex_name(name: str) -> str:
    """One that BibTeX would split wrongly is kept whole."""
    is_whole = name.count(",") > 1 or name.endswith(",") or re.search(r"(?i)\b(and|of|the|others)\b", name)
    return f"{{{as_tex(name)}}}" if is_whole else as_tex(name)


def _for_strangers(board: Leaderboard, address: str) -> str:
    """The permanent link, or else the page of public results. Empty where a stranger can open neither."""
    challenge, parts = board.board.round.challenge, urlsplit(address)
    site = settings.SITE_URL or f"{parts.scheme}://{parts.netloc}"
    if challenge.is_open_to_strangers:
        return f"{site}{parts.path}?{parts.query}"
    if challenge.shows_results_to_strangers:
        query = {"split": board.split, **({"by": board.by} if board.by else {})}
        return f"{site}{reverse('board-results', args=board.board.url_arguments)}?{urlencode(query)}"
    return ""
