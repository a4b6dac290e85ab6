# Made by `make released COMMIT=5478a67`. Do not edit.
alone changed:
  changed: true
  failed: false
  findings: []
  reason: ''
  status: updated
alone check:
  changed: true
  diff:
  - after: ['openstack:///<single-server>']
    after_header: providerID of OpenStackMachine <namespace>/<single>
    before: []
    before_header: providerID of OpenStackMachine <namespace>/<single>
  - after: ['openstack:///<single-server>']
    after_header: providerID of Node <single>.<namespace>
    before: []
    before_header: providerID of Node <single>.<namespace>
  failed: false
  findings: []
  reason: ''
  status: updated
alone failure:
  changed: false
  failed: true
  findings:
  - {code: node_missing, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: warning}
  - {code: server_unknown, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
  msg: <text>
  reason: <text>
  status: failed
alone unchanged:
  changed: false
  diff: []
  failed: false
  findings: []
  reason: ''
  status: in_sync
machines changed:
  changed: true
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: ['openstack:///<drifted-server>']
        after_header: providerID of OpenStackMachine <namespace>/<drifted>-0
        before: []
        before_header: providerID of OpenStackMachine <namespace>/<drifted>-0
      - after: ['openstack:///<drifted-server>']
        after_header: providerID of Node <drifted>-0.<namespace>
        before: []
        before_header: providerID of Node <drifted>-0.<namespace>
      findings: []
      ports: []
      reason: ''
      status: updated
machines check:
  changed: true
  diff:
  - after: ['openstack:///<drifted-server>']
    after_header: providerID of OpenStackMachine <namespace>/<drifted>-0
    before: []
    before_header: providerID of OpenStackMachine <namespace>/<drifted>-0
  - after: ['openstack:///<drifted-server>']
    after_header: providerID of Node <drifted>-0.<namespace>
    before: []
    before_header: providerID of Node <drifted>-0.<namespace>
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: ['openstack:///<drifted-server>']
        after_header: providerID of OpenStackMachine <namespace>/<drifted>-0
        before: []
        before_header: providerID of OpenStackMachine <namespace>/<drifted>-0
      - after: ['openstack:///<drifted-server>']
        after_header: providerID of Node <drifted>-0.<namespace>
        before: []
        before_header: providerID of Node <drifted>-0.<namespace>
      findings: []
      ports: []
      reason: ''
      status: updated
machines failure:
  changed: false
  failed: true
  findings: []
  machines:
    broken.<namespace>:
      changed: false
      diff: []
      findings:
      - {code: node_missing, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: warning}
      - {code: server_unknown, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
      ports: []
      reason: <text>
      status: failed
    paused.<namespace>:
      changed: false
      diff: []
      findings: []
      ports: []
      reason: <text>
      status: skipped
  msg: <text>
machines unchanged:
  changed: false
  diff: []
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: false
      diff: []
      findings: []
      ports: []
      reason: ''
      status: in_sync
