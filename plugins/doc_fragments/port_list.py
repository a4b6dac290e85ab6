# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  ports:
    description:
      - Ports to change, by id or unique name. This form needs no Kubernetes and keeps no record.
      - Give either this or O(machines).
    type: list
    elements: str
    aliases: [port]
  state:
    description:
      - With O(ports), V(present) adds the entries, V(absent) removes them, and V(exact) also removes all others.
        The default is V(present).
      - Entries that are recognised as the cloud controller's or the ingress controller's are never removed.
    type: str
    choices: [present, absent, exact]
  machines:
    description:
      - Hosts of the inventory plugin P(capo.networking.capo#inventory), by name. Use it with C(run_once).
      - What is wanted is read from each machine's custom resources and from that host's own variables, which are
        those of the role.
      - The task fails if any machine does, after doing all the others.
    type: list
    elements: str
  release:
    description: With O(machines), stop managing them, as each host's variable C(release_mode) says.
    type: bool
    default: false
"""

    REGISTERED = r"""
options:
  registered:
    description:
      - The names of the variables in which the results of the modules' C(machines) form were registered.
      - One that is undefined, as after C(--tags), is passed over.
    type: list
    elements: str
    required: true
"""
