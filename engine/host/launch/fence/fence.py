"""Runs a migration or a seed that the owner did not ask for: fence.py MODULE_OR_SCRIPT ARGS...

It ends the process at its first use of any database but a file in the copy or
the run's throwaway services.
"""

from __future__ import annotations

import importlib
import os
import runpy
import socket
import sys
from typing import Any, Callable

ROOT = os.environ["FENCE_ROOT"]
PORTS = os.environ["FENCE_PORTS"].split()

# These connect from native code, past the socket module.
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


def fence_sockets() -> None:
    def guarded(connect: Callable[..., Any]) -> Callable[..., Any]:
        def checked(sock: socket.socket, address: Any) -> Any:
            if not isinstance(address, tuple) or address[0] != "127.0.0.1" or str(address[1]) not in PORTS:
                refuse()
            return connect(sock, address)

        return checked

    for name in ("connect", "connect_ex"):
        setattr(socket.socket, name, guarded(getattr(socket.socket, name)))


def fence_sqlite() -> None:
    try:
        import sqlite3
    except ImportError:
        return
    connect = sqlite3.connect

    def checked(database: Any, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(database)
        path = name[len("file:") :] if name.startswith("file:") else name
        if not os.path.realpath(path or ":memory:").startswith(ROOT + os.sep):
            refuse()
        return connect(database, *args, **kwargs)

    sqlite3.connect = sqlite3.dbapi2.connect = checked


def fenced(connect: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = repr((args, kwargs))
        if not any(port in given for port in PORTS) or "127.0.0.1" not in given:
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
    fence_sockets()
    fence_sqlite()
    fence_native_drivers()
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
