# Made by `make released COMMIT=5478a67`. Do not edit.
action_groups:
  all: [capo_audit_info, capo_floating_ip, capo_providerid, capo_status, capo_summary, capo_vip, os_port_aap, os_port_secgroups]
annotations: [capo.networking/address-pairs, capo.networking/applied-address-pairs, capo.networking/applied-security-groups,
  capo.networking/ignore, capo.networking/security-groups, capo.networking/vips, capo.networking/woken-for]
events:
  keys: ['event.capo.clusters[].name', 'event.capo.clusters[].namespace', 'event.capo.reasons[]', event.capo.scope, 'event.meta.hosts[]']
  reasons_and_variables: [capo_events_interval, capo_events_merge_window, capo_events_workload_kubeconfigs, capo_rewrite,
    claim, declaration, deleting, nodes, pause, pool, ports, retry, service, start, state, template, timer]
  rulebooks: [capo.networking.reconcile]
  source_options:
    clusters: {default: null, elements: str, required: false, type: list}
    interval: {default: 600, required: false, type: float}
    inventory: {default: null, required: false, type: path}
    label_selector: {default: null, required: false, type: str}
    merge_window: {default: 0.5, required: false, type: float}
    namespaces: {default: null, elements: str, required: false, type: list}
    vips_config: {default: null, required: false, type: raw}
    where: {default: null, required: false, type: str}
    workload_kubeconfigs: {default: null, required: false, type: dict}
finding_severities:
  address_in_use: [error]
  api_error: [error]
  api_unreachable: [error]
  capo_overwrites_pairs: [warning]
  claim_conflict: [error]
  claim_invalid: [error]
  claim_pending: [info, warning]
  cloud_invalid: [error]
  controller_owned: [error]
  drift: [error]
  endpoint_missing: [error]
  entry_unowned: [info]
  extension_missing: [error]
  floating_ip_ambiguous: [error]
  floating_ip_in_use: [error]
  floating_ip_missing: [error]
  floating_ip_no_port: [error]
  floating_ip_port_taken: [error]
  floating_ip_reserved: [error]
  floating_ip_unrouted: [error]
  floating_ip_waiting: [info]
  group_clash: [warning]
  group_missing: [error]
  groups_mixed: [error]
  host_clash: [error]
  identity_missing: [error]
  identity_not_allowed: [error]
  internal_error: [error]
  invalid_declaration: [error]
  invalid_option: [error]
  inventory_not_loaded: [error]
  inventory_stale: [warning]
  kind_not_served: [error]
  kubeconfig_invalid: [error]
  kubernetes_forbidden: [error]
  kubernetes_unauthorized: [error]
  last_group: [error]
  library_missing: [error]
  login_failed: [error]
  machine_not_found: [error]
  neutron_forbidden: [error]
  no_network: [error]
  node_ambiguous: [error]
  node_missing: [warning]
  nothing_selected: [error, warning]
  nova_forbidden: [error]
  owner_unknown: [info]
  pair_allows_any: [error]
  pair_kept: [info, warning]
  pair_limit: [error]
  pair_limit_near: [warning]
  pair_wide_open: [warning, info]
  pairs_will_be_erased: [warning]
  parent_missing: [warning]
  port_ambiguous: [error]
  port_attached_elsewhere: [error, warning]
  port_missing: [error, warning]
  port_security_off: [error]
  provider_id_duplicate: [error]
  provider_id_mismatch: [error]
  provider_id_taken: [error]
  provider_id_unexpected: [error, warning]
  provider_id_unparsable: [error, warning]
  provider_id_waiting: [info]
  record_newer: [error]
  record_unreadable: [error]
  report_unwritable: [error]
  secret_malformed: [error]
  secret_missing: [error]
  server_pending: [info]
  server_stalled: [warning]
  server_unknown: [error]
  status_missing: [warning]
  still_declared: [info]
  strategy_unsupported: [error]
  template_not_read: [info]
  too_many_removals: [error]
  unknown_annotation: [warning]
  unknown_host: [error]
  variable_unset: [info]
  vip_cluster_skipped: [warning]
  vip_conflict: [error]
  vip_endpoint_unused: [info]
  vip_floating_ip_kept: [info]
  vip_floating_ip_unusable: [error]
  vip_needs_bare_pair: [error, warning]
  vip_not_advertised: [info]
  vip_not_allowed: [error]
  vip_outside_pools: [warning]
  vip_pool_invalid: [error]
  vip_pool_overlap: [warning]
  vip_released: [info]
  vip_reservation_deferred: [info]
  vip_reservation_kept: [warning]
  vip_source_missing: [error]
  vip_unreserved: [warning]
  vip_unselected: [warning]
  watch_failed: [error]
  write_conflict: [error]
  write_not_applied: [error]
  write_unconfirmed: [error]
  write_unguarded: [warning]
  wrong_management_cluster: [error]
