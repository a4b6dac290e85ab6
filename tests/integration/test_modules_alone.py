"""os_port_aap and os_port_secgroups on named ports, with no Kubernetes at all."""

from tests.fleet.cloud import unique

VIP = "10.6.0.50"


def tasks(module, **by_name):
    """Each value is the module's options, with any task keywords under `keywords`."""
    return [
        {"name": name, "ignore_errors": True, **options.pop("keywords", {}), f"capo.networking.{module}": options}
        for name, options in by_name.items()
    ]


def test_pairs(lab, site, ansible, cloud_proxy):
    cloud = site.cloud()
    network = cloud.network()
    twin = unique("twin")
    theirs = [{"ip_address": each} for each in ("10.6.0.20/24", "10.6.0.249", "10.244.1.0/24")]
    port = cloud.port(network, name=unique("lb"), allowed_address_pairs=theirs)
    second, third = cloud.port(network, name=twin), cloud.port(network, name=twin)
    route = {"destination": "10.244.1.0/24", "nexthop": port["fixed_ips"][0]["ip_address"]}
    cloud.update("router", cloud.router(network)["id"], routes=[route])
    by_name = {"environment": {"OS_CLIENT_CONFIG_FILE": str(lab.clouds_yaml), "OS_CLOUD": "tenant"}}

    steps = tasks(
        "os_port_aap",
        check={"port": port["name"], "pairs": VIP, "keywords": {"check_mode": True, "diff": True}},
        add={"ports": [port["name"], second["id"]], "pairs": [VIP]},
        again={"port": port["id"], "pairs": f"{VIP}/32", "cloud": "", "keywords": by_name},
        absent={"port": port["id"], "pairs": ["10.6.0.20/24", "10.6.0.77"], "state": "absent"},
        blank={"port": port["id"], "pairs": "", "state": "exact"},
        typo={"port": port["id"], "pairs": ["10.6.0.500"], "state": "exact"},
        gateway={"port": port["id"], "pairs": ["10.6.0.1"], "state": "exact"},
        pod_range={"port": port["id"], "pairs": ["10.244.1.0/24"], "state": "absent"},
        exact={"port": port["id"], "pairs": [{"ip_address": VIP}], "state": "exact"},
        unfound={"ports": [twin, "no-such-port", third["id"]], "pairs": [VIP]},
        none={"ports": [], "pairs": [VIP]},
        both={"ports": [], "machines": []},
    )
    defaults = {
        "group/capo.networking.all": {"cloud": cloud_proxy.entry(cloud.entry()), "kubernetes": {"context": "x"}}
    }
    run = ansible.play({"hosts": "localhost", "module_defaults": defaults, "tasks": steps})

    results = {step["name"]: run.result(step["name"]) for step in steps}
    assert {name for name, result in results.items() if result["changed"]} == {
        "check",
        "add",
        "absent",
        "exact",
        "unfound",
    }
    assert f"+{VIP}\n" in run.stdout
    assert [each["added"] for each in results["add"]["ports"]] == [[VIP], [VIP]]
    assert results["absent"]["ports"][0]["removed"] == ["10.6.0.20/24"]
    assert results["exact"]["ports"][0]["removed"] == ["10.6.0.249"]
    assert {name: [f["code"] for f in result["findings"]] for name, result in results.items() if "msg" in result} == {
        "blank": ["invalid_option"],
        "typo": ["invalid_declaration"],
        "gateway": ["address_in_use"],
        "pod_range": ["controller_owned"],
        "unfound": ["port_ambiguous", "port_missing"],
        "both": ["invalid_option"],
    }
    assert second["id"] in results["unfound"]["msg"]
    live = [
        {pair["ip_address"] for pair in cloud.show("port", p["id"])["allowed_address_pairs"]} for p in (port, third)
    ]
    assert live == [{VIP, "10.244.1.0/24"}, {VIP}]
    assert len(cloud_proxy.writes()) == 5


def test_groups(site, ansible):
    cloud = site.cloud()
    port = cloud.port(cloud.network())
    (default,) = port["security_groups"]
    name = unique("web")
    web, stateless = cloud.group(name), cloud.group(unique("stateless"), stateful=False)
    steps = tasks(
        "os_port_secgroups",
        last={"security_groups": ["default"], "state": "absent"},
        add={"security_groups": name},
        again={"security_groups": [{"filter": {"name": name}}]},
        no_default={"security_groups": ["default", "never-was"], "state": "absent"},
        omitted={"state": "exact", "allow_empty": True},
        mixed={"security_groups": [stateless]},
        swap={"security_groups": [stateless], "state": "exact"},
        empty={"security_groups": [], "state": "exact", "allow_empty": True},
    )
    defaults = {"capo.networking.os_port_secgroups": {"auth": cloud.entry()["auth"], "port": port["id"]}}
    run = ansible.play({"hosts": "localhost", "module_defaults": defaults, "tasks": steps})

    results = {step["name"]: run.result(step["name"]) for step in steps}
    assert {name: set(result["ports"][0]["after"]) for name, result in results.items() if result["changed"]} == {
        "add": {default, web},
        "no_default": {web},
        "swap": {stateless},
        "empty": set(),
    }
    assert {name: result["findings"][0]["code"] for name, result in results.items() if "msg" in result} == {
        "last": "last_group",
        "omitted": "invalid_option",
        "mixed": "groups_mixed",
    }
    assert cloud.show("port", port["id"])["security_groups"] == []
