"""Moves the app's ports to free ones on loopback, and reports what it connects to."""

from __future__ import annotations

import errno
import socket
from typing import Any

from . import events

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_moved: dict[int, int] = {}
_names: dict[str, str] = {}
_bind, _connect, _getaddrinfo = socket.socket.bind, socket.socket.connect, socket.getaddrinfo


def install() -> None:
    # bind, since listen is never seen under uvloop.
    socket.socket.bind = _bind_to_loopback  # type: ignore[assignment, method-assign]
    socket.socket.connect = _report_connection  # type: ignore[assignment, method-assign]
    socket.getaddrinfo = _report_lookup


def _is_tcp(sock: socket.socket) -> bool:
    return sock.family in _LOOPBACK and sock.type == socket.SOCK_STREAM


def _bind_to_loopback(sock: socket.socket, address: Any) -> None:
    if not _is_tcp(sock):
        return _bind(sock, address)
    asked, host = address[1], _LOOPBACK[sock.family]
    _bind(sock, (host, asked if asked == events.SETTINGS["port"] else 0))
    port = sock.getsockname()[1]
    if asked:
        _moved[asked] = port
    return events.emit("listen", host=host, port=port, asked=asked)


def _report_connection(sock: socket.socket, address: Any) -> None:
    if not _is_tcp(sock):
        return _connect(sock, address)
    host, port = address[:2]
    # An app that calls itself must not reach whoever really holds its hard-coded port.
    if port in _moved and host in ("localhost", "0.0.0.0", *_LOOPBACK.values()):
        return _connect(sock, (host, _moved[port]))
    where = f"{_names.get(host, host)}:{port}"
    events.emit("connect", address=where, state="pending")
    try:
        _connect(sock, address)
    except BlockingIOError:
        # An event loop finishes the connection out of sight.
        events.emit("connect", address=where, state="unknown")
        raise
    except OSError as error:
        events.emit("connect", address=where, state="failed", name=errno.errorcode.get(error.errno or 0, "ETIMEDOUT"))
        raise
    return events.emit("connect", address=where, state="open")


def _report_lookup(host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
    name = host.decode(errors="replace") if isinstance(host, bytes) else str(host)
    try:
        found = _getaddrinfo(host, port, *args, **kwargs)
    except socket.gaierror:
        if port:
            events.emit("connect", address=f"{name}:{port}", state="failed", name="ENOTFOUND")
        raise
    if host:
        _names.update({str(entry[4][0]): name for entry in found})
    return found
