# Made by `make released COMMIT=5478a67`. Do not edit.
changed:
  changed_hosts: [<drifted>-0.<namespace>]
  exit_status: 2
  failed_hosts: [broken.<namespace>]
  report:
    check_mode: false
    clusters:
    - changes: []
      machines:
      - changes: []
        host: broken.<namespace>
        name: broken
        ports:
        - address_pairs: []
          id: <broken-port-0>
          name: broken-0
          security_groups:
          - id: <default-group>
            label: default (<default-group>)
            owner: unknown
            sources: []
            state: present
            wanted_by: []
        reason: <text>
        role: worker
        status: failed
        vips: {}
      name: elm
      namespace: <namespace>
      summary: {drifted: 0, failed: 1, in_sync: 0, machines: 1, skipped: 0, updated: 0}
      vips: []
    - changes:
      - {action: add, kind: reservation, object: VIP reservations of Cluster <namespace>/oak, value: 10.6.0.6}
      - {action: add, kind: reservation, object: VIP reservations of Cluster <namespace>/oak, value: '10.6.0.6: floating
          IP <VIP-floating-ip>'}
      machines:
      - changes:
        - {action: adopt, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.51}
        - {action: add, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.50}
        - {action: remove, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.40}
        - {action: add, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.6}
        - {action: add, kind: security_group, object: port <drifted>-0-0 (<drifted-port-0>), value: <web> (<web-group>)}
        - {action: set, kind: provider_id, object: providerID of OpenStackMachine <namespace>/<drifted>-0, value: 'openstack:///<drifted-server>'}
        - {action: set, kind: provider_id, object: providerID of Node <drifted>-0.<namespace>, value: 'openstack:///<drifted-server>'}
        - {action: set, kind: floating_ip, object: floating IP <drifted-floating-ip>, value: <drifted-address> on port
            <drifted>-0-0 (<drifted-port-0>)}
        host: <drifted>-0.<namespace>
        name: <drifted>-0
        ports:
        - address_pairs:
          - id: 10.6.0.51
            label: 10.6.0.51
            owner: declared
            sources: ['annotation:MachineDeployment/<drifted>']
            state: adopted
            wanted_by: [MachineDeployment <drifted>]
          - id: 10.6.0.249
            label: 10.6.0.249
            owner: unknown
            sources: []
            state: present
            wanted_by: []
          - id: 10.6.0.50
            label: 10.6.0.50
            owner: declared
            sources: ['annotation:MachineDeployment/<drifted>']
            state: added
            wanted_by: [MachineDeployment <drifted>]
          - id: 10.6.0.40
            label: 10.6.0.40
            owner: nobody
            sources: []
            state: removed
            wanted_by: []
          - id: 10.6.0.6
            label: 10.6.0.6
            owner: declared
            sources: ['vip:extra']
            state: added
            wanted_by: [VIP from extra]
          id: <drifted-port-0>
          name: <drifted>-0-0
          security_groups:
          - id: <worker-group>
            label: k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>)
            owner: declared
            sources: [spec]
            state: present
            wanted_by: [CAPO spec]
          - id: <web-group>
            label: <web> (<web-group>)
            owner: declared
            sources: ['annotation:MachineDeployment/<drifted>']
            state: added
            wanted_by: [MachineDeployment <drifted>]
        reason: ''
        role: worker
        status: updated
        vips: {}
      - changes: []
        host: paused.<namespace>
        name: paused
        ports: []
        reason: <text>
        role: worker
        status: skipped
        vips: {}
      name: oak
      namespace: <namespace>
      summary: {drifted: 0, failed: 0, in_sync: 0, machines: 2, skipped: 1, updated: 1}
      vips:
      - address: 10.6.0.6
        floating_ip: <VIP-floating-ip>
        machines: [<drifted>-0, paused]
        network_id: <network>
        origin: extra VIP of Cluster <namespace>/oak
        refused: ''
        reservation: <oak-infra-vip-10.6.0.6>
        source: extra
    explanation: null
    fail_on: error
    findings:
    - code: floating_ip_missing
      hosts: [broken.<namespace>]
      message: <text>
      object: Machine <namespace>/broken
      remedy: <text>
      severity: error
    - code: invalid_declaration
      hosts: [broken.<namespace>]
      message: <text>
      object: Cluster <namespace>/elm, annotation capo.networking/vips
      remedy: <text>
      severity: error
    - code: invalid_declaration
      hosts: [broken.<namespace>]
      message: <text>
      object: Machine <namespace>/broken, annotation capo.networking/address-pairs
      remedy: <text>
      severity: error
    - code: invalid_declaration
      hosts: [broken.<namespace>]
      message: <text>
      object: Machine <namespace>/broken, annotation capo.networking/security-groups
      remedy: <text>
      severity: error
    - code: server_unknown
      hosts: [broken.<namespace>]
      message: <text>
      object: Machine <namespace>/broken
      remedy: <text>
      severity: error
    - code: node_missing
      hosts: [broken.<namespace>]
      message: <text>
      object: Machine <namespace>/broken
      remedy: <text>
      severity: warning
    generated_at: <text>
    kind: reconcile
    passed: false
    summary: {changes: 10, drifted: 0, errors: 5, failed: 1, in_sync: 0, machines: 3, notes: 0, skipped: 1, updated: 1,
      warnings: 1}
    version: 1
  statistics:
    capo_summary:
      <namespace>/elm:
        failed: 1
        in_sync: 0
        reasons:
          failed: {floating_ip_missing: 1, invalid_declaration: 1, server_unknown: 1}
          skipped: []
        skipped: 0
        updated: 0
      <namespace>/oak:
        failed: 0
        in_sync: 0
        reasons:
          failed: {}
          skipped: [1]
        skipped: 1
        updated: 1
