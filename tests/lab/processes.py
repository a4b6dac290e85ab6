"""Records of started processes, by which any later process can check on them or end them."""

import json
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from .errors import LabError
from .layout import write_atomically


@dataclass(frozen=True)
class _Stat:
    pid: int
    parent: int
    session: int
    started: int
    exited: bool


def _stat(pid: int) -> _Stat | None:
    try:
        # The fields of proc(5), from the third on: the second is a name that may hold anything.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    # A process shows as a zombie once its main thread ends, while other threads may still hold its sockets.
    exited = fields[0] in (b"Z", b"X") and int(fields[17]) <= 1
    return _Stat(pid, parent=int(fields[1]), session=int(fields[3]), started=int(fields[19]), exited=exited)


def _living() -> Iterator[_Stat]:
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit() and (stat := _stat(int(entry.name))) and not stat.exited:
            yield stat


def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _works_in(pid: int, folder: Path) -> bool:
    try:
        return Path(f"/proc/{pid}/cwd").readlink().is_relative_to(folder)
    except OSError:
        return False


@dataclass(frozen=True)
class Record:
    """The leader of a session. Pids are reused; a pid with its start time and boot is not."""

    pid: int
    started: int
    boot: str

    @classmethod
    def of(cls, pid: int) -> "Record":
        stat = _stat(pid)
        return cls(pid, stat.started if stat else -1, _boot_id())

    @classmethod
    def load(cls, path: Path) -> "Record | None":
        try:
            return cls(**json.loads(path.read_text()))
        except (FileNotFoundError, TypeError, ValueError):
            return None

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(asdict(self)))

    def is_alive(self) -> bool:
        stat = _stat(self.pid)
        return stat is not None and not stat.exited and (stat.started, _boot_id()) == (self.started, self.boot)


def members(records: Sequence[Record], folder: Path) -> list[int]:
    """The pids of the recorded processes and their workers."""
    led = {record.pid for record in records if record.is_alive()}
    # Workers can outlive their leader. Only their working folder then proves that they are ours.
    leaderless = {r.pid for r in records if (stat := _stat(r.pid)) is None or stat.exited}
    living = list(_living())
    found = {s.pid for s in living if s.session in led or (s.session in leaderless and _works_in(s.pid, folder))}
    # Erlang puts its helpers into sessions of their own.
    while children := {s.pid for s in living if s.parent in found} - found:
        found |= children
    return sorted(found)


def kill(records: Sequence[Record], folder: Path) -> None:
    """End the processes and their workers outright: their data is about to be dropped."""
    deadline = time.monotonic() + 30
    doomed: set[Record] = set()
    while doomed := {r for r in doomed | set(map(Record.of, members(records, folder))) if r.is_alive()}:
        if time.monotonic() > deadline:
            raise LabError(
                f"The lab's processes {sorted(r.pid for r in doomed)} do not end. Did another user start it?"
            )
        for record in doomed:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(record.pid, signal.SIGKILL)
        time.sleep(0.02)
