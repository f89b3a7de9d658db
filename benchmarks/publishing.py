"""Publish a 2 GB challenge and download its kit, watching the web server's memory. Needs 14 GB of disk.

The site is the one that the DATAJOUST_ variables describe, with a temporary home.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

import datajoust
from benchmarks import cases

COMMAND = [sys.executable, "-m", "datajoust"]
POOL_ROWS = 2_000_000


def _measure(title: str, site: psutil.Process, work: Callable[[], object]) -> None:
    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while not future.done():
            with suppress(psutil.Error):
                web = (one for one in site.children(recursive=True) if "gunicorn" in one.cmdline())
                peak = max(peak, *(one.memory_info().rss for one in web))
            time.sleep(0.05)
        future.result()
    print(f"{title}: {time.perf_counter() - start:.0f} s; the largest web process held {peak / 1e6:.0f} MB", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DATAJOUST_HOME"], folder = f"{scratch}/home", Path(scratch, "large")
        cases.import_dataperf("vision", cases.write_vision_source(Path(scratch, "source"), POOL_ROWS), folder)
        token = subprocess.check_output([*COMMAND, "adduser", "olga", "--organizer", "--print-token"], text=True)
        with psutil.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as site:
            try:
                with datajoust.Client(re.findall(r"http://\S+", site.stdout.readline())[0], token) as client:
                    _measure("Publishing", site, lambda: client.publish(folder))
                    _measure(
                        "Building and downloading the kit", site, lambda: client.download_kit("large", f"{scratch}/kit")
                    )
            finally:
                site.terminate()


if __name__ == "__main__":
    main()
