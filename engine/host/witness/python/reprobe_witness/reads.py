"""Sees which keys the app reads from a request's data, and knows that data again when a validator is given it."""

from __future__ import annotations

import functools
import json
import re
import sys
from collections.abc import Callable
from typing import Any

from . import coverage, events

_MAX_DEPTH = 6
# Code that can tell a dict from its subclass.
_EXACT_TYPES = re.compile(rb"\btype\(|__class__|yaml|marshal\b|xmlrpc")
_TYPE_NAMES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}
_containers: list[tuple[Any, Callable[[Any], str | None]]] = []


def spy_on(container: Any, part_of: Callable[[Any], str | None]) -> None:
    """Report each key that is read from this class of query, form or files."""
    if not events.SETTINGS.get("reads"):
        return
    _containers.append((container, part_of))

    def spy(read: Callable[..., Any]) -> Callable[..., Any]:
        def spied(self: Any, key: Any, *args: Any, **kwargs: Any) -> Any:
            part = part_of(self) if events.serving.get() and isinstance(key, str) else None
            # Libraries read a query for paging and filters. DRF's format only picks a renderer.
            if part and (_called_by_app() or part == "query" and key != "format"):
                events.emit("read", name=key, part=part)
            return read(self, key, *args, **kwargs)

        return functools.wraps(read)(spied)

    for method in ("get", "getlist", "__getitem__", "__contains__"):
        setattr(container, method, spy(getattr(container, method)))


def _called_by_app() -> bool:
    return events.is_app_code(sys._getframe(2).f_code)


class _Spy(dict):  # type: ignore[type-arg]
    __slots__ = ()

    def get(self, key: Any, default: Any = None) -> Any:
        if _called_by_app():
            _report(self, key, default)
        return dict.get(self, key, default)

    def pop(self, key: Any, *default: Any) -> Any:
        if _called_by_app():
            _report(self, key, None)
        return dict.pop(self, key, *default)

    def __getitem__(self, key: Any) -> Any:
        if _called_by_app():
            _report(self, key, None)
        return dict.__getitem__(self, key)

    def __contains__(self, key: Any) -> bool:
        if _called_by_app():
            _report(self, key, None)
        return dict.__contains__(self, key)

    def __reduce_ex__(self, _protocol: Any) -> Any:
        return dict, (dict(self),)


# Error messages name the type.
_Spy.__name__ = _Spy.__qualname__ = "dict"
_Spy.__module__ = "builtins"


def _report(data: Any, key: Any, default: Any) -> None:
    request = events.serving.get()
    if request and id(data) in request.data and isinstance(key, str):
        events.emit("read", name=key, part="json", path=request.data[id(data)][1], schema={"type": _TYPE_NAMES.get(type(default))})


def watch_json() -> None:
    """Every framework parses a JSON body with json.loads, and so do views that parse it themselves."""
    loads = json.loads

    @functools.wraps(loads)
    def watched(*args: Any, **kwargs: Any) -> Any:
        parsed = loads(*args, **kwargs)
        request = events.serving.get()
        if not request or not args or not is_body_text(args[0]):
            return parsed
        caller = sys._getframe(1).f_back
        for_fastapi = caller is not None and str(caller.f_globals.get("__name__")).startswith("fastapi")
        # A crash is replayed with nothing in its way.
        return _adopt(request, parsed, [], not request.watched and not for_fastapi and _may_spy(len(sys.modules)))

    json.loads = watched


def is_body_text(text: Any) -> bool:
    request = events.serving.get()
    length = len(text.encode(errors="replace") if isinstance(text, str) else text)
    return request is not None and length == request.length > 0


@functools.lru_cache(maxsize=1)
def _may_spy(_modules_loaded: int) -> bool:
    return not any(map(_tells_types_apart, coverage.app_files()))


@functools.lru_cache(maxsize=None)  # noqa: UP033 - Python 3.7
def _tells_types_apart(file: str) -> bool:
    try:
        with open(file, "rb") as source:
            return _EXACT_TYPES.search(source.read()) is not None
    except OSError:
        return True


def _adopt(request: events.Request, value: Any, path: list[str], spying: bool) -> Any:
    if len(path) > _MAX_DEPTH or type(value) not in (dict, list):
        return value
    if isinstance(value, list):
        value[:50] = [_adopt(request, item, [*path, "[]"], spying) for item in value[:50]]
    else:
        value = (_Spy if spying else dict)((key, _adopt(request, member, [*path, key], spying)) for key, member in value.items())
    request.data[id(value)] = (value, path)
    return value


def place_of(value: Any) -> tuple[str, list[str]] | None:
    """The part of the request, and the path in it, that a value is or is a copy of."""
    request = events.serving.get()
    if request is None:
        return None
    if id(value) in request.data:
        return "json", request.data[id(value)][1]
    for container, part_of in _containers:
        part = part_of(value) if isinstance(value, container) else None
        if part:
            return part, []
    copied = type(value) is dict and any(not path and value == data for data, path in request.data.values())
    return ("json", []) if copied else None
