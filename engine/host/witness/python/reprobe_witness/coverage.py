"""Reports the lines of the app's own source that ran, and those that could."""

from __future__ import annotations

import contextlib
import dis
import os
import sys
from collections.abc import Iterator
from types import CodeType

from . import events

ran: set[tuple[str, int]] = set()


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
