---
# The home of the ServiceAccounts and the CronJob, in the management cluster and in workload clusters.
apiVersion: v1
kind: Namespace
metadata:
  name: capo-networking
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
