"""Rules for proxies, login URLs and exec plugins that need no service."""

import json
import sys

import pytest

from plugins.plugin_utils._clients.kube import access
from plugins.plugin_utils._clients.kube.kubeconfig import document_of
from plugins.plugin_utils._clients.openstack import login
from plugins.plugin_utils._clients.openstack.credentials import TenantCredential
from plugins.plugin_utils._clients.proxy import is_exempt
from plugins.plugin_utils._model.findings import CapoError

# It gives a new token on each run, and fails on the third. Its log keeps what it was told.
PLUGIN = """
import json, os, pathlib, sys
log = pathlib.Path(sys.argv[1])
with log.open("a") as file:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=file)
runs = len(log.read_text().splitlines())
if runs == 3:
    sys.exit("the session has expired")
status = {"token": f"token-{runs}", "expirationTimestamp": "2100-01-01T00:00:00Z"}
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))
"""
EXPIRY = 4102444800


@pytest.mark.parametrize(
    ("url", "no_proxy", "exempt"),
    [
        ("https://api.corp.example:6443", "*.corp.example", True),
        ("https://api.corp.example:6443", "other.example, .CORP.example", True),
        ("https://api.corp.example:6443", "corp.example:6443", True),
        ("https://api.corp.example", "corp.example:443", True),
        ("https://api.corp.example:6443", "corp.example:443", False),
        ("https://api.acorp.example", "corp.example", False),
        ("https://10.6.0.5:6443", "10.0.0.0/8", True),
        ("https://10.6.0.5:6443", "10.6.0.50,192.168.0.0/16", False),
        ("https://[fd00::5]:6443", "[fd00::5]:6443", True),
        ("https://api.corp.example", "*", True),
        ("https://api.corp.example", "", False),
    ],
)
def test_no_proxy(url, no_proxy, exempt):
    assert is_exempt(url, no_proxy) == exempt


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("", "/v3"),
        ("/identity/", "/identity/v3"),
        ("/v2.0", "/v3"),
        ("/identity/v3/auth/tokens", "/identity/v3"),
        ("/api/v1/keystone/v3/", "/api/v1/keystone/v3"),
    ],
)
def test_the_login_url_is_capos(given, used):
    credential = TenantCredential((("auth_url", f"https://cloud.example{given}"), ("token", "a-token")))
    assert login.prepare(credential).plugin.auth_url == f"https://cloud.example{used}"


def test_an_exec_plugin_gets_its_settings_and_runs_again_when_its_token_is_about_to_expire(tmp_path, monkeypatch):
    now, log = [EXPIRY - 3600], tmp_path / "log"
    for clock in ("time", "monotonic"):
        monkeypatch.setattr(access, clock, lambda: now[0])
    plugin = {"command": sys.executable, "args": ["-c", PLUGIN, str(log)], "provideClusterInfo": True}
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"port": 8000}}
    config = document_of(
        {"server": "https://127.0.0.1:1", "extensions": [extension]},
        {"exec": plugin | {"apiVersion": "client.authentication.k8s.io/v1"}},
    )
    (tmp_path / "config").write_text(json.dumps(config))
    authorization = access.access_of({"kubeconfig": str(tmp_path / "config")}, "the cluster").authorization
    assert json.loads(log.read_text())["spec"]["cluster"]["config"] == {"port": 8000}

    def header_at(seconds_left):
        now[0] = EXPIRY - seconds_left
        return authorization()

    assert [header_at(left) for left in (600, 50, 45)] == ["Bearer token-1", "Bearer token-2", "Bearer token-2"]
    with pytest.raises(CapoError, match="the session has expired"):
        header_at(30)
