---
name: lab
data-dir: ${run}/etcd
listen-client-urls: http://127.0.0.1:${client_port}
advertise-client-urls: http://127.0.0.1:${client_port}
listen-peer-urls: http://127.0.0.1:${peer_port}
initial-advertise-peer-urls: http://127.0.0.1:${peer_port}
initial-cluster: lab=http://127.0.0.1:${peer_port}
logger: zap
log-level: warn
# The data does not outlive the lab.
unsafe-no-fsync: true
