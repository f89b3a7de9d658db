import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask
from datajoust.models import Rows

FOLDS = 4
# Farthest points are outliers, unless only this share of a class, around its mean, may be picked.
CORES = (0.3, 0.6, 0.9)


def farthest_point(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Spread each class's picks far apart, and keep the spread that cross-validation with the fixed model prefers."""
    rows = task.candidates(rng)
    folds = rng.permutation(len(rows)) % FOLDS

    def agreement(picked: Ints, held_out: Ints) -> float:
        [predicted] = task.model.predicted(Rows(task.pool[picked]), task.labels[picked], [0], Rows(task.pool[held_out]))
        return float(task.objective.likeness(task.labels[held_out], predicted).mean())

    def cross_validated(core: float) -> float:
        return sum(agreement(_pick(task, rows[folds != n], core), rows[folds == n]) for n in np.unique(folds))

    chosen = _pick(task, rows, max(CORES, key=cross_validated))
    return Subset(chosen, task.labels[chosen])


def _pick(task: VisibleTask, rows: Ints, core: float) -> Ints:
    chosen = []
    for stratum, count in enumerate(task.shares(task.strata[rows], evenness=0.5)):
        members = rows[task.strata[rows] == stratum]
        if count:
            from_mean = np.linalg.norm(task.pool[members] - task.pool[members].mean(axis=0), axis=1)
            members = members[np.argsort(from_mean)[: max(count, round(core * len(members)))]]
            vectors, gaps = task.pool[members].astype(np.float64), np.full(len(members), np.inf)
            for _ in range(count):
                chosen.append(members[farthest := gaps.argmax()])
                gaps = np.minimum(gaps, np.linalg.norm(vectors - vectors[farthest], axis=1))
                gaps[farthest] = -1
    return np.array(chosen)
