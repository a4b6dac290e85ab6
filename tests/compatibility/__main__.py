"""`make released COMMIT=...`: runs that commit against the lab, and writes the files in `released/` anew.

Further arguments choose among the parts `samples`, `results` and `names`.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.compatibility import files, names, results, samples
from tests.compatibility.result_fleet import ResultFleet
from tests.compatibility.sample_fleet import SampleFleet
from tests.fleet import Site
from tests.fleet.load_balancers import borrowed_workload
from tests.harness import Ansible, install_collection
from tests.harness.collection import CHECKOUT
from tests.lab import Lab


def install_commit(commit: str, folder: Path) -> Path:
    archive = subprocess.run(
        ["git", "archive", "--prefix=tree/", commit], cwd=CHECKOUT, stdout=subprocess.PIPE, check=True
    )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return install_collection(folder / "collections", folder / "tree")


def main(commit: str, *parts: str) -> None:
    lab = Lab().up()
    site = Site(lab)
    with tempfile.TemporaryDirectory() as scratch:
        collections = install_commit(commit, Path(scratch))
        for part in parts or ("samples", "results", "names"):
            ansible = Ansible(Path(scratch, part), collections)
            if part == "samples":
                with borrowed_workload(site) as workload:
                    made = {part: samples.make(SampleFleet(site, Site(lab, "0.10"), workload, ansible))}
            elif part == "results":
                made = {f"results/{name}": cases for name, cases in results.make(ResultFleet(site), ansible).items()}
            elif part == "names":
                made = {part: names.make(site, ansible)}
            else:
                sys.exit(f"There is no part {part!r}.\n{__doc__}")
            for name, data in made.items():
                files.save(name, data, commit)


if __name__ == "__main__":
    main(*sys.argv[1:])
