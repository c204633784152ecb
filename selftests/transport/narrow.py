#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Paths whose MTU passes probes and acknowledgements, but no full write."""

import time

from mrctest import wire
from mrctest.flows import FLOWS, KIB, MIB, RdmFlow
from mrctest.lab import Lab, sh
from mrctest.peer import PMTU, Peer, ScriptedLab
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, defer, run, scope, wait_for


def set_mtu(link, mtu):
    sh("ip -n {} link set {} mtu {}".format(*link.split(), mtu))


def shrink(link, mtu):
    defer(set_mtu, link, 4352)
    set_mtu(link, mtu)


def retired(lab, address):
    """The plane of each retired path."""
    return [path["plane"] for path in lab.h0.paths(address) if path["state"] == "assumed-bad"]


def stays_retired(lab, kind, link, planes, mtu=1500, at_first=False):
    if at_first:
        shrink(link, mtu)
    flow = kind(lab.h0, lab.h1)
    if not at_first:
        flow.transfer(MIB)
        shrink(link, mtu)
    flow.transfer(MIB)
    assert retired(lab, flow.receiver.address) == planes

    counted = lab.h0.count()
    for pause in 0, 0.01, 5:
        time.sleep(pause)
        flow.transfer(MIB)
    counters = counted()
    assert counters["tx-ev-probes"] and not counters["paths-revived"] + counters["retransmits"], \
        counters

    set_mtu(link, 4352)
    wait_for(lambda: not retired(lab, flow.receiver.address), 0.5)
    flow.transfer(MIB)
    assert not counted()["retransmits"]


def narrow_path_does_not_keep_its_plane_out(lab, spine):
    """A plane that is wholly out is probed one path at a time."""
    shrink(f"p2spine{spine} leaf1", 1500)
    flow = RdmFlow(lab.h0, lab.h1)
    with scope():
        lab.fail("link p2leaf0 p2spine" + str(1 - spine))
        flow.transfer(MIB)
        assert retired(lab, flow.receiver.address) == [2, 2]
    wait_for(lambda: retired(lab, flow.receiver.address) == [2], 0.5)


def small_writes_need_no_wide_path(lab):
    shrink("p1leaf1 host0", 1500)
    flow = RdmFlow(lab.h0, lab.h1, pmtu=KIB)
    with scope():
        lab.fail("plane 1")
        flow.transfer(256 * KIB)
        assert retired(lab, flow.receiver.address) == [1, 1]
    wait_for(lambda: not retired(lab, flow.receiver.address), 0.5)


def padding_is_not_required_of_others(lab):
    """Another implementation may ignore a probe that is longer than the specification's."""
    peer = Peer(lab)
    peer.longest_probe = PMTU
    for _ in range(3):
        counted = lab.h0.count()
        peer.send(wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN, op=wire.PORT_STATUS, ports=0b01)
        list(peer.packets(0.1))
        assert counted()["paths-retired"] and not retired(lab, peer.address)


def padding_is_used_once_it_is_answered(lab):
    peer = Peer(lab)
    for peer.longest_probe, out in (2 * PMTU, set()), (PMTU, {1}), (2 * PMTU, set()):
        peer.send(wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN, op=wire.PORT_STATUS, ports=0b01)
        list(peer.packets(0.1 if out else 10))
        assert set(retired(lab, peer.address)) == out


def main():
    with scope():
        lab = Lab(planes=4, shape="--rate 10gbit --delay 2us")
        for kind in FLOWS:
            check(f"{kind.name}: a path that is narrow from the first stays retired until widened",
                  stays_retired, lab, kind, "p2spine1 leaf1", [2], at_first=True)
        check("so does one that shrinks under a connection",
              stays_retired, lab, RdmFlow, "p2spine1 leaf1", [2])
        check("so does one that is only a little too narrow",
              stays_retired, lab, RdmFlow, "p2spine1 leaf1", [2], mtu=4200)
        check("so does a whole plane", stays_retired, lab, RdmFlow, "p1leaf1 host0", [1, 1])
        check("so does a port of our own", stays_retired, lab, RdmFlow, "h0 plane3", [3, 3])
        for spine in 0, 1:
            check(f"a narrow path by spine {spine} does not keep the rest of its plane out",
                  narrow_path_does_not_keep_its_plane_out, lab, spine)
        check("a narrow path returns for a connection whose packets fit",
              small_writes_need_no_wide_path, lab)
    with scope():
        lab = ScriptedLab()
        check("a peer that ignores padded probes still gets its paths back",
              padding_is_not_required_of_others, lab)
        check("one that has answered a padded probe is held to them",
              padding_is_used_once_it_is_answered, lab)


run(main, skip=UNLESS_VIRTUAL_TIME)
