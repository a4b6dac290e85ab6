---
# The whole play and not its batch, so that under `serial` no batch overwrites the files with a part.
# Failures are held back here: capo_status gives each host its own.
- name: Audit all hosts in one call  # noqa: run-once[task] The module refuses the strategies that ignore it.
  capo.networking.capo_audit_info:
    machines: "{{ ansible_play_hosts_all }}"
  run_once: true
  register: __report_result
  failed_when: __report_result.machines is not defined
  tags: [report]

- name: Status of each machine
  capo.networking.capo_status:
    registered: [__report_result]
  tags: [report]