inventory:
  capo.networking.capo:
    options:
      api_key: {default: null, required: false, type: str}
      ca_cert:
        aliases: [ssl_ca_cert]
        default: null
        required: false
        type: path
      cache:
        default: false
        env: [ANSIBLE_INVENTORY_CACHE]
        required: false
        type: bool
      cache_connection:
        default: null
        env: [ANSIBLE_CACHE_PLUGIN_CONNECTION, ANSIBLE_INVENTORY_CACHE_CONNECTION]
        required: false
        type: str
      cache_plugin:
        default: memory
        env: [ANSIBLE_CACHE_PLUGIN, ANSIBLE_INVENTORY_CACHE_PLUGIN]
        required: false
        type: str
      cache_prefix:
        default: ansible_inventory_
        env: [ANSIBLE_CACHE_PLUGIN_PREFIX, ANSIBLE_INVENTORY_CACHE_PLUGIN_PREFIX]
        required: false
        type: str
      cache_timeout:
        default: 3600
        env: [ANSIBLE_CACHE_PLUGIN_TIMEOUT, ANSIBLE_INVENTORY_CACHE_TIMEOUT]
        required: false
        type: int
      client_cert:
        aliases: [cert_file]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key_file]
        default: null
        required: false
        type: path
      clusters:
        default: []
        elements: str
        required: false
        type: list
      compose:
        default: {}
        required: false
        type: dict
      context: {default: null, required: false, type: str}
      groups:
        default: {}
        required: false
        type: dict
      host: {default: null, required: false, type: str}
      host_format: {default: '{name}.{namespace}', required: false, type: str}
      impersonate_groups: {default: null, elements: str, required: false, type: list}
      impersonate_user: {default: null, required: false, type: str}
      keyed_groups:
        default: []
        elements: dict
        required: false
        type: list
      keyed_groups.default_value: {default: null, required: false, type: str}
      keyed_groups.key: {default: null, required: false, type: str}
      keyed_groups.parent_group: {default: null, required: false, type: str}
      keyed_groups.prefix: {default: '', required: false, type: str}
      keyed_groups.separator: {default: _, required: false, type: str}
      keyed_groups.trailing_separator: {default: true, required: false, type: bool}
      kubeconfig: {default: null, required: false, type: raw}
      label_selector: {default: null, required: false, type: str}
      leading_separator: {default: true, required: false, type: boolean}
      namespaces:
        default: []
        elements: str
        required: false
        type: list
      no_proxy: {default: null, required: false, type: str}
      password: {default: null, required: false, type: str}
      persist_config: {default: null, required: false, type: bool}
      plugin:
        choices: [capo.networking.capo]
        default: null
        required: true
        type: str
      proxy: {default: null, required: false, type: str}
      proxy_headers: {default: null, required: false, type: dict}
      strict: {default: false, required: false, type: bool}
      use_extra_vars:
        default: false
        env: [ANSIBLE_INVENTORY_USE_EXTRA_VARS]
        required: false
        type: bool
      username: {default: null, required: false, type: str}
      validate_certs:
        aliases: [verify_ssl]
        default: null
        required: false
        type: bool
      where: {default: null, required: false, type: str}
    returns: {}
