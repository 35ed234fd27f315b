"""Tells Reprobe when a request that is not yet answered in full waits on purpose."""

from __future__ import annotations

import _thread
import contextlib
import linecache
import os
import re
import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import events

_LOOK_SECONDS = 0.4
# A wait with no bound may as well be a deadlock.
_BOUNDED_WAIT = re.compile(r"\bsleep\(|\bwait_for\(|\btimeout(_at)?\s*[=(]|\b(move_on|fail)_after\(|\.wait\(\s*[^)\s]|\.get\(True,")
_open: set[events.Request] = set()
_watcher_pid = 0


def follow(request: events.Request) -> None:
    global _watcher_pid
    _open.add(request)
    if _watcher_pid != os.getpid():
        _watcher_pid = os.getpid()
        _thread.start_new_thread(_watch, ())


def forget(request: events.Request) -> None:
    request.is_over = True
    _open.discard(request)


def _watch() -> None:
    while True:
        time.sleep(_LOOK_SECONDS)
        for request in list(_open):
            with contextlib.suppress(Exception):
                if _waits(_thread_frames(request)) or _waits(reversed(list(_task_frames(request.task)))):
                    events.write({"event": "progress", "id": request.id, "progress": "waiting"})
                    _open.discard(request)


def _waits(innermost_first: Iterator[FrameType]) -> bool:
    frame = next((frame for frame in innermost_first if events.is_app_code(frame.f_code)), None)
    if frame is None or frame.f_code.co_name == "<module>":
        return False
    line, above = (linecache.getline(frame.f_code.co_filename, frame.f_lineno - back) for back in (0, 1))
    return bool(_BOUNDED_WAIT.search(line + (above if "with " in above else "")))


def _thread_frames(request: events.Request) -> Iterator[FrameType]:
    frame = sys._current_frames().get(request.thread)
    while frame:
        yield frame
        frame = frame.f_back


def _task_frames(task: Any) -> Iterator[FrameType]:
    awaited = task and task.get_coro()
    while getattr(awaited, "cr_frame", None):
        yield awaited.cr_frame
        awaited = awaited.cr_await
