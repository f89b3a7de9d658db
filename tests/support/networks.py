"""For the tests of networks: a recipe that trains at once, and contexts that stop and resume it."""

from itertools import count

from datajoust.models.context import Context

SMALLEST = {"steps": 12, "batch": 16, "width": 4, "depth": 0, "rate": 0.03}


class Stopped(Exception):
    pass


class Store:
    def __init__(self):
        self.saved = {}

    def save(self, fit, content):
        self.saved[fit] = content

    def restore(self, fit):
        return self.saved.get(fit)


def stopping_at(step, store):
    """It saves after every step, and counts steps over all fits."""
    taken = count(1)

    def report(_):
        if next(taken) == step:
            raise Stopped

    return Context(report=report, checkpoints=store, checkpoint_seconds=0)
