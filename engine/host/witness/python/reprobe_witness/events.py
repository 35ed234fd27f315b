"""Writes events for Reprobe, one JSON line each, and knows which request is being served."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import opcode
import os
from collections.abc import Iterable
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any

SETTINGS: dict[str, Any] = json.loads(os.environ.get("REPROBE_WITNESS", "{}"))

_EVENTS_PER_REQUEST = 500
_MAX_TEXT = 16_000
_MAX_FRAMES = 100


class Request:
    """One of Reprobe's requests, while it is served."""

    def __init__(self, request_id: str, method: str, length: int, watched: bool) -> None:
        self.id = request_id
        self.method = method.lower()
        self.is_write = self.method not in ("get", "head")
        self.length = length
        self.watched = watched
        self.budget = _EVENTS_PER_REQUEST
        self.reported: list[tuple[str, BaseException]] = []
        self.entered: set[CodeType] = set()
        self.handler: CodeType | None = None
        # The objects that were parsed from its JSON body, by id, each with its path.
        self.data: dict[int, tuple[Any, list[str]]] = {}
        # The framework's own object for it.
        self.native: Any = None
        # Whether its answer has begun, and whether all of its work is over.
        self.answered = self.is_over = False
        # Where the app's code for it last began.
        self.thread = 0
        self.task: Any = None
        # The classes of exception for which the app has an error handler of their own.
        self.expected: tuple[type, ...] = ()
        # How often each place has thrown, and the exception that each frame, by id, is dealing with.
        self.places: dict[object, int] = {}
        self.handling: dict[int, BaseException] = {}

    def expect(self, handled: Iterable[object]) -> None:
        self.expected = tuple(kind for kind in handled if isinstance(kind, type) and kind not in (Exception, BaseException))

    def number_of(self, error: BaseException) -> int:
        """Counts from 1, and is the same for each report of one exception."""
        return next((i for i, (_, seen) in enumerate(self.reported, 1) if seen is error), 0)


serving: ContextVar[Request | None] = ContextVar("reprobe_request", default=None)
# Work that runs outside any request, such as a queue's, is put down to the latest.
latest: Request | None = None


def serving_as(native: Any) -> None:
    request = serving.get()
    if request:
        request.native = native


def emit(event: str, **fields: Any) -> None:
    """Unbuffered, so that an event outlives the process that dies right after it."""
    request = serving.get()
    if request:
        request.budget -= 1
        if request.budget < 0 and fields.get("how") != "escaped":
            return
    write({"event": event, "id": request.id if request else None, **fields})


def write(fields: dict[str, Any]) -> None:
    line = json.dumps({"pid": os.getpid(), **fields}, default=_plain)
    # Opened each time: servers close the descriptors that they inherit.
    with contextlib.suppress(OSError), open(SETTINGS["events"], "ab", buffering=0) as file:
        file.write(line.encode() + b"\n")


def _plain(value: Any) -> Any:
    """A limit may be a Decimal, and choices a set or an enum's members."""
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    return float(value) if type(value).__name__ == "Decimal" else getattr(value, "_value_", None)


def emit_error(how: str, error: BaseException, caller: FrameType | None = None) -> None:
    request = serving.get()
    error = _unwrapped(error)
    if request:
        if any(how == way and error is seen for way, seen in request.reported):
            return
        request.reported.append((how, error))
    elif how != "fatal":
        return
    with contextlib.suppress(Exception):
        described = _describe(error, caller)
        if request:
            described.update(late=request.answered, expected=isinstance(error, request.expected), number=request.number_of(error))
        emit("error", how=how, error=described)


def flashed(message: object) -> None:
    """Report text that the client will be shown on its next page."""
    emit("flashed", text=str(message)[:_MAX_TEXT])


def emit_unhandled(error: BaseException, request: Request | None) -> None:
    """Report the error of work that nothing waits for."""
    blamed = request or latest
    if blamed:
        with contextlib.suppress(Exception):
            described = {**_describe(error, None), "unhandled": True, "stray": request is None}
            write({"event": "error", "id": blamed.id, "how": "escaped", "error": described})


def is_app_code(code: CodeType) -> bool:
    return is_app_file(code.co_filename)


@functools.lru_cache(maxsize=None)  # noqa: UP033 - Python 3.7
def is_app_file(path: str) -> bool:
    if not os.path.isabs(path):
        return not path.startswith("<") and os.path.exists(path)
    return "site-packages" not in path and real_path(path).startswith(SETTINGS["root"])


real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


def _unwrapped(error: BaseException) -> BaseException:
    while len(getattr(error, "exceptions", ())) == 1:
        error = error.exceptions[0]  # type: ignore[attr-defined]
    return error


def _describe(error: BaseException, caller: FrameType | None, depth: int = 0) -> dict[str, Any]:
    error = _unwrapped(error)
    frames, deliberate = [], False
    traceback = error.__traceback__
    while traceback:
        code = traceback.tb_frame.f_code
        frames.append(_frame(code, traceback.tb_lineno, traceback.tb_lasti))
        deliberate = is_app_code(code) and code.co_code[traceback.tb_lasti] == opcode.opmap["RAISE_VARARGS"]
        traceback = traceback.tb_next
    frames.reverse()
    while caller:
        frames.append(_frame(caller.f_code, caller.f_lineno, caller.f_lasti))
        caller = caller.f_back
    cause = error.__cause__ or error.__context__
    return {
        "type": type(error).__name__,
        "message": (str(error) or str(getattr(error, "detail", "")))[:_MAX_TEXT],
        "status": _asked_status(error),
        "deliberate": deliberate and not isinstance(error, AssertionError),
        "frames": [frame for frame in frames if "reprobe_witness" not in frame["file"]][:_MAX_FRAMES],
        "cause": _describe(cause, None, depth + 1) if cause and depth < 3 else None,
    }


def _asked_status(error: BaseException) -> int:
    for status in (getattr(error, "status_code", None), getattr(error, "code", None)):
        if isinstance(status, int) and 300 <= status < 600:
            return int(status)
    return 0


def _frame(code: CodeType, line: int, instruction: int) -> dict[str, Any]:
    column = None
    if hasattr(code, "co_positions") and instruction >= 0 and is_app_code(code):
        column = next(itertools.islice(code.co_positions(), instruction // 2, None))[2]
    file = os.path.realpath(code.co_filename) if is_app_code(code) else code.co_filename
    return {"file": file, "line": line or 0, "column": 0 if column is None else column + 1, "function": code.co_name}
