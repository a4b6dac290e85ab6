"""The way to a cloud: the operator's own clouds.yaml, and proxies."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.harness import Ansible
from tests.integration.names import PORT
from tests.proxy import CloudProxy, ForwardProxy, Reply

BROKEN_YAML = "clouds:\n  mine:\n    auth:\n      password: hunter2\n     username: me\n"


def with_versioned_neutron(_request, forward):
    reply = forward()
    for service in reply.json["token"]["catalog"]:
        for endpoint in service["endpoints"] if service["type"] == "network" else ():
            endpoint["url"] = f"{endpoint['url'].rstrip('/')}/v2.0/"
    return reply


@pytest.fixture(scope="module")
def played(lab, site, collections, tmp_path_factory):
    """One run, in which each task adds an address of its own to one port."""
    ansible = Ansible(tmp_path_factory.mktemp("access"), collections)
    cloud = site.cloud()
    port = cloud.port(cloud.network())
    good = {"clouds": {"mine": cloud.entry()}}
    ansible.write("home/.config/openstack/clouds.yaml", good)
    ansible.env["ANSIBLE_LOG_PATH"] = str(ansible.folder / "ansible.log")

    def file(name, content, variable="OS_CLIENT_CONFIG_FILE"):
        return {"cloud": "mine"}, {variable: str(ansible.write(name, content))}

    with ExitStack() as stack:
        secure, cached, overriding = (stack.enter_context(CloudProxy(lab, tls=tls)) for tls in (True, False, False))
        open_proxy, refusing = (stack.enter_context(ForwardProxy(refusing=each)) for each in (False, True))
        plain = {"cloud": cloud.entry()}
        tls = {"cloud": secure.entry(cloud.entry()), "ca_cert": str(ansible.write("ca.pem", secure.ca_pem))}
        cached.on("PUT", PORT, lambda *_: cloud.update("port", port["id"], description="A rival's write") and None)
        caching = {"cache": {"class": "dogpile.cache.memory", "expiration": {"network.ports": 600}}}
        overridden = cloud.entry() | {"network_endpoint_override": overriding.endpoints["network"]}
        firewall = stack.enter_context(CloudProxy(lab))
        firewall.on("*", "", Reply(403, body=b"<h1>Blocked</h1>"), times=None)
        tls_proxy = stack.enter_context(ForwardProxy(tls=True))
        both_cas = str(ansible.write("both.pem", secure.ca_pem + tls_proxy.ca_pem))
        redirecting, elsewhere, versioned = (stack.enter_context(CloudProxy(lab)) for _ in range(3))
        location = {"Location": f"{elsewhere.endpoints['network']}/v2.0/ports/{port['id']}"}
        redirecting.on("PUT", PORT, Reply(307, headers=location), times=None)
        versioned.on("POST", "/auth/tokens", with_versioned_neutron, times=None)
        fixed = {"endpoint": lab.endpoints["network"], "token": cloud.connection.authorize()}
        cases = {
            "proxy with TLS": (tls | {"ca_cert": both_cas}, {"https_proxy": f"https://{tls_proxy.address}"}),
            "unverified": ({"cloud": tls["cloud"], "validate_certs": False}, {}),
            "catalog with /v2.0/": ({"cloud": versioned.entry(cloud.entry())}, {}),
            "no catalog": ({"cloud": {"auth_type": "admin_token", "auth": fixed}}, {}),
            "redirect": ({"cloud": redirecting.entry(cloud.entry())}, {}),
            "proxy without a scheme": (tls, {"https_proxy": f"me:hunter2@{refusing.address}"}),
            "malformed proxy": (tls, {"https_proxy": f"http://me:hunter2#@{refusing.address}"}),
            "http proxy": (plain, {"http_proxy": f"http://{open_proxy.address}"}),
            "https proxy": (tls, {"https_proxy": f"http://{open_proxy.address}"}),
            "socks proxy": (tls, {"https_proxy": f"socks5://{open_proxy.address}"}),
            "cache": file("caching.yaml", caching | {"clouds": {"mine": cached.entry(cloud.entry())}}),
            "override": ({"cloud": overridden}, {}),
            "refused http": (plain, {"http_proxy": f"http://me:hunter2@{refusing.address}"}),
            "refused https": (tls, {"https_proxy": f"http://me:hunter2@{refusing.address}"}),
            "firewall": ({"cloud": firewall.entry(cloud.entry())}, {}),
            "broken clouds.yaml": file("broken.yaml", BROKEN_YAML),
            "broken secure.yaml": file("secret.yaml", BROKEN_YAML, "OS_CLIENT_SECURE_FILE"),
            "broken clouds.json": file("broken.json", '{"clouds":\n {"mine": hunter2}}'),
            "missing CA": (tls | {"ca_cert": "/nonexistent/ca.pem"}, {}),
        }
        addresses = {name: f"10.6.0.{50 + number}" for number, name in enumerate(cases)}
        tasks = [
            {
                "name": name,
                "capo.networking.os_port_aap": {"port": port["id"], "pairs": addresses[name], **options},
                "environment": f"{{{{ environments[{name!r}] }}}}",
                "ignore_errors": True,
            }
            for name, (options, _environment) in cases.items()
        ]
        # Beside an error Ansible quotes the playbook, so the proxy's password must not stand there.
        environments = {name: environment for name, (_options, environment) in cases.items()}
        run = ansible.play({"hosts": "localhost", "tasks": tasks}, environments=environments)
    live = {pair["ip_address"] for pair in cloud.show("port", port["id"])["allowed_address_pairs"]}
    return SimpleNamespace(
        run=run,
        written={name for name, address in addresses.items() if address in live},
        log=(ansible.folder / "ansible.log").read_text(),
        open_proxy=open_proxy,
        refusing=refusing,
        cached=cached,
        overriding=overriding,
        redirecting=redirecting,
        elsewhere=elsewhere,
    )


def test_exactly_the_working_ways_write(played):
    assert played.written == {
        *("http proxy", "https proxy", "socks proxy", "proxy with TLS"),
        *("cache", "override", "unverified", "catalog with /v2.0/", "no catalog"),
    }
    assert "InsecureRequestWarning" not in played.run.text
    assert len({port for _host, port in played.open_proxy.asked}) == 4, "Keystone and Neutron, with TLS and without"
    assert len(played.overriding.writes()) == 1


def test_a_redirect_carries_neither_the_write_nor_the_token_elsewhere(played):
    assert (len(played.redirecting.writes()), played.elsewhere.requests) == (1, [])


def test_a_cache_in_clouds_yaml_does_not_hide_a_rivals_write(played):
    assert [put.status for put in played.cached.writes()] == [412, 200]


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("refused http", "proxy_refused", "The proxy http://{proxy} refused the request (403): Access denied"),
        ("refused https", "proxy_refused", "The proxy http://{proxy} refused the request (403)"),
        ("proxy without a scheme", "proxy_refused", "The proxy http://{proxy} refused the request (403)"),
        ("malformed proxy", "invalid_option", "It is not an http, https or socks5 URL"),
        ("redirect", "api_error", "Neutron did not change its allowed_address_pairs: 307"),
        ("firewall", "proxy_refused", "A proxy or firewall in front of it refused the request (403): Blocked"),
        ("broken clouds.yaml", "cloud_invalid", "/broken.yaml is not valid YAML (line 5"),
        ("broken secure.yaml", "cloud_invalid", "/secret.yaml is not valid YAML (line 5"),
        ("broken clouds.json", "cloud_invalid", "/broken.json is not valid JSON (Expecting value: line 2"),
        ("missing CA", "cloud_invalid", "Its cacert, cert or key cannot be loaded"),
    ],
)
def test_the_cause_is_named(played, name, code, words):
    (finding,) = played.run.result(name)["findings"]
    assert finding["code"] == code
    assert words.format(proxy=played.refusing.address) in finding["message"]


def test_no_password_is_shown_or_logged(played):
    assert "proxy_refused" in played.log
    assert "hunter2" not in played.run.text + played.log
