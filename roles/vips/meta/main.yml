---
galaxy_info:
  author: The capo.networking maintainers
  description: Reconcile the VIPs of CAPO machines and reserve their addresses
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [openstack, networking]
dependencies: []
