# Made by `make released COMMIT=5478a67`. Do not edit.
remove:
  changed_hosts: [<drifted>-0.<namespace>]
  exit_status: 0
  failed_hosts: []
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
        reason: ''
        role: worker
        status: in_sync
        vips: {}
      name: elm
      namespace: <namespace>
      summary: {drifted: 0, failed: 0, in_sync: 1, machines: 1, skipped: 0, updated: 0}
      vips: []
    - changes:
      - {action: remove, kind: reservation, object: VIP reservations of Cluster <namespace>/oak, value: 10.6.0.6}
      machines:
      - changes:
        - {action: remove, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.50}
        - {action: remove, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.51}
        - {action: remove, kind: address_pair, object: port <drifted>-0-0 (<drifted-port-0>), value: 10.6.0.6}
        - {action: remove, kind: security_group, object: port <drifted>-0-0 (<drifted-port-0>), value: <web> (<web-group>)}
        host: <drifted>-0.<namespace>
        name: <drifted>-0
        ports:
        - address_pairs:
          - id: 10.6.0.6
            label: 10.6.0.6
            owner: nobody
            sources: []
            state: removed
            wanted_by: []
          - id: 10.6.0.249
            label: 10.6.0.249
            owner: unknown
            sources: []
            state: present
            wanted_by: []
          - id: 10.6.0.50
            label: 10.6.0.50
            owner: nobody
            sources: []
            state: removed
            wanted_by: []
          - id: 10.6.0.51
            label: 10.6.0.51
            owner: nobody
            sources: []
            state: removed
            wanted_by: []
          id: <drifted-port-0>
          name: <drifted>-0-0
          security_groups:
          - id: <worker-group>
            label: k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>)
            owner: unknown
            sources: []
            state: present
            wanted_by: []
          - id: <web-group>
            label: <web> (<web-group>)
            owner: nobody
            sources: []
            state: removed
            wanted_by: []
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
      vips: []
    explanation: null
    fail_on: error
    findings: []
    generated_at: <text>
    kind: release
    passed: true
    summary: {changes: 5, drifted: 0, errors: 0, failed: 0, in_sync: 1, machines: 3, notes: 0, skipped: 1, updated: 1,
      warnings: 0}
    version: 1
  statistics:
    capo_summary:
      <namespace>/elm:
        failed: 0
        in_sync: 1
        reasons:
          failed: {}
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
