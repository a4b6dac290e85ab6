"""Prints an event source's events as lines of JSON, up to the first that names a cluster.

The arguments are the source's file and its options as JSON. The file is loaded as ansible-rulebook loads it.
"""

from __future__ import annotations

import asyncio
import json
import runpy
import sys
from typing import Any


async def main(source_file: str, options: str) -> None:
    queue: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    source = asyncio.create_task(runpy.run_path(source_file)["main"](queue, json.loads(options)))
    while True:
        event = await asyncio.wait_for(queue.get(), timeout=90)
        print(json.dumps(event), flush=True)
        if "clusters" in event["capo"].values():
            source.cancel()
            return


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
