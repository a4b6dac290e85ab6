---
- name: Reconcile all hosts in one call
  ansible.builtin.import_tasks: reconcile.yml

- name: Report floating IPs
  capo.networking.capo_status:
    registered: [__floating_ips_result]
  tags: [floating_ips]
