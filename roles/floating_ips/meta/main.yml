---
galaxy_info:
  author: The capo.networking maintainers
  description: Bring claimed floating IPs to their CAPO machines
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [openstack, networking]
dependencies: []
