"""A board's attempted and submitted sets, as a zip. It is made for each request, so that an erasure reaches it."""

import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from datajoust.benchmarks.prompting import pairs as records
from datajoust.data.archives import plain_member
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.prompting.access import require_consent
from datajoust_challenges.prompting.generation import image_of
from datajoust_challenges.prompting.models import Attempt, Output, spec_of
from datajoust_challenges.prompting.scores import Tally
from datajoust_challenges.teams.viewer import Viewer

_ANSWERED = {"text": {"max_tokens", "temperature"}, "image": {"size", "steps"}}


def export(viewer: Viewer, board: Board) -> StreamingHttpResponse:
    """Of every team for an organizer, and otherwise of the viewer's own."""
    require_consent(viewer, board)
    attempts = board.attempts.filter(team__is_trial=False).order_by("pk")
    if viewer.is_organizer:
        record(viewer.person, viewer.challenge, Action.EXPORTED, f"the prompts and outputs of {board}")
    else:
        attempts = attempts.filter(team__in=viewer.teams)
    name = "-".join([*board.url_arguments, "prompts.zip"])
    files = _files(Tally(board), attempts, whole=viewer.is_organizer)
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(_zipped(files), "application/zip", headers=headers)


def _content(output: Output) -> str | None:
    if output.state != Output.State.SHOWN:
        return None
    return output.file_name if output.is_image else output.text


def _in_batches(rows: QuerySet[Any]) -> Iterator[Any]:
    """`iterator` would need a cursor that outlasts its transaction, which a connection pooler does not keep."""
    last = 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk")[:500]):
        yield from batch
        last = batch[-1].pk


def _files(tally: Tally, attempts: QuerySet[Attempt], *, whole: bool) -> Iterator[tuple[str, Iterator[bytes]]]:
    outputs = Output.objects.filter(attempt__in=attempts)
    rows = _in_batches(attempts.prefetch_related("outputs", "version"))
    yield "attempted.jsonl", (json.dumps(_attempted(tally, one, whole=whole)).encode() + b"\n" for one in rows)
    pairs = (
        (tally.pairs[one.key] if whole else _for_its_team(tally, one.key)).model_copy(update={"output": _content(one)})
        for one in _in_batches(outputs.exclude(pair=None))
        if one.key in tally.pairs
    )
    yield records.FILE_NAME, (records.write_pairs([pair]) for pair in pairs)
    for output in _in_batches(outputs.filter(is_image=True, state=Output.State.SHOWN)):
        yield output.file_name, iter([image_of(output) or b""])


def _attempted(tally: Tally, attempt: Attempt, *, whole: bool) -> dict[str, Any]:
    generator = spec_of(attempt.version).generator
    return {
        "id": tally.name("attempt", attempt.pk),
        "team": tally.name("team", attempt.team_id),
        "participant": tally.name("participant", attempt.sent_by_id),
        "sent_at": attempt.created_at.isoformat(),
        "prompt": attempt.prompt,
        "state": attempt.state,
        "model": attempt.model,
        "settings": generator.model_dump(include=_ANSWERED[generator.medium] | ({"system"} if whole else set())),
        "seed": attempt.seed,
        "outputs": [one.facts | {"output": _content(one)} for one in attempt.outputs.all()],
    }


def _for_its_team(tally: Tally, key: str) -> records.Pair:
    """Enough to score alike. Ratings come only once they are complete, and without a rater to follow between pairs."""
    pair, found = tally.pairs[key], tally.findings
    complete = pair.ratings if tally.verdicts[key] != "waiting" else []
    ratings = [one.model_copy(update={"rater": f"rater-{number}"}) for number, one in enumerate(complete, 1)]
    preceded_for = [score for score, earlier in vars(found).items() if earlier.get(key)]
    return pair.model_copy(update={"ratings": ratings, "preceded_for": preceded_for})


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, content: Any) -> int:
        self.parts.append(bytes(content))
        return len(content)

    def drain(self) -> list[bytes]:
        parts, self.parts = self.parts, []
        return [part for part in parts if part]


def _zipped(files: Iterator[tuple[str, Iterator[bytes]]]) -> Iterator[bytes]:
    with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
        for name, chunks in files:
            (member := plain_member(name)).compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w", force_zip64=True) as target:
                for chunk in chunks:
                    target.write(chunk)
                    yield from pipe.drain()
    yield from pipe.drain()
