"""Has a set-up script draw the same numbers on every run, and others than the next script does."""

import itertools
import os
import random
import sys
from typing import Any

_seed = random.Random.seed
_generators = itertools.count()


def _fixed_seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    """Libraries such as Faker make a generator of their own."""
    if a is None:
        a = repr(([os.path.basename(word) for word in getattr(sys, "argv", [])], next(_generators)))
    _seed(self, a, version)


random.Random.seed = _fixed_seed  # type: ignore[method-assign]
random._inst.seed()
