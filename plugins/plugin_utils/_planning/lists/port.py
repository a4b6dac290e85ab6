"""Planning one list on one port, which other writers share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..._model import sources
from ..._model.concerns import ALL_CONCERNS, Concern
from ..._model.entries import Entry
from ..._model.findings import Finding, error, info, printable, some_of
from ..._model.options import Policy
from ..._model.plan import Owners, PortWrite
from ..._model.record import BySource, PortRecord
from ..._model.resources import Port
from .rules import ListRules, Ownership


@dataclass(frozen=True)
class PortCase:
    """One port, with what its sources want and what its record says."""

    port: Port
    #: What the sources that were read want now. Any other source still wants what the record says.
    declared: BySource
    policy: Policy = "sync"
    record: PortRecord = field(default_factory=PortRecord)
    #: What the source `spec` is taken to have given when the record does not mention it.
    implied: frozenset[str] = frozenset()
    #: By key, the spelling in which an entry is added if only CAPO's specs want it.
    spec_entries: Mapping[str, Entry] = field(default_factory=dict)
    may_add: bool = True
    may_remove: bool = True
    #: Remove X/32 along with X, although someone else must have written it.
    every_spelling: bool = False
    #: The concerns that may change the port. Another concern's sources only keep what they want from being removed.
    active: frozenset[Concern] = ALL_CONCERNS
    #: Each key's place in the queue for slots, among the keys of its source.
    queue: Mapping[str, int] = field(default_factory=dict)
    #: Entries that stay, whatever the sources say.
    keep: frozenset[str] = frozenset()
    #: False once a write to the port has failed in this run, or if no concern is active.
    writable: bool = True


@dataclass(frozen=True)
class PortPlan(PortWrite):
    """A write, which may be empty, with all that goes with it."""

    adopt: tuple[str, ...] = ()
    owners_before: Owners = field(default_factory=dict)
    owners: Owners = field(default_factory=dict)
    #: To be stored before the write, so that no entry is ever on the port without an owner.
    record_ahead: PortRecord = field(default_factory=PortRecord)
    record_after: PortRecord = field(default_factory=PortRecord)
    findings: tuple[Finding, ...] = ()
    #: Something wanted was refused, so the declarations cannot be trusted to remove anything.
    refused: bool = False
    #: Wanted and allowed, but the port does not get them: it has no room, or cannot be written.
    unplaced: frozenset[str] = frozenset()

    @property
    def writes(self) -> bool:
        return bool(self.add or self.remove)


def plan_port(case: PortCase, rules: ListRules) -> PortPlan:
    port = case.port
    live = rules.entries(port)
    present = {entry.key for entry in live}

    # What is wanted. A source that was not read, or whose concern is not active, wants what the record says.
    on_record = {sources.SPEC: case.implied, **case.record.wanted}
    active = {source for source in (*on_record, *case.declared) if rules.port_list.concern_of(source) in case.active}
    desired = {**on_record, **{source: keys for source, keys in case.declared.items() if source in active}}
    sources_of = _owners(desired, rules, case.queue)
    to_provide = [key for key, names in sources_of.items() if not active.isdisjoint(names)]

    # Whose the entries are. OVN does not pass a reserved VIP whose pair says /32, so a VIP puts the plain address
    # beside such a pair, and never owns it.
    prefixed = present - {entry.key for entry in live if "/" in entry.key or "/" not in entry.spelling}
    of_vips = {key for key in prefixed if any(map(sources.is_vip, active.intersection(sources_of.get(key, ()))))}
    usable, hand_made = present - of_vips, prefixed - sources_of.keys()
    ever_recorded = (*on_record.items(), *case.record.withdrawn.items())
    ours = {key for source, keys in ever_recorded for key in keys if not (sources.is_vip(source) and key in hand_made)}
    adoptable = [key for key in to_provide if key in usable and key not in ours]
    candidates = _removal_candidates(case, rules, present - sources_of.keys(), ours)
    owner = {key: rules.ownership(port, key) for key in (*adoptable, *sorted(candidates, key=rules.order))}
    theirs = {key for key, whose in owner.items() if whose is Ownership.CONTROLLER}
    # If we cannot tell whether a controller owns an entry, keep it, unless our record says that we added it.
    doubtful = [key for key, whose in owner.items() if whose is Ownership.UNKNOWN and key not in ours]

    # What is removed, and then what is added, since a removal makes room.
    every = case.every_spelling or case.policy == "exclusive"
    remove = _spellings(live, candidates - theirs - set(doubtful), rules, every=every)
    refusals = {key: refusal for key in to_provide if case.may_add and (refusal := rules.refusal(port, key))}
    missing = [key for key in to_provide if key not in usable and key not in refusals] if case.may_add else []
    for_services = {key for key in missing if all(map(sources.is_service, sources_of[key]))}
    room = _room(port, [entry for entry in live if entry not in remove], missing, for_services, rules)
    add = tuple(_new_entry(case, rules, key, sources_of[key]) for key in missing[:room])

    findings = [
        _attributed(refusal.as_warning() if key in present else refusal, sources_of[key])
        for key, refusal in refusals.items()
    ]
    if missing[room:]:
        findings.append(_over_limit(port, missing[room:], rules, services=bool(for_services & set(missing[room:]))))
    if doubtful:
        findings.append(_in_doubt(port, doubtful))
    findings += _still_declared(on_record, desired, sources_of, rules)

    # What the record is to say.
    held = (usable | {entry.key for entry in add}) - theirs - set(doubtful)
    recorded = {source: keys & (held | on_record.get(source, frozenset())) for source, keys in desired.items()}
    withdrawn = _merged(on_record, case.record.withdrawn, within=(present & ours) - sources_of.keys() - theirs)
    staying = _merged(withdrawn, within=present - {entry.key for entry in remove})
    plan = PortPlan(
        port=port,
        before=live,
        add=add,
        remove=remove,
        adopt=tuple(key for key in adoptable if key in held),
        owners_before=_owners(on_record, rules, case.queue),
        owners=_owners(recorded, rules, case.queue),
        record_ahead=PortRecord(_beyond_creation(recorded, case.implied), withdrawn),
        record_after=PortRecord(_beyond_creation(recorded, case.implied), staying),
        findings=tuple(findings),
        refused=any(key not in present for key in refusals),
        unplaced=frozenset(missing[room:]),
    )
    if plan.writes and (veto := rules.veto(port, [entry.key for entry in plan.after])):
        frozen = plan_port(replace(case, may_add=False, may_remove=False), rules)
        return replace(frozen, findings=(*plan.findings, veto), refused=True)
    return plan if case.writable else _without_changes(plan, case.record)


def _new_entry(case: PortCase, rules: ListRules, key: str, wanted_by: Iterable[str]) -> Entry:
    as_in_spec = key in case.spec_entries and all(map(sources.is_spec, wanted_by))
    return case.spec_entries[key] if as_in_spec else rules.new_entry(key)


def _without_changes(plan: PortPlan, record: PortRecord) -> PortPlan:
    return replace(
        plan,
        add=(),
        remove=(),
        adopt=(),
        owners=plan.owners_before,
        record_ahead=record,
        record_after=record,
        unplaced=plan.unplaced.union(entry.key for entry in plan.add),
    )


def _removal_candidates(case: PortCase, rules: ListRules, unwanted: set[str], ours: set[str]) -> set[str]:
    if not case.may_remove or case.policy == "add_only":
        return set()
    if rules.port_list.concern not in case.active:
        given = (*case.record.wanted.items(), *case.record.withdrawn.items())
        unwanted = unwanted & ours & {key for source, keys in given if sources.is_vip(source) for key in keys}
    elif case.policy != "exclusive":
        unwanted = unwanted & ours
    return unwanted - case.keep - _keys(case.declared)


def _room(port: Port, staying: list[Entry], missing: list[str], for_services: set[str], rules: ListRules) -> int:
    """How many of the missing keys fit. Services come last, and leave a slot for a pod range that is yet to come."""
    if rules.limit is None:
        return len(missing)
    room = max(rules.limit - len(staying), 0)
    takes_last_slot = 0 < room <= len(missing) and missing[room - 1] in for_services
    if takes_last_slot and not any(rules.ownership(port, entry.key) is Ownership.CONTROLLER for entry in staying):
        return room - 1
    return room


def _spellings(live: tuple[Entry, ...], keys: set[str], rules: ListRules, *, every: bool) -> tuple[Entry, ...]:
    """The entries behind some keys. Where our spelling stands beside another, the other is someone else's."""
    labels = {entry.label for entry in live}
    own = {key: rules.new_entry(key).label for key in keys}
    return tuple(
        entry
        for entry in live
        if entry.key in keys and (every or entry.label == own[entry.key] or own[entry.key] not in labels)
    )


