"""What openstacksdk's models cost in a bulk read. The collection takes raw JSON there only for as long as they do."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

from plugins.plugin_utils._model.resources import Port


def measure(network_proxy: Any, network_id: str) -> tuple[float, float]:
    """This process's CPU seconds for listing the network's ports as models, and as JSON."""
    query = {"network_id": network_id, "fields": list(Port.FIELDS)}

    def seconds(read: Callable[[], object]) -> float:
        start = time.process_time()
        read()
        return time.process_time() - start

    models, raw = (
        statistics.median(seconds(read) for _ in range(5))
        for read in (
            lambda: list(network_proxy.ports(**query)),
            lambda: network_proxy.get("/ports", params=query).json(),
        )
    )
    return models, raw
