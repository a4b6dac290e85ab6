---
# A job template can name only a playbook of its project.
- name: Audit the networking of CAPO machines
  ansible.builtin.import_playbook: capo.networking.audit
