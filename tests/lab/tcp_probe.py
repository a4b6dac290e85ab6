"""Script, run inside a host's namespace: tcp_probe.py listen PORT, or tcp_probe.py connect ADDRESS PORT."""

import socket
import sys

NO_CONNECTION = 3


def listen(port: int) -> None:
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    with socket.create_server(("", port), family=family, dualstack_ipv6=both) as server:
        print("listening", flush=True)
        while True:
            server.accept()[0].close()


def connect(address: str, port: int) -> None:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        sys.exit(NO_CONNECTION)


if __name__ == "__main__":
    if sys.argv[1] == "listen":
        listen(int(sys.argv[2]))
    else:
        connect(sys.argv[2], int(sys.argv[3]))
