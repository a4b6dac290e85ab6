---
- name: Reconcile all hosts in one call
  ansible.builtin.import_tasks: reconcile.yml

- name: Report VIPs
  capo.networking.capo_status:
    registered: [__vips_result]
  tags: [vips]
