"""Security groups as a field."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._model import annotation_keys, sources
from .._model.findings import quoted, some_of, warning
from .._model.machine import Machine, Spec
from .._model.resources import Port
from .._parsing.groups import UUID, Filter, GroupChoice, parse_groups
from .._parsing.syntax import DeclarationError, NoMatchError, PortChoice
from .._plan import declarations
from .._plan.field import Declaration, Field, Neighbours, Settings
from .rules import GroupRules


class SecurityGroups(Field[GroupChoice]):
    name = "security_groups"
    noun = "security groups"
    attribute = "security_groups"
    extension = "security-group"
    annotation = annotation_keys.SECURITY_GROUPS
    record_annotation = annotation_keys.APPLIED_SECURITY_GROUPS

    @staticmethod
    def parse(value: Any, *, for_removal: bool = False) -> tuple[GroupChoice, ...]:
        return parse_groups(value)

    @staticmethod
    def is_key(text: str) -> bool:
        return UUID.fullmatch(text) is not None

    @staticmethod
    def spec_declarations(machine: Machine) -> list[Declaration]:
        spec, managed = machine.spec, machine.managed_group
        if spec is None:
            return []
        subject = f"{spec.ref}, securityGroups"
        if managed and not managed.id and any(not spec.port(index).groups for index in range(machine.port_count)):
            finding = warning(
                "status_missing",
                managed.ref,
                "It does not tell its managed security groups, as after clusterctl move, "
                "so no group is removed from its machines.",
                "Run again once CAPO has reconciled the cluster.",
            )
            return [Declaration(sources.SPEC, subject, None, finding, failed=True)]
        try:
            return [
                Declaration(
                    sources.SPEC, subject, tuple(_formula(spec, managed.id if managed else None, machine.port_count))
                )
            ]
        except DeclarationError as problem:
            return [declarations.invalid(sources.SPEC, subject, problem)]

    def implied(self, machine: Machine, index: int, port: Port, declared: frozenset[str] | None) -> frozenset[str]:
        """Unlike pairs, groups from creation are ours only while the specs want them, so `sync` never drops one."""
        created = frozenset(key for made in machine.ports if made.index == index for key in made.created_groups)
        return created & (frozenset(port.lists.get(self.attribute, ())) if declared is None else declared)

    def prefetch(self, work: Iterable[tuple[Sequence[Port], Sequence[GroupChoice], Iterable[str]]]) -> None:
        ids, projects = set[str](), set[str]()
        for ports, items, recorded in work:
            ids.update(recorded, (item.id for item in items if item.id))
            for port in ports:
                ids.update(port.lists.get(self.attribute, ()))
                projects.update(_project(item, port) for item in items if not item.id)
        self.surroundings.groups_by_project.load(projects)
        self.surroundings.groups_by_id.load(ids)

    def default_ports(self, item: GroupChoice, ports: Sequence[Port], *, complete: bool) -> Sequence[Port]:
        # With no secured port at all, the entry goes to the first, whose refusal says why it has no effect.
        return [port for port in ports if port.security_enabled] or (ports[:1] if complete else [])

    def keys(self, item: GroupChoice, port: Port) -> Iterable[str]:
        if item.where_possible and not port.security_enabled:
            return []
        if item.id and (not item.name or self.surroundings.groups_by_id[item.id]):
            return [item.id]
        if item.filter:
            return self._matching(item.filter, _project(item, port))
        return [self._named(item.name or "", port)]

    def rules(self, settings: Settings, neighbours: Neighbours) -> GroupRules:
        return GroupRules(self.surroundings, self.unwritable, settings.allow_empty)

    def _matching(self, wanted: Filter, project: str) -> list[str]:
        groups = self.surroundings.groups_by_project[project]
        # CAPO leaves the match to Neutron, whose database usually ignores case.
        for exact_case in (True, False):
            if found := [group.id for group in groups if wanted.matches(group, exact_case=exact_case)]:
                return found
        raise NoMatchError(
            f"No security group in project {project} matches the filter {quoted(wanted, 200)}.",
            "Create the group, or correct the filter.",
        )

    def _named(self, name: str, port: Port) -> str:
        found = sorted(group.id for group in self.surroundings.groups_by_project[port.project_id] if group.name == name)
        if len(found) > 1:
            raise DeclarationError(
                f"The name {quoted(name)} fits several security groups: {some_of(found, 10)}.", "Give the id of one."
            )
        if not found:
            raise NoMatchError(
                f"Project {port.project_id} has no security group {quoted(name)}.",
                "Create the group or correct the name; give a group shared from another project by its id.",
            )
        return found[0]


def _formula(spec: Spec, managed: str | None, port_count: int) -> Iterator[GroupChoice]:
    """CAPO's: the port's own groups, or else the managed one, plus the machine's."""
    for index in range(port_count):
        own = parse_groups(list(spec.port(index).groups))
        general = (*(() if own or not managed else (GroupChoice(id=managed),)), *parse_groups(list(spec.groups)))
        yield from (replace(item, choice=PortChoice(index)) for item in own)
        yield from (replace(item, choice=PortChoice(index), where_possible=True) for item in general)


def _project(item: GroupChoice, port: Port) -> str:
    return (item.filter and item.filter.project) or port.project_id
