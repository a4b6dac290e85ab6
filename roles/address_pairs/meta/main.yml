---
galaxy_info:
  author: The capo.networking maintainers
  description: Reconcile the address pairs of CAPO machines on their live ports
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [openstack, networking]
dependencies: []
