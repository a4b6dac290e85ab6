---
- name: Audit the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default(''), within_limit=true) }}"
  gather_facts: false
  strategy: linear
  # Under a tag of reconcile, nothing would run, and the gate would pass.
  tags: [always]
  tasks:
    - name: Audit  # noqa: run-once[task] The strategy is linear.
      capo.networking.capo_audit_info:
        machines: "{{ ansible_play_hosts_all }}"
      run_once: true
      # Failures are held back here. The last play gives each host its own.
      register: __report_result
      failed_when: __report_result.machines is not defined
      tags: [report]

# A pipeline expects its files even when there is no machine to report on.
- name: Audit an empty fleet
  hosts: "{{ 'localhost' if groups.capo | default(none) == [] else '!all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: capo.networking.report
        tasks_from: hostless

- name: Status
  ansible.builtin.import_playbook: _status.yml
  vars:
    __capo_registered: __report_result
