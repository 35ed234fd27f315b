"""Has the interpreter tell of the calls, lines and exceptions of the app's own code.

From Python 3.12 on, libraries run at full speed meanwhile. Before that it takes a trace function, which slows them too.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from . import caught, coverage, events, tracing

_TOOL_ID = 4
_monitoring: Any = getattr(sys, "monitoring", None)
_is_monitored = False
_in_flight: set[object] = set()


def install() -> None:
    global _is_monitored
    _is_monitored = _monitoring is not None and not _monitoring.get_tool(_TOOL_ID)
    if _is_monitored:
        _monitor()
    else:
        resume()
        atexit.register(sys.settrace, None)  # Modules are emptied while Python ends.


def _monitor() -> None:
    kinds = _monitoring.events

    def on_start(code: CodeType, _offset: int) -> Any:
        if not events.is_app_code(code):
            return _monitoring.DISABLE
        if not _monitoring.get_local_events(_TOOL_ID, code):
            _monitoring.set_local_events(_TOOL_ID, code, kinds.LINE | kinds.PY_RETURN | kinds.PY_YIELD)
        tracing.began(code)
        return None

    def on_raise(code: CodeType, _offset: int, error: BaseException) -> None:
        if events.is_app_code(code):
            caught.thrown(sys._getframe(1), error, error.__traceback__)

    _monitoring.use_tool_id(_TOOL_ID, "reprobe")
    _monitoring.register_callback(_TOOL_ID, kinds.PY_START, on_start)
    _monitoring.register_callback(_TOOL_ID, kinds.RAISE, on_raise)
    _monitoring.register_callback(_TOOL_ID, kinds.LINE, lambda _code, line: _on_line(sys._getframe(1), line))
    for kind in (kinds.PY_RETURN, kinds.PY_YIELD, kinds.PY_UNWIND):
        _monitoring.register_callback(_TOOL_ID, kind, lambda *_: caught.went_on(sys._getframe(1), "return"))
    _monitoring.set_events(_TOOL_ID, kinds.PY_START | kinds.RAISE | kinds.PY_UNWIND)


def _on_line(frame: FrameType, line: int) -> None:
    coverage.ran.add((frame.f_code.co_filename, line))
    caught.went_on(frame, "line")


def resume() -> None:
    """Trace this thread, and those that start from now on."""
    if not _is_monitored:
        follow_threads()
        sys.settrace(_on_call)


def follow_threads() -> None:
    if not _is_monitored:
        threading.settrace(_on_call)


@contextlib.contextmanager
def until_idle() -> Iterator[None]:
    """Stop tracing an event loop once it serves nothing, so that the server's own work runs at full speed."""
    request = object()
    _in_flight.add(request)
    try:
        yield
    finally:
        _in_flight.discard(request)
        if not _in_flight and not _is_monitored:
            sys.settrace(None)


class _UntilImported:
    """Tracing doubles the time that a library takes to load, so it waits until the module's frame lets go of this."""

    def __init__(self) -> None:
        self.resume = functools.partial(sys.settrace, _on_call)
        sys.settrace(None)

    def __call__(self, *_: Any) -> None:
        pass

    def __del__(self) -> None:
        self.resume()


def _on_call(frame: FrameType, _event: str, _arg: Any) -> Any:
    code = frame.f_code
    if events.is_app_file(code.co_filename):
        tracing.began(code)
        return _within
    is_import = code.co_name == "<module>" and frame.f_back and frame.f_back.f_code.co_name == "_call_with_frames_removed"
    return _UntilImported() if is_import and not events.serving.get() else None


def _within(frame: FrameType, event: str, arg: Any) -> Any:
    if event == "exception":
        caught.thrown(frame, arg[1], arg[2])
    elif event == "line":
        _on_line(frame, frame.f_lineno)
    else:
        caught.went_on(frame, event)
    return _within
