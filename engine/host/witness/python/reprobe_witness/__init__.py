"""Reports what no outside probe can see, and changes nothing but the port and two aids of Flask's debug mode."""

from __future__ import annotations

import sys
from types import TracebackType

from . import background, django_adapter, events, fastapi_adapter, flask_adapter, forms, hooks, interpreter, network, reads, validators


def install() -> None:
    network.install()
    background.install()
    hooks.after_import({**background.MODULES, **flask_adapter.MODULES, **fastapi_adapter.MODULES, **django_adapter.MODULES})
    if events.SETTINGS.get("reads"):
        hooks.after_import({**validators.MODULES, **forms.MODULES})
        reads.watch_json()
    interpreter.install()
    print_traceback = sys.excepthook

    def report_fatal(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        events.emit_error("fatal", error)
        print_traceback(kind, error, traceback)

    sys.excepthook = report_fatal
