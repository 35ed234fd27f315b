"""Flask, with MethodView, RESTful and RESTX."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import events, hooks, reads, serving, tracing

_DOCUMENTATION = ("flask_restx", "flask_restplus", "flasgger", "flask_smorest", "flask_swagger_ui", "flask_debugtoolbar")


def _adopt(module: Any) -> None:
    serving.watch_wsgi(module.Flask, _routes)
    hooks.observe(module.Flask, "preprocess_request", _matched)
    hooks.observe(module.Flask, "dispatch_request")
    hooks.observe(module.Flask, "finalize_request")
    reads.spy_on(sys.modules["werkzeug.datastructures"].ImmutableMultiDict, _part_of)


def _part_of(container: Any) -> str | None:
    parsed = getattr(getattr(events.serving.get(), "native", None), "__dict__", {})
    return next((part for name, part in (("args", "query"), ("form", "form"), ("files", "files")) if parsed.get(name) is container), None)


def _matched(app: Any, *_: Any) -> None:
    request = sys.modules["flask"].request._get_current_object()
    events.serving_as(request)
    # A missing field is a 400. Debug mode alone would make a 500 of it.
    if app.config.get("TRAP_BAD_REQUEST_ERRORS") is None:
        app.config["TRAP_BAD_REQUEST_ERRORS"] = False
    served = events.serving.get()
    if served:
        served.expect(kind for codes in app.error_handler_spec.values() for kinds in codes.values() for kind in kinds)
    rule = request.url_rule
    if rule:
        view = app.view_functions[rule.endpoint]
        tracing.matched(view, _handler)


def _handler(view: Any, method: str) -> Any:
    view_class = getattr(view, "view_class", None)
    return getattr(view_class, method.lower(), view_class.dispatch_request) if view_class else view


def _routes(app: Any) -> Iterator[dict[str, Any]]:
    for rule in app.url_map.iter_rules():
        view = app.view_functions.get(rule.endpoint)
        if view is None:
            continue
        module = getattr(getattr(view, "view_class", view), "__module__", None) or ""
        is_static = rule.endpoint.rpartition(".")[2] == "static"
        for method in sorted(set(rule.methods or ["ALL"]) - {"HEAD", "OPTIONS"}):
            handler = _handler(view, method)
            builtin = tracing.code_of(handler) is None and (is_static or module.startswith(_DOCUMENTATION))
            yield tracing.route_row("flask", method, rule.rule, view, handler, builtin)


MODULES: dict[str, Callable[[Any], None]] = {
    "flask.app": _adopt,
    # The same goes for a missing upload.
    "flask.debughelpers": lambda module: setattr(module, "attach_enctype_error_multidict", lambda _request: None),
    "flask.helpers": lambda module: hooks.observe(module, "flash", lambda message, *_, **__: events.flashed(message), escapes=False),
}
