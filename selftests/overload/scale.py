#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Thousands of peers: the memory of an idle one, and the host's budget for probes."""

import time

from mrctest.crowd import Crowd, idle_peers, make_room
from mrctest.flows import KIB, MIB
from mrctest.lab import Lab, sh
from mrctest.memory import assert_growth, kernel_memory
from mrctest.sockets import connect_streams
from mrctest.tap import UNLESS_LONG, UNLESS_VIRTUAL_TIME, check, note, run, wait_for

SHAPE = "--rate 25gbit --delay 2us"
MOST_PATHS = "profile add 7 type ecmp evs 256 spares 128", "route add ::/0 profile 7"
PROBES_A_SECOND = 50000
REST = 2.1


def wide_lab():
    lab = Lab("--bridge each", shape=SHAPE)
    for host in lab.hosts:
        sh(f"ip-mrc -n {host.name} -batch -", MOST_PATHS)
    return lab


def strangers(lab, count):
    return [lab.h1.address + ((1 + n) << 32) for n in range(count)]


def idle_peer_is_small():
    """The same sockets, all to one address, show what is not the peers'."""
    lab, count = wide_lab(), 1000
    before = kernel_memory()
    idle_peers(lab.h0, [lab.h1.address] * count)
    time.sleep(10)
    sockets = kernel_memory() - before
    before = kernel_memory()
    idle_peers(lab.h0, strangers(lab, count))
    time.sleep(10)
    assert_growth(before + sockets, count * 16 * KIB)


def busy_peer_rests_and_forgets_nothing():
    lab = wide_lab()
    addresses = [(lab.h0.address, lab.h1.new_address()) for _ in range(12)]
    pairs = [connect_streams(lab.h0, lab.h1, addresses=both) for both in addresses]
    crowd = Crowd(pairs)
    crowd.transfer(4 * MIB)
    time.sleep(0.01)
    awake = lab.h0.mrc("ev show")
    assert len(awake) == len(pairs) * 384
    assert sum(path["packets"] > 0 for path in awake) >= len(pairs) * 256

    held = kernel_memory()
    time.sleep(REST)
    assert_growth(held, -len(pairs) * 32 * KIB)
    resting = lab.h0.mrc("ev show")
    # Which paths are the spares is not kept.
    assert sum(path.pop("spare") for path in resting) == sum(path.pop("spare") for path in awake)
    assert resting == awake

    crowd.transfer(4 * MIB)
    used = [now["packets"] > then["packets"] for now, then in zip(lab.h0.mrc("ev show"), awake)]
    assert sum(used) >= len(pairs) * 256


def dead_plane_stays_out_on_waking():
    lab = wide_lab()
    pair = connect_streams(lab.h0, lab.h1)
    time.sleep(REST)
    lab.fail("port h1 3", "--carrier")
    time.sleep(REST)
    assert {path["state"] for path in lab.h0.paths(pair[1].address) if path["plane"] == 3} == \
        {"assumed-bad"}
    Crowd([pair]).transfer(4 * MIB)
    assert pair[0].info().plane_packets[3] == 0


def probes_keep_to_the_budget(side):
    """Each of side * side peers finds a dead plane as it connects, and then probes that plane."""
    lab = Lab(planes=2, shape=SHAPE)
    ours, theirs = ([host.address + (n << 16) for n in range(1, side + 1)] for host in lab.hosts)
    for host, addresses in zip(lab.hosts, (ours, theirs)):
        sh(f"ip -n {host.name} -batch -",
           [f"address add {one} dev mrc0 nodad" for one in addresses])
    lab.fail("plane 1")
    for local in ours:
        idle_peers(lab.h0, theirs, local)

    time.sleep(0.02)
    counted = lab.h0.count()
    time.sleep(0.1)
    rate = counted()["tx-ev-probes"] / 0.1
    note(f"{rate:.0f} probes a second")
    assert PROBES_A_SECOND / 2 < rate <= 1.1 * PROBES_A_SECOND

    lab.restore("plane 1")
    wait_for(lambda: all(path["state"] == "good" for path in lab.h0.paths(theirs[-1])), 1)


def main():
    make_room()
    check("a peer with 384 paths holds under 16 KiB while idle", idle_peer_is_small)
    check("a peer rests when its traffic ends, and forgets no path",
          busy_peer_rests_and_forgets_nothing)
    check("a plane that died meanwhile stays out when it wakes", dead_plane_stays_out_on_waking)
    check("10,000 peers behind a dead plane keep to the host's budget for probes",
          probes_keep_to_the_budget, 100, skip=UNLESS_LONG)


run(main, skip=UNLESS_VIRTUAL_TIME)
