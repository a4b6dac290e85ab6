"""What may be shown of a URL or of a service's words."""

import pytest

from plugins.plugin_utils._http import Endpoint, without_userinfo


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
