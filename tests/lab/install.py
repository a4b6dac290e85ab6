"""Puts the lab's programs into its folder. Nothing is installed on the system."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .errors import LabError
from .layout import SOURCE, fingerprint, render
from .progress import say, step
from .supervisor import Supervisor

REQUIREMENTS = SOURCE / "openstack-requirements.txt"
CONDA_PACKAGES = ["etcd==3.4.16", "kubernetes-client==1.34.3", "kubernetes-server==1.34.3"]

# The Debian release pins these: its archive keeps no superseded version to ask for. They are unpacked even
# where the system has them, because the lab looks for their files in its own folder.
DEBIAN_PACKAGES = [
    *("mariadb-client-core", "mariadb-server", "mariadb-server-core"),
    *("openvswitch-common", "openvswitch-switch", "ovn-central", "ovn-common", "ovn-host"),
    *("ethtool", "iproute2", "iputils-ping"),
    "rabbitmq-server",
    *("erlang-asn1", "erlang-base", "erlang-crypto", "erlang-eldap", "erlang-inets", "erlang-mnesia"),
    *("erlang-os-mon", "erlang-parsetools", "erlang-public-key", "erlang-runtime-tools", "erlang-ssl"),
    *("erlang-syntax-tools", "erlang-tools", "erlang-xmerl"),
]


def pins() -> dict[str, str]:
    """What each part is built from."""
    system = platform.freedesktop_os_release()
    return {
        "debian": fingerprint(system["ID"], system.get("VERSION_ID", ""), *DEBIAN_PACKAGES),
        "conda": fingerprint(*CONDA_PACKAGES),
        "openstack": fingerprint(os.path.realpath(sys.executable), REQUIREMENTS.read_text()),
    }


def ensure(supervisor: Supervisor) -> None:
    layout, wanted = supervisor.layout, pins()
    supervisor.together(
        partial(_ensure, supervisor, "Debian packages", layout.debian, wanted["debian"], _unpack_debian),
        partial(_ensure, supervisor, "Kubernetes and etcd", layout.conda, wanted["conda"], _install_conda),
        partial(_ensure, supervisor, "OpenStack", layout.venv, wanted["openstack"], _install_openstack),
    )


def _ensure(
    supervisor: Supervisor, title: str, folder: Path, pin: str, build: Callable[[Supervisor, Path], None]
) -> None:
    # Installed scripts name their own folder, so a lab that was moved is installed anew.
    stamp, wanted = folder / ".installed", fingerprint(pin, str(folder))
    if stamp.exists() and stamp.read_text() == wanted:
        return
    with step(f"installing {title}"):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        scratch = supervisor.layout.run / f"download-{folder.name}"
        scratch.mkdir()
        build(supervisor, scratch)
        shutil.rmtree(scratch)
        stamp.write_text(wanted)


def _unpack_debian(supervisor: Supervisor, scratch: Path) -> None:
    target = supervisor.layout.debian
    if not shutil.which("apt-get"):
        raise LabError("The lab takes MariaDB, RabbitMQ and OVN from Debian 12, but this system has no apt-get.")
    for folder in ("lists/partial", "archives/partial"):
        (scratch / folder).mkdir(parents=True)
    apt: list[str | Path] = ["apt-get", "--quiet", "-c", render("apt.conf", scratch / "apt.conf", folder=scratch)]
    run = partial(supervisor.run, env={**os.environ, "LC_ALL": "C"}, cwd=scratch)

    run("install-debian", [*apt, "update", "--error-on=any"])
    run("install-debian-plan", [*apt, "install", "--simulate", "--no-install-recommends", *DEBIAN_PACKAGES])
    # "Inst name (new)" is a package that the system lacks; "Inst name [old] (new)" is only an upgrade.
    missing = re.findall(r"^Inst (\S+) \(", supervisor.log("install-debian-plan").read_text(), re.MULTILINE)
    names = sorted({*DEBIAN_PACKAGES, *missing})
    say(f"unpacking into {target}, not onto the system: {' '.join(names)}")
    run("install-debian", [*apt, "download", *names])
    for archive in sorted(scratch.glob("*.deb")):
        run("install-debian", ["dpkg-deb", "--extract", archive, target])

    # Debian's launcher has Erlang's folder built in and ignores ERL_ROOTDIR.
    launcher = target / "usr/lib/erlang/bin/erl"
    launcher.write_text(launcher.read_text().replace("/usr/lib/erlang", f"{target}/usr/lib/erlang"))


def _install_conda(supervisor: Supervisor, scratch: Path) -> None:
    script = SOURCE / "conda_install.py"
    command: list[str | Path] = [sys.executable, "-I", script, supervisor.layout.conda, scratch, *CONDA_PACKAGES]
    supervisor.run("install-conda", command, env=os.environ)


def _install_openstack(supervisor: Supervisor, scratch: Path) -> None:
    venv = supervisor.layout.venv
    uv: list[str | Path] = [sys.executable, "-m", "uv", "--no-python-downloads", "--cache-dir", scratch]
    supervisor.run("install-openstack", [*uv, "venv", "--python", sys.executable, venv], env=os.environ)
    # No byte-compiling: the first start compiles the small part that the services import.
    supervisor.run("install-openstack", [*uv, "pip", "sync", "--python", venv, REQUIREMENTS], env=os.environ)
