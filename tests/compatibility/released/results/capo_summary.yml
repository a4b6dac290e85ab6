# Made by `make released COMMIT=5478a67`. Do not edit.
changed:
  changed: false
  clusters:
    <namespace>/elm:
      failed: 1
      in_sync: 0
      reasons:
        failed: {invalid_declaration: 1}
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
  failed: false
  files: []
check:
  changed: false
  clusters:
    <namespace>/elm:
      failed: 1
      in_sync: 0
      reasons:
        failed: {invalid_declaration: 1}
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
  failed: false
  files: []
failure:
  changed: false
  failed: true
  findings:
  - {code: invalid_option, message: <text>, object: capo.networking.capo_summary, remedy: <text>, severity: error}
  msg: <text>
unchanged:
  changed: false
  clusters:
    <namespace>/elm:
      failed: 1
      in_sync: 0
      reasons:
        failed: {invalid_declaration: 1}
        skipped: []
      skipped: 0
      updated: 0
    <namespace>/oak:
      failed: 0
      in_sync: 1
      reasons:
        failed: {}
        skipped: [1]
      skipped: 1
      updated: 0
  failed: false
  files: []
