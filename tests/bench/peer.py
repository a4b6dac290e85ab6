"""openstack.cloud.port on each host, at its best: ids and MACs given, pipelining, and no fact gathering."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from tests.fleet.rest import Json
from tests.harness import Ansible
from tests.harness.collection import CHECKOUT

_PACKAGE = "ansible==15.0.0"
_GIVEN = {"id": "name", "network_id": "network", "allowed_address_pairs": "allowed_address_pairs"}


def prepare(ansible: Ansible, ports: list[Json]) -> list[str]:
    """The command that brings the ports to the pairs that they have."""
    ansible.env |= {"ANSIBLE_COLLECTIONS_PATH": str(_collections()), "ANSIBLE_PIPELINING": "true"}
    hosts = {port["name"]: {"neutron": {key: port[key] for key in _GIVEN}} for port in ports}
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    inventory = ansible.write("peer.yml", {"all": {"hosts": hosts, "vars": local}})
    task = {"openstack.cloud.port": {option: f"{{{{ neutron.{key} }}}}" for key, option in _GIVEN.items()}}
    play = ansible.write("peer-play.yml", [{"hosts": "all", "gather_facts": False, "tasks": [task]}])
    return ["ansible-playbook", "-i", str(inventory), str(play)]


def _collections() -> Path:
    folder = CHECKOUT / ".cache" / _PACKAGE.replace("==", "-")
    if not (folder / "ansible_collections/openstack/cloud").exists():
        uv = Path(sys.executable).parent / "uv"
        install = ["pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", str(folder)]
        # Only one collection is used, which runs on older Pythons than the package asks for.
        subprocess.run([str(uv), *install, "--python-version", "3.13", _PACKAGE], check=True)
    return folder
