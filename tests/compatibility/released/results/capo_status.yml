# Made by `make released COMMIT=5478a67`. Do not edit.
changed:
  <drifted>-0.<namespace>:
    changed: true
    failed: false
    findings: []
    reason: ''
    status: updated
  broken.<namespace>:
    changed: false
    failed: true
    findings:
    - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/address-pairs',
      remedy: <text>, severity: error}
    msg: <text>
    reason: ''
    status: failed
  paused.<namespace>:
    changed: false
    failed: false
    findings: []
    msg: <text>
    reason: <text>
    skipped: true
    status: skipped
check:
  <drifted>-0.<namespace>:
    changed: true
    diff:
    - after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
      after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
      before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
      before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
    failed: false
    findings: []
    reason: ''
    status: updated
  broken.<namespace>:
    changed: false
    diff: []
    failed: true
    findings:
    - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/address-pairs',
      remedy: <text>, severity: error}
    msg: <text>
    reason: ''
    status: failed
  paused.<namespace>:
    changed: false
    diff: []
    failed: false
    findings: []
    msg: <text>
    reason: <text>
    skipped: true
    status: skipped
unchanged:
  <drifted>-0.<namespace>:
    changed: false
    failed: false
    findings: []
    reason: ''
    status: in_sync
  broken.<namespace>:
    changed: false
    failed: true
    findings:
    - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/address-pairs',
      remedy: <text>, severity: error}
    msg: <text>
    reason: ''
    status: failed
  paused.<namespace>:
    changed: false
    failed: false
    findings: []
    msg: <text>
    reason: <text>
    skipped: true
    status: skipped
