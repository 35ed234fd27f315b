"""Loads each copy of an app in a fork of this process, calls it with its requests, and prints their statuses."""

import asyncio
import contextlib
import importlib
import inspect
import io
import json
import multiprocessing
import os
import sys
from typing import Any
from wsgiref.util import setup_testing_defaults

DIED = 599


def call_wsgi(app: Any, method: str, path: str, query: str, body: bytes) -> int:
    environ: dict[str, Any] = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query, "wsgi.input": io.BytesIO(body)}
    if body:
        environ.update(CONTENT_TYPE="application/json", CONTENT_LENGTH=str(len(body)))
    setup_testing_defaults(environ)
    statuses: list[str] = []
    list(app(environ, lambda status, *_: statuses.append(status)))
    return int(statuses[0][:3])


async def call_asgi(app: Any, method: str, path: str, query: str, body: bytes) -> int:
    sent: list[dict[str, Any]] = []
    incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message: dict[str, Any]) -> None:
        sent.append(message)

    headers = [(b"content-type", b"application/json")]
    await app({"type": "http", "method": method, "path": path, "query_string": query.encode(), "headers": headers}, incoming.get, send)
    return int(sent[0]["status"])


def call(app: Any, request: dict[str, str]) -> int:
    path, _, query = request["path"].partition("?")
    arguments = (app, request["method"], path, query, request["body"].encode())
    try:
        return asyncio.run(call_asgi(*arguments)) if inspect.iscoroutinefunction(type(app).__call__) else call_wsgi(*arguments)
    except Exception:
        return DIED


def run(job: dict[str, Any]) -> list[int]:
    os.chdir(job["dir"])
    sys.path.insert(0, job["dir"])
    app = importlib.import_module("app").app
    return [call(app, request) for request in job["requests"]]


for library in ("flask", "flask_sqlalchemy", "fastapi", "django.db.models", "django.core.wsgi"):
    with contextlib.suppress(ImportError):
        importlib.import_module(library)
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print("\n" + json.dumps(pool.map(run, json.load(sys.stdin), chunksize=1)), end="")
