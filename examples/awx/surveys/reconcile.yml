---
name: Reconcile
description: What the clusters declare is always applied. These answers come on top.
spec:
  - variable: capo_hosts
    question_name: Machines
    question_description: A host pattern, such as capo_cluster_team_a__oak. Blank means all.
    type: text
    required: false
    default: ""
  - variable: address_pairs_extra
    question_name: Further address pairs
    question_description: One on each line. They replace the last answer; blank keeps it, and [] withdraws it.
    type: textarea
    required: false
    default: ""
  - variable: security_groups_extra
    question_name: Further security groups
    question_description: One on each line. They replace the last answer; blank keeps it, and [] withdraws it.
    type: textarea
    required: false
    default: ""
  - variable: capo_max_removals
    question_name: Most removals
    question_description: A role that would remove more entries than this stops before its first write.
    type: integer
    required: false
    default: 20
    min: 0
    max: 100000
