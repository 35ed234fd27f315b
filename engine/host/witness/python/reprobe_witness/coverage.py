"""Reports the lines of the app's own source that ran, and those that could."""

from __future__ import annotations

import contextlib
import dis
import os
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

from . import events

_TOOL_ID = 4
_monitoring: Any = getattr(sys, "monitoring", None)

ran: set[tuple[str, int]] = set()


def monitor() -> bool:
    """Have Python 3.12 and later tell of the app's lines alone. Before that, a trace function must."""
    if _monitoring is None or _monitoring.get_tool(_TOOL_ID):
        return False

    def on_start(code: CodeType, _offset: int) -> Any:
        if events.is_app_code(code):
            _monitoring.set_local_events(_TOOL_ID, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    _monitoring.use_tool_id(_TOOL_ID, "reprobe")
    _monitoring.register_callback(_TOOL_ID, _monitoring.events.PY_START, on_start)
    _monitoring.register_callback(_TOOL_ID, _monitoring.events.LINE, lambda code, line: ran.add((code.co_filename, line)))
    _monitoring.set_events(_TOOL_ID, _monitoring.events.PY_START)
    return True


def report() -> None:
    """Report the lines that ran since the last call."""
    files: dict[str, list[int]] = {}
    with contextlib.suppress(KeyError):
        while True:  # Other threads may be adding to it.
            file, line = ran.pop()
            files.setdefault(file, []).append(line)
    for file, lines in files.items():
        _emit("lines", file, lines)


def report_executable() -> None:
    for file in app_files():
        with contextlib.suppress(OSError, SyntaxError, ValueError), open(file, "rb") as source:
            _emit("executable", file, list(set(_lines_of(compile(source.read(), file, "exec", dont_inherit=True)))))


def app_files() -> set[str]:
    """The app's own modules that are loaded. Asking a lazy module for its file would load it."""
    files = set()
    for module in list(sys.modules.values()):
        with contextlib.suppress(AttributeError):
            files.add(object.__getattribute__(module, "__dict__").get("__file__"))
    return {file for file in files if isinstance(file, str) and events.is_app_file(file)}


def _lines_of(code: CodeType) -> Iterator[int]:
    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _lines_of(constant)


def _emit(event: str, file: str, lines: list[int]) -> None:
    events.write({"event": event, "file": os.path.relpath(events.real_path(file), events.SETTINGS["root"]), "lines": lines})
