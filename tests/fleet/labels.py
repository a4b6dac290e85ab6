"""Cluster API's labels and annotations."""

CLUSTER_NAME = "cluster.x-k8s.io/cluster-name"
CONTROL_PLANE = "cluster.x-k8s.io/control-plane"
CONTROL_PLANE_NAME = "cluster.x-k8s.io/control-plane-name"
DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name"
MOVE = "clusterctl.cluster.x-k8s.io/move"
SET_NAME = "cluster.x-k8s.io/set-name"
TOPOLOGY_DEPLOYMENT = "topology.cluster.x-k8s.io/deployment-name"
TOPOLOGY_OWNED = "topology.cluster.x-k8s.io/owned"

CLONED_FROM_KIND = "cluster.x-k8s.io/cloned-from-groupkind"
CLONED_FROM_NAME = "cluster.x-k8s.io/cloned-from-name"
MANAGED_BY = "cluster.x-k8s.io/managed-by"
