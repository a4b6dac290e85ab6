"""Asks a starting service whether it is ready."""

from pathlib import Path

import requests


def answers(url: str, token: str | None = None, ca_file: Path | None = None) -> bool:
    with requests.Session() as session:
        session.trust_env = False  # The user's proxy and CA bundle are not for loopback.
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            return session.get(url, headers=headers, verify=str(ca_file) if ca_file else True, timeout=2).ok
        except requests.RequestException:
            return False
