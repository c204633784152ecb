# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs one scenario with one contender inside a guest, and prints its record.

One process drives every socket. In virtual time that costs nothing.
"""

import ctypes
import json
import os
import random
import resource
import select
import socket
import statistics
import struct
import sys
import time
from pathlib import Path

from .contenders import CONTENDERS
from .lab import FIRST_PORT, MS, SECOND, Failure, Json, Lab, inside, run, sleep_until
from .scenario import Scenario, draw

AF_MRC = 13
CALL_BYTES = 1 << 18
SMALL = bytes(range(64))
SMALL_MESSAGES = 16
PATIENCE_NS = 120 * SECOND

LIBC = ctypes.CDLL(None, use_errno=True)

Pair = tuple[socket.socket, socket.socket]


def call(name: str, *arguments: object) -> int:
    """Python's own calls refuse the addresses of a family that it does not know."""
    result: int = getattr(LIBC, name)(*arguments)
    if result < 0:
        raise Failure(f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def connect(lab: Lab, source: str, target: str, address: str, port: int) -> Pair:
    family = AF_MRC if lab.contender.ours else socket.AF_INET6
    protocol = socket.IPPROTO_MPTCP if lab.contender.transport == "mptcp" else 0
    name = struct.pack("H", family) + struct.pack("!H4x16s4x", port,
                                                  socket.inet_pton(socket.AF_INET6, address))
    with inside(target):
        listener = socket.socket(family, socket.SOCK_STREAM, protocol)
    with inside(source):
        near = socket.socket(family, socket.SOCK_STREAM, protocol)

    # MPTCP's further subflows come to the wildcard address, for as long as it listens.
    lab.keep(listener)
    call("bind", listener.fileno(), name if lab.contender.ours else name[:8] + bytes(20), len(name))
    listener.listen()
    call("connect", near.fileno(), name, len(name))
    far = socket.socket(family, socket.SOCK_STREAM, protocol,
                        call("accept", listener.fileno(), None, None))
    for end in near, far:
        end.setblocking(False)
        if not lab.contender.ours:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return near, far


class Transfer:
    """Sends a different stretch of random bytes over each pair, and checks what arrives."""

    def __init__(self, pairs: list[Pair], size: int) -> None:
        data = memoryview(random.Random(0).randbytes(size + len(pairs)))
        self.poller = select.epoll()
        self.left: dict[int, memoryview] = {}
        self.unfinished = len(pairs)
        for index, (near, far) in enumerate(pairs):
            for end, event in (near, select.EPOLLOUT), (far, select.EPOLLIN):
                self.poller.register(end, event)
                self.left[end.fileno()] = data[index:index + size]

    def serve(self, descriptor: int, events: int) -> None:
        left = self.left[descriptor]
        try:
            if events & select.EPOLLOUT:
                count = os.write(descriptor, left[:CALL_BYTES])
            else:
                arrived = os.read(descriptor, 4 * CALL_BYTES)
                count = len(arrived)
                if not count or arrived != bytes(left[:count]):
                    raise Failure("wrong bytes arrived" if count else "a stream ended early")
                self.unfinished -= count == len(left)
        except BlockingIOError:
            return
        self.left[descriptor] = left[count:]
        if count == len(left):
            self.poller.unregister(descriptor)


def measure(scenario: Scenario, pairs: list[Pair], small: Pair | None) -> Json:
    """Small messages go one at a time, evenly spaced over the least time that the bulk takes."""
    transfer = Transfer(pairs, scenario.flow_bytes)
    if small:
        transfer.poller.register(small[1], select.EPOLLIN)
    delays: list[int] = []
    start = time.monotonic_ns()
    sent = end = 0

    while transfer.unfinished or sent:
        now = time.monotonic_ns()
        if now - start > PATIENCE_NS:
            return {"ns": PATIENCE_NS, "stuck": True}
        if small and not sent and len(delays) < SMALL_MESSAGES and \
                now - start >= len(delays) * scenario.least_ns // SMALL_MESSAGES:
            small[0].send(SMALL)
            sent = now
        for descriptor, events in transfer.poller.poll(1):
            if not small or descriptor != small[1].fileno():
                transfer.serve(descriptor, events)
                end = time.monotonic_ns()
            elif small[1].recv(len(SMALL)) == SMALL:
                delays.append(time.monotonic_ns() - sent)
                sent = 0
            else:
                raise Failure("wrong bytes arrived")
    return {"ns": end - start} | ({"small_ns": statistics.median(delays)} if small else {})


def set_qdiscs(lab: Lab, qdisc: str) -> None:
    """A token bucket stands for the port, and takes the place of the first link's delay."""
    commands = "".join(
        f"qdisc replace dev plane{plane} root handle 1: tbf rate {lab.shape.gbps}gbit "
        f"burst {max(2 * lab.shape.mtu, 250 * lab.shape.gbps)} limit 1m\n"
        f"qdisc add dev plane{plane} parent 1: {qdisc}\n" for plane in range(lab.shape.planes))
    for host in lab.hosts:
        run("tc", "-n", host, "-batch", "-", text=commands)


def run_scenario(scenario: Scenario, lab: Lab) -> Json:
    if scenario.qdisc:
        set_qdiscs(lab, scenario.qdisc)
    flows = scenario.flows + [(0, 1)] * (scenario.pattern == "small-beside-bulk")
    targets = {lab.hosts[target] for _, target in flows}
    addresses = {host: lab.address(host) for host in targets}
    pairs = [connect(lab, f"h{source}", f"h{target}", addresses[f"h{target}"], FIRST_PORT + index)
             for index, (source, target) in enumerate(flows)]
    lab.add_subflows(targets)
    time.sleep(max(16 * lab.shape.round_trip_ns / SECOND, 0.001))

    if scenario.fault:
        lab.start_ns = time.monotonic_ns() + 10 * MS
        lab.play([(scenario.least_ns // 3, f"fail {scenario.fault}")])
        sleep_until(lab.start_ns)
    small = pairs.pop() if len(pairs) > len(scenario.flows) else None
    record = measure(scenario, pairs, small)
    return record | (lab.inspect() if lab.contender.ours else {})


def main(seed: str, contender: str) -> None:
    Path("/sys/module/kernel/parameters/clock_reads_free").write_text("1")
    for level in 1, 2, 3:
        Path(f"/proc/sys/net/ipv6/neigh/default/gc_thresh{level}").write_text("65536")
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, 8192))

    scenario = draw(int(seed))
    try:
        with Lab(CONTENDERS[contender], scenario.shape) as lab:
            record = run_scenario(scenario, lab)
    except (Failure, OSError) as failure:
        record = {"error": str(failure)}
    print(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
