#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""A healthy connection, beside others to the same peer that are greedy, dead or refused."""

import pathlib
import socket
import statistics

from mrctest.crowd import Crowd, make_room, mrc_pair, one_way_time, pair_to_nobody, tcp_pair
from mrctest.flows import KIB
from mrctest.lab import Lab
from mrctest.sockets import connect_queue_pairs, memory_of
from mrctest.tap import UNLESS_LONG, UNLESS_VIRTUAL_TIME, check, defer, note, run, scope

SHAPE = "--rate 25gbit --delay 2us"
STREAM_MEMORY = pathlib.Path("/sys/module/mrc/parameters/stream_memory_mb")


def small_beside_bulk(streams):
    lab = Lab(planes=1, shape=SHAPE)

    def median_time(connect):
        with scope():
            pair = connect(lab.h0, lab.h1)
            bulk = [connect(lab.h0, lab.h1) for _ in range(streams)]
            for near, _ in bulk:
                near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * KIB)
            crowd, times = Crowd(bulk), []
            crowd.run(0.003)
            for _ in range(9):
                times.append(one_way_time(pair, crowd=crowd))
                crowd.run(0.0002)
            return statistics.median(times) * 1e6

    ours = median_time(mrc_pair)
    lab.h0.tc("qdisc replace dev {} root handle 1: tbf rate 25gbit burst 16k limit 10m",
              "qdisc add dev {} parent 1: fq")
    theirs = median_time(tcp_pair)
    note(f"{ours:.0f} us; TCP with fq {theirs:.0f} us")
    assert ours <= 3 * theirs


def beside_unread_streams():
    defer(STREAM_MEMORY.write_text, STREAM_MEMORY.read_text())
    STREAM_MEMORY.write_text("16")
    lab = Lab(planes=2, shape="--rate 10gbit --delay 200us")
    pair = mrc_pair(lab.h0, lab.h1)
    crowd = Crowd([], unread=[mrc_pair(lab.h0, lab.h1) for _ in range(64)])
    crowd.run(0.5)
    assert lab.h0.counters()["rx-nacks"], "the limit was not reached"
    longest = max(one_way_time(pair, 1, crowd) + sum(crowd.run(0.03)) for _ in range(20))
    note(f"at most {longest * 1e3:.1f} ms, of which the links take 0.8")
    assert longest < 0.005


def dead(lab, number):
    return pair_to_nobody(lab.h0, lab.h1.address, 9000 + number)


def refused(lab, _):
    return connect_queue_pairs(lab.h0, lab.h1, addresses=(lab.h0.address, lab.h1.address))[0]


def beside_failing_writes(connect):
    lab = Lab(planes=2, shape=SHAPE)
    crowd = Crowd([mrc_pair(lab.h0, lab.h1)])
    source = memory_of(bytes(64 * KIB))
    qps = [connect(lab, number) for number in range(128)]
    keys = [qp.domain.register(source, writable=False) for qp in qps]
    before, = crowd.run(0.001)
    for qp, key in zip(qps, keys):
        qp.write(key, 0, len(source), 1, 0)
    slowest = min(crowd.run(0.002)[0] for _ in range(4))
    note(f"{slowest / before:.0%} of its rate, in the worst 2 ms")
    assert slowest >= before / 2
    assert lab.h0.counters()["paths-retired"] == 0


def main():
    make_room()
    for streams in 64, 512:
        check(f"64 bytes pass {streams} bulk streams", small_beside_bulk, streams,
              skip=streams > 64 and UNLESS_LONG)
    check("a byte passes unread streams that hold all the memory", beside_unread_streams)
    check("a stream goes on while 128 queue pairs write to a dead process",
          beside_failing_writes, dead)
    check("and while their writes are refused", beside_failing_writes, refused)


run(main, skip=UNLESS_VIRTUAL_TIME)
