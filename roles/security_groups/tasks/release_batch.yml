---
# Failures are held back here: capo_status gives each host its own.
- name: Release security groups  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.os_port_secgroups:
    machines: "{{ ansible_play_batch }}"
    release: true
  run_once: true
  register: __security_groups_result
  changed_when: false
  failed_when: __security_groups_result.machines is not defined
  tags: [security_groups]
