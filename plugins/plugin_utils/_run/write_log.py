"""What one run has done to one machine so far, which its next plan for that machine must take into account."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._model.record import BySource, PortRecord, Record, RecordEdit


@dataclass
class WriteLog:
    """Everything is by port id. Situation describes what the planner makes of it."""

    added: dict[str, BySource] = field(default_factory=dict)
    failed_ports: set[str] = field(default_factory=set)
    _edits: dict[str, RecordEdit] = field(default_factory=dict)
    _refused: set[str] = field(default_factory=set)

    @property
    def refused_edits(self) -> dict[str, RecordEdit]:
        return {port_id: edit for port_id, edit in self._edits.items() if port_id in self._refused}

    def note_recorded(self, port_id: str, old: Record, new: Record) -> None:
        """After a conflict, `old` may hold the edit of an earlier attempt. The two then count as one edit."""
        before, after = (record.get(port_id, PortRecord()) for record in (old, new))
        earlier = self._edits.get(port_id)
        self._edits[port_id] = RecordEdit(earlier.undone(before) if earlier else before, after)

    def note_refused(self, port_id: str) -> None:
        self._refused.add(port_id)

    def note_written(self, port_id: str, added: BySource) -> None:
        self.added[port_id] = added
        self._edits.pop(port_id, None)
        self._refused.discard(port_id)
