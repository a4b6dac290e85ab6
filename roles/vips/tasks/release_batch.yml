---
# Failures are held back here: capo_status gives each host its own.
- name: Release VIPs  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.capo_vip:
    machines: "{{ ansible_play_batch }}"
    hostless: true
    release: true
  run_once: true
  register: __vips_result
  changed_when: false
  failed_when: __vips_result.machines is not defined
  tags: [vips]
