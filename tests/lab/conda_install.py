"""Script: conda_install.py PREFIX CACHE SPEC... installs packages from conda-forge.

It runs as a process of its own, so that it has a log and can be stopped like any other step.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # A thread of rattler may still call into Python, which aborts an interpreter that is shutting down.
    os._exit(0)
