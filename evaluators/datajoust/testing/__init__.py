"""The contract suite. To run it against a plug-in, subclass it in a pytest file:

class TestMine(BenchmarkContract):
    benchmark = "mine"
"""

import pytest

pytest.register_assert_rewrite("datajoust.testing.contract")

from datajoust.testing.contract import BenchmarkContract  # noqa: E402

__all__ = ["BenchmarkContract"]
