"""Reports the exceptions that pass through the app's own functions, and what those do about them."""

from __future__ import annotations

import linecache
import re
import sys
from types import FrameType
from typing import Any

from . import events

_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)
# These are reported on every request, since their message in an answer cannot be told from other text.
_MISTAKES = (TypeError, LookupError, AttributeError, NameError, ArithmeticError, ValueError)
_CATCHES_ALL = re.compile(r"except\s*:|\b(Base)?Exception\b")
_MAX_PLACES = 40


def thrown(frame: FrameType, error: BaseException, traceback: Any) -> None:
    request = events.serving.get()
    if not request or not isinstance(error, Exception) or isinstance(error, _CONTROL_FLOW):
        return
    place = (frame.f_code, frame.f_lineno, type(error))
    if not request.watched and (not isinstance(error, _MISTAKES) or request.places.get(place, 0) > 2 or len(request.places) > _MAX_PLACES):
        return
    request.places[place] = request.places.get(place, 0) + 1
    events.emit_error("caught", error.with_traceback(traceback), frame.f_back)
    request.handling[id(frame)] = error


def went_on(frame: FrameType, event: str) -> None:
    """Follow a function from an exception to the end of the clause that takes it."""
    request = events.serving.get()
    error = request.handling.get(id(frame)) if request and request.handling else None
    if not request or error is None:
        return
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
    if event == "return":
        del request.handling[id(frame)]
    elif line.startswith("except"):
        events.emit("handled", number=request.number_of(error), expected=not _CATCHES_ALL.search(line))
    elif sys.exc_info()[1] is not error and not line.startswith(("with ", "async with ")):
        events.emit("recovered", number=request.number_of(error))
        del request.handling[id(frame)]
