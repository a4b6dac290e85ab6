"""The time for which a new object is left to its own controller."""

from __future__ import annotations

from datetime import datetime


def within_grace(created: str, grace: int, now: float) -> bool:
    """`created` is a creationTimestamp. A grace of 0 never holds, even if the cluster's clock is ahead of ours."""
    return grace > 0 and now - datetime.fromisoformat(created.replace("Z", "+00:00")).timestamp() < grace
