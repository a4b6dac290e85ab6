"""Runs ansible-lint on the installed collection, which holds just what users get."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness.collection import ANSIBLE_BIN, CHECKOUT, install_collection


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        collections = install_collection(Path(scratch, "collections"))
        root = collections / "ansible_collections/capo/networking"
        # An installed collection has no galaxy.yml, and the linter checks that too.
        (root / "galaxy.yml").write_bytes((CHECKOUT / "galaxy.yml").read_bytes())
        for name in ("MANIFEST.json", "FILES.json"):
            (root / name).unlink()
        environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(collections), "LC_ALL": "C.UTF-8"}
        command = [str(ANSIBLE_BIN / "ansible-lint"), "--offline", "--strict", "--profile", "production"]
        # The linter cannot load a playbook whose collection, awx.awx, is not installed.
        command += ["--exclude", "examples/awx/setup.yml"]
        return subprocess.run(command, cwd=root, env=environment, stdin=subprocess.DEVNULL, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
