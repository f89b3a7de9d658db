"""A whole site under load, on loopback. Each benchmark prints a Markdown table, beside another revision."""

import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from statistics import median
from types import SimpleNamespace

import httpx
import psutil

from benchmarks.entries import bare_rate, random_entries, scoring_seconds, track_that_takes
from benchmarks.sites import Site
from benchmarks.trials import Rows, Trial, p95, run
from datajoust.client.connection import finished
from datajoust.data.submission import Submission
from datajoust_platform.demo.challenges import write_demo

DEMO = "digit-detectors"
ONE_OF_EACH_WORKER = "SELECT max(id) FROM submissions_evaluation WHERE state = 'scored' GROUP BY worker"
TRACK_SECONDS = 0.2
CROWD_TEAMS, CROWD_ENTRIES, CROWD_READERS, CROWD_SECONDS = 200, 1000, 50, 60


demo_in = cache(partial(write_demo, DEMO))
_steady_track_in = cache(partial(track_that_takes, TRACK_SECONDS))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _upload_in_browser(site: Site, entry: Submission) -> None:
    """The requests that the pages make, at the intervals that they name."""
    headers, files = site.teams[0].in_browser, {"upload": (entry.name, entry.content)}
    address = site.http.post(f"/challenges/{site.challenge}/submit/", headers=headers, files=files).headers["Location"]
    page = site.http.get(address, headers=headers).text
    for _ in range(200):
        if 'id="score"' in page:
            return
        address, pause = _next_poll(page)
        time.sleep(pause)
        page = site.http.get(address, headers=headers | {"HX-Request": "true"}).text or page
    raise TimeoutError("No score appeared.")


def _next_poll(page: str) -> tuple[str, float]:
    pattern = r'id="outcome"[^>]*hx-get="([^"]+)"[^>]*hx-trigger="every (\d+)(m?s)'
    [(address, pause, unit)] = re.findall(pattern, page)
    return address, int(pause) / (1000 if unit == "ms" else 1)


def latency(trial: Trial) -> Rows:
    """Scoring alone | Client, median | Client, 95% | Browser, median | Browser, 95%"""
    folder = demo_in(trial.scratch)
    entries, alone = random_entries(folder, 70), scoring_seconds(folder)
    with trial.site(folder, teams=2) as site:
        site.await_scores()

        def by_client(entry: Submission) -> None:
            """As the client waits. It could not itself read an earlier revision's answers."""
            address = f"/api/v1/submissions/{site.submit(1, entry)}"
            ask = partial(site.http.get, address, headers={"Authorization": f"Bearer {site.teams[1].token}"})
            if finished(lambda: SimpleNamespace(**ask().json()), timeout=60).score is None:
                raise RuntimeError("No score appeared.")

        row = [f"{alone:.2f} s"]
        for send, some in ((by_client, entries[:35]), (partial(_upload_in_browser, site), entries[35:])):
            times = [_seconds(partial(send, entry)) for entry in some][5:]
            row += [f"{median(times):.2f} s", f"{p95(times):.2f} s"]
        yield row


def _sustained(site: Site, entries: list[Submission]) -> float:
    """Entries a second, from the first upload to the last score. The first few warm every process up."""

    def send(some: list[Submission]) -> None:
        with ThreadPoolExecutor(2) as senders:
            list(senders.map(site.submit, range(len(some)), some))
        site.await_scores()

    send(entries[:20])
    return len(entries[20:]) / _seconds(partial(send, entries[20:]))


def rate(trial: Trial) -> Rows:
    """Scoring alone | Bare scorer | Site | Site over bare"""
    folder, processes = _steady_track_in(trial.scratch), min(psutil.cpu_count() or 1, 4)
    with trial.site(folder, teams=50) as site:
        site.await_scores()
        before = bare_rate(folder, processes, 8 * trial.size)
        ours = _sustained(site, random_entries(folder, 20 + trial.scaled(100) * processes))
    bare = (before + bare_rate(folder, processes, 8 * trial.size)) / 2
    yield [
        f"{scoring_seconds(folder):.2f} s",
        f"{bare:.1f} a second",
        f"{ours:.1f} a second",
        f"{ours / bare:.0%}",
    ]


def workers(trial: Trial) -> Rows:
    """One worker | Two workers | Ratio"""
    folder, rates = _steady_track_in(trial.scratch), []
    entries = random_entries(folder, 540)
    with trial.site(folder, teams=50, with_worker=False) as site:
        for count, some in enumerate(([entries.pop() for _ in range(size)] for size in (120, 220)), 1):
            site.add_worker(processes=1)
            while site.count("evaluation", f"id IN ({ONE_OF_EACH_WORKER})") < count:  # until it has warmed up
                site.submit(len(entries), entries.pop())
                time.sleep(0.5)
            rates.append(_sustained(site, some))
    yield [*(f"{one:.1f} a second" for one in rates), f"{rates[1] / rates[0]:.2f}"]


