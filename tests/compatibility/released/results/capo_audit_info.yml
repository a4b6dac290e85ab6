# Made by `make released COMMIT=5478a67`. Do not edit.
alone failure:
  changed: false
  explanation: null
  failed: true
  files: []
  msg: <text>
  passed: false
  report:
    check_mode: true
    clusters:
    - changes: []
      machines:
      - changes:
        - {action: set, kind: provider_id, object: providerID of OpenStackMachine <namespace>/<single>, value: 'openstack:///<single-server>'}
        - {action: set, kind: provider_id, object: providerID of Node <single>.<namespace>, value: 'openstack:///<single-server>'}
        - {action: set, kind: floating_ip, object: floating IP <single-floating-ip>, value: <single-address> on port <single>-0
            (<single-port-0>)}
        host: <single>.<namespace>
        name: <single>
        ports:
        - address_pairs: []
          id: <single-port-0>
          name: <single>-0
          security_groups:
          - id: <default-group>
            label: default (<default-group>)
            owner: nobody
            sources: []
            state: present
            wanted_by: []
        reason: ''
        role: worker
        status: drifted
        vips: {}
      name: ash
      namespace: <namespace>
      summary: {drifted: 1, failed: 0, in_sync: 0, machines: 1, skipped: 0, updated: 0}
      vips: []
    explanation: null
    fail_on: drift
    findings: []
    generated_at: <text>
    kind: audit
    passed: false
    summary: {changes: 3, drifted: 1, errors: 0, failed: 0, in_sync: 0, machines: 1, notes: 0, skipped: 0, updated: 0,
      warnings: 0}
    version: 1
  summary: {changes: 3, drifted: 1, errors: 0, failed: 0, in_sync: 0, machines: 1, notes: 0, skipped: 0, updated: 0, warnings: 0}
alone unchanged:
  changed: false
  explanation:
    address: 10.6.0.7
    machines:
    - {host: <single>.<namespace>, passes: true, reason: <text>}
  failed: false
  files: [<project-folder>/audit.json]
  passed: true
  report:
    check_mode: true
    clusters:
    - changes: []
      machines:
      - changes: []
        host: <single>.<namespace>
        name: <single>
        ports:
        - address_pairs:
          - id: 10.6.0.7
            label: 10.6.0.7
            owner: declared
            sources: ['vip:extra:default']
            state: present
            wanted_by: [VIP from extra]
          id: <single-port-0>
          name: <single>-0
          security_groups:
          - id: <default-group>
            label: default (<default-group>)
            owner: nobody
            sources: []
            state: present
            wanted_by: []
        reason: ''
        role: worker
        status: in_sync
        vips: {}
      name: ash
      namespace: <namespace>
      summary: {drifted: 0, failed: 0, in_sync: 1, machines: 1, skipped: 0, updated: 0}
      vips: []
    explanation:
      address: 10.6.0.7
      machines:
      - {host: <single>.<namespace>, passes: true, reason: <text>}
    fail_on: error
    findings:
    - code: variable_unset
      hosts: [<single>.<namespace>]
      message: <text>
      object: variable vips_config
      remedy: <text>
      severity: info
    generated_at: <text>
    kind: audit
    passed: true
    summary: {changes: 0, drifted: 0, errors: 0, failed: 0, in_sync: 1, machines: 1, notes: 1, skipped: 0, updated: 0,
      warnings: 0}
    version: 1
  summary: {changes: 0, drifted: 0, errors: 0, failed: 0, in_sync: 1, machines: 1, notes: 1, skipped: 0, updated: 0, warnings: 0}
machines drift:
  changed: false
  explanation: null
  failed: false
  files: []
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: false
      diff: []
      findings: []
      reason: ''
      status: drifted
  passed: true
  summary: {changes: 10, drifted: 1, errors: 0, failed: 0, in_sync: 0, machines: 1, notes: 1, skipped: 0, updated: 0,
    warnings: 0}
machines failure:
  changed: false
  explanation: null
  failed: true
  files: []
  findings: []
  machines:
    broken.<namespace>:
      changed: false
      diff: []
      findings:
      - {code: floating_ip_missing, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
      - {code: invalid_declaration, message: <text>, object: 'Cluster <namespace>/elm, annotation capo.networking/vips',
        remedy: <text>, severity: error}
      - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/address-pairs',
        remedy: <text>, severity: error}
      - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/security-groups',
        remedy: <text>, severity: error}
      - {code: server_unknown, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
      reason: <text>
      status: failed
    paused.<namespace>:
      changed: false
      diff: []
      findings: []
      reason: <text>
      status: skipped
  msg: <text>
  passed: false
  summary: {changes: 0, drifted: 0, errors: 5, failed: 1, in_sync: 0, machines: 2, notes: 0, skipped: 1, updated: 0, warnings: 1}
