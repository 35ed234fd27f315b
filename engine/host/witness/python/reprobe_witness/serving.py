"""Tags each of Reprobe's requests, and answers its questions before the app sees them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from . import background, coverage, events, hooks, interpreter, waiting

_HEADER = "x-reprobe-witness"
_ENVIRON_KEY = "HTTP_X_REPROBE_WITNESS"
_SETTLE = f"{events.SETTINGS.get('token')} settle"


def _begin(tag: str, method: str, length: str, app: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> bytes | None:
    """Start serving a request, or return the answer to a question."""
    token, verb, request_id = (tag.split(" ") + ["", ""])[:3]
    if token != events.SETTINGS["token"]:
        events.serving.set(None)
        return None
    if verb not in ("serve", "watch"):
        events.serving.set(None)
        routes = list(table(app)) if verb == "routes" else []
        coverage.report()
        if verb == "executable":
            coverage.report_executable()
        return json.dumps({"pid": os.getpid(), "routes": routes, "hasLines": True, "sendsLines": True}).encode()
    events.latest = events.Request(request_id, method, int(length) if length.isdecimal() else 0, verb == "watch")
    events.latest.expect(getattr(app, "exception_handlers", ()))
    events.serving.set(events.latest)
    waiting.follow(events.latest)
    events.emit("request", watched=verb == "watch")
    interpreter.resume()
    return None


class _WatchedBody:
    """The app's code may still run, and fail, while the server reads its answer and closes it."""

    def __init__(self, body: Any, request: events.Request) -> None:
        self._body, self._request = body, request

    def __iter__(self) -> Iterator[bytes]:
        with hooks.reporting_escapes():
            # `yield from` would close the body a second time.
            for chunk in self._body:  # noqa: UP028
                yield chunk

    def close(self) -> None:
        try:
            with hooks.reporting_escapes():
                getattr(self._body, "close", tuple)()
        finally:
            waiting.forget(self._request)


def _watch_body(body: Any, request: events.Request) -> Any:
    request.answered = True
    # A server knows a list by its length, and a file by its wrapper's class.
    if isinstance(body, list) or not hasattr(body, "__iter__") or hasattr(body, "filelike"):
        waiting.forget(request)
        return body
    background.keep(lambda: request.is_over)
    return _WatchedBody(body, request)


def watch_wsgi(application: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> None:
    original = application.__call__

    def call(self: Any, environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        # An app mounted inside another sees the request a second time.
        if environ.get("reprobe.seen"):
            return original(self, environ, start_response)
        environ["reprobe.seen"] = True
        tag = environ.pop(_ENVIRON_KEY, "")
        if tag == _SETTLE:
            background.settle()
        answer = _begin(tag, environ.get("REQUEST_METHOD", "GET"), environ.get("CONTENT_LENGTH") or "", self, table)
        if answer is not None:
            start_response("200 OK", [(_HEADER, events.SETTINGS["token"]), ("Content-Length", str(len(answer)))])
            return [answer]
        request = events.serving.get()
        body: Any = []
        try:
            with hooks.reporting_escapes():
                body = original(self, environ, start_response)
        finally:
            coverage.report()
            body = _watch_body(body, request) if request else body
        return body

    application.__call__ = call


def watch_asgi(application: Any, table: Callable[[Any], Iterator[dict[str, Any]]]) -> None:
    original = application.__call__

    async def call(self: Any, scope: dict[str, Any], receive: Any, send: Any) -> None:
        # Pool threads that start with the app must be traced too.
        interpreter.follow_threads()
        if scope["type"] != "http" or scope.get("reprobe.seen"):
            return await original(self, scope, receive, send)  # type: ignore[no-any-return]
        scope["reprobe.seen"] = True
        tag = dict(scope["headers"]).get(_HEADER.encode(), b"").decode("latin-1")
        scope["headers"] = [header for header in scope["headers"] if header[0] != _HEADER.encode()]
        if tag == _SETTLE:
            await background.settle_in_loop()
        answer = _begin(tag, scope["method"], dict(scope["headers"]).get(b"content-length", b"").decode("latin-1"), self, table)
        request = events.serving.get()

        async def send_after_lines(message: Any) -> None:
            coverage.report()
            if request:
                request.answered = True
            await send(message)

        if answer is None:
            if request:
                background.watch_tasks()
                background.keep(lambda: request.is_over)
            try:
                with interpreter.until_idle(), hooks.reporting_escapes():
                    return await original(self, scope, receive, send_after_lines)  # type: ignore[no-any-return]
            finally:
                coverage.report()
                if request:
                    waiting.forget(request)
        headers = [(_HEADER.encode(), events.SETTINGS["token"].encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})
        return None

    application.__call__ = call
