#!/usr/bin/python
# Copyright: The capo.networking maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: capo_vip
short_description: Let a CAPO cluster's machines answer for its VIPs, and reserve those addresses
version_added: 0.1.0
author: The capo.networking maintainers (!UNKNOWN)
description:
  - Finds a cluster's VIPs in its API endpoint, in a fixed list, and in the Services that MetalLB or kube-vip serve.
  - Gives the selected machines an allowed address pair for each, and reserves the address with an unbound port.
  - Does nothing until the Cluster has the annotation C(capo.networking/vips), or O(config) or C(vips_config) is set.
  - Releases the reservations of a Cluster that is being deleted, unless it is paused.
  - Both forms read the variables of the role C(capo.networking.vips), each host its own.
extends_documentation_fragment:
  - capo.networking.connection
options:
  namespace:
    description: The namespace of O(cluster).
    type: str
  cluster:
    description: A Cluster, with all of its machines. This form needs no inventory. Give either this or O(machines).
    type: str
  state:
    description:
      - With O(cluster), V(absent) takes the VIPs off the machines and releases the reservations, whatever is declared.
        The default is V(present).
      - If the Cluster no longer exists, V(absent) needs O(cloud) or C(capo_cloud).
    type: str
    choices: [present, absent]
  config:
    description:
      - With O(cluster), a list of sources, or a mapping with C(sources), C(mode), C(node_selector), C(extra) and
        C(kube_vip_config_map). By default the variable C(vips_config).
      - The Cluster's annotation comes first.
    type: raw
  allowed_cidrs:
    description:
      - With O(cluster), the CIDRs and ranges in which VIPs may lie.
      - By default the variable C(vips_allowed_cidrs), and without that the machines' subnets.
    type: raw
  machines:
    description:
      - Hosts of the inventory plugin P(capo.networking.capo#inventory), by name. Use it with C(run_once).
      - Hosts of the play for which the task's C(when) is false are left out.
      - Only their pairs are written, but reservations are judged from all ports of their clusters.
      - The task fails if any machine does, after doing all the others.
    type: list
    elements: str
  hostless:
    description:
      - With O(machines), also release the reservations of the inventory's deleting Clusters that have no host left.
      - A failure there fails the task if O(machines) is empty, and is a warning otherwise.
    type: bool
    default: false
  release:
    description: With O(machines), stop managing their VIPs, as each host's variable C(release_mode) says.
    type: bool
    default: false
seealso:
  - module: capo.networking.os_port_aap
  - module: capo.networking.capo_status
"""

EXAMPLES = r"""
- name: Follow one cluster's MetalLB Services
  capo.networking.capo_vip:
    namespace: team-a
    cluster: oak
    config: [metallb]

- name: Clean up after a cluster that is gone
  capo.networking.capo_vip:
    cloud: mycloud
    namespace: team-a
    cluster: oak
    state: absent

- name: Reconcile all machines of the play in one call
  capo.networking.capo_vip:
    machines: "{{ ansible_play_batch }}"
  run_once: true
"""

RETURN = r"""
clusters:
  description: Each cluster whose VIPs were looked at.
  returned: unless the task could not start
  type: list
  elements: dict
  contains:
    namespace:
      description: The Cluster's namespace.
      type: str
    cluster:
      description: Its name.
      type: str
    vips:
      description:
        - In the order in which they get slots, each with C(address), C(source), C(origin), C(network_id), the selected
          C(machines), the port id of its C(reservation), C(floating_ip), and in C(refused) the code of the finding
          that says why it gets no pair.
      type: list
      elements: dict
    changes:
      description: The changes to its reservations, each with C(kind), C(action), C(object) and C(value).
      type: list
      elements: dict
machines:
  description:
    - As M(capo.networking.os_port_aap) returns it, by host name, or with O(cluster) by the Machine's name.
    - With O(machines), a change to reservations shows on one of the cluster's hosts.
  returned: unless the task could not start
  type: dict
findings:
  description:
    - What is wrong or worth knowing and is shown on no machine, each with C(code), C(severity), C(object), C(message)
      and C(remedy).
  returned: always
  type: list
  elements: dict
"""
