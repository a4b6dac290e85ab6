"""Parsing a declaration for either of a port's lists."""

from __future__ import annotations

from typing import Any

from .._model.entries import PAIR_LIST, PortList
from .groups import GroupChoice, parse_groups
from .pairs import Pair, parse_pairs


def parse_entries(port_list: PortList, value: Any, *, for_removal: bool = False) -> tuple[Pair | GroupChoice, ...]:
    """Raises DeclarationError. For removal, forms pass that may be on a port but are never added."""
    return parse_pairs(value, host_bits=for_removal) if port_list == PAIR_LIST else parse_groups(value)
