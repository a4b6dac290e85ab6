"""What passes through a proxy."""

from __future__ import annotations

import json
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Request:
    """A client's request. A handler may edit it before forwarding."""

    service: str
    method: str
    path: str
    query: dict[str, list[str]]
    # Credentials travel here, so a failed assertion does not print them.
    headers: MutableMapping[str, str] = field(repr=False)
    json: Any = None
    body: bytes = field(default=b"", repr=False)
    # What the client was told: None until then, and for good if its connection was broken.
    status: int | None = None

    @property
    def is_login(self) -> bool:
        return self.service == "identity" and self.method == "POST" and self.path.endswith("/auth/tokens")


@dataclass
class Reply:
    """`body` is sent only where `json` is None."""

    status: int
    json: Any = None
    headers: MutableMapping[str, str] = field(default_factory=dict)
    body: bytes = field(default=b"", repr=False)


# A handler returns one of these to break the client's connection.
RESET = Reply(0)
CUT_SHORT = Reply(0)  # A reply begins, and the connection is closed in its middle.
GARBLED = Reply(0)  # Bytes arrive that are neither TLS nor HTTP.

Forward = Callable[[], Reply]
Handler = Callable[[Request, Forward], Reply | None]


def decode(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return None


def encode(message: Request | Reply) -> bytes:
    return message.body if message.json is None else json.dumps(message.json).encode()
