---
# The play enters each role at release_batch.yml, which spares it the tasks that a role runs for each host.
- name: Stop managing the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default('')) }}"
  gather_facts: false
  strategy: linear
  serial: "{{ capo_serial | default(0, true) }}"
  tasks:
    - name: Address pairs
      ansible.builtin.import_role:
        name: capo.networking.address_pairs
        tasks_from: release_batch

    - name: VIPs
      ansible.builtin.import_role:
        name: capo.networking.vips
        tasks_from: release_batch

    - name: Security groups
      ansible.builtin.import_role:
        name: capo.networking.security_groups
        tasks_from: release_batch

- name: Report
  ansible.builtin.import_playbook: _report.yml
  vars:
    __capo_kind: release
