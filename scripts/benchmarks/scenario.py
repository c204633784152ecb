# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Draws a network, a traffic pattern and sometimes a fault, from a seed."""

import math
import random
from dataclasses import dataclass

from .lab import US, Shape

PATTERNS = ("pair", "incast", "fan-out", "all-to-all", "ring", "small-beside-bulk")
QDISCS = ("", "fq", "fq_codel", "pfifo limit 32", "pfifo limit 1000")

# These bound the real time that a scenario takes.
PACKETS = 12000
PORTS = 64
ALL_TO_ALL_HOSTS = 16

ETHERNET = 14
TCP_HEADERS = 40 + 32
MRC_HEADERS = {"ecmp": 88, "srv6": 152}


@dataclass(frozen=True)
class Scenario:
    seed: int
    shape: Shape
    pattern: str
    streams: int  # between two hosts that talk
    qdisc: str  # of the hosts' ports; without one, a port has a deep FIFO
    fault: str  # the arguments of mrc-lab fail

    @property
    def payload(self) -> int:
        """Of one of MRC's packets."""
        return 4096 if self.shape.mtu > 4096 else 1024

    @property
    def flows(self) -> list[tuple[int, int]]:
        hosts = range(self.shape.hosts)
        pairs = {
            "incast": [(host, 0) for host in hosts[1:]],
            "fan-out": [(0, host) for host in hosts[1:]],
            "all-to-all": [(one, other) for one in hosts for other in hosts if one != other],
            "ring": [(host, (host + 1) % len(hosts)) for host in hosts],
        }.get(self.pattern, [(0, 1)])
        return pairs * self.streams

    @property
    def flow_bytes(self) -> int:
        return PACKETS * self.payload // len(self.flows)

    @property
    def least_ns(self) -> int:
        """The time that the busiest host's ports need."""
        busiest = max(sum(flow[end] == host for flow in self.flows)
                      for end in (0, 1) for host in range(self.shape.hosts))
        return busiest * self.flow_bytes * 8 // (self.shape.planes * self.shape.gbps)

    @property
    def allowance(self) -> float:
        """MRC's bytes on the wire for each of TCP's, at the same payload."""
        mtu = self.shape.mtu
        ours = 1 + (ETHERNET + MRC_HEADERS["srv6" if self.shape.srv6 else "ecmp"]) / self.payload
        return ours * (mtu - TCP_HEADERS) / (mtu + ETHERNET)

    def __str__(self) -> str:
        parts = [self.pattern + (f" x{self.streams}" if self.streams > 1 else ""),
                 " ".join(self.shape.options()), self.qdisc, self.fault and f"fail {self.fault}"]
        return "; ".join(filter(None, parts))


def between(dice: random.Random, low: int, high: int) -> int:
    """Each order of magnitude is as likely as any other."""
    return round(math.exp(dice.uniform(math.log(low), math.log(high))))


def draw_fault(dice: random.Random, shape: Shape) -> str:
    """A fault that leaves every two hosts a way to each other."""
    plane = dice.randrange(shape.planes)
    faults = [f"all --loss {dice.choice([0.1, 1, 5])}%"]
    if shape.planes > 1:
        faults += [f"plane {plane}", f"port h1 {plane} --carrier",
                   f"plane {plane} --rate {shape.gbps * 250}mbit"]
    if shape.srv6:
        faults += [f"switch p{plane}spine{dice.randrange(shape.spines)}"]
    return dice.choice(faults)


def draw(seed: int) -> Scenario:
    dice = random.Random(seed)
    pattern = dice.choice(PATTERNS)
    hosts = between(dice, 3, ALL_TO_ALL_HOSTS if pattern == "all-to-all" else 64)
    if pattern in ("pair", "small-beside-bulk"):
        hosts = 2

    gbps, delay_ns, mtu = between(dice, 1, 100), between(dice, US, 1000 * US), dice.choice(
        [1500, 4352])
    srv6 = dice.random() < 0.5
    round_trip_bytes = max((8 if srv6 else 4) * (gbps * delay_ns // 8 + mtu), 32 * mtu)
    shape = Shape(hosts=hosts, planes=dice.randint(1, min(8, PORTS // hosts)),
                  spines=dice.choice([2, 4]), gbps=gbps, delay_ns=delay_ns, mtu=mtu, srv6=srv6,
                  queue=min(int(round_trip_bytes * dice.choice([0.25, 1, 4, 32])), 1 << 30),
                  trimming=dice.random() < 0.5, ecn=dice.random() < 0.5)
    streams = between(dice, 1, 64) if pattern == "small-beside-bulk" else 1
    return Scenario(seed, shape, pattern, streams, dice.choice(QDISCS),
                    draw_fault(dice, shape) if dice.random() < 0.25 else "")
