# Lays a node's pod network at each boot, before its kubelet starts. kindnet would take 10 s or more over it.
# Node x.y.z.N owns the range 10.244.N.0/24, so every route is known without asking the API.
set -eu
read -r _ _ address _ < <(ip -brief -4 address show eth0)
address=${address%/*}
own=${address##*.}

for n in {2..254}; do
  ((n == own)) || echo "route replace 10.244.$n.0/24 via ${address%.*}.$n dev eth0 onlink"
done | ip -force -batch - || true # a small subnet's broadcast address is no gateway, and no node's either
echo 1 >/proc/sys/net/ipv4/ip_forward
masquerade=(POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE)
iptables -w -t nat -C "${masquerade[@]}" 2>/dev/null || iptables -w -t nat -A "${masquerade[@]}"

mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-spot-chaos.conflist <<END
{"cniVersion": "0.3.1", "name": "spot-chaos", "plugins": [
  {"type": "ptp", "mtu": $(</sys/class/net/eth0/mtu), "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam-state",
    "ranges": [[{"subnet": "10.244.$own.0/24"}]], "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END
