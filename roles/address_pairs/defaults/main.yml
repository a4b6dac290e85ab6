---
# address_pairs_extra has no default: unset means "not read", and only [] withdraws.
address_pairs_policy: sync
address_pairs_limit: 10
address_pairs_allow_any: false
