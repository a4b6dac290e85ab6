---
# Failures are held back here: capo_status gives each host its own.
- name: Reconcile provider IDs  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.capo_providerid:
    machines: "{{ ansible_play_batch }}"
  run_once: true
  register: __provider_id_result
  changed_when: false
  failed_when: __provider_id_result.machines is not defined
  tags: [provider_id]
