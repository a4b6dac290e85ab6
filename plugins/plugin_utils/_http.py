"""The retry rules that the Kubernetes and OpenStack clients share."""

from __future__ import annotations

import json
import random
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ._data import Json
from ._findings import CapoError

ATTEMPTS = 5
LONGEST_PAUSE = 30.0
_FIRST_PAUSE = 0.25
_BUSY = frozenset({429, 502, 503, 504})
# A gateway answers these without knowing what became of the request.
_MAY_HAVE_ARRIVED = frozenset({502, 504})
_SILENCES_BEFORE_GIVING_UP = 3


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after: str | None = None
    #: An earlier attempt got no clear answer, so the service may have carried it out.
    after_lost_reply: bool = False

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Json | None:
        try:
            decoded = json.loads(self.body)
        except ValueError:
            return None
        return decoded if isinstance(decoded, dict) else None


class NoReplyError(Exception):
    """Raised by a transport when no whole reply came: a lost connection, broken TLS, a time-out."""

    def __init__(self, cause: str, *, timed_out: bool = False) -> None:
        super().__init__(cause)
        self.timed_out = timed_out

    @classmethod
    def of(cls, failure: BaseException) -> NoReplyError:
        # The libraries' own classes mislead: urllib3 counts a refused connection among its time-outs.
        return cls(root_cause(failure), timed_out=isinstance(_innermost(failure), TimeoutError))


class ApiError(CapoError):
    """A request that failed for good. `uncertain` is set when it may have taken effect all the same."""

    status: int | None = None
    uncertain: bool = False

    def after(self, reply: Reply) -> ApiError:
        self.status = reply.status
        self.uncertain = reply.after_lost_reply or reply.status >= 500
        return self


class ConflictError(Exception):
    """The object changed, or went, since it was read: read again and plan again."""


class Endpoint:
    """One service: bounded retries, and no more waiting once it has stopped answering."""

    def __init__(self, name: str, secrets: Iterable[str] = (), attempts: int = ATTEMPTS) -> None:
        self.name = name
        self._secrets = sorted({secret for secret in secrets if secret}, key=len, reverse=True)
        self._attempts = attempts
        self._silences: list[str] = []
        self._has_answered = False

    def request(self, send: Callable[[], Reply]) -> Reply:
        """Writes are repeated like reads, which is safe because each one carries a precondition."""
        if len(self._silences) >= _SILENCES_BEFORE_GIVING_UP:
            raise self._unreachable(self._silences[-1], uncertain=False)
        lost = stalled = False
        attempt = 0
        while True:
            attempt += 1
            try:
                reply = send()
            except NoReplyError as silence:
                # A time-out is dear. It is worth a second try only where it may be a single stall.
                hopeless = silence.timed_out and (stalled or bool(self._silences) or not self._has_answered)
                if hopeless or attempt == self._attempts:
                    self._silences = [*self._silences, str(silence)]
                    raise self._unreachable(str(silence), uncertain=True) from None
                lost, stalled = True, stalled or silence.timed_out
                pause(attempt)
                continue
            self._silences, self._has_answered = [], True
            if reply.status not in _BUSY or attempt == self._attempts:
                return replace(reply, after_lost_reply=lost)
            lost = lost or reply.status in _MAY_HAVE_ARRIVED
            pause(attempt, reply.retry_after)

    def scrub(self, text: object) -> str:
        """Make a library's or a service's words fit for a message: short, and free of credentials."""
        cleaned = without_userinfo(str(text))
        for secret in self._secrets:
            cleaned = cleaned.replace(secret, "********")
        return " ".join(cleaned.split())[:400].rstrip(".")

    def _unreachable(self, cause: str, *, uncertain: bool) -> ApiError:
        failure = ApiError(
            "api_unreachable",
            self.name,
            f"It gave no answer: {self.scrub(cause)}.",
            "Check its address, its CA certificate and the route to it, then run again.",
        )
        failure.uncertain = uncertain
        return failure


def pause(attempt: int, retry_after: str | None = None) -> None:
    """Wait longer after each attempt, with jitter so that rival writers drift apart."""
    asked = int(retry_after) if retry_after and retry_after.isdecimal() else 0
    backoff = _FIRST_PAUSE * min(2 ** (attempt - 1), 8) * random.uniform(0.5, 1.5)
    time.sleep(min(max(asked, backoff), LONGEST_PAUSE))


def without_userinfo(text: str) -> str:
    return re.sub(r"(?<=://)[^/?#\\\s]*@", "", text)


def root_cause(failure: BaseException) -> str:
    """The innermost exception's words; the layers around it only repeat the address."""
    failure = _innermost(failure)
    return str(failure) or type(failure).__name__


def _innermost(failure: BaseException) -> BaseException:
    for _depth in range(10):
        inner = failure.__cause__ or failure.__context__
        # One of our own is the earlier failure during whose handling this request was sent.
        if inner is None or isinstance(inner, (CapoError, ConflictError)):
            break
        failure = inner
    return failure
