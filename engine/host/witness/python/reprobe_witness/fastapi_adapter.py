"""FastAPI, and Starlette beneath it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import events, fastapi_inputs, hooks, reads, serving, tracing


def _adopt_starlette(module: Any) -> None:
    serving.watch_asgi(module.Starlette, _routes)
    hooks.observe(sys.modules["starlette.routing"].Route, "handle", lambda route, *_: _matched(route.endpoint))
    reads.spy_on(sys.modules["starlette.datastructures"].QueryParams, lambda _: "query")
    reads.spy_on(sys.modules["starlette.datastructures"].FormData, lambda _: "form")


def _adopt_fastapi(module: Any) -> None:
    # Exception handlers would hide what escapes these three.
    hooks.observe(module, "solve_dependencies", _solving)
    hooks.observe(module, "run_endpoint_function")
    hooks.observe(module, "serialize_response")


def _solving(*, request: Any, dependant: Any, **_: Any) -> None:
    _matched(request.scope.get("endpoint") or dependant.call)
    if events.SETTINGS.get("reads"):
        fastapi_inputs.report(dependant)


def _answered(_task: Any) -> None:
    """Behind some middleware, a background task begins before the answer has left."""
    request = events.serving.get()
    if request:
        request.answered = True


def _matched(endpoint: Any) -> None:
    tracing.matched(endpoint, lambda view, method: getattr(view, method, view))


def _routes(app: Any, prefix: str = "") -> Iterator[dict[str, Any]]:
    # Newer FastAPI keeps included routers out of app.routes.
    expand = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in expand(getattr(app, "routes", [])):
        path = prefix + (getattr(route, "path", None) or "")
        endpoint = getattr(route, "endpoint", None)
        if endpoint is None:
            yield from _routes(getattr(route, "original_route", route), path)
        elif "WebSocket" not in type(getattr(route, "original_route", route)).__name__:
            builtin = getattr(endpoint, "__module__", "").startswith("fastapi.")
            for method in sorted(route.methods or ["ALL"]):
                yield tracing.route_row("fastapi", method, path, endpoint, endpoint, builtin)


MODULES: dict[str, Callable[[Any], None]] = {
    "starlette.applications": _adopt_starlette,
    "starlette.background": lambda module: hooks.observe(module.BackgroundTask, "__call__", _answered),
    "fastapi.routing": _adopt_fastapi,
}