inventory_output:
  groups:
    all:
      children: [ungrouped, capo, capo_hostless]
    capo:
      children: [capo_control_plane, capo_workers, capo_bastions, capo_ready, capo_pending, capo_paused, capo_deleting,
        capo_failed, capo_ignored, capo_cluster_<namespace-in-a-group>__oak, capo_zone_az1]
      hosts: [deleting.<namespace>, failed.<namespace>, ignored.<namespace>, oak-bastion.<namespace>, oak-control-plane-0.<namespace>,
        oak-md-0.<namespace>, paused.<namespace>]
    capo_bastions:
      hosts: [oak-bastion.<namespace>]
    capo_cluster_<namespace-in-a-group>__oak:
      children: [capo_deployment_<namespace-in-a-group>__oak_md, capo_topology_<namespace-in-a-group>__oak__md]
      hosts: [deleting.<namespace>, failed.<namespace>, ignored.<namespace>, oak-bastion.<namespace>, oak-control-plane-0.<namespace>,
        oak-md-0.<namespace>, paused.<namespace>]
    capo_control_plane:
      hosts: [oak-control-plane-0.<namespace>]
    capo_deleting:
      hosts: [deleting.<namespace>]
    capo_deployment_<namespace-in-a-group>__oak_md:
      hosts: [oak-md-0.<namespace>]
    capo_failed:
      hosts: [failed.<namespace>]
    capo_hostless:
      vars: [capo_hostless_clusters]
    capo_ignored:
      hosts: [ignored.<namespace>]
    capo_paused:
      hosts: [paused.<namespace>]
    capo_pending:
      hosts: [oak-control-plane-0.<namespace>]
    capo_ready:
      hosts: [oak-bastion.<namespace>, oak-md-0.<namespace>]
    capo_topology_<namespace-in-a-group>__oak__md:
      hosts: [oak-md-0.<namespace>]
    capo_workers:
      hosts: [deleting.<namespace>, failed.<namespace>, ignored.<namespace>, oak-md-0.<namespace>, paused.<namespace>]
    capo_zone_az1:
      hosts: [oak-md-0.<namespace>]
  host_variables:
    ansible_host: <worker-address>
    capo_cluster: oak
    capo_labels: {cluster.x-k8s.io/cluster-name: oak, cluster.x-k8s.io/deployment-name: oak-md, cluster.x-k8s.io/set-name: oak-md-set,
      topology.cluster.x-k8s.io/deployment-name: md, topology.cluster.x-k8s.io/owned: ''}
    capo_management: dict
    capo_name: oak-md-0
    capo_namespace: <namespace>
    capo_ports:
    - {id: <worker-port-0>, name: oak-md-0-0, network_id: <network>}
    capo_provider_id: openstack:///<worker-server>
    capo_ready: true
    capo_region: ''
    capo_role: worker
    capo_server_id: <worker-server>
    capo_state: ready
lookup:
  capo.networking.play_hosts:
    options:
      _terms: {default: null, elements: raw, required: false, type: list}
      within_limit: {default: false, required: false, type: bool}
    returns: {_raw: list}
