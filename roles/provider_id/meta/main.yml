---
galaxy_info:
  author: The capo.networking maintainers
  description: Set empty providerIDs of CAPO machines and their Nodes, and explain wrong ones
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [openstack, networking]
dependencies: []
