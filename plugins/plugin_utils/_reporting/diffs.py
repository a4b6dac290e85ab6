"""Steps as the diffs that `--diff` shows."""

from __future__ import annotations

from collections.abc import Iterable

from .._model import sources
from .._model.audit import PortListing
from .._model.data import Json
from .._model.entries import GROUP_LIST, PAIR_LIST
from .._model.findings import printable
from .._model.outcome import HostOutcome
from .._model.plan import ClusterPlan, PortState
from .._model.steps import Change, EntryStep, SetRecord, Step


def host_diffs(outcome: HostOutcome) -> list[Json]:
    """One for each list of each port that changes. A record gets its own only if no port's diff shows the change."""
    diffs = []
    for port_list in (PAIR_LIST, GROUP_LIST):
        states = (state for state in outcome.ports if state.port_list == port_list)
        on_ports = [diff for state in states if (diff := _port_diff(state, outcome.steps))]
        records = (step for step in outcome.steps if isinstance(step, SetRecord) and step.port_list == port_list)
        diffs += on_ports or [_setting_diff(step.change) for step in records]
    others = (step for step in outcome.steps if not isinstance(step, (EntryStep, SetRecord)))
    return [*diffs, *(_setting_diff(step.change) for step in others)]


def cluster_diffs(cluster: ClusterPlan) -> list[Json]:
    changes = [step.change for step in cluster.steps]
    before, after = (sorted(each.value for each in changes if each.action == action) for action in ("remove", "add"))
    return [_diff(changes[0].object, before, after)] if changes else []


def _port_diff(state: PortState, steps: Iterable[Step]) -> Json | None:
    entries = sorted(PortListing.of(state, steps).entries, key=lambda entry: entry.label)
    before = [_line(each.label, state.owners_before.get(each.key, ())) for each in entries if each.state != "added"]
    after = [_line(each.label, each.sources, adopted=each.state == "adopted") for each in entries if each.stays]
    return None if before == after else _diff(f"{state.port_list.noun} of {state.port}", before, after)


def _line(label: str, owners: Iterable[str], *, adopted: bool = False) -> str:
    names = ", ".join(sources.describe(owner) for owner in owners if owner != sources.TASK)
    comment = f"adopted for {names}" if adopted else names
    return f"{label}  # {comment}" if comment else label


def _setting_diff(change: Change) -> Json:
    return _diff(change.object, filter(None, [change.before]), filter(None, [change.value]))


def _diff(header: str, before: Iterable[str], after: Iterable[str]) -> Json:
    old, new = ("".join(f"{printable(line)}\n" for line in lines) for lines in (before, after))
    return {"before_header": printable(header), "after_header": printable(header), "before": old, "after": new}
