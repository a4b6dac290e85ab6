---
apiVersion: v1
kind: Config
current-context: "${name}"
contexts:
  - name: "${name}"
    context:
      cluster: "${name}"
      user: "${name}-admin"
clusters:
  - name: "${name}"
    cluster:
      server: ${url}
      certificate-authority-data: ${ca_data}
users:
  - name: "${name}-admin"
    user:
      token: "${token}"
