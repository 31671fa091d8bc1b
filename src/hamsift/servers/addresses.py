"""Listening sockets, from `host:port`, a bare port (on loopback) or a path."""

import contextlib
import errno
import ipaddress
import os
import socket
import stat
from collections.abc import Iterator

from hamsift.errors import HamsiftError, SettingsError

BACKLOG = 2048


@contextlib.contextmanager
def listening(address: str) -> Iterator[socket.socket]:
    try:
        listener = _on_path(address) if "/" in address else _on_port(address)
    except OSError as error:
        reason = str(error.strerror or error).partition(" (while")[0]
        raise HamsiftError(f"cannot listen on {address}: {reason}") from error
    with listener:
        yield listener
    if "/" in address:
        with contextlib.suppress(OSError):
            _remove_if_stale(address)


def name_of(listener: socket.socket) -> str:
    if listener.family == socket.AF_UNIX:
        return str(listener.getsockname())
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_local(listener: socket.socket) -> bool:
    if listener.family == socket.AF_UNIX:
        return True
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _on_port(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 1 << 16):
        raise SettingsError(
            f"{address!r} is no address: write host:port, a port, or a socket's path with a /"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    place = (host.strip("[]") or "127.0.0.1", int(port))
    return socket.create_server(place, family=family, backlog=BACKLOG)


def _on_path(path: str) -> socket.socket:
    _remove_if_stale(path)
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(path)
        os.chmod(path, 0o660)  # nobody can connect before `listen`
        listener.listen(BACKLOG)
    except OSError:
        listener.close()
        raise
    return listener


def _remove_if_stale(path: str) -> None:
    with contextlib.suppress(FileNotFoundError), socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if stat.S_ISSOCK(os.lstat(path).st_mode) and probe.connect_ex(path) == errno.ECONNREFUSED:
            os.remove(path)