module:
  capo.networking.capo_audit_info:
    options:
      api_timeout: {default: null, required: false, type: float}
      assume_capo: {default: null, required: false, type: raw}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      clusters: {default: null, elements: str, required: false, type: list}
      explain: {default: null, required: false, type: str}
      fail_on:
        choices: [error, drift, never]
        default: null
        required: false
        type: str
      files: {default: null, required: false, type: raw}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      machines: {default: null, elements: str, required: false, type: list}
      namespaces: {default: null, elements: str, required: false, type: list}
      region_name: {default: null, required: false, type: str}
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {explanation: dict, files: list, findings: list, machines: dict, passed: bool, report: dict, summary: dict}
  capo.networking.capo_floating_ip:
    options:
      allow_move: {default: null, required: false, type: bool}
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      grace: {default: null, required: false, type: int}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      machines: {default: null, elements: str, required: false, type: list}
      name: {default: null, required: false, type: str}
      namespace: {default: null, required: false, type: str}
      region_name: {default: null, required: false, type: str}
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
      wait: {default: null, required: false, type: int}
    returns: {findings: list, machines: dict, reason: str, status: str}
  capo.networking.capo_providerid:
    options:
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      grace: {default: null, required: false, type: int}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      machines: {default: null, elements: str, required: false, type: list}
      name: {default: null, required: false, type: str}
      namespace: {default: null, required: false, type: str}
      region_name: {default: null, required: false, type: str}
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
      verify_all: {default: null, required: false, type: bool}
    returns: {findings: list, machines: dict, reason: str, status: str}
  capo.networking.capo_status:
    options:
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      region_name: {default: null, required: false, type: str}
      registered: {default: null, elements: str, required: true, type: list}
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {findings: list, reason: str, status: str}
  capo.networking.capo_summary:
    options:
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kind:
        choices: [reconcile, release]
        default: reconcile
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      region_name: {default: null, required: false, type: str}
      registered: {default: null, elements: str, required: true, type: list}
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {clusters: dict, files: list}
  capo.networking.capo_vip:
    options:
      allowed_cidrs: {default: null, required: false, type: raw}
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      cluster: {default: null, required: false, type: str}
      config: {default: null, required: false, type: raw}
      hostless: {default: false, required: false, type: bool}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      machines: {default: null, elements: str, required: false, type: list}
      namespace: {default: null, required: false, type: str}
      region_name: {default: null, required: false, type: str}
      release: {default: false, required: false, type: bool}
      state:
        choices: [present, absent]
        default: null
        required: false
        type: str
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {clusters: list, clusters.cluster: str, clusters.namespace: str, clusters.vips: list, findings: list, machines: dict}
  capo.networking.os_port_aap:
    options:
      allow_any: {default: null, required: false, type: bool}
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      limit: {default: null, required: false, type: int}
      machines: {default: null, elements: str, required: false, type: list}
      pairs: {default: null, required: false, type: raw}
      ports:
        aliases: [port]
        default: null
        elements: str
        required: false
        type: list
      region_name: {default: null, required: false, type: str}
      release: {default: false, required: false, type: bool}
      state:
        choices: [present, absent, exact]
        default: null
        required: false
        type: str
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {findings: list, machines: dict, ports: list, ports.added: list, ports.adopted: list, ports.after: list,
      ports.before: list, ports.id: str, ports.name: str, ports.removed: list}
  capo.networking.os_port_secgroups:
    options:
      allow_empty: {default: null, required: false, type: bool}
      api_timeout: {default: null, required: false, type: float}
      auth: {default: null, required: false, type: dict}
      auth_type: {default: null, required: false, type: str}
      ca_cert:
        aliases: [cacert]
        default: null
        required: false
        type: path
      client_cert:
        aliases: [cert]
        default: null
        required: false
        type: path
      client_key:
        aliases: [key]
        default: null
        required: false
        type: path
      cloud: {default: null, required: false, type: raw}
      interface:
        aliases: [endpoint_type]
        choices: [public, internal, admin]
        default: null
        required: false
        type: str
      kubernetes: {default: null, required: false, type: dict}
      machines: {default: null, elements: str, required: false, type: list}
      ports:
        aliases: [port]
        default: null
        elements: str
        required: false
        type: list
      region_name: {default: null, required: false, type: str}
      release: {default: false, required: false, type: bool}
      security_groups: {default: null, required: false, type: raw}
      state:
        choices: [present, absent, exact]
        default: null
        required: false
        type: str
      validate_certs:
        aliases: [verify]
        default: null
        required: false
        type: bool
    returns: {findings: list, machines: dict, ports: list, ports.added: list, ports.adopted: list, ports.after: list,
      ports.before: list, ports.id: str, ports.name: str, ports.removed: list}
playbook_tags:
  capo.networking.audit: [always, report]
  capo.networking.reconcile: [address_pairs, always, floating_ips, provider_id, security_groups, vips]
  capo.networking.release: [address_pairs, always, security_groups, vips]
