"""Tags each of Reprobe's requests, and answers its questions before the app sees them."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from . import coverage, events, hooks, tracing

_HEADER = "x-reprobe-witness"
_ENVIRON_KEY = "HTTP_X_REPROBE_WITNESS"
_SETTLE_SECONDS = 3


def _begin(tag: str, method: str, length: str, app: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> bytes | None:
    """Start serving a request, or return the answer to a question."""
    token, verb, request_id = (tag.split(" ") + ["", ""])[:3]
    if token != events.SETTINGS["token"]:
        events.serving.set(None)
        return None
    if verb not in ("serve", "watch"):
        events.serving.set(None)
        routes = list(table(app)) if verb == "routes" else _settle() if verb == "settle" else []
        coverage.report()
        if verb == "executable":
            coverage.report_executable()
        return json.dumps({"pid": os.getpid(), "routes": routes, "hasLines": True, "sendsLines": True}).encode()
    events.serving.set(events.Request(request_id, method, int(length) if length.isdecimal() else 0, verb == "watch"))
    events.emit("request", watched=verb == "watch")
    tracing.start()
    return None


def _settle() -> list[dict[str, Any]]:
    """Wait for the timers that requests left behind, since one may still end the process."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.interval <= _SETTLE_SECONDS:
            thread.join(max(deadline - time.monotonic(), 0))
    return []


def watch_wsgi(application: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> None:
    original = application.__call__

    def call(self: Any, environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        # An app mounted inside another sees the request a second time.
        if environ.get("reprobe.seen"):
            return original(self, environ, start_response)
        environ["reprobe.seen"] = True
        tag = environ.pop(_ENVIRON_KEY, "")
        answer = _begin(tag, environ.get("REQUEST_METHOD", "GET"), environ.get("CONTENT_LENGTH") or "", self, table)
        if answer is not None:
            start_response("200 OK", [(_HEADER, events.SETTINGS["token"]), ("Content-Length", str(len(answer)))])
            return [answer]
        try:
            with hooks.reporting_escapes():
                return original(self, environ, start_response)
        finally:
            coverage.report()

    application.__call__ = call


def watch_asgi(application: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> None:
    original = application.__call__

    async def call(self: Any, scope: dict[str, Any], receive: Any, send: Any) -> None:
        # Pool threads that start with the app must be traced too.
        threading.settrace(tracing.on_call)
        if scope["type"] != "http" or scope.get("reprobe.seen"):
            return await original(self, scope, receive, send)  # type: ignore[no-any-return]
        scope["reprobe.seen"] = True
        tag = dict(scope["headers"]).get(_HEADER.encode(), b"").decode("latin-1")
        scope["headers"] = [header for header in scope["headers"] if header[0] != _HEADER.encode()]
        answer = _begin(tag, scope["method"], dict(scope["headers"]).get(b"content-length", b"").decode("latin-1"), self, table)

        async def send_after_lines(message: Any) -> None:
            coverage.report()
            await send(message)

        if answer is None:
            try:
                with tracing.until_idle(), hooks.reporting_escapes():
                    return await original(self, scope, receive, send_after_lines)  # type: ignore[no-any-return]
            finally:
                coverage.report()
        headers = [(_HEADER.encode(), events.SETTINGS["token"].encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})
        return None

    application.__call__ = call
