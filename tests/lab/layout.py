"""Where the lab keeps things, and the ports that it listens on."""

import fcntl
import hashlib
import json
import os
import random
import re
import socket
import string
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import LabError
from .progress import say

SOURCE = Path(__file__).resolve().parent
TEMPLATES = SOURCE / "templates"
LOOPBACK = "127.0.0.1"


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def write_atomically(path: Path, text: str) -> None:
    """Replace a file so that neither another process nor a crash sees half of it."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text)
    draft.replace(path)


def render(template: str, target: Path, **values: object) -> Path:
    target.write_text(string.Template((TEMPLATES / template).read_text()).substitute(values))
    return target


class Layout:
    """The lab's folder. Stopping the lab removes `run`; the rest stays."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = Path(root or os.environ.get("CAPO_LAB_DIR") or SOURCE.parents[1] / ".lab").resolve()
        self.lock_file = self.root / "lab.lock"
        self.logs = self.root / "logs"
        self.cache = self.root / "cache"
        self.debian = self.root / "tools/debian"
        self.conda = self.root / "tools/conda"
        self.venv = self.root / "tools/openstack"
        self.run = self.root / "run"
        self.etc = self.run / "etc"
        self.pids = self.run / "pids"
        self._picking = threading.Lock()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other processes from starting or stopping services."""
        self._claim()
        with self.lock_file.open("a") as handle:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another process that is working on {self.root}")
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield

    def _claim(self) -> None:
        # The start scripts of MariaDB and RabbitMQ do not quote their paths.
        if not re.fullmatch(r"[\w./+@~-]+", str(self.root)):
            raise LabError(
                f"The lab cannot run in '{self.root}'. Set CAPO_LAB_DIR to a path of letters, digits and ./+@~_- only."
            )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            # The lab deletes folders by name, so it must not move in with someone else's files.
            if any(self.root.iterdir()) and not self.lock_file.exists():
                raise LabError(f"{self.root} holds files that are not a lab's. Set CAPO_LAB_DIR to an empty folder.")
            self.lock_file.touch()
        except OSError as error:
            raise LabError(f"Cannot use {self.root}: {error.strerror}. Set CAPO_LAB_DIR to another folder.") from error

    def environment(self) -> dict[str, str]:
        """The services' whole environment: the user's proxies and OS_* settings must not reach them."""
        unpacked = ["usr/bin", "usr/sbin", "bin", "sbin", "usr/lib/openvswitch-switch", "usr/lib/erlang/bin"]
        programs = [self.venv / "bin", *(self.debian / folder for folder in unpacked), self.conda / "bin"]
        libraries = [*self.debian.glob("usr/lib/*-linux-*"), *self.debian.glob("lib/*-linux-*")]
        return {
            "PATH": ":".join([*map(str, programs), "/usr/bin", "/bin", "/usr/sbin", "/sbin"]),
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
            "HOME": str(self.run),
            "LANG": "C.UTF-8",
            "OVS_RUNDIR": str(self.run / "ovn"),
            "OVN_RUNDIR": str(self.run / "ovn"),
            "OVS_SYSCONFDIR": str(self.etc),
            "OVN_SYSCONFDIR": str(self.etc),
        }

    def ports(self) -> dict[str, int]:
        try:
            ports: dict[str, int] = json.loads((self.run / "ports.json").read_text())
        except FileNotFoundError:
            return {}
        return ports

    def port(self, name: str) -> int:
        """The port that a running service was given."""
        ports = self.ports()
        if name not in ports:
            raise LabError(f"The lab in {self.root} is not running {name}. Start it with: python -m tests.lab up")
        return ports[name]

    def reserve_port(self, name: str) -> int:
        """Give a service a free port, or the one it already has. The caller holds the lock."""
        with self._picking:
            ports = self.ports()
            if name not in ports:
                ports[name] = _free_port(taken=set(ports.values()))
                write_atomically(self.run / "ports.json", json.dumps(ports, indent=2))
            return ports[name]


def _free_port(taken: set[int]) -> int:
    # Below the ephemeral range, no outgoing connection can take the port before the service binds it.
    ephemeral = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    candidates = range(10000, ephemeral if ephemeral > 11000 else 32768)
    # Not the shared generator: tests seed that one, and two labs would then pick alike.
    for port in random.SystemRandom().sample(candidates, 200):
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        if port not in taken:
            return port
    raise LabError(f"Found no free port between {candidates.start} and {candidates.stop} on {LOOPBACK}.")
