---
# A play of its own, so that the report covers every batch and a batch that fails does not end the run.
- name: Report
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default('')) }}"
  gather_facts: false
  strategy: linear
  # Nothing connects, but Ansible sets a connection up for each host, and this kind is the cheapest.
  connection: local
  tags: [always]
  tasks:
    - name: Summary  # noqa: run-once[task] The strategy is linear.
      capo.networking.capo_summary:
        registered: [__capo_result]
        kind: "{{ __capo_kind }}"
      run_once: true

# A pipeline expects its files even when there is no machine to report on.
- name: Report on an empty fleet
  hosts: "{{ 'localhost' if groups.capo | default(none) == [] else '!all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Summary
      capo.networking.capo_summary:
        registered: [__vips_result]
        kind: "{{ __capo_kind }}"
      when: report_files is defined

- name: Status
  ansible.builtin.import_playbook: _status.yml
  vars:
    __capo_registered: __capo_result
