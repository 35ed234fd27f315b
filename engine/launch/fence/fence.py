"""Runs a migration that the owner did not ask for: fence.py MODULE_OR_SCRIPT ARGS...

It ends the process at its first use of any database but a file in the copy or
the run's throwaway Postgres.
"""

from __future__ import annotations

import importlib
import os
import runpy
import sys
from typing import Any, Callable

ROOT = os.environ["FENCE_ROOT"]
PORT = os.environ.get("FENCE_PORT")

# These connect from native code, where no audit hook sees it.
NATIVE_CONNECTS = [
    ("psycopg2", "_connect"),
    ("psycopg", "Connection._connect_gen"),
    ("psycopg", "AsyncConnection._connect_gen"),
    ("MySQLdb.connections", "Connection.__init__"),
    ("mysql.connector", "connect"),
    ("mariadb", "connect"),
    ("pyodbc", "connect"),
    ("pymssql", "connect"),
    ("cx_Oracle", "connect"),
    ("oracledb", "connect"),
]


def refuse() -> None:
    print(os.environ["FENCE_MESSAGE"], file=sys.stderr, flush=True)
    os._exit(1)


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "socket.connect":
        address = args[1]
        if not isinstance(address, tuple) or (address[0], str(address[1])) != ("127.0.0.1", PORT):
            refuse()
    elif event == "sqlite3.connect":
        name = os.fsdecode(args[0])
        path = name[len("file:") :] if name.startswith("file:") else name
        if not os.path.realpath(path or ":memory:").startswith(ROOT + os.sep):
            refuse()


def fenced(connect: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = repr((args, kwargs))
        if not PORT or PORT not in given or "127.0.0.1" not in given:
            refuse()
        return connect(*args, **kwargs)

    return checked


def fence_native_drivers() -> None:
    for module, attribute in NATIVE_CONNECTS:
        try:
            owner = importlib.import_module(module)
        except ImportError:
            continue
        *parents, name = attribute.split(".")
        for parent in parents:
            owner = getattr(owner, parent)
        if not hasattr(owner, name):
            name = "connect"
        setattr(owner, name, rewrap(owner, name))


def rewrap(owner: Any, name: str) -> Any:
    """Fences a function, or a class method so that it stays one."""
    original = getattr(owner, name)
    if isinstance(getattr(original, "__self__", None), type):
        return classmethod(fenced(original.__func__))
    return fenced(original)


def main() -> None:
    if not hasattr(sys, "addaudithook"):
        refuse()
    fence_native_drivers()
    sys.addaudithook(audit)
    del sys.argv[0]
    target = sys.argv[0]
    if target.endswith(".py"):
        sys.path[0] = os.path.dirname(os.path.abspath(target))
        runpy.run_path(target, run_name="__main__")
    else:
        sys.path[0] = os.getcwd()
        runpy.run_module(target, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
