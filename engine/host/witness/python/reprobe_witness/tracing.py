"""Sees the app's own functions begin, and the exceptions that pass through them.

A decorator or dependency may answer in the handler's place, so only the start
of the innermost function shows that a handler ran.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from . import caught, coverage, events

_in_flight: set[object] = set()
_traces_lines = False


def follow_lines() -> None:
    global _traces_lines
    _traces_lines = not coverage.monitor()
    if _traces_lines:
        start()
        atexit.register(sys.settrace, None)  # Modules are emptied while Python ends.


class _UntilImported:
    """Tracing doubles the time that a library takes to load, so it waits until the module's frame lets go of this."""

    def __init__(self) -> None:
        self.resume = functools.partial(sys.settrace, on_call)
        sys.settrace(None)

    def __call__(self, *_: Any) -> None:
        pass

    def __del__(self) -> None:
        self.resume()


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
    if not events.is_app_file(code.co_filename):
        is_import = code.co_name == "<module>" and frame.f_back and frame.f_back.f_code.co_name == "_call_with_frames_removed"
        return _UntilImported() if is_import and not events.serving.get() else None
    request = events.serving.get()
    if request and code not in request.entered and (code is request.handler or not code.co_name.startswith("<")):
        request.entered.add(code)
        events.emit("enter", name=code.co_name, site=site_of(code), handler=code is request.handler)
        request.thread, request.task = threading.get_ident(), _current_task() or request.task
    frame.f_trace_lines = _traces_lines
    return _within if _traces_lines or request else None


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None


def _within(frame: FrameType, event: str, arg: Any) -> Any:
    if event == "exception":
        caught.thrown(frame, arg[1], arg[2])
        return _within
    if event == "line" and _traces_lines:
        coverage.ran.add((frame.f_code.co_filename, frame.f_lineno))
    request = events.serving.get()
    if request and request.handling:
        caught.went_on(frame, event)
    return _within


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
