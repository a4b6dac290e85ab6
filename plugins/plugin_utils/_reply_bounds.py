"""Bounds on a whole reply. The libraries bound only each silence, and a tenant's server can answer without end."""

from __future__ import annotations

import io
import time
from functools import cache
from http.client import HTTPResponse
from typing import Any

#: A whole reply may take this many times the limit on one silence.
PATIENCE = 10
LARGEST = 256 << 20


def bound_replies(pool_manager: Any) -> Any:
    """Make a urllib3 pool manager, which is returned, apply the bounds."""
    classes = pool_manager.pool_classes_by_scheme
    pool_manager.pool_classes_by_scheme = {scheme: _bounded(pool) for scheme, pool in classes.items()}
    return pool_manager


@cache
def _bounded(pool: Any) -> Any:
    if pool.ConnectionCls.response_class is _Response:
        return pool
    connection = type(pool.ConnectionCls.__name__, (pool.ConnectionCls,), {"response_class": _Response})
    return type(pool.__name__, (pool,), {"ConnectionCls": connection})


class _Response(HTTPResponse):
    def __init__(self, sock: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        silence = getattr(sock, "socket", sock).gettimeout() or float("inf")  # pyOpenSSL wraps the socket.
        # Beneath the parser, so that headers and chunk sizes count as the body does.
        self.fp = io.BufferedReader(_Meter(self.fp.detach(), silence * PATIENCE))


class _Meter(io.RawIOBase):
    def __init__(self, source: io.RawIOBase, seconds: float) -> None:
        self._source = source
        self._seconds = seconds
        self._began = time.monotonic()
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if time.monotonic() - self._began > self._seconds:
            raise TimeoutError(f"its reply timed out, unfinished after {self._seconds:g} s")
        if self._size > LARGEST:
            raise OSError(f"its reply goes on beyond {LARGEST >> 20} MB")
        count = self._source.readinto(buffer)
        self._size += count or 0
        return count

    def close(self) -> None:
        self._source.close()
        super().close()
