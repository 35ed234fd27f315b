"""Small tools for watching modules and functions without changing what they do."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import events

_COROUTINE_FLAG = 0x80


def after_import(adapters: dict[str, Callable[[Any], None]]) -> None:
    """Call each adapter with its module, once that has been imported."""

    class Finder:
        def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
            if name not in adapters:
                return None
            specs = (f.find_spec(name, path, target) for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
            spec = next((found for found in specs if found), None)
            if spec and spec.loader:
                _then_adapt(spec.loader, name, adapters[name])
            return spec

    sys.meta_path.insert(0, Finder())


def _then_adapt(loader: Any, name: str, adapt: Callable[[Any], None]) -> None:
    execute = loader.exec_module

    def exec_module(module: ModuleType) -> None:
        execute(module)
        # An unknown version stays unwitnessed, which the report admits.
        with contextlib.suppress(Exception):
            if module.__name__ == name:
                adapt(module)

    loader.exec_module = exec_module


def observe(owner: Any, name: str, before: Callable[..., None] | None = None, escapes: bool = True) -> None:
    """Call `before` with the arguments of owner.name, and report what escapes it."""
    original = getattr(owner, name, None)
    if original is None:
        return
    is_class_method = isinstance(vars(owner).get(name), classmethod)
    original = original.__func__ if is_class_method else original
    reporting: Any = reporting_escapes if escapes else contextlib.nullcontext

    def announce(args: Any, kwargs: Any) -> None:
        if before and events.serving.get():
            with contextlib.suppress(Exception):
                before(*args, **kwargs)

    def watched(*args: Any, **kwargs: Any) -> Any:
        announce(args, kwargs)
        with reporting():
            return original(*args, **kwargs)

    async def watched_async(*args: Any, **kwargs: Any) -> Any:
        announce(args, kwargs)
        with reporting():
            return await original(*args, **kwargs)

    is_async = getattr(getattr(original, "__code__", None), "co_flags", 0) & _COROUTINE_FLAG
    stand_in: Any = functools.wraps(original)(watched_async if is_async else watched)
    setattr(owner, name, classmethod(stand_in) if is_class_method else stand_in)


class reporting_escapes:  # noqa: N801 - used like a function, in `with`
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, (Exception, SystemExit)):
            events.emit_error("escaped", error)
