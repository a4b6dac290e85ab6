---
# Failures are held back here: capo_status gives each host its own.
- name: Release address pairs  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.os_port_aap:
    machines: "{{ ansible_play_batch }}"
    release: true
  run_once: true
  register: __address_pairs_result
  changed_when: false
  failed_when: __address_pairs_result.machines is not defined
  tags: [address_pairs]
