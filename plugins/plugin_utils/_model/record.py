"""The record of what each source gave each port, and its stored form. docs/records.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

VERSION = 1

BySource = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class PortRecord:
    #: What each source wanted when it was last read.
    wanted: BySource = field(default_factory=dict)
    #: Ours, and no longer wanted, but possibly still on the port. An empty VIP source may still have reservations.
    withdrawn: BySource = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.wanted or self.withdrawn)

    def also_owning(self, other: BySource) -> PortRecord:
        """With further entries as ours, without saying that anyone still wants them."""
        none: frozenset[str] = frozenset()
        names = {*self.withdrawn, *other}
        return PortRecord(self.wanted, {name: self.withdrawn.get(name, none) | other.get(name, none) for name in names})

    def naming(self, names: Iterable[str]) -> PortRecord:
        """With those sources mentioned, be it with no entry."""
        return self.also_owning({name: frozenset() for name in names if name not in self.wanted})


@dataclass(frozen=True)
class RecordEdit:
    """What a run changed in one port's record ahead of its write to that port."""

    before: PortRecord
    after: PortRecord

    def undone(self, current: PortRecord) -> PortRecord:
        """A record that another run has rewritten since the edit is that run's, and stays."""
        return self.before if current == self.after else current


#: By port id. Ports with nothing to record are left out.
Record = Mapping[str, PortRecord]


class UnreadableRecordError(Exception):
    pass


class NewerRecordError(UnreadableRecordError):
    pass


def part(record: Record, of_source: Callable[[str], bool]) -> Record:
    """What a record says of some sources."""

    def kept(by_source: BySource) -> BySource:
        return {source: keys for source, keys in by_source.items() if of_source(source)}

    return {port_id: PortRecord(kept(entry.wanted), kept(entry.withdrawn)) for port_id, entry in record.items()}


def encode(record: Record) -> str | None:
    """None when there is nothing to record, which removes the annotation."""
    ports = {
        port_id: {
            part: {source: sorted(keys) for source, keys in by_source.items()}
            for part, by_source in (("wanted", entry.wanted), ("withdrawn", entry.withdrawn))
            if by_source
        }
        for port_id, entry in record.items()
        if entry
    }
    return json.dumps({"version": VERSION, "ports": ports}, sort_keys=True, separators=(",", ":")) if ports else None


@cache  # Without this, each write would decode the records of its whole cluster again, in search of VIPs.
def decode(text: str | None, is_key: Callable[[str], bool]) -> Record:
    if text is None:
        return {}
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        raise UnreadableRecordError("it is not JSON") from None
    version = stored.get("version") if isinstance(stored, dict) else None
    if not isinstance(version, int) or isinstance(version, bool) or version < 1:
        raise UnreadableRecordError("it has no version")
    if version > VERSION:
        raise NewerRecordError(f"it has version {version}, and this release reads up to {VERSION}")
    ports = {port_id: _port(entry, is_key) for port_id, entry in _mapping(stored.get("ports")).items()}
    return {port_id: entry for port_id, entry in ports.items() if entry}


def _port(stored: Any, is_key: Callable[[str], bool]) -> PortRecord:
    parts = {}
    for part, by_source in _mapping(stored).items():
        if part not in ("wanted", "withdrawn"):
            raise UnreadableRecordError("a port has a key other than wanted and withdrawn")
        for keys in _mapping(by_source).values():
            if not isinstance(keys, list) or not all(isinstance(key, str) and is_key(key) for key in keys):
                raise UnreadableRecordError("a source's list holds something that is not an entry")
        parts[part] = {source: frozenset(keys) for source, keys in by_source.items()}
    return PortRecord(**parts)


def _mapping(stored: Any) -> dict[str, Any]:
    if not isinstance(stored, dict):
        raise UnreadableRecordError("its ports are not laid out as a record's")
    return stored
