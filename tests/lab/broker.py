"""RabbitMQ, over which Nova's services talk."""

import secrets

from .layout import LOOPBACK, Layout, render
from .progress import step
from .supervisor import Supervisor, accepts


def url(layout: Layout) -> str:
    return f"rabbit://guest:guest@{LOOPBACK}:{layout.reserve_port('rabbitmq')}/"


def start(supervisor: Supervisor) -> None:
    layout = supervisor.layout
    port, mapper_port = layout.reserve_port("rabbitmq"), layout.reserve_port("epmd")
    (layout.etc / "rabbitmq-plugins").write_text("[].\n")
    # Erlang's own cookie is guessable, and whoever knows it can run code as this user.
    cookie = layout.run / ".erlang.cookie"
    cookie.touch(mode=0o600)
    cookie.write_text(secrets.token_hex(20))
    env = {
        "ERL_EPMD_ADDRESS": LOOPBACK,
        "ERL_EPMD_PORT": str(mapper_port),
        # Left to itself, Erlang starts a port mapper that detaches and stays for ever.
        "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
        # Schedulers that spin while idle would take CPU from the tests.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none",
        "RABBITMQ_NODENAME": "lab@localhost",
        "RABBITMQ_DIST_PORT": str(layout.reserve_port("rabbitmq-distribution")),
        "RABBITMQ_CONFIG_FILE": str(render("rabbitmq.conf", layout.etc / "rabbitmq.conf", port=port)),
        "RABBITMQ_CONF_ENV_FILE": str(layout.etc / "rabbitmq-env.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(layout.etc / "rabbitmq-advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(layout.etc / "rabbitmq-plugins"),
        "RABBITMQ_MNESIA_BASE": str(layout.run / "rabbitmq"),
        "RABBITMQ_LOG_BASE": str(layout.logs),
        "RABBITMQ_LOGS": "-",
    }
    with step("starting RabbitMQ"):
        supervisor.start("epmd", ["epmd"], env)
        supervisor.wait_until("epmd", lambda: accepts(mapper_port))
        supervisor.start("rabbitmq", [layout.debian / "usr/lib/rabbitmq/bin/rabbitmq-server"], env)
        supervisor.wait_until("rabbitmq", lambda: accepts(port))
