---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for the audit
  ansible.builtin.include_tasks: audit_batch.yml
  run_once: false
  register: __report_result
  vars:
    __capo_arrivals: __report_result
  tags: [report]
