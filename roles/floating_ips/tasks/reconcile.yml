---
# Ansible evaluates this include for each host. The included task runs once, for the hosts that arrived here.
- name: Select the hosts for floating IPs
  ansible.builtin.include_tasks: reconcile_batch.yml
  run_once: false
  register: __floating_ips_result
  vars:
    __capo_arrivals: __floating_ips_result
  tags: [floating_ips]
