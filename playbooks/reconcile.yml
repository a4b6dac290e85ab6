---
- name: Reconcile the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default('')) }}"
  gather_facts: false
  strategy: linear
  serial: "{{ capo_serial | default(0, true) }}"
  tasks:
    # One read, one plan and one executor for all five concerns. The code starts in plugins/action/capo_reconcile.py.
    - name: Reconcile  # noqa: run-once[task] The strategy is linear.
      capo.networking.capo_reconcile:
        machines: "{{ ansible_play_batch }}"
        hostless: true
        follow_tags: true
      run_once: true
      # Changes and failures are held back here. The last play gives each host its own.
      register: __capo_result
      changed_when: false
      failed_when: __capo_result.machines is not defined
      # Ansible skips a task that has any skipped tag, but skipping one concern must not stop the other four.
      tags:
        - "{{ ['address_pairs', 'vips', 'security_groups', 'provider_id', 'floating_ips'] | difference(ansible_skip_tags) }}"

- name: Clean up after the last cluster
  hosts: "{{ 'localhost' if 'capo_hostless' in groups | default({}) and not groups.capo else '!all' }}"
  gather_facts: false
  tasks:
    - name: VIPs
      ansible.builtin.import_role:
        name: capo.networking.vips
        tasks_from: hostless

- name: Report
  ansible.builtin.import_playbook: _report.yml
  vars:
    __capo_kind: reconcile
