"""Ways to start sooner. They change the whole process, so only one that is all Datajoust's may use them."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from datajoust.core.registry import has_plug_ins


def start_lean(*, hide_pandas: bool) -> None:
    # Imports make much to keep and little to collect, and nothing need be collected at the end.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Or pydantic reads every installed package's list of entry points.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    # Or httpx loads its own command line, with Click, Rich and Pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if hide_pandas:
        sys.meta_path[:] = [_WithoutPandas if finder is PathFinder else finder for finder in sys.meta_path]


class _WithoutPandas(PathFinder):
    """PyArrow and scikit-learn import it wherever it is installed. Datajoust never needs it, but a plug-in may."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if fullname == "pandas" and not has_plug_ins() else super().find_spec(fullname, path, target)
