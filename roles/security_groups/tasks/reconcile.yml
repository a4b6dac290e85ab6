---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for security groups
  ansible.builtin.include_tasks: reconcile_batch.yml
  run_once: false
  register: __security_groups_result
  vars:
    __capo_arrivals: __security_groups_result
  tags: [security_groups]
