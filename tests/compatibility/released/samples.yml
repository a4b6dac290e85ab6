# Made by `make released COMMIT=5478a67`. Do not edit.
machines:
  ash:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<ash-port-0>":{"wanted":{"vip:extra:nightly":["10.6.0.7"],"vip:metallb:nightly":["10.6.0.32/30"]},"withdrawn":{"vip:extra:nightly":["10.6.0.8"]}}},"version":1}'}
    ports:
    - groups: [<default-group>, <foreign-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.32/30, 10.6.0.7, 10.6.0.8]
  bastion:
    annotations:
      OpenStackServer: {capo.networking/applied-address-pairs: '{"ports":{"<bastion-port-0>":{"wanted":{"annotation:OpenStackCluster/oak-infra":["10.6.0.58"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<bastion-port-0>":{"wanted":{"annotation:OpenStackCluster/oak-infra":["<admin-group>"]}}},"version":1}'}
    ports:
    - groups: [<admin-group>, <bastion-group>, <foreign-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.58]
  dropped:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<dropped-port-0>":{"wanted":{"annotation:Cluster/oak":["10.6.0.50"],"spec":[]}}},"version":1}'}
    ports:
    - groups: [<foreign-group>, <worker-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.40, 10.6.0.50]
  elm:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<elm-port-0>":{"wanted":{"vip:extra":["10.6.0.6","fd00:6::6"],"vip:kube-vip":["10.6.0.21"],"vip:metallb":["10.6.0.33"]}}},"version":1}'}
    ports:
    - groups: [<default-group>, <foreign-group>]
      pairs: [10.6.0.21, '10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.33, 10.6.0.6, 'fd00:6::6']
  elm-head:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<elm-head-port-0>":{"wanted":{"vip:control-plane-endpoint":["10.6.0.5"],"vip:kube-vip":["10.6.0.21"],"vip:metallb":["10.6.0.33"]}}},"version":1}'}
    ports:
    - groups: [<default-group>, <foreign-group>]
      pairs: [10.6.0.21, '10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.33, 10.6.0.5]
  fir:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<fir-port-0>":{"withdrawn":{"vip:extra":[]}}},"version":1}'}
    ports:
    - groups: [<default-group>, <foreign-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249]
  head:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<head-port-0>":{"wanted":{"annotation:Cluster/oak":["10.6.0.50"],"annotation:KubeadmControlPlane/oak-control-plane":["10.6.0.50","10.6.0.51"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<head-port-0>":{"wanted":{"annotation:KubeadmControlPlane/oak-control-plane":["<admin-group>"]}}},"version":1}'}
    ports:
    - groups: [<admin-group>, <control_plane-group>, <foreign-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.50, 10.6.0.51]
  lingering:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<lingering-port-0>":{"wanted":{"annotation:Cluster/oak":["10.6.0.50"],"variable:nightly":["10.6.0.62"]},"withdrawn":{"annotation:Machine/lingering":["10.6.0.57"],"variable:nightly":["10.6.0.63@00:00:5e:00:01:33"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<lingering-port-0>":{"withdrawn":{"variable:nightly":["<former-group>"]}}},"version":1}'}
    ports:
    - groups: [<foreign-group>, <former-group>, <worker-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.50, 10.6.0.57, 10.6.0.62, '10.6.0.63@00:00:5e:00:01:33']
  solo:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<solo-port-0>":{"wanted":{"annotation:Cluster/oak":["10.6.0.50"],"annotation:Machine/solo":["10.6.0.80/28","fd00:6::54"],"annotation:Machine/solo:canary":["10.6.0.55"],"annotation:OpenStackMachine/solo":["fd00:6::10/124","fd00:6::56@00:00:5e:00:01:33"],"variable:default":["10.6.0.61"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<solo-port-0>":{"wanted":{"annotation:Machine/solo:canary":["<web-group>"],"variable:default":["<admin-group>"]}}},"version":1}'}
    ports:
    - groups: [<admin-group>, <foreign-group>, <web-group>, <worker-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.50, 10.6.0.55, 10.6.0.61, 10.6.0.80/28, 'fd00:6::10/124',
        'fd00:6::54', 'fd00:6::56@00:00:5e:00:01:33']
  stalled:
    annotations:
      OpenStackServer: {capo.networking/woken-for: <claimed-floating-ip> (claim <claim>)}
    ports: []
  worker:
    annotations:
      OpenStackMachine: {capo.networking/applied-address-pairs: '{"ports":{"<worker-port-0>":{"wanted":{"annotation:Cluster/oak":["10.6.0.50"],"annotation:MachineDeployment/workers":["10.6.0.52@00:00:5e:00:01:33"],"annotation:OpenStackMachineTemplate/workers-v1":["10.6.0.53"],"machine-spec":["10.6.0.43"],"spec":["10.6.0.42"]}},"<worker-port-1>":{"wanted":{"annotation:MachineDeployment/workers":["10.7.0.9"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<worker-port-0>":{"wanted":{"annotation:MachineDeployment/workers":["<web-group>"],"spec":["<tagged-group>","<tagged-later-group>","<worker-group>"]}},"<worker-port-1>":{"wanted":{"annotation:MachineDeployment/workers":["<web-group>"],"spec":["<tagged-group>","<tagged-later-group>","<worker-group>"]}}},"version":1}'}
    ports:
    - groups: [<foreign-group>, <tagged-group>, <tagged-later-group>, <web-group>, <worker-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.42, 10.6.0.43, 10.6.0.50, '10.6.0.52@00:00:5e:00:01:33',
        10.6.0.53]
    - groups: [<tagged-group>, <tagged-later-group>, <web-group>, <worker-group>]
      pairs: [10.7.0.9]
  yew-bastion:
    annotations:
      OpenStackCluster: {capo.networking/applied-address-pairs: '{"ports":{"<yew-bastion-port-0>":{"wanted":{"annotation:OpenStackCluster/yew-infra":["10.6.0.59"]}}},"version":1}',
        capo.networking/applied-security-groups: '{"ports":{"<yew-bastion-port-0>":{"wanted":{"annotation:OpenStackCluster/yew-infra":["<admin-group>"]}}},"version":1}'}
    ports:
    - groups: [<admin-group>, <default-group>, <foreign-group>]
      pairs: ['10.6.0.248@00:00:5e:00:01:01', 10.6.0.249, 10.6.0.59]
