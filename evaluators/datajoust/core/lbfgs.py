"""SciPy's L-BFGS-B, without `scipy.optimize`.

That package takes longer to import than a small track takes to score, and its wrappers outweigh a small fit. So its
compiled routine is loaded alone, and called as `minimize` calls it. The steps are the same to the last bit.
"""

from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.floating[Any]]
LossAndGradient = Callable[[Vector], tuple[float, Vector]]

# The routine is private, so any other release of SciPy goes through `minimize`.
KNOWN_RELEASES = ("1.15.", "1.16.", "1.17.", "1.18.")
# As scikit-learn sets them, or leaves them.
_MEMORY, _MOST_LINE_STEPS, _MOST_CALLS, _FALL_IN_EPSILONS = 10, 50, 15_000, 64.0
_NEW_POINT, _WANTS_LOSS = 1, 3


@cache
def load_routine() -> Callable[..., None] | None:
    """None where `minimize` must do the work. Either way, SciPy's own BLAS is loaded afterwards."""
    import scipy

    blas = scipy.show_config("dicts")["Build Dependencies"]["blas"]
    has_long_integers = any(value is True for key, value in blas.items() if "ilp64" in key)
    spec = PathFinder.find_spec("scipy.optimize._lbfgsb", [str(Path(scipy.__file__).with_name("optimize"))])
    if has_long_integers or not scipy.__version__.startswith(KNOWN_RELEASES) or not (spec and spec.loader):
        import scipy.optimize

        return None
    spec.loader.exec_module(module := module_from_spec(spec))
    routine: Callable[..., None] = module.setulb
    return routine


def minimum(function: LossAndGradient, size: int, max_iter: int, tol: float) -> tuple[Vector, int]:
    """Where the search from zero ends, and after how many iterations."""
    if (routine := load_routine()) is None:
        from scipy.optimize import minimize

        options = {"maxiter": max_iter, "maxls": _MOST_LINE_STEPS, "gtol": tol}
        options["ftol"] = _FALL_IN_EPSILONS * float(np.finfo(float).eps)
        found = minimize(function, np.zeros(size), method="L-BFGS-B", jac=True, options=options)
        return found.x, found.nit

    def integers(count: int) -> NDArray[np.int32]:
        return np.zeros(count, np.int32)

    point, task = np.zeros(size), integers(2)
    no_bounds = (np.zeros(size), np.zeros(size), integers(size))
    space = np.zeros((2 * _MEMORY + 5) * size + 11 * _MEMORY**2 + 8 * _MEMORY)
    state = (space, integers(3 * size), task, integers(4), integers(44), np.zeros(29), _MOST_LINE_STEPS, integers(2))
    loss, iterations, calls = 0.0, 0, 0
    gradient: Vector = np.zeros(size)
    while True:
        routine(_MEMORY, point, *no_bounds, loss, gradient, _FALL_IN_EPSILONS, tol, *state)
        if task[0] == _WANTS_LOSS:
            loss, gradient = function(point)
            calls += 1
        elif task[0] == _NEW_POINT:
            iterations += 1
            if iterations >= max_iter or calls > _MOST_CALLS:
                return point, iterations
        else:
            return point, iterations
