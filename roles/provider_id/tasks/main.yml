---
- name: Reconcile all hosts in one call
  ansible.builtin.import_tasks: reconcile.yml

- name: Report provider IDs
  capo.networking.capo_status:
    registered: [__provider_id_result]
  tags: [provider_id]
