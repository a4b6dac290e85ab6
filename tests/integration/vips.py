"""What the tests of VIPs share."""

import json

VIPS = "capo.networking/vips"
VIPS_ONLY = ("--tags", "vips")
POOL = "10.6.0.32/27"


def extra(*entries):
    return {VIPS: json.dumps({"extra": entries})}


def reservations(cluster):
    mark = f"capo.networking/vip v1 {cluster.namespace}/{cluster.name}"
    return {port["fixed_ips"][0]["ip_address"]: port for port in cluster.cloud.find("port", description=mark)}


def metallb_cluster(site, workload, replicas=2, config="metallb"):
    cluster = site.cluster(annotations={VIPS: config})
    workload.serve(cluster)
    workload.pool("public", [POOL])
    workload.advertise("all")
    return cluster, cluster.deployment(replicas=replicas).machines