def crowd(trial: Trial) -> Rows:
    """Errors | Pages | Page, median | Page, 95% | Upload, median | Upload, 95% | Last score after"""
    folder, count = demo_in(trial.scratch), trial.scaled(CROWD_ENTRIES)
    entries = random_entries(folder, count * trial.runs + 10)
    with trial.site(folder, teams=CROWD_TEAMS) as site:
        for number in range(10):
            site.submit(number, entries.pop())
            site.read_board(number)
        site.await_scores()
        for first in range(0, len(entries), count):
            yield _crowd(site, entries[first : first + count], CROWD_SECONDS * trial.size)


def _crowd(site: Site, entries: list[Submission], length: float) -> list[str]:
    """Each reader loads the whole page once a second."""
    start, errors = time.perf_counter() + 1, list[Exception]()

    def in_turn(request: Callable[[int], object], clients: int, total: int, client: int) -> list[float]:
        """One client's share of evenly spaced requests. Each is timed from when it was due."""
        times = []
        for number in range(client, total, clients):
            time.sleep(max(0, (due := start + number * length / total) - time.perf_counter()))
            try:
                if time.perf_counter() > start + 2 * length:
                    raise httpx.TimeoutException("It was never sent.")
                request(number)
            except httpx.HTTPError as error:
                errors.append(error)
            times.append(time.perf_counter() - due)
        return times

    read = partial(in_turn, site.read_board, CROWD_READERS, round(CROWD_READERS * length))
    send = partial(in_turn, lambda number: site.submit(number, entries[number]), CROWD_TEAMS, len(entries))
    with ThreadPoolExecutor(CROWD_READERS + CROWD_TEAMS) as pool:
        running = pool.map(read, range(CROWD_READERS)), pool.map(send, range(CROWD_TEAMS))
        pages, uploads = ([seconds for times in clients for seconds in times] for clients in running)
    try:
        site.await_scores(seconds=90)
        last = f"{time.perf_counter() - start:.0f} s"
    except TimeoutError:
        last = f"{site.count('evaluation', 'due_at IS NOT NULL')} wait at {time.perf_counter() - start:.0f} s"
    for error in errors[:5]:
        print(repr(error), file=sys.stderr)
    figures = [f"{1000 * measure(times):,.0f} ms" for times in (pages, uploads) for measure in (median, p95)]
    return [str(len(errors)), f"{len(pages):,}", *figures, last]


def _repeat(request: Callable[[], httpx.Response], times: int) -> None:
    for _ in range(times):
        request().raise_for_status()


def costs(trial: Trial) -> Rows:
    """Processor time of | Web | Workers | Database | Store | Broker"""
    folder, count = demo_in(trial.scratch), trial.scaled(CROWD_TEAMS)
    entries, alone = random_entries(folder, count + 20), scoring_seconds(folder)
    with trial.site(folder, teams=count // 2, with_worker=False) as site:

        def cost(title: str, work: Callable[[], object], times: float = count) -> list[str]:
            before = site.processor_seconds()
            work()
            used = [seconds - before[part] for part, seconds in site.processor_seconds().items()]
            return [title, *(f"{1000 * seconds / times:.1f} ms" if seconds else "" for seconds in used)]

        for number, entry in enumerate(entries[count:]):
            last, headers = site.submit(number, entry), site.teams[number % len(site.teams)].in_browser
        yield cost("An upload", lambda: [site.submit(*numbered) for numbered in enumerate(entries[:count])])
        address, _ = _next_poll(site.http.get(f"/submissions/{last}/", headers=headers).text)
        poll = partial(site.http.get, address, headers=headers | {"HX-Request": "true"})
        yield cost("A waiting page's poll", partial(_repeat, poll, count))
        site.add_worker(processes=1)
        for _ in range(600):
            if site.count("evaluation", "state = 'scored'") >= 10:
                break
            time.sleep(0.1)
        title = f"A job, {1000 * alone:.0f} ms of it scoring"
        yield cost(title, site.await_scores, site.count("evaluation", "due_at IS NOT NULL"))
        yield cost("A leaderboard's page", lambda: list(map(site.read_board, range(count))))
        yield cost("An idle second", partial(time.sleep, trial.scaled(10)), trial.scaled(10))


if __name__ == "__main__":
    run(__doc__, latency, rate, workers, crowd, costs)
