"""Making a run under ansible-rulebook see what a run by hand sees.

ansible-rulebook copies the inventory into a scratch folder and runs the playbook from another. Left at that, a run
would lack group_vars, and with them policies such as add_only, as well as ansible.cfg and every relative path.
The event source lives in the process that starts the runs, so it tells them through their environment.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from pathlib import Path

_ORIGINAL = "CAPO_RULEBOOK_INVENTORY"
_PATH_LISTS = (
    *("ANSIBLE_COLLECTIONS_PATH", "ANSIBLE_CONFIG", "ANSIBLE_VAULT_PASSWORD_FILE"),
    *("KUBECONFIG", "K8S_AUTH_KUBECONFIG", "OS_CLIENT_CONFIG_FILE"),
    *("K8S_AUTH_CA_CERT", "K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CLIENT_KEY"),
    *("K8S_AUTH_SSL_CA_CERT", "K8S_AUTH_CERT_FILE", "K8S_AUTH_KEY_FILE"),
)


def environment_for_runs(inventory: Path, environment: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The variables to set. `inventory` is what -i names, and `folder` is where ansible-rulebook was started."""
    changed = {_ORIGINAL: str(folder / inventory)}
    # Ansible ignores the configuration in a folder that anyone can write to.
    if (folder / "ansible.cfg").is_file() and not folder.stat().st_mode & stat.S_IWOTH:
        changed["ANSIBLE_CONFIG"] = str(folder / "ansible.cfg")
    if (folder / "clouds.yaml").is_file():
        changed["OS_CLIENT_CONFIG_FILE"] = str(folder / "clouds.yaml")
    for name in _PATH_LISTS:
        if value := environment.get(name):
            changed[name] = os.pathsep.join(_anchored(part, folder) for part in value.split(os.pathsep))
    return changed


def rejoin_original(path: Path) -> Path | None:
    """For ansible-rulebook's copy of an inventory file: link the original's variables beside it, and name it."""
    scratch = next((up for up in path.parents if up.name == "inventory" and up.parent.name.startswith("eda")), None)
    if scratch is None or not os.environ.get(_ORIGINAL):
        return None
    given = Path(os.environ[_ORIGINAL])
    if given.is_dir():
        return given / path.relative_to(scratch)  # A folder is copied whole.
    if given.name != path.name:
        return None
    for name in ("group_vars", "host_vars"):
        if (given.parent / name).is_dir() and not (path.parent / name).exists():
            (path.parent / name).symlink_to(given.parent / name)
    return given


def _anchored(part: str, folder: Path) -> str:
    # os.path, because the text may be a whole kubeconfig, which pathlib refuses as too long for a name.
    return str(folder / part) if part and os.path.exists(folder / part) else part  # noqa: PTH110
