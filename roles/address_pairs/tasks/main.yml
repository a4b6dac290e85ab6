---
- name: Reconcile all hosts in one call
  ansible.builtin.import_tasks: reconcile.yml

- name: Report address pairs
  capo.networking.capo_status:
    registered: [__address_pairs_result]
  tags: [address_pairs]
