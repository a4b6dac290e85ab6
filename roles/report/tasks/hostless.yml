---
# For a play on localhost, when the inventory has no machine on which audit.yml could run.
- name: Audit what is left without machines
  capo.networking.capo_audit_info:
    machines: []
  tags: [report]
