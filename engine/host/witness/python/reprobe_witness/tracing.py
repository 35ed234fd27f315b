"""Sees the app's own functions begin, and the exceptions that pass through them.

A decorator or dependency may answer in the handler's place, so only the start
of the innermost function shows that a handler ran.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from . import events

_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)
_is_app_file: dict[str, bool] = {}
_in_flight: set[object] = set()


def start() -> None:
    threading.settrace(on_call)
    sys.settrace(on_call)


@contextlib.contextmanager
def until_idle() -> Iterator[None]:
    """Stop tracing an event loop once it serves nothing, so that the server's own work runs at full speed."""
    request = object()
    _in_flight.add(request)
    try:
        yield
    finally:
        _in_flight.discard(request)
        if not _in_flight:
            sys.settrace(None)


def on_call(frame: FrameType, _event: str, _arg: Any) -> Any:
    code = frame.f_code
    is_app = _is_app_file.get(code.co_filename)
    if is_app is None:
        is_app = _is_app_file[code.co_filename] = events.is_app_code(code)
    request = events.serving.get() if is_app else None
    if request is None:
        return None
    if code not in request.entered and (code is request.handler or not code.co_name.startswith("<")):
        request.entered.add(code)
        events.emit("enter", name=code.co_name, site=site_of(code), handler=code is request.handler)
    if not request.watched:
        return None
    frame.f_trace_lines = False
    return _on_exception


def _on_exception(frame: FrameType, event: str, arg: Any) -> Any:
    if event == "exception" and isinstance(arg[1], Exception) and not isinstance(arg[1], _CONTROL_FLOW):
        events.emit_error("caught", arg[1].with_traceback(arg[2]), frame.f_back)
    return _on_exception


def matched(view: Any, handler_for: Callable[[Any, str], Any]) -> None:
    """Report the view that the router chose, and wait for its handler of the request's method to begin."""
    request = events.serving.get()
    if request:
        request.handler = code_of(handler_for(view, "get" if request.method == "head" else request.method))
        events.emit("enter", key=key_of(view), opaque=request.handler is None)


def code_of(handler: Any) -> CodeType | None:
    """The app's own function beneath any decorators; None for a library's."""
    for _ in range(50):
        inner = handler.func if isinstance(handler, functools.partial) else getattr(handler, "__wrapped__", None)
        if inner is None:
            break
        handler = inner
    code = getattr(handler, "__code__", None)
    return code if code and events.is_app_code(code) else None


def key_of(view: Any) -> str:
    """Names a view alike in every worker process."""
    named = getattr(view, "view_class", None) or getattr(view, "cls", None) or view
    code = code_of(view)
    name = getattr(named, "__qualname__", type(named).__name__)
    return f"{getattr(named, '__module__', '')}.{name}:{code.co_firstlineno if code else 0}"


def site_of(code: CodeType | None) -> str:
    return f"{os.path.realpath(code.co_filename)}:{code.co_firstlineno}" if code else ""


def route_row(framework: str, method: str, path: str, view: Any, handler: Any, builtin: bool) -> dict[str, Any]:
    site = site_of(code_of(handler))
    return {"framework": framework, "method": method, "path": path, "key": key_of(view), "site": site, "builtin": builtin}
