#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: latest
# long-guests: stock 6.1
# needs: nics
"""Real drivers, on the emulated NICs of scripts/vm --nics. Each cable is a hub with two ports.

    a: eth0 --- eth0 :b
       eth1 --- eth1
"""

import ipaddress
import pathlib
import subprocess
import time

from mrctest.flows import FLOWS, MIB, RdmFlow
from mrctest.lab import Counters, sh
from mrctest.ledger import drops
from mrctest.nccl import Net, Rank
from mrctest.node import Node
from mrctest.tap import UNLESS_LONG, check, defer, note, run, scope, wait_for
from mrctest.trains import ALWAYS, set_trains

# The fifth byte of a NIC's address names its driver, and the sixth its cable and end.
DRIVERS = {"virtio_net": 1, "e1000e": 2}
PCI_IDS = "v00001AF4d00001000", "v00008086d000010D3"
LINKS = "eth0", "eth1"
OFFLOADS = {"rx": "rx-checksumming", "tx": "tx-checksumming", "sg": "scatter-gather",
            "tso": "tcp-segmentation-offload", "gso": "generic-segmentation-offload",
            "gro": "generic-receive-offload", "rxvlan": "rx-vlan-offload",
            "txvlan": "tx-vlan-offload"}
IPV4 = tuple(map(ipaddress.ip_address, ("10.0.0.1", "10.0.0.2")))


def take_nics(driver, nodes):
    sh(f"modprobe {driver}")
    defer(sh, f"rmmod {driver}")
    names = {(link / "address").read_text().strip(): link.name
             for link in pathlib.Path("/sys/class/net").glob("*/")}
    for end, node in enumerate(nodes):
        for cable, link in enumerate(LINKS):
            mac = f"02:00:00:00:{DRIVERS[driver]:02x}:{cable}{end}"
            assert mac in names, f"there is no NIC {mac}; run this with scripts/vm --nics"
            sh(f"ip link set {names[mac]} netns {node.name} name {link}")


def set_offloads(node, link, on):
    """Returns those that are now on and could be off. On a hub, virtio_net has few to offer."""
    command = f"ip netns exec {node.name} ethtool"
    # It fails if the NIC can change none of them.
    subprocess.run([*command.split(), "-K", link,
                    *(word for name in OFFLOADS for word in (name, "on" if on else "off"))],
                   capture_output=True)
    features = sh(f"{command} -k {link}").splitlines()
    return [name for name, feature in OFFLOADS.items() if f"{feature}: on" in features]


def wire_up(nodes, mtu, offloads, vlan):
    planes = [f"{link}.7" for link in LINKS] if vlan else LINKS
    for node in nodes:
        for link, plane in zip(LINKS, planes):
            defer(node.ip, f"link set {link} down")
            node.ip(f"link set {link} mtu {mtu}")
            active = set_offloads(node, link, offloads)
            assert bool(active) == offloads, active
            node.ip(f"link set {link} up")
            if vlan:
                node.ip(f"link add {plane} link {link} up type vlan id 7")
                defer(node.ip, f"link delete {plane}")
            node.ip(f"link set {plane} master mrc0")
            defer(node.ip, f"link set {plane} nomaster")
    wait_until_up(nodes, planes)
    if offloads:
        note("on: " + " ".join(active))


def wait_until_up(nodes, links):
    wait_for(lambda: all(link["operstate"] == "UP" for node in nodes
                         for link in node.show("link show") if link["ifname"] in links), 0.2)


def transfers(nodes, mtu, offloads, vlan):
    """The devices' own addresses serve every case, so earlier ones may have left paths retired."""
    wire_up(nodes, mtu, offloads, vlan)
    before = [drops(node.nl.counters()) for node in nodes]
    for kind, addresses in zip(FLOWS * 2, (None, IPV4, IPV4, None)):
        with scope():
            flow = kind(*nodes, addresses=addresses or [node.address for node in nodes])
            flow.run_until(lambda: flow.delivered >= MIB and all(flow.plane_packets()[:2]))
            # An odd length needs a pad.
            flow.transfer(1001)
            assert flow.sender.info().pmtu == (4096 if mtu == 9000 else 1024)
            flow.close()
    nodes[0].ping(nodes[1].address, f"-M do -s {mtu - 48}")
    for node, earlier in zip(nodes, before):
        dropped = drops(node.nl.counters()) - earlier
        # A needless resend may be of a buffer that has been reused.
        assert dropped["bad-icrc"] < 10, dropped
        assert not dropped["truncated"] + dropped["bad-header"], dropped


