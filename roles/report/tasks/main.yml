---
- name: Audit
  ansible.builtin.import_tasks: audit.yml
