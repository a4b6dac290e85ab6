---
# Management cluster: the Secrets of one namespace, by name. Put in your names, and apply it with --namespace
# wherever a cluster or the Secret of an OpenStackClusterIdentity lives.
#
# Whoever reads these Secrets can write to that OpenStack project and administers that workload cluster. For an
# audit that cannot write, drop capo-audit below and give it capo_cloud and capo_workload_kubeconfig.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capo-networking-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - oak-cloud  # What the identityRef names. Not needed with capo_cloud.
      - oak-kubeconfig  # <cluster>-kubeconfig. Not needed with capo_workload_kubeconfig.
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capo-networking-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capo-networking-secrets
subjects:
  - kind: ServiceAccount
    name: capo-audit
    namespace: capo-networking
  - kind: ServiceAccount
    name: capo-reconcile
    namespace: capo-networking
