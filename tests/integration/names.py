"""Public names, spelled out here so that the tests notice if the collection changes one."""

PAIRS = "capo.networking/address-pairs"
GROUPS = "capo.networking/security-groups"
VIPS = "capo.networking/vips"
IGNORE = "capo.networking/ignore"
PAIRS_RECORD = "capo.networking/applied-address-pairs"
GROUPS_RECORD = "capo.networking/applied-security-groups"

PAIRS_ONLY = ("--tags", "address_pairs")
GROUPS_ONLY = ("--tags", "security_groups")
VIPS_ONLY = ("--tags", "vips")
PORT = r"/v2\.0/ports/"
