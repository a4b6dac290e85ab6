---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for VIPs
  ansible.builtin.include_tasks: reconcile_batch.yml
  run_once: false
  register: __vips_result
  vars:
    __capo_arrivals: __vips_result
  tags: [vips]
