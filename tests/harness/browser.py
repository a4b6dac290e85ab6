"""Headless Chromium, for pages on disk."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_PACKAGE = "chromium"
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_TIME_LIMIT = 900


def chromium() -> str:
    """The one on PATH, else Debian's, which is installed."""
    for name in (_PACKAGE, "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return found
    apt = [*([] if os.geteuid() == 0 else ["sudo", "-n"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    print(f"Installing the Debian package {_PACKAGE}", flush=True)
    try:
        _run([*apt, "update"])
        _run([*apt, "-o", "DPkg::Lock::Timeout=300", "install", "-y", "--no-install-recommends", _PACKAGE])
    except (OSError, RuntimeError) as cause:
        raise RuntimeError(f"No Chromium is on PATH. Install the Debian package {_PACKAGE}. {cause}") from cause
    return _PACKAGE


def load(page: Path, *flags: str) -> str:
    """The document as the browser has it once it is loaded."""
    # Chromium does not start as root with its sandbox.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        return _run([chromium(), *_FLAGS, *as_root, f"--user-data-dir={profile}", *flags, "--dump-dom", page.as_uri()])


def _run(command: list[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=_TIME_LIMIT, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout
