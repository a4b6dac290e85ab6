"""The promise to users: everything that a release gave is still there with the same value, and more may be added."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

#: A later release may find more to warn about.
_RISING_COUNTS = ("warnings", "notes")
#: The manual gives the order of VIPs a meaning.
_ORDERED = ("vips",)


def broken_promises(released: Any, current: Any, *, lists_may_grow: bool = False, path: str = "") -> list[str]:
    """One line for each value of `released` that `current` lacks or has changed.

    A mapping may gain keys. A list of names, such as an option's choices, may gain entries (`lists_may_grow`). A
    list in a result may not, because one more pair or change is another behaviour. The exception is `findings`,
    which may gain warnings and notes.
    """
    key = path.rpartition("/")[2]
    if isinstance(released, dict) and isinstance(current, dict):
        return [
            line
            for name, value in released.items()
            for line in (
                broken_promises(value, current[name], lists_may_grow=lists_may_grow, path=f"{path}/{name}")
                if name in current
                else [f"{path}/{name} is gone"]
            )
        ]
    if isinstance(released, list) and isinstance(current, list):
        return list(_in_list(released, current, lists_may_grow, path))
    # The types are compared because Python holds True and 1 to be equal.
    same_type = type(released) is type(current)
    if same_type and (current >= released if key in _RISING_COUNTS else current == released):
        return []
    return [f"{path} was {released!r} and is {current!r}"]


def _in_list(released: list[Any], current: list[Any], may_grow: bool, path: str) -> Iterator[str]:
    key, unmatched = path.rpartition("/")[2], list(current)
    for index, entry in enumerate(released):
        candidates = unmatched[:1] if key in _ORDERED else unmatched
        differences = [
            broken_promises(entry, each, lists_may_grow=may_grow, path=f"{path}/{index}") for each in candidates
        ]
        closest = min(differences, key=len, default=None)
        # An entry without a match is told as its difference from the closest one, where there is structure to show.
        if closest is None or (closest and not isinstance(entry, dict)):
            yield f"{path} has lost {entry!r}"
        else:
            yield from closest
            del unmatched[differences.index(closest)]
    for entry in () if may_grow else unmatched:
        if key != "findings" or entry["severity"] == "error":
            yield f"{path} has gained {entry!r}"
