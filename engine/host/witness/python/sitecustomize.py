"""Loads the witness into every Python process of the app under test."""

import os
import sys


def _run_shadowed_sitecustomize() -> None:
    import importlib.machinery
    import importlib.util

    here = os.path.dirname(os.path.abspath(__file__))
    others = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# An older Python stays unwitnessed, which the report admits.
if os.environ.get("REPROBE_WITNESS") and sys.hexversion >= 0x03070000:
    import reprobe_witness

    reprobe_witness.install()
_run_shadowed_sitecustomize()
