"""The cores that a timed run has on each machine. The site's other processes there keep off them."""

from django.core.cache import cache

LASTING_SECONDS = 8  # It outlasts the gap between two runs, and ends by itself when a worker dies.


def reserve(machine: str, cores: list[int]) -> None:
    cache.set(f"timed-cores-{machine}", cores, LASTING_SECONDS)


def reserved(machine: str) -> set[int]:
    return set(cache.get(f"timed-cores-{machine}", ()))
