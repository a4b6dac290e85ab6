---
# Numbers and flags are `raw` so that a blank survey answer passes; the module checks them for each host.
argument_specs:
  main:
    short_description: Reconcile the security groups of CAPO machines on their live ports
    description:
      - Brings each host's ports to the union of CAPO's specs, the annotation C(capo.networking/security-groups)
        and C(security_groups_extra).
      - Every variable is resolved for each host.
    author: The capo.networking maintainers
    options:
      security_groups_extra:
        description: Further security groups, as a list or as text. Unset or blank leaves them as they were; V([]) withdraws.
        type: raw
      security_groups_policy:
        description:
          - What may be removed. V(add_only) removes nothing, V(sync) what is managed and no longer wanted, and
            V(exclusive) everything that no source wants.
        type: str
        default: sync
      security_groups_allow_empty:
        description: Allow a port to be left with no group, which stops all of its traffic.
        type: raw
        default: false
      capo_cloud:
        description: A name in C(clouds.yaml), or such an entry, to use in place of each machine's C(identityRef).
        type: raw
      capo_kubernetes:
        description: Connection options for the management cluster, in place of the inventory's.
        type: raw
      capo_concurrency:
        description: How many requests go to each cloud at once. By default 8.
        type: raw
      capo_owner:
        description: The name under which C(security_groups_extra) is recorded. By default V(default).
        type: str
      capo_max_removals:
        description: Stop before the first write if more entries than this would be removed. By default no bound.
        type: raw
