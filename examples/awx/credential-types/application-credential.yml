---
name: OpenStack application credential
description: One credential for every machine of a job, in place of each identityRef
inputs:
  fields:
    - id: auth_url
      label: Keystone URL
      type: string
    - id: credential_id
      label: Application credential ID
      type: string
    - id: credential_secret
      label: Application credential secret
      type: string
      secret: true
    - id: region
      label: Region
      type: string
    - id: cacert
      label: CA certificate, if the cloud has a private one
      type: string
      multiline: true
  required: [auth_url, credential_id, credential_secret, region]
injectors:
  # In a file, the secret stays out of the job's variables and environment.
  file:
    template.clouds: |
      clouds:
        awx:
          auth_type: v3applicationcredential
          region_name: {{ region | tojson }}
          auth:
            auth_url: {{ auth_url | tojson }}
            application_credential_id: {{ credential_id | tojson }}
            application_credential_secret: {{ credential_secret | tojson }}
    template.cacert: "{{ cacert | default('') }}"
  env:
    OS_CLIENT_CONFIG_FILE: "{{ tower.filename.clouds }}"
    REQUESTS_CA_BUNDLE: "{{ tower.filename.cacert if cacert | default('') else '' }}"
  extra_vars:
    capo_cloud: awx
