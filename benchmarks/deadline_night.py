"""More visitors than threads could stand for. They are plain sockets, which take little of the site's two cores."""

import asyncio
import html
import re
import resource
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx
import psutil

from benchmarks.entries import random_entries
from benchmarks.load import CROWD_ENTRIES, CROWD_READERS, CROWD_SECONDS, CROWD_TEAMS, demo_in
from benchmarks.sites import Site
from benchmarks.trials import Rows, Trial, p95, run
from datajoust.data.submission import Submission
from tests.support.news import news_address, rows_in

OPEN_BOARDS, RANKED_TEAMS, WATCHED_SECONDS = 1000, 60, 20
OVERLOAD, OVERLOAD_SECONDS, PATIENCE = 3, 15, 60
_capacities: dict[str, float] = {}  # by deployment, of the first revision, so that both get the same crowd


def _as_bytes(request: httpx.Request) -> bytes:
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items() if name != "connection")
    head = f"{request.method} {request.url.raw_path.decode()} HTTP/1.1\r\n{headers}connection: close\r\n\r\n"
    return head.encode() + request.read()


@asynccontextmanager
async def _sent(site: Site, request: bytes) -> AsyncIterator[asyncio.StreamReader]:
    reader, writer = await asyncio.open_connection(site.http.base_url.host, site.http.base_url.port, limit=2**20)
    try:
        writer.write(request)
        yield reader
    finally:
        writer.close()


async def _ask(site: Site, request: bytes) -> bytes:
    """Empty if no answer comes."""
    with suppress(OSError):
        async with asyncio.timeout(PATIENCE), _sent(site, request) as reader:
            return await reader.read()
    return b""


def _cores_used(site: Site, before: dict[str, float], seconds: float) -> float:
    return (sum(site.processor_seconds().values()) - sum(before.values())) / seconds


class _Watchers:
    """Open boards, each of which notes when it first shows a version."""

    def __init__(self, site: Site) -> None:
        self._site, self.shown = site, list[list[tuple[float, float]]]()
        self.opened = asyncio.Semaphore(0)

    async def watch(self, number: int, page: str) -> None:
        self.shown.append(shown := list[tuple[float, float]]())
        await (self._listen if "data-news" in page else self._poll)(number, page, shown)

    async def _listen(self, number: int, page: str, shown: list[tuple[float, float]]) -> None:
        while True:
            async with _sent(self._site, _as_bytes(self._site.visit(number, news_address(page)))) as reader:
                if (await reader.readline()).startswith(b"HTTP/1.1 200"):
                    self.opened.release()
                async for line in reader:
                    if found := re.match(rb'data: {"version": "\w+-([\d.]+)', line):
                        shown.append((float(found[1]), time.time()))
                        assert number or "<table" in rows_in(line.decode())[0]
            await asyncio.sleep(1)

    async def _poll(self, number: int, page: str, shown: list[tuple[float, float]]) -> None:
        """As earlier revisions do."""
        [(address, mark)] = re.findall(r'id="leaderboard" hx-get="([^"]+)" hx-vals=.{"shown": "([^"]+)"', page)
        path = html.unescape(address).rstrip("?")
        request = _as_bytes(self._site.visit(number, f"{path}?shown=MARK", **{"HX-Request": "true"}))
        self.opened.release()  # Waiting for an answer would never end, once the cores are full.
        while True:
            next_time = time.monotonic() + 1
            answer = await _ask(self._site, request.replace(b"MARK", mark.encode()))
            if found := re.search(rb'"shown": "(\w+-([\d.]+)-\d+)"', answer):
                mark = found[1].decode()
                shown.append((float(found[2]), time.time()))
            await asyncio.sleep(next_time - time.monotonic())

    def delays(self, scored_at: list[float]) -> list[float]:
        """For each board and score: until the board showed a version that has it."""
        return [
            next((at for version, at in shown if version >= moment), inf) - moment
            for moment in scored_at
            for shown in self.shown
        ]


async def _watched(site: Site, count: int, entries: list[Submission]) -> list[str]:
    pages, watchers, tasks = [site.read_board(number) for number in range(len(site.teams))], _Watchers(site), []
    for number in range(count):
        tasks.append(asyncio.create_task(watchers.watch(number, pages[number % len(pages)])))
        await asyncio.sleep(0.005)
        if number >= 4:  # A few open at a time, so that all are open before the measuring begins.
            await asyncio.wait_for(watchers.opened.acquire(), PATIENCE)
    await asyncio.sleep(3)
    before, start = site.processor_seconds(), time.time()
    for number, entry in enumerate(entries):
        tasks.append(asyncio.create_task(_ask(site, _as_bytes(site.upload(number, entry)))))  # type: ignore[arg-type]
        await asyncio.sleep(start + number + 1 - time.time())
    cores, end = _cores_used(site, before, time.time() - start), time.time()
    await asyncio.sleep(5)
    for task in tasks:
        if not task.cancel():
            task.result()
    scored_at = [moment for moment in site.scored_at() if start < moment < end + 1]
    delays = [min(delay, time.time() - start) for delay in watchers.delays(scored_at) or [inf]]
    times = (f"{measure(delays):.2f} s" for measure in (median, p95, max))
    return [f"{count:,}", f"{len(scored_at)} of {len(entries)}", f"{cores:.2f}", *times]


