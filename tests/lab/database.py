"""MariaDB, and a cache of its files as they are after OpenStack's migrations."""

import os
import shutil
from collections.abc import Callable

from .layout import TEMPLATES, fingerprint, render
from .progress import step
from .supervisor import Supervisor

# Relative to the services' working folder, because a socket's path may have only 107 bytes.
SOCKET = "mariadb/mariadb.sock"
SCHEMAS = ("glance", "keystone", "neutron", "nova", "nova_api", "nova_cell0", "placement")
_CLIENT = ["mariadb", "--no-defaults", f"--socket={SOCKET}", "--user=root", "--skip-column-names", "--execute"]


def url(schema: str) -> str:
    return f"mysql+pymysql://root@localhost/{schema}?unix_socket={SOCKET}"


def query(supervisor: Supervisor, statement: str) -> str:
    return supervisor.output([*_CLIENT, statement])


def start(supervisor: Supervisor, migrate: Callable[[], None], migrations_id: str) -> None:
    """Start on migrated databases. `migrate` is called only if none are cached for `migrations_id`."""
    layout = supervisor.layout
    data = layout.run / "mariadb"
    render("mariadb.cnf", layout.etc / "mariadb.cnf", base=layout.debian / "usr", data=data)
    version = supervisor.output(["mariadbd", "--version"])
    cached = layout.cache / f"mariadb-{fingerprint(migrations_id, version, (TEMPLATES / 'mariadb.cnf').read_text())}"
    if not cached.exists():
        with step("migrating the databases (a minute or two, only this once)"):
            _create(supervisor)
            migrate()
            _shut_down(supervisor)
            shutil.rmtree(layout.cache, ignore_errors=True)
            layout.cache.mkdir()
            data.rename(cached)
    shutil.copytree(cached, data)
    _serve(supervisor)


def _options(supervisor: Supervisor) -> list[str]:
    # MariaDB runs as root only when told to.
    return [f"--defaults-file={supervisor.layout.etc / 'mariadb.cnf'}", *(["--user=root"] if os.geteuid() == 0 else [])]


def _create(supervisor: Supervisor) -> None:
    layout = supervisor.layout
    # The account has no password: this folder's mode is what guards the socket.
    (layout.run / "mariadb").mkdir(mode=0o700)
    options = [f"--basedir={layout.debian / 'usr'}", "--auth-root-authentication-method=normal", "--skip-test-db"]
    supervisor.run("mariadb-install", ["mariadb-install-db", *_options(supervisor), *options, "--force"])
    _serve(supervisor)
    query(supervisor, "".join(f"CREATE DATABASE {schema} CHARACTER SET utf8;" for schema in SCHEMAS))


def _serve(supervisor: Supervisor) -> None:
    supervisor.start("mariadb", ["mariadbd", *_options(supervisor)])
    supervisor.wait_until("mariadb", lambda: supervisor.succeeds([*_CLIENT, "SELECT 1"]))


def _shut_down(supervisor: Supervisor) -> None:
    server = supervisor.release("mariadb")
    server.terminate()
    supervisor.wait_until("mariadb", lambda: server.poll() is not None, goal="shut down")
    if server.returncode:
        raise supervisor.failure("mariadb", f"shut down with status {server.returncode}")
