---
- name: Stop managing the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default('')) }}"
  gather_facts: false
  strategy: linear
  serial: "{{ capo_serial | default(0, true) }}"
  tasks:
    # The same task as in reconcile.yml, whose comments explain its keywords.
    - name: Release  # noqa: run-once[task] The strategy is linear.
      capo.networking.capo_reconcile:
        machines: "{{ ansible_play_batch }}"
        release: true
        hostless: true
        follow_tags: true
      run_once: true
      register: __capo_result
      changed_when: false
      failed_when: __capo_result.machines is not defined
      tags:
        - "{{ ['address_pairs', 'vips', 'security_groups'] | difference(ansible_skip_tags) }}"

- name: Report
  ansible.builtin.import_playbook: _report.yml
  vars:
    __capo_kind: release