def _owners(by_source: BySource, rules: ListRules, queue: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """Each key with its sources, in the order in which keys get free slots."""
    owners: dict[str, tuple[str, ...]] = {}
    for source in sorted(by_source, key=sources.rank):
        for key in sorted(by_source[source], key=lambda key: (queue.get(key, len(queue)), rules.order(key))):
            owners[key] = (*owners.get(key, ()), source)
    return owners


def _keys(by_source: BySource) -> set[str]:
    return {key for keys in by_source.values() for key in keys}


def _merged(*parts: BySource, within: set[str]) -> dict[str, frozenset[str]]:
    merged: dict[str, frozenset[str]] = {}
    for part in parts:
        for source, keys in part.items():
            if keys & within:
                merged[source] = merged.get(source, frozenset()) | (keys & within)
    return merged


def _beyond_creation(recorded: BySource, implied: frozenset[str]) -> dict[str, frozenset[str]]:
    """Omits empty sources, and `spec` if it is as at creation. An empty `spec` says that such an entry was dropped."""
    return {
        source: keys
        for source, keys in recorded.items()
        if keys != (implied if source == sources.SPEC else frozenset())
    }


def _attributed(finding: Finding, owners: Iterable[str]) -> Finding:
    named = [sources.describe(source) for source in owners if source != sources.TASK]
    if not named:
        return finding
    return replace(finding, message=f"{finding.message} Declared by: {printable(some_of(named))}.")


def _over_limit(port: Port, keys: list[str], rules: ListRules, *, services: bool) -> Finding:
    spare = " (Services leave one for the node's pod range)" if services else ""
    fewer = (
        "Cover the Services with a few CIDRs by `mode: pool` in the VIP settings"
        if services
        else "Withdraw pairs, cover several with one CIDR"
    )
    return error(
        "pair_limit",
        port,
        f"A port holds at most {rules.limit} pairs{spare}, so there is no room for {some_of(keys, 20)}.",
        f"{fewer}, or raise max_allowed_address_pair in Neutron and address_pairs_limit with it.",
    )


def _in_doubt(port: Port, keys: list[str]) -> Finding:
    return info(
        "owner_unknown",
        port,
        f"{some_of(keys, 10)} may belong to the cloud controller, and is neither adopted nor removed.",
        "A CIDR is told from a pod range by the workload cluster's Nodes: make that cluster reachable.",
    )


def _still_declared(
    on_record: BySource, desired: BySource, sources_of: Mapping[str, tuple[str, ...]], rules: ListRules
) -> list[Finding]:
    """Tell whoever withdraws an entry and sees it stay where the other copy is."""
    dropped = {key for source, keys in on_record.items() for key in keys - desired[source]}
    return [
        info(
            "still_declared",
            sources.describe(source),
            f"It still declares {rules.new_entry(key).label}, which another source has withdrawn.",
            "Withdraw it there too if it should go.",
        )
        for key in sorted(dropped & sources_of.keys(), key=rules.order)
        for source in sources_of[key]
        if key in on_record.get(source, ())
    ]
