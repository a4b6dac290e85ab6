"""Running a program other than Ansible's, or Ansible's from another environment."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tests.harness.ansible import Ansible, Run
from tests.harness.environments import Environment


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None, given: str = "") -> str:
    """The output of a command that must succeed."""
    done = subprocess.run(command, cwd=cwd, env=env, input=given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


class AnsibleIn(Ansible):
    """A project that uses the programs of that environment, and the collections that are installed into it."""

    def __init__(self, environment: Environment, folder: Path, collections: Path | None = None) -> None:
        super().__init__(folder, collections or folder / "collections")
        self._bin = environment.bin
        self.env["PATH"] = f"{environment.bin}{os.pathsep}{os.environ['PATH']}"

    def start(self, program: str, *arguments: str) -> tuple[subprocess.Popen[str], Path]:
        return super().start(str(self._bin / program), *arguments)


def shell(ansible: Ansible, script: str, *, fails: bool | None = False) -> Run:
    """As CI systems run a step."""
    return ansible.command("/bin/bash", "-e", "-c", script, fails=fails)
