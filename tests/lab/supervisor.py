"""Starts the lab's programs, waits for them, and says which one failed."""

import shlex
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from . import processes
from .errors import LabError
from .layout import LOOPBACK, Layout
from .processes import Record

Command = Sequence[str | Path]

# Python warns when the handle of a running child is dropped, and services are meant to outlive their starter.
_children: list[subprocess.Popen[bytes]] = []


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0


class Supervisor:
    """Runs programs by name, each in its own session with a log and a pid record.

    An instance serves one piece of work: a wait fails as soon as any service started through it has died.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.services: dict[str, subprocess.Popen[bytes]] = {}
        self._first_failure: BaseException | None = None

    def start(self, name: str, command: Command, env: Mapping[str, str] | None = None) -> int:
        """Start a service and return its pid."""
        child = self._spawn(name, command, {**self.layout.environment(), **(env or {})}, self.layout.run)
        self.services[name] = child
        _children.append(child)
        return child.pid

    def run(self, name: str, command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> None:
        """Run a long command to its end. `env` replaces the lab's environment."""
        child = self._spawn(name, command, env or self.layout.environment(), cwd or self.layout.run)
        try:
            self.wait_until(name, lambda: child.poll() is not None, timeout=1800, goal="finish")
        finally:
            self.stop(name)
            child.wait()
        if child.returncode:
            raise self.failure(name, f"failed with status {child.returncode}")

    def attempt(self, command: Command) -> subprocess.CompletedProcess[str]:
        """Run a short command that may fail."""
        try:
            return subprocess.run(
                command,
                env=self.layout.environment(),
                cwd=self.layout.run,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise LabError(f"Cannot run {command[0]}: {error}") from error

    def succeeds(self, command: Command) -> bool:
        return self.attempt(command).returncode == 0

    def output(self, command: Command) -> str:
        """Run a short command that must succeed."""
        result = self.attempt(command)
        if result.returncode:
            raise LabError(f"`{shlex.join(map(str, command))}` failed: {result.stderr.strip()}")
        return result.stdout.strip()

    def wait_until(self, name: str, ready: Callable[[], object], timeout: float = 300, goal: str = "come up") -> None:
        deadline = time.monotonic() + timeout
        pause = 0.01
        while True:
            self.check()
            if ready():
                return
            if time.monotonic() > deadline:
                raise self.failure(name, f"did not {goal} within {timeout:.0f} s")
            time.sleep(pause)
            pause = min(pause * 2, 0.3)

    def check(self) -> None:
        # Cancelled tasks fail with the cause, so it does not matter which of them is heard first.
        if self._first_failure:
            raise self._first_failure
        for name, child in self.services.copy().items():
            if child.poll() is not None and name in self.services:
                raise self.failure(name, f"exited with status {child.returncode}")

    def together(self, *tasks: Callable[[], object]) -> None:
        """Do tasks in parallel. The first failure, or Ctrl-C, cancels the others."""
        with ThreadPoolExecutor(len(tasks)) as pool:
            try:
                done, _ = wait([pool.submit(task) for task in tasks], return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
            except BaseException as error:
                self._first_failure = self._first_failure or error
                raise

    def log(self, name: str) -> Path:
        return self.layout.logs / f"{name}.log"

    def failure(self, name: str, what: str) -> LabError:
        lines = self.log(name).read_text(errors="replace").splitlines()[-20:]
        return LabError("\n    ".join([f"{name} {what}. Its log, {self.log(name)}, ends with:", *lines]))

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.layout.pids.glob("*.json"))

    def pid(self, name: str) -> int | None:
        """The pid of a recorded program, if it still runs."""
        record = Record.load(self._record_file(name))
        return record.pid if record and record.is_alive() else None

    def pids(self, *names: str) -> list[int]:
        """The pids of recorded programs and their workers."""
        return processes.members(self._records(names), self.layout.root)

    def release(self, name: str) -> subprocess.Popen[bytes]:
        """Stop watching a service that is about to end on purpose."""
        return self.services.pop(name)

    def stop(self, *names: str) -> None:
        for name in names:
            self.services.pop(name, None)
        processes.kill(self._records(names), self.layout.root)
        for name in names:
            self._record_file(name).unlink(missing_ok=True)
        for child in _children:
            child.poll()  # Reaps those that were ours.

    def _record_file(self, name: str) -> Path:
        return self.layout.pids / f"{name}.json"

    def _records(self, names: Sequence[str]) -> list[Record]:
        return [record for name in names if (record := Record.load(self._record_file(name)))]

    def _spawn(self, name: str, command: Command, env: Mapping[str, str], cwd: Path) -> subprocess.Popen[bytes]:
        self.check()
        with self.log(name).open("ab") as log:
            try:
                child = subprocess.Popen(
                    command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise LabError(f"Cannot start {name}: {error}") from error
        Record.of(child.pid).save(self._record_file(name))
        return child
