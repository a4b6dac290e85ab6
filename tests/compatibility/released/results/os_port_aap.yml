# Made by `make released COMMIT=5478a67`. Do not edit.
alone changed:
  changed: true
  failed: false
  findings: []
  ports:
  - added: [10.6.0.71]
    adopted: []
    after: [10.6.0.71]
    before: [10.6.0.70]
    id: <port>
    name: plain
    removed: [10.6.0.70]
alone check:
  changed: true
  diff:
  - after: [10.6.0.71]
    after_header: address pairs of port plain (<port>)
    before: [10.6.0.70]
    before_header: address pairs of port plain (<port>)
  failed: false
  findings: []
  ports:
  - added: [10.6.0.71]
    adopted: []
    after: [10.6.0.71]
    before: [10.6.0.70]
    id: <port>
    name: plain
    removed: [10.6.0.70]
alone failure:
  changed: false
  failed: true
  findings:
  - {code: address_in_use, message: <text>, object: port plain (<port>), remedy: <text>, severity: error}
  msg: <text>
  ports:
  - added: []
    adopted: []
    after: [10.6.0.71]
    before: [10.6.0.71]
    id: <port>
    name: plain
    removed: []
alone unchanged:
  changed: false
  diff: []
  failed: false
  findings: []
  ports:
  - added: []
    adopted: []
    after: [10.6.0.71]
    before: [10.6.0.71]
    id: <port>
    name: plain
    removed: []
machines changed:
  changed: true
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
        before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
        before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
      findings: []
      ports:
      - added: [10.6.0.50]
        adopted: [10.6.0.51]
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: [10.6.0.40]
      reason: ''
      status: updated
machines check:
  changed: true
  diff:
  - after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
    after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
    before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
    before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
        before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
        before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
      findings: []
      ports:
      - added: [10.6.0.50]
        adopted: [10.6.0.51]
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        before: [10.6.0.249, 10.6.0.40, 10.6.0.51]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: [10.6.0.40]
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
      - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/address-pairs',
        remedy: <text>, severity: error}
      ports:
      - added: []
        adopted: []
        after: []
        before: []
        id: <broken-port-0>
        name: broken-0
        removed: []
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
      ports:
      - added: []
        adopted: []
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: in_sync
