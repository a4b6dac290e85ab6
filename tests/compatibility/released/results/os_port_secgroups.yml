# Made by `make released COMMIT=5478a67`. Do not edit.
alone changed:
  changed: true
  failed: false
  findings: []
  ports:
  - added: [<web-group>]
    adopted: []
    after: [<default-group>, <web-group>]
    before: [<default-group>]
    id: <port>
    name: plain
    removed: []
alone check:
  changed: true
  diff:
  - after: [default (<default-group>), <web> (<web-group>)]
    after_header: security groups of port plain (<port>)
    before: [default (<default-group>)]
    before_header: security groups of port plain (<port>)
  failed: false
  findings: []
  ports:
  - added: [<web-group>]
    adopted: []
    after: [<default-group>, <web-group>]
    before: [<default-group>]
    id: <port>
    name: plain
    removed: []
alone failure:
  changed: false
  failed: true
  findings:
  - {code: invalid_declaration, message: <text>, object: port plain (<port>), remedy: <text>, severity: error}
  msg: <text>
  ports: []
alone unchanged:
  changed: false
  diff: []
  failed: false
  findings: []
  ports:
  - added: []
    adopted: []
    after: [<default-group>, <web-group>]
    before: [<default-group>, <web-group>]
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
      - after: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>), <web> (<web-group>)]
        after_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
        before: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>)]
        before_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
      findings: []
      ports:
      - added: [<web-group>]
        adopted: []
        after: [<web-group>, <worker-group>]
        before: [<worker-group>]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: updated
machines check:
  changed: true
  diff:
  - after: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>), <web> (<web-group>)]
    after_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
    before: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>)]
    before_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>), <web> (<web-group>)]
        after_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
        before: [k8s-cluster-<namespace>-oak-secgroup-worker (<worker-group>)]
        before_header: security groups of port <drifted>-0-0 (<drifted-port-0>)
      findings: []
      ports:
      - added: [<web-group>]
        adopted: []
        after: [<web-group>, <worker-group>]
        before: [<worker-group>]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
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
      - {code: invalid_declaration, message: <text>, object: 'Machine <namespace>/broken, annotation capo.networking/security-groups',
        remedy: <text>, severity: error}
      ports:
      - added: []
        adopted: []
        after: [<default-group>]
        before: [<default-group>]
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
        after: [<web-group>, <worker-group>]
        before: [<web-group>, <worker-group>]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: in_sync
