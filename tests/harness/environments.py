"""Virtual environments beside .venv: for other versions of ansible-core, and for tools that tests run."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.harness.collection import CHECKOUT

CACHE = CHECKOUT / ".cache/environments"
_PINS = Path(__file__).parent / "requirements"
#: The minor versions of Python 3 that ansible-core 2.16 runs on, and that tests/requirements.txt has pins for.
_FOR_OLDEST = (10, 11, 12)
_FOR_NEWEST = (14, 13, 12, 11)


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.bin = folder / "bin"

    def create(self, python: Path) -> Environment:
        _uv("venv", "--clear", "--python", python, self.folder)
        return self

    def install(self, *requirements: str | Path, pins: Path = CHECKOUT / "tests/requirements.txt") -> Environment:
        _uv("pip", "install", "--python", self.folder, "--constraint", pins, *requirements)
        return self


def tools() -> Environment:
    """ansible-builder, ansible-runner, check-jsonschema and galaxy-importer."""
    return _kept("tools", Path(sys.executable), _PINS / "tools.txt")


def oldest_ansible() -> Environment:
    return _kept("oldest", _python(_FOR_OLDEST), _PINS / "oldest.txt")


def newest_ansible(folder: Path) -> Environment:
    """A new environment with the newest ansible-core that a Python here allows, and none of our libraries."""
    return Environment(folder).create(_python(_FOR_NEWEST)).install("ansible-core")


def _kept(name: str, python: Path, pins: Path) -> Environment:
    """Made on first use, and again when its Python or pins change."""
    environment = Environment(CACHE / name)
    recipe = hashlib.sha256(os.fsencode(python.resolve()) + pins.read_bytes()).hexdigest()
    ready = environment.folder / f"ready-{recipe[:16]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ready.exists():
            environment.create(python).install("--requirement", pins, pins=pins)
            ready.touch()
    return environment


@cache
def _python(minors: tuple[int, ...]) -> Path:
    """The first of those versions that this machine has."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for minor in minors:
        name = f"python3.{minor}"
        for found in (*sorted(pyenv.glob(f"versions/*/bin/{name}")), shutil.which(name)):
            # pyenv puts a shim on PATH for every version, and most of them refuse to run.
            if found and subprocess.run([found, "-c", "import ssl"], capture_output=True, check=False).returncode == 0:
                return Path(found)
    raise RuntimeError(f"None of Python {', '.join(f'3.{minor}' for minor in minors)} is on PATH or in pyenv.")


def _uv(*arguments: str | Path) -> None:
    uv = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", "--cache-dir", str(CACHE / "downloads")]
    subprocess.run([*uv, *map(str, arguments)], stdin=subprocess.DEVNULL, check=True)
