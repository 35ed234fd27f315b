"""Django, with Django REST framework."""

from __future__ import annotations

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from . import events, hooks, reads, serving, tracing

_METHODS = ("get", "post", "put", "patch", "delete")
_BUILT_IN = ("django.contrib.admin", "django.contrib.staticfiles", "django.views.static", "debug_toolbar", "drf_spectacular", "drf_yasg")


def _adopt_base(module: Any) -> None:
    hooks.observe(module.BaseHandler, "make_view_atomic", lambda _, view: tracing.matched(view, _handler))
    for name in ("get_response", "get_response_async"):
        hooks.observe(module.BaseHandler, name, lambda _, request: events.serving_as(request), escapes=False)
    # A middleware's process_exception may answer in the place of Django's own 500.
    hooks.observe(module.BaseHandler, "process_exception_by_middleware", lambda _, error, *__: _escaped(None, error))
    reads.spy_on(sys.modules["django.utils.datastructures"].MultiValueDict, _part_of)


def _part_of(container: Any) -> str | None:
    request = events.serving.get()
    parsed = getattr(getattr(request, "native", None), "__dict__", {})
    if type(container).__name__ != "QueryDict":
        return "files" if parsed.get("_files") is container else None
    if not request or not request.is_write or parsed.get("GET") is container:
        return "query"
    # DRF stands an empty form in for a body that was not sent.
    return "form" if parsed.get("_post") is container else "body"


def _checking_token(_middleware: Any, request: Any, view: Any, *_: Any) -> None:
    """A write that lacks its CSRF token is refused after the router chose, and before the view is called."""
    if view is not None and request.method not in ("GET", "HEAD"):
        events.emit("enter", key=tracing.key_of(view))


def _escaped(_owner: Any, error: BaseException) -> None:
    # That no route fits is no error of the app's, and its message lists every route.
    if type(error).__name__ != "Resolver404":
        events.emit_error("escaped", error)


def _flashed(_storage: Any, _level: int, message: object, *_: Any, **__: Any) -> None:
    events.flashed(message)


def _view_class(view: Any) -> Any:
    return getattr(view, "view_class", None) or getattr(view, "cls", None)


def _handler(view: Any, method: str) -> Any:
    view_class = _view_class(view)
    action = (getattr(view, "actions", None) or {}).get(method, method)
    handler: Any = getattr(view_class, action, None) if view_class else view
    # DRF's api_view keeps the app's function in a closure.
    if getattr(handler, "__module__", None) == "rest_framework.decorators" and handler.__code__.co_freevars == ("func",):
        return handler.__closure__[0].cell_contents
    return handler


def _methods(view: Any) -> list[str]:
    view_class = _view_class(view)
    if view_class is None:
        return _allowed_by_decorator(view) or _handled_by_function(view)
    handlers = {method: _handler(view, method) for method in _METHODS if method in view_class.http_method_names}
    # Every form view inherits a put, whose body Django does not parse.
    return [method for method, handler in handlers.items() if handler and getattr(handler, "__qualname__", "") != "ProcessFormView.put"]


def _allowed_by_decorator(view: Any) -> list[str]:
    """require_POST and its like keep their list of methods in a closure."""
    while hasattr(view, "__wrapped__"):
        for cell in getattr(view, "__closure__", None) or ():
            with contextlib.suppress(ValueError):
                held = cell.cell_contents
                named = [method for method in _METHODS if type(held) in (list, tuple, set) and method.upper() in held]
                if named:
                    return named
        view = view.__wrapped__
    return []


def _handled_by_function(view: Any) -> list[str]:
    """Django hands a function every method, so its code must show which it has a use for."""
    if tracing.code_of(view) is None:
        return ["all"]
    words = set(_words_of(inspect.unwrap(view), set()))
    # One that asks for the method and names only GET does something else for the others.
    takes_others = "method" in words and not words & {"PUT", "PATCH", "DELETE"}
    takes_post = takes_others or bool(words & {"FILES", "body"}) or getattr(view, "csrf_exempt", False)
    return [method for method in _METHODS if method == "get" or method.upper() in words or method == "post" and takes_post]


def _words_of(function: Any, seen: set[CodeType]) -> Iterator[str]:
    """The names and texts in a function, and in those of the app's that it may hand its request to."""
    code = tracing.code_of(function)
    if code is None or code in seen or seen and "request" not in code.co_varnames[: code.co_argcount]:
        return
    seen.add(code)
    for constant in code.co_consts:
        yield from (word for word in (constant if isinstance(constant, (tuple, frozenset)) else [constant]) if isinstance(word, str))
    for name in code.co_names:
        yield name
        helper = getattr(function, "__globals__", {}).get(name)
        if type(helper) is FunctionType:
            yield from _words_of(inspect.unwrap(helper), seen)


def _routes(_app: Any) -> Iterator[dict[str, Any]]:
    return _walk(sys.modules["django.urls"].get_resolver().url_patterns, "/", False)


def _walk(patterns: Any, prefix: str, builtin: bool) -> Iterator[dict[str, Any]]:
    for entry in patterns:
        path = prefix + str(entry.pattern).lstrip("^")
        if hasattr(entry, "url_patterns"):
            yield from _walk(entry.url_patterns, path, builtin or entry.app_name == "admin")
            continue
        view = entry.callback
        # DRF repeats each route with a format suffix.
        is_twin = "?P<format>" in path or "drf_format_suffix" in path
        is_builtin = builtin or is_twin or getattr(_view_class(view) or view, "__module__", "").startswith(_BUILT_IN)
        for method in _methods(view):
            yield tracing.route_row("django", method, path, view, _handler(view, method), is_builtin)


MODULES: dict[str, Callable[[Any], None]] = {
    "django.core.handlers.wsgi": lambda module: serving.watch_wsgi(module.WSGIHandler, _routes),
    "django.core.handlers.asgi": lambda module: serving.watch_asgi(module.ASGIHandler, _routes),
    "django.core.handlers.base": _adopt_base,
    "django.core.handlers.exception": lambda module: hooks.observe(module, "response_for_exception", _escaped),
    "django.contrib.messages.storage.base": lambda module: hooks.observe(module.BaseStorage, "add", _flashed, escapes=False),
    "django.middleware.csrf": lambda module: hooks.observe(module.CsrfViewMiddleware, "process_view", _checking_token),
    "rest_framework.views": lambda module: hooks.observe(module.APIView, "handle_exception", _escaped),
}
