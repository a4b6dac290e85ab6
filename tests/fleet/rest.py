"""Plain JSON over HTTP, which starts and runs much faster than either SDK."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import requests

Json = dict[str, Any]
T = TypeVar("T")
R = TypeVar("R")

# Generous, since parallel test processes share a few cores with the lab.
PATIENCE = 180


class ApiError(Exception):
    """A service refused a request."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"{response.request.method} {response.url}: {response.status_code} {response.text}")
        self.status = response.status_code


class Rest:
    """One service, reached with fixed headers."""

    def __init__(self, url: str, headers: Mapping[str, str], ca_file: str | None = None) -> None:
        self._url = url.rstrip("/")
        self._session = requests.Session()
        # The developer's proxy and CA settings are not meant for the lab.
        self._session.trust_env = False
        self._session.verify = ca_file or True
        self._session.headers.update(headers)

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: Json | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Json:
        response = self._session.request(
            method, self._url + path, json=body, params=query, headers=headers, timeout=PATIENCE
        )
        if not response.ok:
            raise ApiError(response)
        return dict(response.json()) if response.content else {}


def in_parallel(function: Callable[[T], R], items: Iterable[T], workers: int = 8) -> list[R]:
    """Map in threads, keeping the order."""
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def wait_until(done: Callable[[], bool], what: str, interval: float = 0.1) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE} s for {what}")
        time.sleep(interval)


def present(**fields: Any) -> Json:
    """The fields that Go's omitempty would keep; False stays, as it does behind a pointer."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}
