"""A line now and then, so that a long task does not look hung."""

from __future__ import annotations

import threading
import time

from ansible.utils.display import Display

_EVERY = 15.0


class Progress:
    def __init__(self, label: str) -> None:
        self._label = label
        self._done = 0
        self._last = time.monotonic()
        self._lock = threading.Lock()

    def __call__(self, total: int) -> None:
        with self._lock:
            self._done += 1
            if time.monotonic() - self._last >= _EVERY and self._done < total:
                self._last = time.monotonic()
                Display().display(f"{self._label}: {self._done} of {total} machines done")