report_schema:
  $defs:
    change:
      properties:
        action:
          enum: [add, remove, adopt, set]
        kind:
          enum: [address_pair, security_group, reservation, provider_id, floating_ip, record]
        object: {type: string}
        value: {type: string}
      required: [kind, action, object, value]
      type: object
    cluster:
      properties:
        changes:
          items: {$ref: '#/$defs/change'}
          type: array
        machines:
          items: {$ref: '#/$defs/machine'}
          type: array
        name: {type: string}
        namespace: {type: string}
        summary: {$ref: '#/$defs/counts'}
        vips:
          items: {$ref: '#/$defs/vip'}
          type: array
      required: [namespace, name, summary, vips, changes, machines]
      type: object
    counts:
      properties:
        drifted: {minimum: 0, type: integer}
        failed: {minimum: 0, type: integer}
        in_sync: {minimum: 0, type: integer}
        machines: {minimum: 0, type: integer}
        skipped: {minimum: 0, type: integer}
        updated: {minimum: 0, type: integer}
      required: [machines, failed, drifted, updated, skipped, in_sync]
      type: object
    entry:
      properties:
        id: {type: string}
        label: {type: string}
        owner:
          enum: [declared, controller, nobody, unknown]
        sources:
          items: {type: string}
          type: array
        state:
          enum: [present, added, removed, adopted, missing]
        wanted_by:
          items: {type: string}
          type: array
      required: [id, label, state, owner, sources, wanted_by]
      type: object
    explanation:
      properties:
        address: {type: string}
        machines:
          items:
            properties:
              host: {type: string}
              passes:
                type: [boolean, 'null']
              reason: {type: string}
            required: [host, passes, reason]
            type: object
          type: array
      required: [address, machines]
      type: object
    finding:
      properties:
        code: {pattern: '^[a-z_]+$', type: string}
        hosts:
          items: {type: string}
          type: array
        message: {type: string}
        object: {type: string}
        remedy: {type: string}
        severity:
          enum: [error, warning, info]
      required: [code, severity, object, message, remedy, hosts]
      type: object
    machine:
      properties:
        changes:
          items: {$ref: '#/$defs/change'}
          type: array
        host: {type: string}
        name: {type: string}
        ports:
          items: {$ref: '#/$defs/port'}
          type: array
        reason: {type: string}
        role: {type: string}
        status:
          enum: [failed, drifted, updated, skipped, in_sync]
        vips:
          additionalProperties:
            type: [boolean, 'null']
          type: object
      required: [host, name, role, status, reason, changes, ports, vips]
      type: object
    port:
      properties:
        address_pairs:
          items: {$ref: '#/$defs/entry'}
          type: [array, 'null']
        id: {type: string}
        name: {type: string}
        security_groups:
          items: {$ref: '#/$defs/entry'}
          type: [array, 'null']
      required: [id, name, address_pairs, security_groups]
      type: object
    vip:
      properties:
        address: {type: string}
        floating_ip: {type: string}
        machines:
          items: {type: string}
          type: array
        network_id: {type: string}
        origin: {type: string}
        refused: {type: string}
        reservation: {type: string}
        source: {type: string}
      required: [address, source, origin, network_id, machines, reservation, floating_ip, refused]
      type: object
  $schema: https://json-schema.org/draft/2020-12/schema
  properties:
    check_mode: {type: boolean}
    clusters:
      items: {$ref: '#/$defs/cluster'}
      type: array
    explanation:
      oneOf:
      - {type: 'null'}
      - {$ref: '#/$defs/explanation'}
    fail_on:
      enum: [error, drift, never]
    findings:
      items: {$ref: '#/$defs/finding'}
      type: array
    generated_at: {pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$', type: string}
    kind:
      enum: [audit, reconcile, release]
    passed: {type: boolean}
    summary:
      allOf:
      - {$ref: '#/$defs/counts'}
      - properties:
          changes: {minimum: 0, type: integer}
          errors: {minimum: 0, type: integer}
          notes: {minimum: 0, type: integer}
          warnings: {minimum: 0, type: integer}
        required: [changes, errors, warnings, notes]
        type: object
    version: {const: 1}
  required: [version, kind, check_mode, generated_at, fail_on, passed, summary, clusters, findings, explanation]
  type: object
roles:
  capo.networking.address_pairs:
    defaults: {address_pairs_allow_any: false, address_pairs_limit: 10, address_pairs_policy: sync}
    task_files: [main]
    variables:
      address_pairs_allow_any: {default: false, required: false, type: raw}
      address_pairs_extra: {default: null, required: false, type: raw}
      address_pairs_limit: {default: 10, required: false, type: raw}
      address_pairs_policy: {default: sync, required: false, type: str}
      capo_cloud: {default: null, required: false, type: raw}
      capo_concurrency: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      capo_max_removals: {default: null, required: false, type: raw}
      capo_owner: {default: null, required: false, type: str}
      capo_workload_kubeconfig: {default: null, required: false, type: raw}
  capo.networking.floating_ips:
    defaults: {floating_ips_allow_move: false, floating_ips_wait: 0}
    task_files: [main]
    variables:
      capo_cloud: {default: null, required: false, type: raw}
      capo_concurrency: {default: null, required: false, type: raw}
      capo_grace: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      floating_ips_allow_move: {default: false, required: false, type: raw}
      floating_ips_wait: {default: 0, required: false, type: raw}
  capo.networking.provider_id:
    defaults: {provider_id_verify_all: false}
    task_files: [main]
    variables:
      capo_cloud: {default: null, required: false, type: raw}
      capo_concurrency: {default: null, required: false, type: raw}
      capo_grace: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      capo_workload_kubeconfig: {default: null, required: false, type: raw}
      provider_id_verify_all: {default: false, required: false, type: raw}
  capo.networking.report:
    defaults: {}
    task_files: [main]
    variables:
      capo_cloud: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      capo_workload_kubeconfig: {default: null, required: false, type: raw}
      report_assume_capo: {default: null, required: false, type: raw}
      report_explain: {default: null, required: false, type: raw}
      report_fail_on: {default: null, required: false, type: raw}
      report_files: {default: null, required: false, type: raw}
  capo.networking.security_groups:
    defaults: {security_groups_allow_empty: false, security_groups_policy: sync}
    task_files: [main]
    variables:
      capo_cloud: {default: null, required: false, type: raw}
      capo_concurrency: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      capo_max_removals: {default: null, required: false, type: raw}
      capo_owner: {default: null, required: false, type: str}
      security_groups_allow_empty: {default: false, required: false, type: raw}
      security_groups_extra: {default: null, required: false, type: raw}
      security_groups_policy: {default: sync, required: false, type: str}
  capo.networking.vips:
    defaults: {}
    task_files: [main]
    variables:
      address_pairs_limit: {default: null, required: false, type: raw}
      address_pairs_policy: {default: null, required: false, type: str}
      capo_cloud: {default: null, required: false, type: raw}
      capo_concurrency: {default: null, required: false, type: raw}
      capo_kubernetes: {default: null, required: false, type: raw}
      capo_max_removals: {default: null, required: false, type: raw}
      capo_owner: {default: null, required: false, type: str}
      capo_workload_kubeconfig: {default: null, required: false, type: raw}
      vips_allowed_cidrs: {default: null, required: false, type: raw}
      vips_config: {default: null, required: false, type: raw}
variables: [address_pairs_allow_any, address_pairs_extra, address_pairs_limit, address_pairs_policy, capo_cloud, capo_concurrency,
  capo_grace, capo_hosts, capo_kubernetes, capo_max_removals, capo_owner, capo_serial, capo_workload_kubeconfig, floating_ips_allow_move,
  floating_ips_wait, provider_id_verify_all, release_mode, report_assume_capo, report_explain, report_fail_on, report_files,
  security_groups_allow_empty, security_groups_extra, security_groups_policy, vips_allowed_cidrs, vips_config]
