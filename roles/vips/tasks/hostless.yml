---
# For a play on localhost, when the inventory has no machine on which reconcile.yml could run.
- name: Release the reservations of deleting clusters
  capo.networking.capo_vip:
    machines: []
    hostless: true
  register: __vips_result
  tags: [vips]
