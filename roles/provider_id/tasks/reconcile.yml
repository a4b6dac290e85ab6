---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for provider IDs
  ansible.builtin.include_tasks: reconcile_batch.yml
  run_once: false
  register: __provider_id_result
  vars:
    __capo_arrivals: __provider_id_result
  tags: [provider_id]
