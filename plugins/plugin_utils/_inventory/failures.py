"""Sources that failed to load in this process.

Ansible only warns about one and goes on, so the playbooks look here before they run on a part of the fleet.
"""

from __future__ import annotations

by_path: dict[str, str] = {}
