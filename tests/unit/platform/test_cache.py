import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.conf import settings

from datajoust.data import file_cache as cache

pytestmark = pytest.mark.any_database
SIZE = 400_000  # Two fit in the cache, and three do not.
OTHER_PROCESS = """
import hashlib, random, sys
from pathlib import Path
from datajoust.data import file_cache as cache

def copy_of(number):
    content = bytes([number]) * 400_000
    def source():
        print("fetched", number, flush=True)
        return len(content), lambda path: path.write_bytes(content)
    return cache.FileCache(Path(sys.argv[1]), 1).copy_of(hashlib.sha256(content).hexdigest(), source), content

print("ready", flush=True)
exec(sys.stdin.readline())
"""


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    cache.end_work()
    settings.CACHE_FOLDER = tmp_path
    yield tmp_path
    cache.end_work()


def copy_of(number, served=None):
    content = bytes([number]) * SIZE

    def append(path):
        with path.open("ab") as file:
            file.writelines([content[file.tell() :]] if served is None else served)

    return cache.FileCache(settings.CACHE_FOLDER, 1).copy_of(
        hashlib.sha256(content).hexdigest(), lambda: (SIZE, append)
    )


def used_once(number):
    cache.begin_work()
    path = copy_of(number)
    cache.end_work()
    return path


def held(folder):
    return sorted(path.read_bytes()[0] for path in folder.iterdir() if path.is_file())


def other_processes(folder, *programs):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    others = [subprocess.Popen([sys.executable, "-c", OTHER_PROCESS, folder], **options) for _ in programs]
    assert all(other.stdout.readline() == "ready\n" for other in others)
    for other, program in zip(others, programs, strict=True):
        print(f"exec({program!r})", file=other.stdin, flush=True)
    return others


def test_the_least_recently_used_goes_and_a_mapping_of_it_lasts(folder):
    mapped = np.memmap([used_once(number) for number in (1, 2, 1)][1], mode="r")
    used_once(1)
    used_once(3)
    assert (held(folder), set(mapped.tolist())) == ([1, 3], {2})


def test_what_running_work_asked_for_stays_past_the_bound(folder, tmp_path_factory, caplog):
    cache.begin_work()
    with ThreadPoolExecutor(1) as pool:  # as a scorer's own threads do
        (link := tmp_path_factory.mktemp("links") / "a").symlink_to(pool.submit(copy_of, 1).result())
        pool.map(used_once, [2, 3, 4])
    assert (link.exists(), "DATAJOUST_CACHE_MB" in caplog.text) == (True, True)  # A read would count as a use.
    cache.end_work()
    used_once(5)
    assert held(folder) == [4, 5]


def test_another_process_keeps_its_files_until_it_dies(folder):
    [other] = other_processes(folder, "copy_of(1); print(flush=True); input()")
    assert [other.stdout.readline() for _ in range(2)] == ["fetched 1\n", "\n"]
    for number in (2, 3):
        used_once(number)
    assert held(folder) == [1, 3]
    other.kill()
    other.communicate()
    (folder / f"{'a' * 64}.{SIZE}").write_bytes(b"half")
    used_once(4)
    assert (held(folder), list((folder / "claims").iterdir())) == ([3, 4], [])


def test_processes_that_fill_it_at_once_fetch_once_and_read_whole_files(folder):
    program = """
copy_of(9); print("held", flush=True); input()
for number in random.Random({}).choices(range(6), k=60):
    cache.begin_work()
    path, content = copy_of(number)
    assert path.read_bytes() == content
    cache.end_work()
"""
    others = other_processes(folder, *map(program.format, range(3)))
    assert [line for other in others for line in iter(other.stdout.readline, "held\n")] == ["fetched 9\n"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda other: other.communicate("\n", timeout=60), others))
    assert [other.returncode for other in others] == [0] * 3
    used_once(7)
    assert len(held(folder)) == 2


def test_a_damaged_or_broken_download_leaves_nothing(folder):
    def broken():
        yield b"half"
        raise OSError("No space left on device")

    for served, message in {(b"other",): "is damaged", broken(): "No space"}.items():
        with pytest.raises(OSError, match=message):
            copy_of(1, served)
        assert held(folder) == []


@pytest.mark.parametrize(
    ("beginning", "rest"), [(b"\1" * 1000, [b"\1" * (SIZE - 1000)]), (b"damaged", None)], ids=["sound", "damaged"]
)
def test_a_download_that_was_cut_off_goes_on_unless_its_beginning_is_damaged(folder, beginning, rest):
    def cut_off():
        yield beginning
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy_of(1, cut_off())
    assert (copy_of(1, rest).read_bytes(), held(folder)) == (b"\1" * SIZE, [1])


def test_a_copy_that_was_written_to_is_fetched_again_and_one_that_was_touched_is_not(folder):
    os.utime(path := used_once(1))
    assert copy_of(1, served=[]) == path
    with path.open("r+b") as file:
        file.write(b"!")
    assert copy_of(1).read_bytes() == bytes([1]) * SIZE
