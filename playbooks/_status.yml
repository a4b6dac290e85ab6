---
# A play of its own, so that capo_list_unchanged can leave hosts out of it.
- name: Status
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default(''), listed_only=true) }}"
  gather_facts: false
  strategy: linear
  # Nothing connects, but Ansible sets a connection up for each host, and this kind is the cheapest.
  connection: local
  tags: [always]
  tasks:
    - name: Status of each machine
      capo.networking.capo_status:
        registered: ["{{ __capo_registered }}"]