def trains(nodes, mtu, encap):
    """Neither NIC segments UDP, so the kernel does. GRO joins what the far NIC receives."""
    near, far = nodes
    set_trains(ALWAYS)
    wire_up(nodes, mtu, True, False)
    for node, peer in (near, far), (far, near):
        command = f"ip-mrc -n {node.name} profile replace 0 type"
        if encap:
            sh(f"{command} srv6 encap {encap} sid {peer.address}")
            defer(sh, f"{command} ecmp")
    for kind, addresses in zip(FLOWS, (None, None if encap else IPV4)):
        with scope():
            before = [Counters(node.nl.counters()) for node in nodes]
            flow = kind(*nodes, addresses=addresses or [node.address for node in nodes])
            flow.transfer(MIB + 1001)
            sender, receiver = (Counters(node.nl.counters()) - earlier
                                for node, earlier in zip(nodes, before))
            note(f"{sender['tx-trains']} trains sent, {receiver['rx-trains']} arrived whole")
            assert sender["tx-trains"] and receiver["rx-trains"], (sender, receiver)
            assert all(flow.plane_packets()[:2]) and receiver["drop-bad-icrc"] < 10, receiver


def link_flaps(nodes):
    set_trains(ALWAYS)
    wire_up(nodes, 1500, True, False)
    flow = RdmFlow(*nodes, addresses=[node.address for node in nodes])
    for state in "down", "up":
        flow.run(MIB // 4)
        nodes[0].ip(f"link set eth1 {state}")
    before = flow.plane_packets()
    flow.run_until(lambda: flow.plane_packets(before)[1] > 16)
    flow.transfer()


def narrow_nic(nodes):
    """The receiver sizes its packets for its narrow port, so it must not know of it at first."""
    near, far = nodes
    wire_up(nodes, 9000, True, False)
    flow = RdmFlow(*nodes, addresses=(near.address, far.address))
    flow.transfer(MIB)

    def good_paths():
        return sum(path["state"] != "assumed-bad" for path in near.nl.dump(
            "path-get", peer=str(far.address)) if path["plane"] == 1)

    far.ip("link set eth1 mtu 1500")
    wait_until_up(nodes, LINKS)
    wait_for(lambda: flow.transfer(MIB) or not good_paths())
    before, answered = flow.plane_packets(), far.nl.do("plane-get", index=1)["rx_packets"]
    for _ in range(3):
        time.sleep(1)
        flow.transfer(MIB)
    assert far.nl.do("plane-get", index=1)["rx_packets"] > answered, "no probe got through"
    assert flow.plane_packets(before)[1] == 0

    far.ip("link set eth1 mtu 9000")
    wait_for(lambda: flow.transfer(MIB) or flow.plane_packets(before)[1])


def nccl_finds_the_nic(nodes):
    def pci_path():
        return Net().properties()[0].pciPath.decode()

    wire_up(nodes, 1500, True, True)
    slot = sh(f"ip netns exec {nodes[0].name} ethtool -i eth0").split("bus-info: ")[1].split()[0]
    device = pathlib.Path("/sys/bus/pci/devices", slot).resolve()
    assert Rank(nodes[0], pci_path).result() == str(device)


def main():
    for driver in DRIVERS:
        with scope():
            nodes = Node("a", "fd00::1/64", "10.0.0.1/24"), Node("b", "fd00::2/64", "10.0.0.2/24")
            take_nics(driver, nodes)
            for mtu, vlan in (1500, False), (9000, False), (1500, True), (9000, True):
                for offloads in True, False:
                    check(f"{driver}: MTU {mtu}, offloads {'on' if offloads else 'off'}"
                          + ", over a VLAN" * vlan, transfers, nodes, mtu, offloads, vlan,
                          skip=UNLESS_LONG if vlan or offloads != (mtu == 9000) else None)
            for mtu, encap in (1500, None), (9000, "seg6-reduced"), (9000, None), (1500, "seg6"):
                check(f"{driver}: trains, MTU {mtu}, {encap or 'ECMP'}", trains, nodes, mtu, encap,
                      skip=UNLESS_LONG if bool(encap) != (mtu == 9000) else None)
            check(f"{driver}: a port goes down under load, and is used again", link_flaps, nodes)
            check(f"{driver}: NCCL is told the PCI device below a VLAN", nccl_finds_the_nic, nodes)
            # virtio_net takes a frame of any length, whatever its MTU.
            if driver == "e1000e":
                check(f"{driver}: a NIC with too small an MTU stays retired", narrow_nic, nodes,
                      skip=UNLESS_LONG)


def has_emulated_nics():
    ids = [path.read_text() for path in pathlib.Path("/sys/bus/pci/devices").glob("*/modalias")]
    return all(sum(model in each for each in ids) == 4 for model in PCI_IDS)


run(main, skip=None if has_emulated_nics() else "needs scripts/vm --nics")
