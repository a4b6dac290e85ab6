"""The five concerns. Each is one thing that a run keeps right, and has a role and a tag of its name."""

from __future__ import annotations

from typing import Literal

Concern = Literal["address_pairs", "vips", "security_groups", "provider_id", "floating_ips"]

PAIRS: Concern = "address_pairs"
VIPS: Concern = "vips"
GROUPS: Concern = "security_groups"
PROVIDER_ID: Concern = "provider_id"
FLOATING_IPS: Concern = "floating_ips"

ALL_CONCERNS = frozenset({PAIRS, VIPS, GROUPS, PROVIDER_ID, FLOATING_IPS})
#: The concerns that write a list on a machine's ports, and keep a record of it.
LIST_CONCERNS = frozenset({PAIRS, VIPS, GROUPS})
