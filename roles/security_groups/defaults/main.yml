---
# security_groups_extra has no default: unset means "not read", and only [] withdraws.
security_groups_policy: sync
security_groups_allow_empty: false
