---
# Failures are held back here: capo_status gives each host its own.
- name: Reconcile floating IPs  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.capo_floating_ip:
    machines: "{{ ansible_play_batch }}"
  run_once: true
  register: __floating_ips_result
  changed_when: false
  failed_when: __floating_ips_result.machines is not defined
  tags: [floating_ips]
