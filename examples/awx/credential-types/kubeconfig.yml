---
name: CAPO management cluster
description: A kubeconfig with its CA and its token or client certificate inline
inputs:
  fields:
    - id: kubeconfig
      label: Kubeconfig
      type: string
      multiline: true
      secret: true
  required: [kubeconfig]
injectors:
  file:
    template: "{{ kubeconfig }}"
  env:
    K8S_AUTH_KUBECONFIG: "{{ tower.filename }}"
