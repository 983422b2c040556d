"""Reading URLs and addresses, and refusing those that load must never reach."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from spot_chaos._util.errors import BadInput
from spot_chaos.load.messages import Destination
from spot_chaos.scenario.clouds import WELL_KNOWN_ADDRESSES

_AZURE_HOST_AGENT = "168.63.129.16"
_METADATA = frozenset(map(ip_address, [*WELL_KNOWN_ADDRESSES, _AZURE_HOST_AGENT]))


def _parse(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address.partition("%")[0])
    return getattr(parsed, "ipv4_mapped", None) or parsed


def check_address(address: str) -> None:
    parsed = _parse(address)
    if parsed.is_link_local or parsed in _METADATA:
        raise BadInput(f"will not send load to {address}: it is link-local, or a cloud's metadata address")


def is_loopback(target: Destination) -> bool:
    """Connecting to the unspecified address, which servers print when they start, also stays on this machine."""
    return all(parsed.is_loopback or parsed.is_unspecified for parsed in map(_parse, target.addresses))


def resolve(url: str) -> Destination:
    """Messages leave the URL out: it may hold credentials."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise BadInput("the URL's host or port is malformed: write it as in http://127.0.0.1:8080") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise BadInput("the URL needs http:// or https:// and a host, as in http://127.0.0.1:8080")
    if "@" in parts.netloc:
        raise BadInput("the URL holds credentials: give them with --header 'Authorization: ...'")
    tls = parts.scheme == "https"
    port = port or (443 if tls else 80)
    try:
        found = socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"cannot resolve {parts.hostname!r}: {error}") from None
    addresses = tuple(dict.fromkeys(str(info[4][0]) for info in found))
    for address in addresses:
        check_address(address)
    return Destination(tls, parts.hostname, port, parts.netloc, addresses)


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or len(port) > 5 or not 0 < int(port) < 65536:
        raise BadInput(f"{text!r} is not ADDRESS:PORT, as in 10.0.0.5:5557")
    return host, int(port)
