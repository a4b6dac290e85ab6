#!/usr/bin/python
# Copyright: The capo.networking maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_port_secgroups
short_description: Change the security groups of live Neutron ports, beside other writers
version_added: 0.1.0
author: The capo.networking maintainers (!UNKNOWN)
description:
  - Adds and removes security groups in one write for each port, and leaves the port's other groups on it.
  - Each write is guarded by the port's revision and planned again after a conflict. With nothing to change, nothing
    is written.
  - Refuses to mix stateful and stateless groups on a port.
extends_documentation_fragment:
  - capo.networking.connection
  - capo.networking.port_list
options:
  security_groups:
    description:
      - Required with O(ports). A list, or text split at commas, semicolons and new lines. Only V([]) means none.
      - Each is a name, an id, or a mapping with one of C(name), C(id) and CAPO's C(filter). Names resolve in the
        port's project.
    type: raw
  allow_empty:
    description:
      - Allow a port to be left with no group, which stops all of its traffic.
      - Off by default, or with O(machines) the host's C(security_groups_allow_empty).
    type: bool
seealso:
  - module: capo.networking.os_port_aap
  - module: capo.networking.capo_status
"""

EXAMPLES = r"""
- name: Add a group to two ports
  capo.networking.os_port_secgroups:
    cloud: mycloud
    ports: [lb-0, lb-1]
    security_groups: [ingress]

- name: Take Neutron's implicit group off
  capo.networking.os_port_secgroups:
    cloud: mycloud
    ports: [lb-0, lb-1]
    security_groups: [default]
    state: absent

- name: Reconcile all machines of the play in one call
  capo.networking.os_port_secgroups:
    machines: "{{ ansible_play_batch }}"
  run_once: true
"""

RETURN = r"""
ports:
  description: Each port that was found. Entries are group ids.
  returned: with O(ports)
  type: list
  elements: dict
  contains:
    id:
      description: The port's id.
      type: str
    name:
      description: The port's name.
      type: str
    before:
      description: The entries before the task.
      type: list
      elements: str
    after:
      description: The entries after it.
      type: list
      elements: str
      sample: ["3f6c2a0e-5d1b-4c7e-9a42-0b8d6e1f7c35"]
    added:
      description: What the task added.
      type: list
      elements: str
    removed:
      description: What the task removed.
      type: list
      elements: str
    adopted:
      description: With O(machines), declared entries that were there already and are managed from now on.
      type: list
      elements: str
machines:
  description:
    - By host name, a mapping of C(status) (V(in_sync), V(updated), V(skipped) or V(failed)), C(changed), C(reason)
      for a skipped machine, C(ports) as in RV(ports), C(findings) as in RV(findings), and C(diff).
  returned: with O(machines)
  type: dict
findings:
  description:
    - What is wrong or worth knowing, each with C(code), C(severity), C(object), C(message) and C(remedy).
    - With O(machines), only those that concern no single machine.
  returned: always
  type: list
  elements: dict
"""
