"""Sees the errors of threads, tasks and pools, which no answer waits for."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from . import events

_SETTLE_SECONDS = 3
_MAX_KEPT = 10_000
# For each piece of work that a request started: whether it is over, and what to do then.
_started: list[tuple[Callable[[], bool], Callable[[], None]]] = []


def keep(is_over: Callable[[], bool], then: Callable[[], None] = lambda: None) -> None:
    if len(_started) < _MAX_KEPT:
        _started.append((is_over, then))


def install() -> None:
    start = threading.Thread.start

    @functools.wraps(start)
    def start_watched(thread: Any) -> None:
        with contextlib.suppress(Exception):
            _watch_thread(thread)
        start(thread)

    threading.Thread.start = start_watched  # type: ignore[method-assign,assignment]


def _watch_thread(thread: Any) -> None:
    run = thread.run
    target = getattr(thread, "function", None) or thread._target or run
    code = getattr(getattr(target, "func", target), "__code__", None)
    if not code or not events.is_app_code(code):
        return
    request = events.serving.get()

    def run_watched() -> None:
        try:
            run()
        except Exception as error:
            events.emit_unhandled(error, request)
            raise

    thread.run = run_watched
    if request and getattr(thread, "interval", 0) <= _SETTLE_SECONDS:
        keep(lambda: not thread.is_alive())


def _adopt_futures(module: Any) -> None:
    """A pool keeps a job's error to itself, until somebody asks for the result."""
    create = module.Future.__init__

    def create_watched(future: Any) -> None:
        create(future)
        request = events.serving.get()
        if request:
            keep(lambda: future.done() or hasattr(future, "_reprobe_read"), lambda: _report_future(future, request))

    def noting_read(read: Any) -> Any:
        @functools.wraps(read)
        def noted(future: Any, *args: Any, **kwargs: Any) -> Any:
            future._reprobe_read = True
            return read(future, *args, **kwargs)

        return noted

    module.Future.__init__ = create_watched
    module.Future.result = noting_read(module.Future.result)
    module.Future.exception = noting_read(module.Future.exception)


def _report_future(future: Any, request: events.Request) -> None:
    if future._exception and not hasattr(future, "_reprobe_read"):
        events.emit_unhandled(future._exception, request)


def watch_tasks() -> None:
    """Call from within the event loop."""
    asyncio = sys.modules.get("asyncio")
    with contextlib.suppress(AttributeError, RuntimeError, TypeError):
        loop = asyncio.get_running_loop()  # type: ignore[union-attr]
        if loop.get_task_factory() is None:
            loop.set_task_factory(_create_task)
        if "call_later" not in vars(loop):
            loop.call_later = _watching_callbacks(loop.call_later)
            loop.call_soon = _watching_callbacks(loop.call_soon, delayed=False)


def _watching_callbacks(schedule: Any, delayed: bool = True) -> Any:
    """The loop only logs what a callback throws."""

    def schedule_watched(*args: Any, **options: Any) -> Any:
        request, at = events.serving.get(), int(delayed)
        callback = args[at] if request and len(args) > at else None
        code = getattr(getattr(callback, "func", callback), "__code__", None)
        if not callback or not code or not events.is_app_code(code):
            return schedule(*args, **options)
        ran = threading.Event()

        def run_watched(*given: Any) -> None:
            try:
                callback(*given)
            except Exception as error:
                events.emit_unhandled(error, request)
                raise
            finally:
                ran.set()

        handle = schedule(*args[:at], run_watched, *args[at + 1 :], **options)
        if not delayed or args[0] <= _SETTLE_SECONDS:
            keep(lambda: ran.is_set() or handle.cancelled())
        return handle

    return schedule_watched


def _create_task(loop: Any, coroutine: Any, **options: Any) -> Any:
    task = sys.modules["asyncio"].Task(coroutine, loop=loop, **options)
    request, code = events.serving.get(), getattr(coroutine, "cr_code", None)
    if request and code and (events.is_app_code(code) or code.co_name == "to_thread"):
        keep(task.done, lambda: _report_task(task, request))
    return task


def _report_task(task: Any, request: events.Request) -> None:
    # asyncio's own mark of an exception that was never retrieved.
    if task._log_traceback:
        events.emit_unhandled(task._exception, request)


def _is_settled(deadline: float) -> bool:
    if time.monotonic() < deadline and not all(is_over() for is_over, _ in _started):
        return False
    for _, then in _started:
        with contextlib.suppress(Exception):
            then()
    _started.clear()
    return True


def settle() -> None:
    """Wait for the work that requests left behind, since it may still fail."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    while not _is_settled(deadline):
        time.sleep(0.005)


async def settle_in_loop() -> None:
    deadline = time.monotonic() + _SETTLE_SECONDS
    while not _is_settled(deadline):
        await sys.modules["asyncio"].sleep(0.005)


MODULES: dict[str, Callable[[Any], None]] = {"concurrent.futures._base": _adopt_futures}
