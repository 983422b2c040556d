"""Making a node hold the clouds' metadata addresses itself, so that a request for one can never leave it.

A CI runner is a cloud machine with a real metadata service behind those addresses.
"""

from spot_chaos.scenario.clouds import WELL_KNOWN_ADDRESSES

STAND_IN = "192.0.2.254"  # from a range that is reserved for documentation
ENDPOINT = f"http://{STAND_IN}"
KUBELET_DROP_IN = "/etc/systemd/system/kubelet.service.d/05-spot-chaos.conf"

_IPV4 = [STAND_IN, *(address for address in WELL_KNOWN_ADDRESSES if ":" not in address)]
_IPV6 = [address for address in WELL_KNOWN_ADDRESSES if ":" in address]
_HOOKS = {"PREROUTING": "SPOT-CHAOS", "OUTPUT": "SPOT-CHAOS", "POSTROUTING": "SPOT-CHAOS-OUT"}

# A node whose loopback takes no IPv6 address has IPv6 off, and cannot send to one either.
HOLD = " && ".join(
    [f"ip address replace {address}/32 dev lo scope host" for address in _IPV4]
    + [f"(ip address replace {address}/128 dev lo || ! ip -6 address show lo | grep -q inet6)" for address in _IPV6]
)
DROP_IN_TEXT = f"[Service]\nExecStartPre=/bin/sh -c '{HOLD}'\n"
LET_GO = "\n".join(
    [f"ip address delete {address}/32 dev lo" for address in _IPV4]
    + [f"ip address delete {address}/128 dev lo || true" for address in _IPV6]
    + [f"iptables -w -t nat -D {hook} -j {chain} || true" for hook, chain in _HOOKS.items()]
    + [f"iptables -w -t nat -F {chain} && iptables -w -t nat -X {chain} || true" for chain in set(_HOOKS.values())]
)


def redirect_script(host: str, port: int) -> str:
    """Send the node's metadata requests, from pods and from its own network, to its port of the fake server."""
    rules = [
        "*nat",
        ":SPOT-CHAOS - [0:0]",
        ":SPOT-CHAOS-OUT - [0:0]",
        *(f"-A SPOT-CHAOS -d {address} -p tcp --dport 80 -j DNAT --to {host}:{port}" for address in _IPV4),
        f"-A SPOT-CHAOS-OUT -d {host} -p tcp --dport {port} -j MASQUERADE",
        "COMMIT",
    ]
    hooks = [f"iptables -w -t nat -I {hook} -j {chain}" for hook, chain in _HOOKS.items()]
    return "\n".join(
        [
            "iptables-restore -w --noflush <<END",
            *rules,
            "END",
            f"iptables -w -t nat -C POSTROUTING -j SPOT-CHAOS-OUT 2>/dev/null || {{ {'; '.join(hooks)}; }}",
        ]
    )
