---
# The play enters each role at reconcile_batch.yml, which spares it the tasks that a role runs for each host.
- name: Reconcile the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default('')) }}"
  gather_facts: false
  strategy: linear
  serial: "{{ capo_serial | default(0, true) }}"
  tasks:
    - name: Address pairs
      ansible.builtin.import_role:
        name: capo.networking.address_pairs
        tasks_from: reconcile_batch

    - name: VIPs
      ansible.builtin.import_role:
        name: capo.networking.vips
        tasks_from: reconcile_batch

    - name: Security groups
      ansible.builtin.import_role:
        name: capo.networking.security_groups
        tasks_from: reconcile_batch

    - name: Provider IDs
      ansible.builtin.import_role:
        name: capo.networking.provider_id
        tasks_from: reconcile_batch

    - name: Floating IPs
      ansible.builtin.import_role:
        name: capo.networking.floating_ips
        tasks_from: reconcile_batch

- name: Clean up after the last cluster
  hosts: "{{ 'localhost' if 'capo_hostless' in groups | default({}) and not groups.capo else '!all' }}"
  gather_facts: false
  tasks:
    - name: VIPs
      ansible.builtin.import_role:
        name: capo.networking.vips
        tasks_from: hostless

- name: Report
  ansible.builtin.import_playbook: _report.yml
  vars:
    __capo_kind: reconcile
