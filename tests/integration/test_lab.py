"""What the other tests, and a contributor's machine, rely on in a running lab. Nothing here changes it."""

import ipaddress
import struct
from contextlib import suppress
from pathlib import Path

import pytest
import requests
import yaml

from tests.lab import Lab, LabError

# A socket table in /proc/net, and the state in which its sockets take traffic from anyone.
OPEN_STATES = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}


def socket_inodes(lab):
    inodes = set()
    for pid in (pid for pids in lab.processes().values() for pid in pids):
        with suppress(FileNotFoundError, ProcessLookupError):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    inodes.add(str(descriptor.readlink()).removeprefix("socket:[").removesuffix("]"))
    return inodes


def listeners(lab):
    """The address and port of each socket that the lab's processes hold open on this machine's own network."""
    inodes = socket_inodes(lab)
    for table, state in OPEN_STATES.items():
        path = Path("/proc/net", table)
        for row in map(str.split, path.read_text().splitlines()[1:] if path.exists() else []):
            if row[3] == state and row[9] in inodes:
                address, port = row[1].split(":")
                words = [int(address[start : start + 8], 16) for start in range(0, len(address), 8)]
                yield ipaddress.ip_address(struct.pack(f"={len(words)}I", *words)), int(port, 16)


def get(server, path, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(server.url + path, verify=str(server.ca_file), timeout=30, **options)


def bearer(server):
    return {"Authorization": f"Bearer {server.token}"}


def test_every_listening_socket_is_on_loopback(lab):
    found = set(listeners(lab))
    expected = {lab.layout.port(name) for name in ("etcd", "epmd", "rabbitmq", "neutron", "kube-workload")}
    assert expected <= {port for _, port in found}
    assert [(address, port) for address, port in found if not address.is_loopback] == []


def test_the_switch_is_off_this_machines_network(lab):
    if not lab.carries_packets:
        pytest.skip("this lab's switch has a dummy datapath")
    switch = lab.processes()["ovs-vswitchd"][0]
    assert Path(f"/proc/{switch}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()


def test_up_leaves_a_running_lab_alone(lab):
    before = lab.processes()["keystone"]
    assert Lab(lab.root).up().processes()["keystone"] == before


def test_api_servers_are_separate_clusters(lab):
    management, workload = lab.api_server("capo-0.15"), lab.api_server("workload")
    path = "/api/v1/namespaces/kube-system"
    uids = {get(server, path, headers=bearer(server)).json()["metadata"]["uid"] for server in (management, workload)}
    assert len(uids) == 2
    assert get(workload, path, headers=bearer(management)).status_code == 401


def test_rbac_refuses_a_user_without_a_role(lab):
    server = lab.api_server("workload")
    assert get(server, "/api/v1/secrets", headers={**bearer(server), "Impersonate-User": "nobody"}).status_code == 403


def test_the_client_certificate_is_an_administrators(lab, tmp_path):
    server = lab.api_server("workload")
    bundle = tmp_path / "admin.pem"
    bundle.write_text("".join(server.client_certificate()))
    assert get(server, "/api/v1/secrets", cert=str(bundle)).status_code == 200


def test_the_catalog_has_the_labs_endpoints(lab):
    session = lab.connect("tenant").session
    for interface in ("public", "internal"):
        for kind, url in lab.endpoints.items():
            assert session.get_endpoint(service_type=kind, interface=interface, region_name=lab.region).startswith(url)


@pytest.mark.parametrize("cloud", ["tenant", "other"])
def test_members_have_no_admin_role_and_no_quota(lab, cloud, monkeypatch):
    monkeypatch.setenv("OS_PROJECT_NAME", "admin")
    connection = lab.connect(cloud)
    access = connection.session.auth.get_access(connection.session)
    assert (access.project_name, sorted(access.role_names)) == (cloud, ["member", "reader"])
    quota = connection.network.get(f"/quotas/{access.project_id}").json()["quota"]
    # That one limits the static routes of a single router, not what a project may create.
    assert {name for name, limit in quota.items() if limit != -1} <= {"router_route"}
    assert yaml.safe_load(lab.clouds_yaml.read_text())["clouds"][cloud]["auth"]["auth_url"] == lab.auth_url


def test_a_folder_with_other_files_is_refused_and_left_alone(tmp_path):
    (tmp_path / "run").mkdir()
    with pytest.raises(LabError, match="not a lab's"):
        Lab(tmp_path).up()
    Lab(tmp_path).down()
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
