"""Source ids: who wants an entry. They are stored in records, so their spelling is part of that format."""

from __future__ import annotations

#: The template, or the machine's own spec if it never had one. For groups, CAPO's formula.
SPEC = "spec"
#: Pairs added to a cloned machine's spec after its creation.
MACHINE_SPEC = "machine-spec"
#: A module used alone. Never stored.
TASK = "task"

_ANNOTATION = "annotation:"
_VARIABLE = "variable:"


def annotation(kind: str, name: str, suffix: str = "") -> str:
    return f"{_ANNOTATION}{kind}/{name}" + (f":{suffix}" if suffix else "")


def variable(owner: str) -> str:
    return f"{_VARIABLE}{owner}"


def annotated_kind(source: str) -> str | None:
    """The kind of object that an annotation source stands on."""
    return source.removeprefix(_ANNOTATION).partition("/")[0] if source.startswith(_ANNOTATION) else None


def is_spec(source: str) -> bool:
    return source in (SPEC, MACHINE_SPEC)


def rank(source: str) -> tuple[int, str]:
    """The order in which sources get a port's free slots."""
    if is_spec(source):
        return 0, "" if source == SPEC else source
    return next((n for n, prefix in enumerate((_ANNOTATION, _VARIABLE), 1) if source.startswith(prefix)), 3), source


def describe(source: str) -> str:
    if source.startswith(_ANNOTATION):
        place, _colon, suffix = source.removeprefix(_ANNOTATION).partition(":")
        return place.replace("/", " ", 1) + (f" (.{suffix})" if suffix else "")
    if source.startswith(_VARIABLE):
        owner = source.removeprefix(_VARIABLE)
        return "variable" if owner == "default" else f"variable of {owner}"
    return {SPEC: "CAPO spec", MACHINE_SPEC: "OpenStackMachine spec"}.get(source, source)
