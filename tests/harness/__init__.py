"""Runs Ansible's real commands on the collection as a user installs it."""

from tests.harness.ansible import Ansible, Run, hosts
from tests.harness.collection import install_collection

__all__ = ["Ansible", "Run", "hosts", "install_collection"]
