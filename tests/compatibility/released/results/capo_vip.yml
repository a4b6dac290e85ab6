# Made by `make released COMMIT=5478a67`. Do not edit.
alone changed:
  changed: true
  clusters:
  - cluster: ash
    namespace: <namespace>
    vips:
    - address: 10.6.0.7
      floating_ip: ''
      machines: [<single>]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/ash
      refused: ''
      reservation: <ash-infra-vip-10.6.0.7>
      source: extra
  failed: false
  findings: []
  machines:
    <single>:
      changed: true
      diff:
      - after: [10.6.0.7]
        after_header: address pairs of port <single>-0 (<single-port-0>)
        before: []
        before_header: address pairs of port <single>-0 (<single-port-0>)
      findings: []
      ports:
      - added: [10.6.0.7]
        adopted: []
        after: [10.6.0.7]
        before: []
        id: <single-port-0>
        name: <single>-0
        removed: []
      reason: ''
      status: updated
alone check:
  changed: true
  clusters:
  - cluster: ash
    namespace: <namespace>
    vips:
    - address: 10.6.0.7
      floating_ip: ''
      machines: [<single>]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/ash
      refused: ''
      reservation: new-
      source: extra
  diff:
  - after: [10.6.0.7]
    after_header: address pairs of port <single>-0 (<single-port-0>)
    before: []
    before_header: address pairs of port <single>-0 (<single-port-0>)
  - after: [10.6.0.7]
    after_header: VIP reservations of Cluster <namespace>/ash
    before: []
    before_header: VIP reservations of Cluster <namespace>/ash
  failed: false
  findings: []
  machines:
    <single>:
      changed: true
      diff:
      - after: [10.6.0.7]
        after_header: address pairs of port <single>-0 (<single-port-0>)
        before: []
        before_header: address pairs of port <single>-0 (<single-port-0>)
      findings: []
      ports:
      - added: [10.6.0.7]
        adopted: []
        after: [10.6.0.7]
        before: []
        id: <single-port-0>
        name: <single>-0
        removed: []
      reason: ''
      status: updated
alone failure:
  changed: false
  clusters:
  - cluster: elm
    namespace: <namespace>
    vips: []
  failed: true
  findings:
  - {code: invalid_declaration, message: <text>, object: 'Cluster <namespace>/elm, annotation capo.networking/vips', remedy: <text>,
    severity: error}
  machines:
    broken:
      changed: false
      diff: []
      findings: []
      ports:
      - added: []
        adopted: []
        after: []
        before: []
        id: <broken-port-0>
        name: broken-0
        removed: []
      reason: ''
      status: in_sync
  msg: <text>
alone unchanged:
  changed: false
  clusters:
  - cluster: ash
    namespace: <namespace>
    vips:
    - address: 10.6.0.7
      floating_ip: ''
      machines: [<single>]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/ash
      refused: ''
      reservation: <ash-infra-vip-10.6.0.7>
      source: extra
  diff: []
  failed: false
  findings: []
  machines:
    <single>:
      changed: false
      diff: []
      findings: []
      ports:
      - added: []
        adopted: []
        after: [10.6.0.7]
        before: [10.6.0.7]
        id: <single-port-0>
        name: <single>-0
        removed: []
      reason: ''
      status: in_sync
machines changed:
  changed: true
  clusters:
  - cluster: oak
    namespace: <namespace>
    vips:
    - address: 10.6.0.6
      floating_ip: <VIP-floating-ip>
      machines: [<drifted>-0, paused]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/oak
      refused: ''
      reservation: <oak-infra-vip-10.6.0.6>
      source: extra
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
      - after: [10.6.0.6, '10.6.0.6: floating IP <VIP-floating-ip>']
        after_header: VIP reservations of Cluster <namespace>/oak
        before: []
        before_header: VIP reservations of Cluster <namespace>/oak
      findings: []
      ports:
      - added: [10.6.0.6]
        adopted: []
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: updated
machines check:
  changed: true
  clusters:
  - cluster: oak
    namespace: <namespace>
    vips:
    - address: 10.6.0.6
      floating_ip: <VIP-floating-ip>
      machines: [<drifted>-0, paused]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/oak
      refused: ''
      reservation: new-
      source: extra
  diff:
  - after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
    after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
    before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
    before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
  - after: [10.6.0.6, '10.6.0.6: floating IP <VIP-floating-ip>']
    after_header: VIP reservations of Cluster <namespace>/oak
    before: []
    before_header: VIP reservations of Cluster <namespace>/oak
  failed: false
  findings: []
  machines:
    <drifted>-0.<namespace>:
      changed: true
      diff:
      - after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        after_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        before_header: address pairs of port <drifted>-0-0 (<drifted-port-0>)
      - after: [10.6.0.6, '10.6.0.6: floating IP <VIP-floating-ip>']
        after_header: VIP reservations of Cluster <namespace>/oak
        before: []
        before_header: VIP reservations of Cluster <namespace>/oak
      findings: []
      ports:
      - added: [10.6.0.6]
        adopted: []
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: updated
machines failure:
  changed: false
  clusters:
  - cluster: elm
    namespace: <namespace>
    vips: []
  failed: true
  findings: []
  machines:
    broken.<namespace>:
      changed: false
      diff: []
      findings:
      - {code: invalid_declaration, message: <text>, object: 'Cluster <namespace>/elm, annotation capo.networking/vips',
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
  clusters:
  - cluster: oak
    namespace: <namespace>
    vips:
    - address: 10.6.0.6
      floating_ip: <VIP-floating-ip>
      machines: [<drifted>-0, paused]
      network_id: <network>
      origin: extra VIP of Cluster <namespace>/oak
      refused: ''
      reservation: <oak-infra-vip-10.6.0.6>
      source: extra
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
        after: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        before: [10.6.0.249, 10.6.0.50, 10.6.0.51, 10.6.0.6]
        id: <drifted-port-0>
        name: <drifted>-0-0
        removed: []
      reason: ''
      status: in_sync
