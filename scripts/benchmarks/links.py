# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The veth pairs between two namespaces, and the three ways in which they can carry packets."""

from collections.abc import Sequence
from enum import Enum

from .lab import inside, run
from .rig import MTU, PLANES, ip

SEGMENTATION = ["tso", "tx-udp-segmentation", "tx-gso-list", "tx-gre-segmentation",
                "tx-gre-csum-segmentation", "tx-ipxip4-segmentation", "tx-ipxip6-segmentation",
                "tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation"]
DEVICES = [f"plane{plane}" for plane in range(PLANES)]


class Way(Enum):
    OFFLOADS = "a buffer of many packets crosses whole"
    GRO = "the sender's kernel cuts it up, and the receiver's joins the pieces"
    WIRE_SIZE = "there is no such buffer"


class Links:
    def __init__(self, namespaces: Sequence[str]) -> None:
        self.namespaces = namespaces
        self._gro = False

    def set(self, way: Way, mtu: int = MTU) -> None:
        segments = 1 if way == Way.WIRE_SIZE else 65535
        for namespace in self.namespaces:
            ip(namespace, *(f"link set {device} mtu {mtu} gso_max_segs {segments}"
                            for device in DEVICES))
        if self._gro != (way == Way.GRO):
            self._set_gro(way == Way.GRO)

    def _set_gro(self, gro: bool) -> None:
        """A veth receives through NAPI and GRO only from a peer that has no TSO."""
        features = ["gro", "on" if gro else "off"]
        for name in SEGMENTATION:
            features += [name, "off" if gro else "on"]
        for namespace in self.namespaces:
            with inside(namespace):
                for device in DEVICES:
                    run("ethtool", "--features", device, *features)
        self._gro = gro


def plain_address(host: int, plane: int = 0) -> str:
    return f"fd00:7c9:{plane}::{host + 1}"


def plain_links() -> Links:
    """For TCP and MPTCP: links like the planes, on which MRC's module does nothing."""
    names = ("plain0", "plain1")
    queues = "numtxqueues 1 numrxqueues 1"
    ip("", *(f"netns add {name}" for name in names))
    for name in names:
        with inside(name):
            run("sysctl", "net.ipv6.conf.default.accept_dad=0", "net.ipv4.tcp_no_metrics_save=1")
    ip(names[0], *(f"link add {device} {queues} type veth peer name {device} {queues} "
                   f"netns {names[1]}" for device in DEVICES))
    for host, name in enumerate(names):
        ip(name, "link set lo up", f"mptcp limits set subflows {PLANES} add_addr_accepted {PLANES}",
           *(f"address add {plain_address(host, plane)}/64 dev {device}\nlink set {device} up"
             for plane, device in enumerate(DEVICES)))
    ip(names[1], *(f"mptcp endpoint add {plain_address(1, plane)} dev {device} signal"
                   for plane, device in enumerate(DEVICES) if plane))
    return Links(names)
