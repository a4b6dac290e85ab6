"""Showing what the clients log while a task is still running, such as that it waits for a rate limit."""

from __future__ import annotations

import logging

from ansible.utils.display import Display

from .._clients.endpoint import log


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        Display().warning(record.getMessage())


_HANDLER = _Warnings(logging.WARNING)


def show_request_warnings() -> None:
    log.addHandler(_HANDLER)
    log.propagate = False  # Display writes to Ansible's log file itself.