def boards(trial: Trial) -> Rows:
    """Open boards | Scores | Cores used | From a score to a board, median | 95% | Longest

    All are signed in, and one score comes each second. Cores are of the site, its workers and its services.
    """
    folder, teams = demo_in(trial.scratch), trial.scaled(RANKED_TEAMS)
    entries = random_entries(folder, teams + trial.scaled(WATCHED_SECONDS))
    with trial.site(folder, teams=teams) as site:
        for number in range(teams):
            site.submit(number, entries.pop())
        site.await_scores()
        yield asyncio.run(_watched(site, trial.scaled(OPEN_BOARDS), entries))


class _Outcome(NamedTuple):
    answer: bytes  # its head
    seconds: float

    @property
    def is_success(self) -> bool:
        return self.answer.startswith(b"HTTP/1.1 200")


class _Crowd:
    """That many times the crowd of `benchmarks.load`. Nobody waits for an answer before the next request is sent."""

    def __init__(self, site: Site, folder: Path, times: float, seconds: float, first_entry: int) -> None:
        self._site, self._seconds = site, seconds
        entries = random_entries(folder, round(times * seconds * CROWD_ENTRIES / CROWD_SECONDS), first_entry)
        self._uploads = [_as_bytes(site.upload(*numbered)) for numbered in enumerate(entries)]
        self._pages = [_as_bytes(site.visit(number)) for number in range(round(times * seconds * CROWD_READERS))]

    async def _timed(self, request: bytes, due: float) -> _Outcome:
        await asyncio.sleep(due - time.time())
        return _Outcome((await _ask(self._site, request))[:1000], time.time() - due)

    async def _evenly(self, requests: list[bytes], start: float) -> list[_Outcome]:
        step = self._seconds / len(requests)
        return await asyncio.gather(*(self._timed(one, start + n * step) for n, one in enumerate(requests)))

    async def send(self, start: float) -> tuple[list[_Outcome], list[_Outcome]]:
        return await asyncio.gather(self._evenly(self._uploads, start), self._evenly(self._pages, start))


def _capacity(site: Site, folder: Path, seconds: float, first_entry: int) -> float:
    """How many times the usual crowd would take all the cores, by what half of it takes."""
    crowd, before = _Crowd(site, folder, 0.5, seconds, first_entry), site.processor_seconds()
    asyncio.run(crowd.send(time.time()))
    site.await_scores()
    return 0.5 * (psutil.cpu_count() or 1) / _cores_used(site, before, seconds)


def overload(trial: Trial) -> Rows:
    """Times the usual crowd | Uploads | Accepted | Upload, 95% | Pages | Served | Shed | Page served, 95%

    Three times the crowd that this checkout can take. The deadline is one second after the last upload is sent.
    """
    folder, seconds = demo_in(trial.scratch), OVERLOAD_SECONDS * trial.size
    with trial.site(folder, teams=CROWD_TEAMS) as site:
        _capacity(site, folder, 4 * trial.size + 1, 10**6)  # which warms every process up
        if trial.kind not in _capacities:
            _capacities[trial.kind] = _capacity(site, folder, 8 * trial.size + 1, 2 * 10**6)
        times = OVERLOAD * _capacities[trial.kind]
        crowd, start = _Crowd(site, folder, times, seconds, 0), time.time() + 1
        deadline = datetime.fromtimestamp(start + seconds + 1, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        zone = "+00" if trial.kind == "production" else ""
        site.execute(f"UPDATE hosting_round SET closes_at = '{deadline}{zone}', reveal_at = NULL")
        uploads, pages = asyncio.run(crowd.send(start))
    for refused in [one for one in uploads if not one.is_success][:5]:
        print(refused, file=sys.stderr)
    served = [one.seconds for one in pages if one.is_success]
    shed = sum(one.answer.startswith(b"HTTP/1.1 503") and b"Retry-After" in one.answer for one in pages)
    accepted, upload_seconds = sum(one.is_success for one in uploads), p95([one.seconds for one in uploads])
    of_uploads = [str(len(uploads)), str(accepted), f"{upload_seconds:.1f} s"]
    yield [f"{times:.1f}", *of_uploads, str(len(pages)), str(len(served)), str(shed), f"{p95(served):.1f} s"]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (most := resource.getrlimit(resource.RLIMIT_NOFILE)[1], most))
    run(__doc__, boards, overload)
