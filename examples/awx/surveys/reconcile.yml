---
# No question has a default: AWX would pass it as an extra variable, which beats group_vars.
name: Reconcile
description: What the clusters declare is always applied. These answers come on top.
spec:
  - variable: capo_hosts
    question_name: Machines
    question_description: A host pattern, such as capo_cluster_team_a__oak. Blank means all.
    type: text
    required: false
  - variable: address_pairs_extra
    question_name: Further address pairs
    question_description: One on each line, or [] for none. Blank means as in group_vars, else the last answer.
    type: textarea
    required: false
  - variable: security_groups_extra
    question_name: Further security groups
    question_description: One on each line, or [] for none. Blank means as in group_vars, else the last answer.
    type: textarea
    required: false
  - variable: capo_max_removals
    question_name: Most removals
    question_description: A role that would remove more entries than this stops before its first write. Blank means as in the inventory.
    type: integer
    required: false
    min: 0
    max: 100000
