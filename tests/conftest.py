import gc
from dataclasses import dataclass

import pytest
from hypothesis import settings

from datajoust.cli import main

pytest_plugins = [
    "tests.support.site",
    "tests.support.images",
    "tests.support.outgoing",
    "tests.support.provider",
    "tests.support.commands",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
gc.set_threshold(20_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each of the two processes takes half of this list, and the first to finish takes from the end of the other's.

    Both start on long tests, so neither is left with one. One has all that use the engine, which take turns on it.
    """
    long, on_engine, short = [], [], []
    for item in items:
        uses = set(item.fixturenames)
        (on_engine if "engine" in uses else long if {"deployment", "own_services"} & uses else short).append(item)
    first, second = long[::3] + on_engine, [item for number, item in enumerate(long) if number % 3]
    middle = max(0, len(items) // 2 - len(first))
    items[:] = [*first, *short[:middle], *second, *short[middle:]]


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("datajoust.data.files.user_cache_path", tmp_path_factory.mktemp("cache").joinpath)
        yield


@pytest.fixture(scope="session")
def kept_folder(pytestconfig, tmp_path_factory):
    """For what is dear to make, and stays from one run to the next. `--cache-clear` empties it."""
    cache = getattr(pytestconfig, "cache", None)
    return cache.mkdir("kept") if cache else tmp_path_factory.mktemp("kept")


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. A traceback would fail the test."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        if isinstance(stop.value.code, str):
            return Run(1, out, err + stop.value.code)
        return Run(stop.value.code or 0, out, err)

    return run


@pytest.fixture(autouse=True, scope="session")
def _bucket():
    from django.conf import settings
    from django.core.files.storage import default_storage

    from datajoust_platform.storage import ensure_bucket

    if settings.S3_BUCKET:
        ensure_bucket(default_storage)


@pytest.fixture(autouse=True)
def _no_kept_boards(monkeypatch):
    """Tests change rows behind the services' backs, and read what a page was drawn from. `kept_boards` undoes this."""
    from django.core.cache import caches

    monkeypatch.setattr(caches["boards"], "default_timeout", 0)


@pytest.fixture
def kept_boards(_no_kept_boards, monkeypatch):
    from django.core.cache import caches

    monkeypatch.setattr(caches["boards"], "default_timeout", 600)
    monkeypatch.setattr("datajoust_challenges.leaderboards.documents.LAG_SECONDS", 0)
    yield
    caches["boards"].clear()
