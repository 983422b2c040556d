# For KindCluster.create(config_file=...). Your own pods run on the first worker. The second is the one that drills
# kill; its taint keeps everything else off it.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  # By default kube-proxy may take a second more than the drill's routing lag.
  - |
    kind: KubeProxyConfiguration
    iptables: {minSyncPeriod: 1ms}
nodes:
  - role: control-plane
  - role: worker
    labels: {spot-chaos/capacity: on-demand}
  - role: worker
    labels: {spot-chaos/capacity: spot}
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          taints: [{key: spot-chaos/capacity, value: spot, effect: NoSchedule}]
