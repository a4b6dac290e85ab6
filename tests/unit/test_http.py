"""When a request is sent again, and what may be shown of a URL or of a service's words."""

import pytest

from plugins.plugin_utils import _http
from plugins.plugin_utils._http import ApiError, Endpoint, NoReplyError, Reply, without_userinfo

OK, STALL, BROKEN = Reply(200, b"{}"), NoReplyError("timed out", timed_out=True), NoReplyError("bad record mac")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://user:p@ss@api.example.org/v3", "https://api.example.org/v3"),
        ("https://real.example.org?@shown.example.org", "https://real.example.org?@shown.example.org"),
    ],
)
def test_a_url_loses_its_password_but_never_its_host(url, shown):
    assert without_userinfo(url) == shown


def test_a_reply_that_echoes_the_credential_is_scrubbed():
    assert Endpoint("Keystone", ["hunter2"]).scrub("bad password\n'hunter2'.") == "bad password '********'"


@pytest.mark.parametrize(
    "requests",
    [
        pytest.param([[BROKEN, BROKEN, OK]], id="broken connections are tried again"),
        pytest.param([[BROKEN] * 5], id="five times at most"),
        pytest.param([[STALL]], id="a service that never answered gets one time-out"),
        pytest.param([[OK], [STALL, OK], [STALL, OK]], id="one that did gets a second try"),
        pytest.param([[OK], [STALL, BROKEN, STALL], [STALL], [STALL], []], id="until it has fallen silent"),
    ],
)
def test_each_request_makes_exactly_these_attempts(requests, monkeypatch):
    monkeypatch.setattr(_http, "pause", lambda *_: None)
    endpoint = Endpoint("Neutron")
    for attempts in requests:
        left = list(attempts)

        def send(left=left):
            if isinstance(result := left.pop(0), Exception):
                raise result
            return result

        if attempts[-1:] == [OK]:
            assert endpoint.request(send).after_lost_reply == (len(attempts) > 1)
        else:
            with pytest.raises(ApiError):
                endpoint.request(send)
        assert left == []


def test_a_failure_is_not_blamed_on_the_one_before_it():
    earlier = ApiError("api_unreachable", "Neutron", "It gave no answer.", "Run again.")
    earlier.__context__ = TimeoutError("timed out")
    reset = ConnectionResetError("reset by peer")
    reset.__context__ = earlier
    silence = NoReplyError.of(reset)
    assert (str(silence), silence.timed_out) == ("reset by peer", False)
