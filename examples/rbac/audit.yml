---
# Management cluster: enough for the inventory and the playbook audit. It grants no write and no Secret.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capo-audit
  namespace: capo-networking
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capo-networking-audit
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machines]
    verbs: [get, list]
  # Only for machines whose MachineSet has no deployment.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinesets]
    verbs: [get, list]
  # The usual control plane providers. A kind that is not installed does no harm; add yours if it is missing.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources:
      - ck8scontrolplanes
      - k0scontrolplanes
      - k0smotroncontrolplanes
      - kamajicontrolplanes
      - kthreescontrolplanes
      - kubeadmcontrolplanes
      - microk8scontrolplanes
      - rke2controlplanes
      - taloscontrolplanes
    verbs: [get, list]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackclusters, openstackmachines, openstackmachinetemplates, openstackservers]
    verbs: [get, list]
  # Only for machines with a floatingIPPoolRef, and VIPs with a floating IP.
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims, ipaddresses]
    verbs: [get, list]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackfloatingippools]
    verbs: [get]
  # Only for an identityRef of type ClusterIdentity, whose namespaceSelector is enforced.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackclusteridentities]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capo-networking-audit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capo-networking-audit
subjects:
  - kind: ServiceAccount
    name: capo-audit
    namespace: capo-networking
