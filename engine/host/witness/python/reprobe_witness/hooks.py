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


def observe(owner: Any, name: str, before: Callable[..., None] | None = None) -> None:
    """Report what escapes owner.name, and call `before` with its arguments first."""
    original = getattr(owner, name, None)
    if original is None:
        return

    def announce(args: Any, kwargs: Any) -> None:
        if before and events.serving.get():
            with contextlib.suppress(Exception):
                before(*args, **kwargs)

    def watched(*args: Any, **kwargs: Any) -> Any:
        announce(args, kwargs)
        with reporting_escapes():
            return original(*args, **kwargs)

    async def watched_async(*args: Any, **kwargs: Any) -> Any:
        announce(args, kwargs)
        with reporting_escapes():
            return await original(*args, **kwargs)

    is_async = getattr(getattr(original, "__code__", None), "co_flags", 0) & _COROUTINE_FLAG
    setattr(owner, name, functools.wraps(original)(watched_async if is_async else watched))


class reporting_escapes:  # noqa: N801 - used like a function, in `with`
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, (Exception, SystemExit)):
            events.emit_error("escaped", error)


def spy_on_query(container: Any) -> None:
    """Report each key that the app reads from this class of query object."""
    if not events.SETTINGS.get("reads"):
        return

    def spy(read: Callable[..., Any]) -> Callable[..., Any]:
        def spied(self: Any, key: Any, *args: Any, **kwargs: Any) -> Any:
            if events.serving.get() and isinstance(key, str):
                events.emit("read", name=key)
            return read(self, key, *args, **kwargs)

        return spied

    for method in ("get", "getlist", "__getitem__"):
        setattr(container, method, spy(getattr(container, method)))
