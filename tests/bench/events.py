"""The time from a new machine's ports to its pairs, under the rulebook, on a small cluster."""

from __future__ import annotations

import statistics
import tempfile
import time
from pathlib import Path

from tests.fleet import Pool, Site
from tests.harness import Ansible, install_collection
from tests.harness.rulebook import Rulebook, running_rulebook
from tests.lab import Lab

_PAIR = "10.6.0.240"
_SAMPLES = 5


def measure(lab: Lab) -> float:
    """The median, in seconds."""
    cluster = Site(lab).cluster(annotations={"capo.networking/address-pairs": _PAIR})
    workers = cluster.deployment(replicas=3)
    with tempfile.TemporaryDirectory() as scratch:
        ansible = Ansible(Path(scratch, "project"), install_collection(Path(scratch, "collections")))
        ansible.use(cluster)
        with running_rulebook(ansible) as rulebook:
            rulebook.wait_until(lambda: rulebook.runs, "the first run")
            return statistics.median(_one_machine(rulebook, workers) for _sample in range(_SAMPLES))


def _one_machine(rulebook: Rulebook, workers: Pool) -> float:
    rulebook.wait_for_rest(1)
    # From before the port is made, so the figure errs on the long side.
    started = time.monotonic()
    (machine,) = workers.add()
    rulebook.wait_until(lambda: _PAIR in machine.pairs(), f"the pair on {machine.name}")
    return time.monotonic() - started
