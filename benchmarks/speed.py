"""Time, peak private memory and ratio to the plain form, for each protocol at full size. Needs 7 GB of disk."""

import argparse
import shutil
import tempfile
import warnings
from pathlib import Path

import datajoust
from benchmarks import cases
from benchmarks.measuring import apart, command, timed
from benchmarks.plain_forms import PLAIN_FORMS
from datajoust.data.submission import Submission

LARGE_POOL = 3_000_000


def _warm(folder: Path, entry: Path, runs: int) -> tuple[float, float]:
    track = datajoust.load(folder).tracks[-1]
    track.evaluate(entry)
    return timed(lambda: track.evaluate(entry).score, runs)


def _plain(protocol: str, folder: Path, entry: Path) -> tuple[float, float]:
    from threadpoolctl import threadpool_limits

    warnings.simplefilter("ignore")
    track = datajoust.load(folder).tracks[-1]
    answers = track.benchmark.read(track, Submission.open(entry), ["public"]).answers
    with threadpool_limits(1):  # which is quicker than the default here
        return timed(PLAIN_FORMS[protocol](track, answers), 1)


def _protocol_row(protocol: str, scratch: Path, dataperf: Path | None) -> list[str]:
    folder = scratch / "challenge"
    cases.write_case(protocol, folder, dataperf)
    entry = cases.entry_for(protocol, folder, dataperf)
    (seconds, score), memory = apart(_warm, folder, entry, 9)
    (plain_seconds, plain_score), plain_memory = apart(_plain, protocol, folder, entry)
    cold, _ = command("evaluate", folder, entry, "--track", datajoust.load(folder).tracks[-1].name)
    (larger, _), _ = apart(_warm, cases.with_more_test_rows(folder, scratch / "larger", 10), entry, 3)
    return [
        protocol,
        f"{seconds:.2f} s, {memory:,.0f} MB",
        f"{plain_seconds:.2f} s, {plain_memory:,.0f} MB",
        f"{plain_seconds / seconds:.1f}",
        f"{abs(score - plain_score):.0e}",
        f"{cold:.1f} s",
        f"{larger / seconds:.1f}",
    ]


def _large_pool(scratch: Path) -> str:
    source, folder = cases.write_vision_source(scratch / "source", LARGE_POOL), scratch / "challenge"
    importing = command("import", "dataperf-vision", source, folder, runs=1)
    shutil.rmtree(source)
    scoring = command("evaluate", folder, cases.entry_for("vision", folder, None))
    figures = "imported in {:.0f} s with {:,.0f} MB, scored cold in {:.1f} s with {:,.0f} MB"
    return f"A pool of {LARGE_POOL:,} x 256: {figures.format(*importing, *scoring)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases.add_dataperf_option(parser)
    dataperf = parser.parse_args().dataperf
    print("| Protocol | Warm | Plain form | Ratio | Scores differ by | Cold command | 10x test rows, over warm |")
    print("|---" * 7 + "|")
    for protocol in PLAIN_FORMS:
        with tempfile.TemporaryDirectory() as scratch:
            print("|", " | ".join(_protocol_row(protocol, Path(scratch), dataperf)), "|", flush=True)
    print(f"\ndatajoust --help: {command('--help', runs=9)[0]:.2f} s", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        print(_large_pool(Path(scratch)))


if __name__ == "__main__":
    main()
