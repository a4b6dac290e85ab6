"""Network namespaces without names: each is held by one process, and vanishes with it."""

import os
from pathlib import Path

from .errors import LabError
from .supervisor import Supervisor


def unshare() -> list[str]:
    """The prefix that runs a command in a new network namespace, with the right to configure it."""
    return ["unshare", "--net", *([] if os.geteuid() == 0 else ["--user", "--map-root-user"])]


def enter(supervisor: Supervisor, holder: str) -> list[str]:
    """The prefix that runs a command in a holder's namespace."""
    pid = supervisor.pid(holder)
    if pid is None:
        raise LabError(f"The network namespace {holder} is gone: it was unplugged, or the lab was stopped.")
    return ["nsenter", f"--target={pid}", "--net", *([] if os.geteuid() == 0 else ["--user", "--preserve-credentials"])]


def create(supervisor: Supervisor, holder: str, peer: str | None = None) -> int:
    """Make a namespace and return its holder's pid. Links can be moved between it and `peer`."""
    prefix = [*enter(supervisor, peer), "unshare", "--net"] if peer else unshare()
    pid = supervisor.start(holder, [*prefix, "sleep", "infinity"])
    # Until it has become `sleep`, the process may still be in the namespace it came from.
    supervisor.wait_until(holder, lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n", timeout=30)
    return pid
