---
# The play enters the role at audit_batch.yml, which spares it the tasks that a role runs for each host.
- name: Audit the networking of CAPO machines
  hosts: "{{ lookup('capo.networking.play_hosts', capo_hosts | default(''), within_limit=true) }}"
  gather_facts: false
  strategy: linear
  # Under a tag of reconcile, nothing would run, and the gate would pass.
  tags: [always]
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: capo.networking.report
        tasks_from: audit_batch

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
