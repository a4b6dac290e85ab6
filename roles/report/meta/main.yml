---
galaxy_info:
  author: The capo.networking maintainers
  description: Audit the networking of CAPO machines, changing nothing
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [openstack, networking]
dependencies: []
