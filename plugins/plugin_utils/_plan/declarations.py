"""Collecting what each source says about one machine."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .._model import annotation_keys, kinds, sources
from .._model.findings import Finding, error, info, quoted, warning
from .._model.machine import Annotated, Machine
from .._parsing.syntax import DeclarationError, is_unset
from .field import AnyField, Declaration, Item, Settings, Unrenderable

NOTHING_REMOVED = "Until then it adds nothing, and nothing is removed from its machines."


def collect(field: type[AnyField], machine: Machine, settings: Settings) -> list[Declaration]:
    if settings.for_vips:
        return settings.vips.declarations(machine) if settings.vips else []
    found = field.spec_declarations(machine)
    if settings.release:
        return found
    for declarer in machine.declarers:
        found += _annotations(field, declarer)
    for ref in machine.missing_parents:
        finding = warning(
            "parent_missing",
            ref,
            "It does not exist, so what it declared is unknown and nothing is removed from its machines.",
            "Wait for the deletion or move to finish, or restore the object.",
        )
        found.append(Declaration(sources.annotation(ref.kind.name, ref.name), str(ref), None, finding, failed=True))
    for ref, failure in machine.unread_parents.items():
        finding = warning(
            "parent_not_read",
            ref,
            f"Its annotations are not read, so its machines only keep what it gave before. {failure.finding.message}",
            "Grant the verbs get and list on that resource.",
        )
        found.append(Declaration(sources.annotation(ref.kind.name, ref.name), str(ref), None, finding))
    if not is_unset(settings.extra):
        found.append(_variable(field, settings))
    return found


def invalid(source: str, subject: str, problem: DeclarationError) -> Declaration:
    finding = error("invalid_declaration", subject, problem.message, f"{problem.remedy} {NOTHING_REMOVED}")
    return Declaration(source, subject, None, finding, failed=True)


def unknown_annotations(machine: Machine) -> Iterator[Finding]:
    """Keys of ours that mean nothing. One that resembles a declaration is that field's failed source instead."""
    declaring = (annotation_keys.ADDRESS_PAIRS, annotation_keys.SECURITY_GROUPS)
    for declarer in machine.declarers:
        for key in declarer.annotations:
            ours = key.startswith(annotation_keys.PREFIX)
            if ours and not annotation_keys.is_known(key) and annotation_keys.probably_meant(key) not in declaring:
                message = f"The annotation {key} means nothing to this release."
                yield warning("unknown_annotation", declarer.ref, message, "Correct the key, or remove it.")
            elif key == annotation_keys.VIPS and declarer.ref.kind != kinds.CLUSTER:
                message = f"The annotation {key} counts only on a Cluster."
                yield warning("unknown_annotation", declarer.ref, message, "Move it to the Cluster's own metadata.")


def variable_unset(field: type[AnyField], settings: Settings) -> Finding:
    return info(
        "variable_unset",
        f"variable {field.name}_extra",
        f"It is no longer set, so what it declared before (capo_owner {quoted(settings.owner)}) stays.",
        "Set it to [] to withdraw that.",
    )


def _annotations(field: type[AnyField], declarer: Annotated) -> Iterator[Declaration]:
    ref = declarer.ref
    for key, value in sorted(declarer.annotations.items()):
        subject = f"{ref}, annotation {key}"
        if annotation_keys.is_form_of(key, field.annotation):
            source = sources.annotation(ref.kind.name, ref.name, key[len(field.annotation) + 1 :])
            yield _declared(source, subject, parse_text(field, value))
        elif annotation_keys.probably_meant(key) == field.annotation:
            # The right key may just have been replaced by this one, which must not read as a withdrawal.
            problem = DeclarationError("This key is not known.", f"Spell it {field.annotation}, or remove it.")
            yield invalid(sources.annotation(ref.kind.name, ref.name, key), subject, problem)


def _variable(field: type[AnyField], settings: Settings) -> Declaration:
    source, subject = sources.variable(settings.owner), f"variable {field.name}_extra"
    if isinstance(settings.extra, Unrenderable):
        return invalid(
            source, subject, DeclarationError(f"It cannot be rendered: {settings.extra.cause}.", "Correct it.")
        )
    return _declared(source, subject, _parse(field, settings.extra))


def _declared(source: str, subject: str, parsed: tuple[Item, ...] | DeclarationError) -> Declaration:
    return (
        invalid(source, subject, parsed)
        if isinstance(parsed, DeclarationError)
        else Declaration(source, subject, parsed)
    )


def _parse(field: type[AnyField], value: Any) -> tuple[Item, ...] | DeclarationError:
    try:
        return field.parse(value)
    except DeclarationError as problem:
        return problem


# A Cluster's annotation comes up once for each of its machines.
parse_text = lru_cache(maxsize=512)(_parse)
