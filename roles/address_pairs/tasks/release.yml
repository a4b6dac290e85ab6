---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for address pairs
  ansible.builtin.include_tasks: release_batch.yml
  run_once: false
  register: __address_pairs_result
  vars:
    __capo_arrivals: __address_pairs_result
  tags: [address_pairs]