reservations:
  ash-infra-vip-10.6.0.7:
    addresses: [10.6.0.7]
    description: capo.networking/vip v1 <namespace>/ash
    device_owner: ''
    floating_ip: null
    network: ash
    security_groups: []
    tags: []
  ash-infra-vip-10.6.0.8:
    addresses: [10.6.0.8]
    description: capo.networking/vip v1 <namespace>/ash
    device_owner: ''
    floating_ip: null
    network: ash
    security_groups: []
    tags: []
  elm-infra-vip-10.6.0.21:
    addresses: [10.6.0.21]
    description: capo.networking/vip v1 <namespace>/elm
    device_owner: ''
    floating_ip: null
    network: elm
    security_groups: []
    tags: []
  elm-infra-vip-10.6.0.33:
    addresses: [10.6.0.33]
    description: capo.networking/vip v1 <namespace>/elm
    device_owner: ''
    floating_ip: null
    network: elm
    security_groups: []
    tags: []
  elm-infra-vip-10.6.0.5:
    addresses: [10.6.0.5]
    description: capo.networking/vip v1 <namespace>/elm
    device_owner: ''
    floating_ip: null
    network: elm
    security_groups: []
    tags: []
  elm-infra-vip-10.6.0.6:
    addresses: [10.6.0.6]
    description: capo.networking/vip v1 <namespace>/elm
    device_owner: ''
    floating_ip: <ours-floating-ip>
    network: elm
    security_groups: []
    tags: [capo-vip-floating-ip=<ours-floating-ip>]
  elm-infra-vip-fd00:6::6:
    addresses: ['fd00:6::6']
    description: capo.networking/vip v1 <namespace>/elm
    device_owner: ''
    floating_ip: null
    network: elm
    security_groups: []
    tags: []
  fir-infra-vip-10.6.0.9:
    addresses: [10.6.0.9]
    description: capo.networking/vip v1 <namespace>/fir
    device_owner: ''
    floating_ip: <foreign-floating-ip>
    network: elm
    security_groups: []
    tags: []
