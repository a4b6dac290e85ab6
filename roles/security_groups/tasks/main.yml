---
- name: Reconcile all hosts in one call
  ansible.builtin.import_tasks: reconcile.yml

- name: Report security groups
  capo.networking.capo_status:
    registered: [__security_groups_result]
  tags: [security_groups]
