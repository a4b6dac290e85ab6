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
  - after: [<single-address> on port <single>-0 (<single-port-0>)]
    after_header: floating IP <single-floating-ip>
    before: []
    before_header: floating IP <single-floating-ip>
  failed: false
  findings: []
  reason: ''
  status: updated
alone failure:
  changed: false
  failed: true
  findings:
  - {code: floating_ip_missing, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
  msg: <text>
  reason: ''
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
      - after: [<drifted-address> on port <drifted>-0-0 (<drifted-port-0>)]
        after_header: floating IP <drifted-floating-ip>
        before: []
        before_header: floating IP <drifted-floating-ip>
      findings: []
      ports: []
      reason: ''
      status: updated
machines check:
  changed: true
  diff:
  - after: [<drifted-address> on port <drifted>-0-0 (<drifted-port-0>)]
    after_header: floating IP <drifted-floating-ip>
    before: []
    before_header: floating IP <drifted-floating-ip>
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [<drifted-address> on port <drifted>-0-0 (<drifted-port-0>)]
        after_header: floating IP <drifted-floating-ip>
        before: []
        before_header: floating IP <drifted-floating-ip>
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
      - {code: floating_ip_missing, message: <text>, object: Machine <namespace>/broken, remedy: <text>, severity: error}
      ports: []
      reason: ''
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
