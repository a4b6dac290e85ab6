---
# The playbook enters at audit.yml, which spares it a task for each host that checks the argument spec.
- name: Audit
  ansible.builtin.import_tasks: audit.yml
