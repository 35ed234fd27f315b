"""Reports the view that the router chose, and which of the app's own functions begin.

A decorator or dependency may answer in the handler's place, so only the start
of the innermost function shows that a handler ran.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from . import events


def began(code: CodeType) -> None:
    request = events.serving.get()
    if request and code not in request.entered and (code is request.handler or not code.co_name.startswith("<")):
        request.entered.add(code)
        events.emit("enter", name=code.co_name, site=site_of(code), handler=code is request.handler)
        request.thread, request.task = threading.get_ident(), _current_task() or request.task


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None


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
    row = {"framework": framework, "method": method, "path": path, "key": key_of(view), "site": site}
    return {**row, "builtin": builtin, "hasOneHandler": True}
